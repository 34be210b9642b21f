package baseline

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/results"
)

func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// finding reads "fail", "crash in exit", or attempts such as "pass/fail", which make it flaky.
func finding(text string) results.Finding {
	if !strings.Contains(text, "/") {
		outcome, call, _ := strings.Cut(text, " in ")
		return results.Finding{Outcome: results.Outcome(outcome), Call: call}
	}
	flaky := results.Finding{Outcome: results.Flaky}
	for attempt := range strings.SplitSeq(text, "/") {
		flaky.Attempts = append(flaky.Attempts, results.Attempt{Outcome: finding(attempt).Outcome, Call: finding(attempt).Call, Count: 1})
	}
	return flaky
}

// measured returns a host's journal for one cell, written as "HOST RELEASE GPU [DRIVER]",
// in which the cases a/0, a/1... end as given, or do not run for "".
func measured(where string, endings ...string) *results.Journal {
	words := strings.SplitN(where, " ", 4)
	c := cellOn(words[2])
	c.ROCm, c.Build = words[1], "amd"
	if len(words) > 3 {
		c.Driver = words[3]
	}
	journal := &results.Journal{
		Header: results.Header{Run: "run", Host: words[0]},
		Cells:  []results.CellRecord{{Cell: c, Identity: results.Identity{HIPVersion: 1}}},
		End:    &results.End{Complete: true},
	}
	for i, ending := range endings {
		if id := fmt.Sprint("a/", i); ending != "" {
			journal.Cases = append(journal.Cases, results.Case{ID: id})
			journal.Results = append(journal.Results, results.Result{Case: id, Cell: c, Finding: finding(ending)})
		}
	}
	return journal
}

type night []*results.Journal

func (n night) matrix() *results.Matrix {
	var fold results.Fold
	for _, journal := range n {
		fold.Add(journal)
	}
	return fold.Matrix()
}

// baseline returns the night's baseline by way of its file.
func (n night) baseline(t *testing.T) *Baseline {
	t.Helper()
	return mustParse(t, string(From(n.matrix()).Text()))
}

