package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "é f.txt")
	for saved, want := range map[string]string{
		"é\n":                          "é\n",
		"\ufeffé\r\n":                  "é\n",
		"\xff\xfe\xe9\x00\r\x00\n\x00": "é\n",
		"\xfe\xff\x00\xe9\x00\r\x00\n": "é\n",
		"\xe9\n":                       "\xe9\n",
		strings.Repeat("x", 1024):      strings.Repeat("x", 1024),
		strings.Repeat("x", 1025):      path + " is larger than 1 KiB",
	} {
		if err := os.WriteFile(path, []byte(saved), 0o644); err != nil {
			t.Fatal(err)
		}
		got, err := Read(path, 1024)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%.20q is read as %.100q, want %.100q", saved, got, want)
		}
	}
}
