// Package finding holds what the fuzzer found and confirmed: the record, its reproducer, the draft of its bug report,
// and the folder that keeps them.
package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/oracle"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/script"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/stored"
	"github.com/hipmatrix/hipmatrix/results"
)

// Kind says how a finding runs through the releases.
type Kind string

// The kinds, in the order of their rank.
const (
	Regression Kind = "regression" // the newest release is wrong, and an older one is right
	Everywhere Kind = "everywhere" // every release that gets as far is wrong
	Differs    Kind = "differs"    // releases disagree, and nothing shows that the change is for the worse or the better
	Fixed      Kind = "fixed"      // the newest release is right, and an older one is wrong
)

func (k Kind) rank() int { return slices.Index([]Kind{Regression, Everywhere, Differs, Fixed}, k) }

// Finding is one confirmed and shrunk fault or difference.
type Finding struct {
	stored.Header
	// Name is also the name of the finding's files. Duplicates get the same one.
	Name string      `json:"name"`
	Kind Kind        `json:"kind"`
	Sign oracle.Sign `json:"sign"`
	// Call is the function that went wrong, or "exit".
	Call string `json:"call"`
	// Note names the value that is wrong, and Flaw the argument that is invalid on purpose.
	Note string `json:"note,omitempty"`
	Flaw string `json:"flaw,omitempty"`
	// Summary says what goes wrong, and Claim what the reproducer demands.
	Summary string `json:"summary"`
	Claim   string `json:"claim"`
	Calls   int    `json:"calls"`
	// Results has the compared releases, oldest first. Replays has the cells of later replays.
	Results []Result `json:"results"`
	Replays []Result `json:"replays,omitempty"`
	// Known is the id of a case that covers the finding.
	Known      string   `json:"known,omitempty"`
	Documented Document `json:"documented,omitzero"`
	// Caveat says why the finding needs hardware to confirm it.
	Caveat string        `json:"caveat,omitempty"`
	Seed   uint64        `json:"seed"`
	Script script.Script `json:"script"`
}

// Result is what the reproducer did in one cell.
type Result struct {
	// Label names the cell among the others of the finding. It is the release where that is enough.
	Label string `json:"label"`
	results.Cell
	Outcome results.Outcome `json:"outcome"`
	// Happened is a status, a value, or the outcome with its reason.
	Happened string `json:"happened"`
	// Wrong and Right are both false where the program did not get to the step in question.
	Wrong bool `json:"wrong,omitempty"`
	Right bool `json:"right,omitempty"`
}

// Labels names the releases that were compared.
func (f Finding) Labels() []string {
	var labels []string
	for _, result := range f.Results {
		labels = append(labels, result.Label)
	}
	return labels
}

// KindOf classifies the results of a finding, which come oldest release first.
func KindOf(all []Result, undecided bool) Kind {
	judged := slices.DeleteFunc(slices.Clone(all), func(r Result) bool { return !r.Wrong && !r.Right })
	if !slices.ContainsFunc(judged, func(r Result) bool { return r.Right }) {
		return Everywhere
	}
	newest := judged[len(judged)-1]
	changed := slices.ContainsFunc(judged, func(r Result) bool { return r.Right != newest.Right && r.ROCm != newest.ROCm })
	switch {
	case undecided || !changed: // Two builds of one release have no order.
		return Differs
	case newest.Wrong:
		return Regression
	}
	return Fixed
}

// Compare ranks findings: crashes and wrong bytes first, and among equals those that nobody knows of.
func Compare(a, b Finding) int {
	return cmp.Or(a.Sign.Rank()-b.Sign.Rank(), a.familiarity()-b.familiarity(), a.Kind.rank()-b.Kind.rank(),
		a.Calls-b.Calls, cmp.Compare(a.Name, b.Name))
}

func (f Finding) familiarity() int {
	if f.Known != "" || f.Documented.Source != "" {
		return 1
	}
	return 0
}

// Happened words the result of a program for a table.
func Happened(f results.Finding) string {
	switch f.Outcome {
	case results.Pass, results.Hang, results.Missing:
		return f.Summary()
	case results.Crash:
		return strings.TrimSuffix(f.Summary()+" ("+f.Signal+")", " ()")
	}
	return fmt.Sprintf("%s: %.300s", f.Outcome, f.Reason)
}

// AddReplay records a replay, in place of an earlier one in the same cell. HIP follows CUDA, so a change of an answer
// is neither a regression nor a fix if CUDA does not give the answer that was taken to be right.
func (f *Finding) AddReplay(r results.Result) {
	if r.Runtime == results.CUDA && r.Outcome == results.Fail && f.Sign.NeedsComparison() {
		f.Kind = Differs
	}
	f.Replays = slices.DeleteFunc(f.Replays, func(earlier Result) bool { return earlier.Cell == r.Cell })
	f.Replays = append(f.Replays, Result{
		Label: r.Cell.String(), Cell: r.Cell, Outcome: r.Outcome, Happened: Happened(r.Finding),
		Right: r.Outcome == results.Pass,
		Wrong: r.Outcome == results.Fail || r.Outcome == results.Crash || r.Outcome == results.Hang,
	})
}