func wantText(t *testing.T, c *Comparison, want string) {
	t.Helper()
	var got strings.Builder
	c.Before, c.After = "then", "now"
	if err := c.WriteText(&got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), got.String()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestWhatCountsAsAChange(t *testing.T) {
	for _, test := range []struct {
		before, after string
		want          Change
	}{
		{"pass", "pass", same},
		{"fail in hipFree", "fail in hipMalloc", same},
		{"hang in hipFree", "hang in hipFree", same},
		{"pass", "fail", Regression},
		{"pass", "missing", Regression},
		{"pass", "unsupported", Regression},
		{"pass", "fail/crash", Regression},
		{"hang in hipFree", "pass", Fix},
		{"unsupported", "pass", Fix},
		{"fail", "crash in exit", Altered},
		{"crash in hipFree", "crash in exit", Altered},
		{"fail", "hang/crash", Altered},
		{"pass/fail", "missing", Altered},
		{"pass", "fail/pass", Flake},
		{"fail", "crash/fail", Flake},
		{"pass/fail", "pass", same},
		{"pass/fail", "crash in exit", same},
		{"fail", "error", Lost},
		{"pass", "skip", Lost},
		{"error", "fail", New},
		{"skip", "fail", New},
		{"skip", "pass", same},
	} {
		b := night{measured("a 6.4.3 gfx90a", test.before)}.baseline(t)
		run := night{measured("a 6.4.3 gfx90a", test.after)}.matrix()
		comparison, got := b.Judge(run, true), same
		for _, d := range comparison.Differences {
			got = d.Change
		}
		rerun := test.want.Alarming() && test.after != "unsupported"
		if got != test.want || comparison.Alarming() != test.want.Alarming() || b.Differs(run.Results[0]) != rerun || comparison.Incomplete() == run.Results[0].Outcome.IsEvidence() {
			t.Errorf("%+v: got %+v; rerun: %v", test, comparison, b.Differs(run.Results[0]))
		}
	}
}

func TestCellsArePairedOnlyWhereThatIsUnambiguous(t *testing.T) {
	for _, test := range []struct {
		name, before, after string
		narrowed            bool
		want                string // the cause of each regression
	}{
		{"a new kernel", "a 6.4.3 gfx90a in-tree 6.8", "a 6.4.3 gfx90a in-tree 6.9", true, "in-tree 6.8 -> in-tree 6.9"},
		{"two hosts at once", "a 6.4.3 gfx90a A1, b 6.4.3 gfx90a B1", "a 6.4.3 gfx90a Z2, b 6.4.3 gfx90a B2", false, "B1 -> B2, A1 -> Z2"},
		{"two strangers", "a 6.4.3 gfx90a A1, b 6.4.3 gfx90a B1", "c 6.4.3 gfx90a C1, d 6.4.3 gfx90a D1", false, ""},
		{"a profile", "a 7.2.4 virtual:gfx90a", "a 7.2.4 virtual:gfx90a+vmm-fails", true, "virtual -> virtual+vmm-fails"},
		{"a patch", "a 6.4.3 gfx90a", "a 6.4.4 gfx90a", true, "6.4.3 -> 6.4.4"},
		{"a swapped runtime", "a 6.4.3 gfx90a", "a 7.2.4 gfx90a", false, "6.4.3 -> 7.2.4"},
		{"another shard", "a 6.4.3 gfx90a", "a 7.2.4 gfx90a", true, ""},
		{"one of two runtimes", "a 5.7.1 gfx90a, a 6.4.3 gfx90a", "a 7.2.4 gfx90a", false, ""},
		{"another GPU", "a 6.4.3 gfx90a", "a 6.4.3 gfx942", false, ""},
		{"hardware at last", "a 6.4.3 virtual:gfx90a", "a 6.4.3 gfx90a", false, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			all := func(cells, ending string) (n night) {
				for where := range strings.SplitSeq(cells, ", ") {
					n = append(n, measured(where, ending))
				}
				return n
			}
			b, run := all(test.before, "pass").baseline(t), all(test.after, "fail").matrix()
			var got []string
			for i, d := range b.Judge(run, !test.narrowed).Differences {
				if d.Change == Regression {
					got = append(got, d.AlsoChanged[0].Before+" -> "+d.AlsoChanged[0].After)
					if !b.Differs(run.Results[i]) {
						t.Errorf("%v turns the night red without a rerun", run.Results[i])
					}
				}
			}
			if strings.Join(got, ", ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestAMovedTagIsComparedWithWhatItWas(t *testing.T) {
	b := night{measured("a 5.7.1 gfx90a", "fail"), measured("a 6.4.3 gfx90a", "pass")}.baseline(t)
	moved := measured("a 7.2.4 gfx90a", "fail")
	moved.Cells[0].Label = "6.4"
	if got := b.Judge(night{moved}.matrix(), false).Differences; len(got) != 1 || got[0].Change != Regression {
		t.Errorf("got %+v", got)
	}
}

func TestWhatIsAbsentIsSaidAloud(t *testing.T) {
	b := night{
		measured("north 6.4.3 virtual:gfx90a", "pass", "pass", "fail"), measured("north 7.2.4 virtual:gfx90a", "pass", "pass", "fail"),
		measured("twin 6.4.3 virtual:gfx90a", "pass"), measured("south 6.4.3 gfx942 in-tree", "pass", "pass", "fail"),
	}.baseline(t)
	run := night{measured("north 6.4.3 virtual:gfx90a", "pass", "pass"), measured("north 7.2.4 virtual:gfx90a", "pass")}.matrix()
	wantText(t, b.Judge(run, false), "now against then: no change in 3 results\n")
	wantText(t, b.Judge(run, true), `
now against then: no change in 3 results; some results are absent

Hosts that did not report (2):
  south
  twin

Cells that vanished (1):
  6.4.3 (amd) on gfx942 with in-tree

Cases that vanished (1):
  a/2

No longer measured (1):
  7.2.4 (amd) on virtual:gfx90a
    a/1: not run
`)
}

func TestAHostThatWasReplacedIsNotMissed(t *testing.T) {
	b := night{measured("monday 6.4.3 virtual:gfx90a", "pass")}.baseline(t)
	wantText(t, b.Judge(night{measured("tuesday 6.4.3 virtual:gfx90a", "pass")}.matrix(), true), "now against then: no change in 1 result\n")
}

func TestDiffNamesWhatElseChanged(t *testing.T) {
	before, after := measured("a 6.4.3 gfx90a in-tree 6.8", "pass", "fail", "pass"), measured("a 6.4.3 gfx90a in-tree 6.9", "hang in hipFree", "pass", "error", "fail")
	before.Cells[0].Identity = results.Identity{HIPVersion: 1, Kernel: "6.8", Image: "one", ImageID: strings.Repeat("a", 64)}
	after.Cells[0].Identity = results.Identity{HIPVersion: 1, Kernel: "6.9", Image: "one", ImageID: strings.Repeat("b", 64)}
	after.Cases[1].Hash, after.Results[0].Provisional, after.Results[2].Reason, after.End = "new", true, "wedged\n\x1b[2J", nil
	comparison := Diff(night{before}.matrix(), night{after}.matrix())
	wantText(t, comparison, `
now against then: 2 of 2 results changed; the run did not finish on every host

Regressions (1):
  6.4.3 (amd) on gfx90a with in-tree 6.9
    a/0: pass -> hang in hipFree (needs hardware to confirm); also changed: driver, kernel, image id

Fixed (1):
  6.4.3 (amd) on gfx90a with in-tree 6.9
    a/1: fail -> pass; also changed: driver, kernel, image id, case

No longer measured (1):
  6.4.3 (amd) on gfx90a with in-tree 6.9
    a/2: error (wedged �[2J); also changed: driver, kernel, image id

New cases (1):
  a/3

Failures with nothing to compare with (1):
  6.4.3 (amd) on gfx90a with in-tree 6.9
    a/3: fail; also changed: driver, kernel, image id

Cells that changed (1):
  6.4.3 (amd) on gfx90a with in-tree 6.9: driver in-tree 6.8 -> in-tree 6.9; kernel 6.8 -> 6.9; image id aaaaaaaaaaaa -> bbbbbbbbbbbb

Cases whose definition changed (1):
  a/1
`)
	if text, err := json.Marshal(comparison); err != nil || strings.Contains(string(text), "null") {
		t.Errorf("the JSON is %s, %v", text, err)
	}
}

func TestABaselineExpectsNothingThatCannotRecur(t *testing.T) {
	old, other, upgraded := measured("a 6.4.3 gfx90a old", "fail"), measured("b 6.4.3 gfx90a other", "fail"), measured("a 6.4.3 gfx90a new", "pass")
	upgraded.Run, upgraded.Started = "later", time.Unix(1, 0)
	upgraded.Cases[0].Hash, upgraded.Results[0].CaseHash = "2", "2"
	tried := measured("a 7.2.4 gfx90a new", "fail")
	tried.Cases[0].ID, tried.Results[0].Case = "try/bug", "try/bug"
	if got, want := (night{old, other, upgraded, tried}).baseline(t).Count(), (Counts{Cases: 1, Cells: 2, Unknown: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestEveryHostOfACellIsJudged(t *testing.T) {
	for _, test := range []struct {
		expected, first, second string
		alarming                bool
	}{
		{"pass", "fail", "pass", true},
		{"pass", "unsupported", "pass", true},
		{"fail", "crash in exit", "fail", true},
		{"fail", "fail", "pass", false},
		{"pass", "skip", "pass", false},
	} {
		run := night{measured("a 6.4.3 gfx90a", test.first), measured("b 6.4.3 gfx90a", test.second)}
		b := night{measured("a 6.4.3 gfx90a", test.expected)}.baseline(t)
		if got := b.Judge(run.matrix(), true); got.Alarming() != test.alarming {
			t.Errorf("%+v: got %+v", test, got.Differences)
		}
		if got := run.baseline(t).Judge(run.matrix(), true); got.Alarming() {
			t.Errorf("%+v: the night differs from its own baseline: %+v", test, got.Differences)
		}
	}
}

func TestANightThatMostlySkipsIsIncomplete(t *testing.T) {
	for endings, incomplete := range map[string]bool{"pass pass skip": false, "pass skip skip": true, "skip skip skip": true} {
		other := measured("b 6.4.3 gfx942", "pass", "pass", "pass")
		b := night{measured("a 6.4.3 gfx90a", "pass", "pass", "fail"), other}.baseline(t)
		got := b.Judge(night{measured("a 6.4.3 gfx90a", strings.Fields(endings)...), other}.matrix(), true)
		if got.Incomplete() != incomplete || got.Alarming() {
			t.Errorf("%s: got %+v", endings, got)
		}
	}
	skipped := night{measured("a 6.4.3 gfx90a", "skip")}
	if !skipped.baseline(t).Judge(skipped.matrix(), true).Incomplete() {
		t.Error("a night without evidence is complete if its baseline has none either")
	}
}

func TestDiffNamesAnotherModelAndNotWhatWasNotRecorded(t *testing.T) {
	before, after := measured("a 7.2.4 virtual:gfx90a", "fail", "pass"), measured("a 7.2.4 virtual:gfx90a", "skip", "pass")
	before.Cells[0].Model = results.FormerModel
	after.Cells[0].Model, after.Cells[0].ROCr = "kfd", "7.2.4"
	got := Diff(night{before}.matrix(), night{after}.matrix())
	want := []Cause{{"virtual GPU's model", results.FormerModel, "kfd"}}
	if diff := cmp.Diff(want, got.Differences[0].AlsoChanged); diff != "" || got.Alarming() || got.Incomplete() {
		t.Errorf("%+v\n%s", got, diff)
	}
}
