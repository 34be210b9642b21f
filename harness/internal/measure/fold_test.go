package measure

import (
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/results"
)

func TestFold(t *testing.T) {
	for runs, want := range map[string]results.Outcome{
		"pass pass":       results.Pass,
		"fail fail":       results.Fail,
		"pass fail pass":  results.Flaky,
		"crash fail":      results.Flaky,
		"pass pass error": results.Error, // the missing repeats might have failed
		"pass skip":       results.Skip,
		"fail error":      results.Fail,
		"pass fail error": results.Flaky,
	} {
		var findings []results.Finding
		for outcome := range strings.FieldsSeq(runs) {
			findings = append(findings, results.Finding{Outcome: results.Outcome(outcome)})
		}
		if got := fold(findings).Outcome; got != want {
			t.Errorf("%s folds to %s, want %s", runs, got, want)
		}
	}
}

func TestOneProvisionalRunMarksTheWhole(t *testing.T) {
	if got := fold([]results.Finding{{Outcome: results.Pass}, {Outcome: results.Pass, Provisional: true, Caveat: "why"}}); !got.Provisional || got.Caveat != "why" {
		t.Errorf("got %+v", got)
	}
}
