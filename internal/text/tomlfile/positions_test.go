package tomlfile

import (
	"strings"
	"testing"
)

func TestEveryKeyKnowsItsLine(t *testing.T) {
	top, err := Decode("f", `text = """
[[item]]
fake = 1 """ # [
list = [
  ["nested"],
]
[[item]]
name = "é = ["
[item.env]
A = 1
[[ item ]] # the second
'name' = 2
env.A = 1
inline = { x = 1 }
["a.b"."c]"]
"7.2.4 = x" = 1`)
	if err != nil {
		t.Fatal(err)
	}
	items := top.Tables("item")
	for _, test := range []struct {
		table Table
		key   string
		want  int
	}{
		{top, "absent", 1},
		{top, "list", 4},
		{top, "item", 7},
		{items[0], "name", 8},
		{items[0].Table("env"), "A", 10},
		{items[1], "", 11},
		{items[1], "name", 12},
		{items[1].Table("env"), "A", 13},
		{items[1].Table("inline"), "x", 14},
		{top.Table("a.b"), "c]", 15},
		{top.Table("a.b").Table("c]"), "7.2.4 = x", 16},
	} {
		if got := test.table.Line(test.key); got != test.want {
			t.Errorf("%q in %q is on line %d, want %d", test.key, test.table.at, got, test.want)
		}
	}
}

func TestInlineTablesKnowTheirLines(t *testing.T) {
	top, err := Decode("f", `format = 1
rocm = [
  { release = "5.7.1", debian = "trixie" }, # a comment
  { release = "7.2.4", debain = "sid" },
  {
    release = 7.1,
    env = { A = 1 },
  },
]`)
	if err != nil {
		t.Fatal(err)
	}
	items := top.Tables("rocm")
	got := [...]int{top.Line("rocm"), items[0].Line(""), items[2].Line(""), items[2].Table("env").Line("A")}
	if want := [...]int{2, 3, 5, 7}; got != want {
		t.Errorf("the lines are %v, want %v", got, want)
	}
	if got := items[2].Release("release"); got != "7.1.0" {
		t.Errorf("a bare release in an inline table is read as %q", got)
	}
	items[1].Allow("release", "debian")
	if err := top.Err(); err == nil || !strings.HasPrefix(err.Error(), `f:4: unknown key "debain"`) {
		t.Errorf("the unknown key gives %v, want it on line 4", err)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	nest := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for text, want := range map[string]string{
		"\nx = " + nest(16):                     "",
		"\nx = " + nest(17):                     "f:2: nested more than 16 deep",
		"\nx = " + nest(100_000):                "f:2: nested more than 16 deep",
		"\n[" + strings.Repeat("a.", 17) + "a]": "f:2: nested more than 16 deep",
		"\n" + strings.Repeat("a.", 400_000):    "f:2: ",
		"\nx = " + strings.Repeat("{a=", 9000):  "f:2: ",
		"\nx = [{ release = v7.2.4 }]":          `f:2: write the release in quotes: "v7.2.4"`,
		"\nx = 7.2.4 # newest\ny = 1":           `f:2: write the release in quotes: "7.2.4"`,
	} {
		_, err := Decode("f", text)
		if want == "" && err != nil || want != "" && (err == nil || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%.50q gives %.200v, want %q", text, err, want)
		}
	}
}
