package results_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/results"
)

// night returns a journal, begun at the given minute, in which one case ends in one cell as "OUTCOME[ CALL]".
func night(at int, ending string) *results.Journal {
	outcome, call, _ := strings.Cut(ending, " ")
	run, cell := fmt.Sprint("night", at), virtualCell("6.4.3")
	return &results.Journal{
		Header: results.Header{ID: run, Run: run, Started: minute(at), Host: "a"},
		Cases:  []results.Case{{ID: "a/b", Hash: "1"}},
		Cells:  []results.CellRecord{{Cell: cell, Identity: results.Identity{HIPVersion: 60443484}}},
		Results: []results.Result{{Case: "a/b", Cell: cell, Run: run, CaseHash: "1",
			Finding: results.Finding{Outcome: results.Outcome(outcome), Call: call, Time: minute(at)}}},
		End: &results.End{Complete: true},
	}
}

func fold(journals ...*results.Journal) *results.Matrix {
	var f results.Fold
	for _, journal := range journals {
		f.Add(journal)
	}
	return f.Matrix()
}

func nights(endings string) *results.Matrix {
	var journals []*results.Journal
	for i, ending := range strings.Split(endings, ", ") {
		journals = append(journals, night(i, ending))
	}
	return fold(journals...)
}

func describe(r results.Result) string {
	if r.Later != nil {
		return r.Summary() + ", later " + r.Later.Summary()
	}
	return r.Summary()
}

func changes(m *results.Matrix) string {
	var all []string
	for _, c := range m.Changes {
		all = append(all, fmt.Sprintf("%d %s -> %d %s", c.From.Runs, c.From.Outcome, c.To.Runs, c.To.Outcome))
	}
	return strings.Join(all, "; ")
}

func TestWhatTellsNothingHidesNoMeasurement(t *testing.T) {
	for endings, want := range map[string]string{
		"pass, fail":         "fail",
		"fail, error":        "fail, later error",
		"fail, error, skip":  "fail, later skip",
		"fail, error, pass":  "pass",
		"error, skip, error": "skip, later error",
		"pass, unsupported":  "unsupported",
		"fail, unsupported":  "fail, later unsupported",
	} {
		equal(t, endings+": "+want, endings+": "+describe(nights(endings).Results[0]))
	}
}

func TestJournalsThatOverlapGoByTheTimeOfEachResult(t *testing.T) {
	for slow, want := range map[string]string{"pass": "pass", "error": "fail, later error"} {
		first := night(0, slow)
		first.Results[0].Time = minute(9)
		equal(t, want, describe(fold(first, night(1, "fail")).Results[0]))
	}
}

func TestOnlyEvidenceMakesAChange(t *testing.T) {
	for endings, want := range map[string]string{
		"pass, error, skip, pass":             "",
		"fail hipFree, fail hipMalloc":        "",
		"pass, pass, error, fail, fail, pass": "2 pass -> 2 fail; 2 fail -> 1 pass",
		"crash hipFree, crash exit":           "1 crash -> 1 crash",
	} {
		equal(t, want, changes(nights(endings)))
	}
}

func TestARerunReplacesItsFirstAttempt(t *testing.T) {
	second := night(1, "fail")
	rerun := night(2, "flaky").Results[0]
	rerun.Attempts = []results.Attempt{{Outcome: results.Fail, Count: 1}, {Outcome: results.Pass, Count: 2}}
	second.Results = append(second.Results, rerun)
	equal(t, "1 pass -> 3 flaky", changes(fold(night(0, "pass"), second)))
}

// redefined is a night on which another definition of the case ran in another cell.
func redefined(at int, host, version string) *results.Journal {
	journal := night(at, "pass")
	journal.Host, journal.Version = host, version
	journal.Cases[0].Hash, journal.Results[0].CaseHash = "2", "2"
	journal.Cells[0].Cell, journal.Results[0].Cell = virtualCell("7.2.4"), virtualCell("7.2.4")
	return journal
}

func TestResultsOfAnOlderDefinitionAreMarked(t *testing.T) {
	first := night(0, "fail")
	first.Version = "v0.2.0"
	reference := redefined(1, "b", "v0.3.0")
	reference.Cells[0].Runtime, reference.Results[0].Runtime = results.CUDA, results.CUDA
	for name, test := range map[string]struct {
		second       *results.Journal
		firstIsOlder bool
	}{
		"a newer hipmatrix":            {redefined(1, "b", "v0.10.0"), true},
		"a build without a version":    {redefined(1, "b", "devel"), true},
		"the same host, downgraded":    {redefined(1, "a", "v0.1.0"), true},
		"an older hipmatrix elsewhere": {redefined(1, "b", "v0.1.0"), false},
		"a CUDA reference":             {reference, false},
	} {
		t.Run(name, func(t *testing.T) {
			got := fold(first, test.second).Results
			equal(t, []bool{test.firstIsOlder, !test.firstIsOlder}, []bool{got[0].Outdated, got[1].Outdated})
		})
	}
}

func TestALaterJournalErasesNoDetails(t *testing.T) {
	first, outage := night(0, "pass"), night(1, "error")
	first.Cases[0].Reproducer = "int main() {}"
	outage.Cells[0].Identity = results.Identity{}
	m := fold(first, outage)
	equal(t, "int main() {}", m.Cases[0].Reproducer)
	equal(t, 60443484, m.Cells[0].HIPVersion)
	equal(t, "night1", m.Cells[0].Run)
}

func TestARunIsCompleteWhenEachOfItsJobsIs(t *testing.T) {
	part := func(at int, host, plan string, ended bool) *results.Journal {
		journal := night(at, "pass")
		journal.Run, journal.Host, journal.Plan = "run", host, plan
		if !ended {
			journal.End = nil
		}
		return journal
	}
	killed, otherShard, otherHost, resumed := part(0, "a", "1/2", false), part(1, "a", "2/2", true), part(2, "b", "1/1", true), part(3, "a", "1/2", true)
	equal(t, []results.RunSummary{{ID: "run", Started: minute(0), Hosts: []string{"a", "b"}, Results: 3}}, fold(killed, otherShard, otherHost).Runs)
	m := fold(killed, otherShard, otherHost, resumed)
	equal(t, true, m.Runs[0].Complete)
	equal(t, []string{"a", "b"}, append([]string{m.Cells[0].Host}, m.Cells[0].AlsoOn...))
}

func TestLookingThingsUpInAMatrix(t *testing.T) {
	journal, err := parse(readFile(t, frozenJournal))
	check(t, err)
	m := fold(journal)
	equal(t, []string{"6.4.3", "7.2.4"}, m.Releases())
	equal(t, m.Results[3:6], m.Of("sample/free"))
	equal(t, 0, len(m.Of("sample")))
	if definition, found := m.Case("sample/free"); !found || definition.Area() != "sample" {
		t.Errorf("Case gave %v, %v", definition, found)
	}
	part := m.Filter(func(id string) bool { return id == "sample/free" }, results.Cell.Profiled)
	equal(t, m.Results[4:5], part.Results)
	equal(t, m.Cells[1:2], part.Cells)
}
