package view

import (
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// staleAge is how much older than the store's newest run a result may be.
const staleAge = 30 * 24 * time.Hour

// Newest returns when the newest run started, which is the present for every view.
func Newest(m *results.Matrix) time.Time {
	if len(m.Runs) == 0 {
		return time.Time{}
	}
	return m.Runs[len(m.Runs)-1].Started
}

// Stale says why a result may no longer be true, or returns "" if it is fresh.
func Stale(r *results.Result, newest time.Time) string {
	switch {
	case r.Outdated:
		return "the case has changed since this was measured"
	case r.Misdated:
		return "a wrong clock dated it, so its age is unknown"
	case r.Later != nil:
		return "a later attempt on " + Date(r.Later.Time) + " gave no evidence: " + strings.TrimSuffix(string(r.Later.Outcome)+", "+text.Line(r.Later.Reason), ", ")
	case r.Runtime == results.HIP && newest.Sub(r.Time) > staleAge:
		return "measured " + text.Count(int(newest.Sub(r.Time).Hours()/24), "day") + " before the newest run"
	}
	return ""
}

// Explain gives the outcome and what is known about it on one line.
func Explain(f results.Finding) string {
	summary := f.Summary()
	if f.Signal != "" && !strings.Contains(f.Reason, f.Signal) {
		summary += " (" + f.Signal + ")"
	}
	if f.Reason != "" {
		summary += ": " + f.Reason
	}
	if f.Observed != "" && !strings.Contains(f.Reason, f.Observed) {
		summary += "; observed " + f.Observed + ", expected " + f.Expected
	}
	return text.Line(summary)
}

// Dissent tells of other results in the same place that say something else. It is empty if there are none.
func Dissent(r *results.Result) string {
	switch {
	case len(r.Hosts) > 0:
		return text.Line("hosts disagree: " + r.Disagreement())
	case r.Earlier != nil:
		return text.Line("before the case was edited: " + r.Earlier.Summary())
	}
	return ""
}

// ExplainResult is Explain with the Dissent.
func ExplainResult(r *results.Result) string {
	if dissent := Dissent(r); dissent != "" {
		return Explain(r.Finding) + " (" + dissent + ")"
	}
	return Explain(r.Finding)
}

// Meaning explains an outcome for a legend.
func Meaning(outcome results.Outcome) string {
	return map[results.Outcome]string{
		results.Pass:        "the claim holds",
		results.Fail:        "the claim does not hold",
		results.Crash:       "the process died in a call, or in exit",
		results.Hang:        "a call never returned",
		results.Missing:     "the release lacks a function that the case needs",
		results.Flaky:       "repeats disagree",
		results.Unsupported: "unsupported: the release does not accept the GPU, or cannot use it with that driver",
		results.Skip:        "the device lacks what the case needs",
		results.Error:       "hipmatrix or the machine failed, which says nothing about ROCm",
	}[outcome]
}
