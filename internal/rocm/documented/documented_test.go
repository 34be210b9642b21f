package documented

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/results"
)

func TestAUsersCaseGetsTheReportsThatItCites(t *testing.T) {
	for text, want := range map[string]int{
		"// see pytorch/pytorch#197017.":                     1,
		"https://github.com/PyTorch/pytorch/issues/197017#x": 1,
		"pytorch/pytorch#197017 and pytorch/pytorch#197377":  1,
		"pytorch/pytorch#197017 and ROCm/hip#3781":           2,
		"pytorch/pytorch#1970170":                            0,
		"mypytorch/pytorch#197017":                           0,
		"int size = 197017;":                                 0,
	} {
		for _, c := range []results.Case{{Claim: text}, {Source: text}, {Reproducer: text}} {
			c.ID = "mine/x"
			lists := For(c)
			if len(lists) != want || want > 0 && lists[0][0].Case != c.ID {
				t.Errorf("%q gets %v", text, lists)
			}
		}
	}
}

func TestEachRowIsWellFormed(t *testing.T) {
	for id, changes := range table() {
		for i, change := range changes {
			if address, err := url.Parse(change.Source); err != nil || address.Scheme != "https" {
				t.Errorf("%s: %q is no address", id, change.Source)
			}
			if change.Change != Fixed && change.Change != Broken ||
				change.Note == "" || strings.HasSuffix(change.Note, ".") {
				t.Errorf("%s: %+v needs fixed or broken, and a note without a full stop", id, change)
			}
			if i > 0 && (changes[i-1].Change == change.Change ||
				results.CompareReleases(changes[i-1].Release, change.Release) >= 0) {
				t.Errorf("%s: the change in %s does not undo an earlier one", id, change.Release)
			}
		}
	}
}

// The releases of these stories are 1.0.0 to 7.0.0, with a letter for each. Changes are f and b, and measurements
// + and -. The documents have an unmeasured release passing (p) or failing (x). A ! marks a change with a conflict.
func TestHistory(t *testing.T) {
	for _, test := range []struct{ name, changes, measured, says, conflicts string }{
		{"a fix between measurements", "...f...", ".-...+.", "x.xpp..", "......."},
		{"nothing measured", "...f...", ".......", "xxxpppp", "......."},
		{"a window between passes", "..b.f..", "+.....+", "..xxpp.", "......."},
		{"a break before a failure", "..b....", "+...-..", "..xx.xx", "......."},
		{"an undocumented regression", ".f.....", "-..+..-", ".pp....", "......."},
		{"an undocumented fix", ".b.....", "+..-.+.", ".xx.x..", "......."},
		{"a fix that did not work", "..f....", "-...-..", ".x.....", "..!...."},
		{"a fix of what worked", "....f..", ".+....+", "....pp.", "....!.."},
		{"a break that does not show", "..b....", "+...+..", "..xx...", "..!...."},
		{"a pass inside a window", ".b...f.", "..-+...", ".x...pp", ".!....."},
	} {
		release := func(i int) string { return string(rune('1'+i)) + ".0.0" }
		var changes []Change
		var measured []Measurement
		for i := range test.changes {
			if kind := map[byte]string{'f': Fixed, 'b': Broken}[test.changes[i]]; kind != "" {
				changes = append(changes, Change{Release: release(i), Change: kind})
			}
			if test.measured[i] != '.' {
				measured = append(measured, Measurement{Release: release(i), Passes: test.measured[i] == '+'})
			}
		}
		h := Compare(changes, measured)
		says, conflicts := []byte("......."), []byte(".......")
		for i := range says {
			if _, passing := h.Passing(release(i)); passing && test.measured[i] == '.' {
				says[i] = 'p'
			}
			if _, failing := h.Failing(release(i)); failing && test.measured[i] == '.' {
				says[i] = 'x'
			}
			contradicted := func(c Change) bool { return c.Release == release(i) && c.Conflict != "" }
			if slices.ContainsFunc(h.Changes, contradicted) {
				conflicts[i] = '!'
			}
		}
		if string(says) != test.says || string(conflicts) != test.conflicts {
			t.Errorf("%s: got %s and %s, want %s and %s", test.name, says, conflicts, test.says, test.conflicts)
		}
	}
}
