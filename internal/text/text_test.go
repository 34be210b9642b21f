package text

import (
	"encoding/json"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

const hostile = "a\x1b[31mb\r\nc\td\u202ee\x7f\xff  é"

func TestCleaning(t *testing.T) {
	for _, test := range []struct{ name, got, want string }{
		{"Printable", Printable(hostile), "a\ufffd[31mb\nc\td\ufffde\ufffd\ufffd  é"},
		{"Inline", Inline(hostile), "a\ufffd[31mb c d\ufffde\ufffd\ufffd  é"},
		{"Block", Block(hostile), "ab\nc\td\ufffde\ufffd\ufffd  é"},
		{"Line", Line(hostile), "ab c d\ufffde\ufffd\ufffd é"},
	} {
		if test.got != test.want {
			t.Errorf("%s gives %q, want %q", test.name, test.got, test.want)
		}
	}
}

func TestJSONKeepsTheValueAndHoldsNoControl(t *testing.T) {
	want := strings.ToValidUTF8(hostile, "?") + "<&>"
	var out strings.Builder
	if err := WriteJSON(&out, want); err != nil {
		t.Fatal(err)
	}
	var got string
	if err := json.Unmarshal([]byte(out.String()), &got); err != nil || got != want {
		t.Errorf("read back %q (%v), want %q", got, err, want)
	}
	if Printable(out.String()) != out.String() || !strings.Contains(out.String(), "<&>") {
		t.Errorf("printed %q", out.String())
	}
}

func TestAShellReadsQuotedTextBack(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no sh")
	}
	for _, want := range []string{"", "it's", `a\b\`, "$(true) `true` \"x\"", "two\nlines", "-n *"} {
		got, err := exec.Command("sh", "-c", "printf %s "+Quote(want)).Output()
		if err != nil || string(got) != want {
			t.Errorf("the shell read %q (%v), want %q", got, err, want)
		}
	}
}
