package measure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/results"
)

// fold makes one finding of a case's runs. It keeps the details of the last run that did not pass.
func fold(runs []results.Finding) results.Finding {
	last := runs[len(runs)-1]
	evidence := slices.DeleteFunc(slices.Clone(runs), func(f results.Finding) bool { return !f.Outcome.IsEvidence() })
	onlyPasses := !slices.ContainsFunc(evidence, func(f results.Finding) bool { return f.Outcome != results.Pass })
	// Passes that were cut short do not show that the remaining repeats would have passed.
	if len(runs) == 1 || onlyPasses && !last.Outcome.IsEvidence() {
		return last
	}
	finding := evidence[0]
	caveat := ""
	for _, f := range evidence {
		if f.Outcome != results.Pass {
			finding = f
		}
		caveat = cmp.Or(caveat, f.Caveat)
	}
	finding.Attempts = countAttempts(evidence)
	finding.Time = last.Time
	finding.Provisional = caveat != ""
	finding.Caveat = caveat
	if len(finding.Attempts) > 1 {
		var counts []string
		for _, attempt := range finding.Attempts {
			counts = append(counts, fmt.Sprintf("%d × %s", attempt.Count, asFinding(attempt).Summary()))
		}
		finding.Outcome = results.Flaky
		finding.Verdict = ""
		finding.Reason = fmt.Sprintf("%d runs disagree: %s", len(evidence), strings.Join(counts, ", "))
	}
	return finding
}

// countAttempts groups the runs that ended in the same way.
func countAttempts(runs []results.Finding) []results.Attempt {
	var attempts []results.Attempt
	for _, f := range runs {
		i := slices.IndexFunc(attempts, func(a results.Attempt) bool { return f.SameAs(asFinding(a)) })
		if i < 0 {
			i = len(attempts)
			attempts = append(attempts, results.Attempt{Outcome: f.Outcome, Call: f.Call, Reason: f.Reason})
		}
		attempts[i].Count++
	}
	return attempts
}

func asFinding(a results.Attempt) results.Finding {
	return results.Finding{Outcome: a.Outcome, Call: a.Call}
}
