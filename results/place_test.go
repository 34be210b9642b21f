package results_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hipmatrix/hipmatrix/results"
)

// story folds steps that read "RUN HOST OUTCOME [WORD...]", a minute apart. The words are "edited" for another
// definition of the case, "former" for the former virtual GPU, and "late" for two months later.
func story(steps string) *results.Matrix {
	var journals []*results.Journal
	for i, step := range strings.Split(steps, ", ") {
		words := strings.Fields(step)
		if strings.Contains(step, "late") {
			i += 60 * 24 * 60
		}
		journal := night(i, words[2])
		result := &journal.Results[0]
		journal.Run, result.Run, journal.Host = words[0], words[0], words[1]
		if strings.Contains(step, "edited") {
			journal.Cases[0].Hash, result.CaseHash = "2", "2"
		}
		if strings.Contains(step, "former") {
			journal.Cells[0].Model, result.Model = results.FormerModel, results.FormerModel
		}
		journals = append(journals, journal)
	}
	return fold(journals...)
}

func wantStories(t *testing.T, stories map[string]string) {
	t.Helper()
	for steps, want := range stories {
		result := story(steps).Results[0]
		got := describe(result)
		if result.Earlier != nil {
			got += ", earlier " + result.Earlier.Summary()
		}
		if hosts := result.Disagreement(); hosts != "" {
			got += " (" + hosts + ")"
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", steps, got, want)
		}
	}
}

func TestOneHostsPassHidesNoOtherHostsFailure(t *testing.T) {
	wantStories(t, map[string]string{
		"1 a fail, 1 b pass":                      "fail (fail on a, pass on b)",
		"1 b pass, 1 a fail":                      "fail (fail on a, pass on b)",
		"1 a fail, 1 b crash, 1 b pass":           "fail (fail on a, pass on b)",
		"1 a unsupported, 1 b pass":               "unsupported (unsupported on a, pass on b)",
		"1 a fail, 1 b pass, 1 a pass":            "pass",
		"1 a fail, 1 b pass, 2 b pass":            "fail (fail on a, pass on b)",
		"1 a fail, 1 b pass, 2 a error, 2 b pass": "fail (fail on a, pass on b)",
		"1 a fail, 1 b pass, 2 b pass, 2 a pass":  "pass",
		"1 b pass, 2 a fail, 3 b pass":            "fail (fail on a, pass on b)",
		// A newcomer, a host that has recovered, a new definition and time itself all bring news.
		"1 a fail, 2 b pass":                   "pass",
		"1 a fail, 1 b fail, 2 b pass":         "pass",
		"1 a fail, 1 b pass, 2 b pass edited":  "pass",
		"1 a fail, 1 b pass, 2 b pass late":    "pass",
		"1 a skip, 1 b pass, 1 c error":        "pass, later error",
		"1 a fail former, 1 b pass, 1 c error": "pass, later error",
	})
}

func TestALastingDisputeIsOneChange(t *testing.T) {
	equal(t, "2 pass -> 2 fail", changes(story("1 a pass, 1 b pass, 2 a fail, 2 b pass, 3 b pass, 3 a fail")))
}

func TestTheOrderOfANightsHostsMakesNoDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		outcomes := rapid.SliceOfN(rapid.SampledFrom(results.Outcomes()), 2, 5).Draw(t, "outcomes")
		var steps []string
		failed := false
		for host, outcome := range outcomes {
			steps = append(steps, fmt.Sprint("night host", host, " ", outcome))
			failed = failed || outcome.IsEvidence() && outcome != results.Pass
		}
		first := story(strings.Join(steps, ", ")).Results[0]
		second := story(strings.Join(rapid.Permutation(steps).Draw(t, "order"), ", ")).Results[0]
		equal(t, failed, first.Outcome.IsEvidence() && first.Outcome != results.Pass)
		equal(t, first.Outcome == results.Pass, second.Outcome == results.Pass)
		equal(t, first.Hosts, second.Hosts)
	})
}

func TestANewHostEachNightTakesNoMemory(t *testing.T) {
	var f results.Fold
	heapAfter := func(from, to int) int64 {
		for i := from; i < to; i++ {
			journal := night(i, "pass")
			journal.Host = fmt.Sprint("runner", i)
			template := journal.Results[0]
			for n := range 100 {
				template.Case = fmt.Sprint("a/", n)
				journal.Results = append(journal.Results, template)
			}
			f.Add(journal)
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	early := heapAfter(0, 50)
	if grown := heapAfter(50, 550) - early; grown > 1<<20 {
		t.Errorf("500 more nights took %d bytes", grown)
	}
	runtime.KeepAlive(&f)
}

func TestAnEditThatMakesACaseSkipKeepsItsFailureInView(t *testing.T) {
	wantStories(t, map[string]string{
		"1 a crash, 2 a skip edited":                   "skip, earlier crash",
		"1 a crash, 2 a skip edited, 3 a skip edited":  "skip, earlier crash",
		"1 a crash, 2 a skip edited, 3 a error edited": "skip, later error, earlier crash",
		"1 a crash, 2 a skip edited, 3 a pass edited":  "pass",
		"1 a pass, 2 a skip edited":                    "skip",
	})
}

func TestTheFormerVirtualGPUGivesWay(t *testing.T) {
	wantStories(t, map[string]string{
		"1 a fail former, 2 a skip":        "skip",
		"1 a fail former, 2 a unsupported": "unsupported",
		"1 a fail former, 2 a error":       "fail, later error",
		"1 a fail, 2 b pass former":        "fail",
		"1 a skip, 2 b fail former":        "skip",
		"1 a error, 2 b fail former":       "fail",
	})
	for _, result := range load(t, releasedStore).Results {
		equal(t, results.FormerModel, result.Model)
	}
}
