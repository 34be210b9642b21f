package baseline

import (
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/results"
)

func TestANightlyIsComparedWithTheOneBeforeIt(t *testing.T) {
	before := night{
		measured("h 7.2.4 gfx90a d", "fail", "fail"),
		measured("h 10.1.0a20260821 gfx90a d", "fail", "fail"),
		measured("h 10.1.0a20260822 gfx90a d", "pass", "fail"),
		measured("h 10.1.0rc1 gfx90a d", "crash", "crash"),
	}
	tonight := night{
		measured("h 7.2.4 gfx90a d", "fail", "fail"),
		measured("h 10.1.0rc2 gfx90a d", "crash", "crash"),
		measured("h 10.2.0a20260823 gfx90a d", "hang", "fail"),
	}
	const want = `
now against then: 1 of 6 results changed

Regressions (1):
  10.2.0a20260823 (amd) on gfx90a with d
    a/0: pass -> hang; also changed: release

Cells that changed (2):
  10.1.0rc2 (amd) on gfx90a with d: release 10.1.0rc1 -> 10.1.0rc2
  10.2.0a20260823 (amd) on gfx90a with d: release 10.1.0a20260822 -> 10.2.0a20260823
`
	expected := before.baseline(t)
	wantText(t, Diff(before.matrix(), tonight.matrix()), want)
	wantText(t, expected.Judge(tonight.matrix(), true), want)
	wantText(t, expected.Judge(tonight.matrix(), false), want)

	if text := string(expected.Text()); strings.Contains(text, "a20260821") || !strings.Contains(text, "format = 2") {
		t.Errorf("the baseline is\n%s", text)
	}
	for _, result := range tonight.matrix().Results {
		if expected.Differs(result) != (result.Outcome == results.Hang) {
			t.Errorf("the baseline is wrong about running %s again", result)
		}
	}
}

func TestANightlyNeverStandsInForARelease(t *testing.T) {
	release, nightly := night{measured("h 10.0.0 gfx90a d", "pass")}, night{measured("h 10.1.0a20260823 gfx90a d", "fail")}
	for _, c := range []*Comparison{Diff(release.matrix(), nightly.matrix()), Diff(nightly.matrix(), release.matrix())} {
		if c.Alarming() || len(c.VanishedCells) != 1 || len(c.NewCells) != 1 {
			t.Errorf("%+v", c)
		}
	}
}

func TestWindowsHasItsOwnExpectations(t *testing.T) {
	onWindows := func(ending string) *results.Journal {
		journal := measured("h 6.4.2 gfx1100 same", ending)
		journal.Cells[0].OS, journal.Results[0].OS = results.Windows, results.Windows
		return journal
	}
	onLinux := measured("h 6.4.2 gfx1100 same", "pass")
	if c := (night{onLinux}).baseline(t).Judge(night{onWindows("fail")}.matrix(), true); c.Compared > 0 {
		t.Errorf("Windows is compared with Linux: %+v", c)
	}
	both := night{onLinux, onWindows("fail")}
	expected := both.baseline(t)
	if c := expected.Judge(both.matrix(), true); c.Compared != 2 || len(c.Differences) > 0 {
		t.Errorf("%+v\nagainst\n%s", c, expected.Text())
	}
	c := expected.Judge(night{onLinux, onWindows("pass")}.matrix(), true)
	if len(c.Differences) != 1 || c.Differences[0].OS != results.Windows || c.Differences[0].Change != Fix {
		t.Errorf("%+v", c)
	}
}
