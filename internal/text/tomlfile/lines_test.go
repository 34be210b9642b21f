package tomlfile

import "testing"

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
