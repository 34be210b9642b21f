package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/finding"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/oracle"
	"github.com/hipmatrix/hipmatrix/internal/prog/wrongbytes"
	"github.com/hipmatrix/hipmatrix/internal/rocm/documented"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
	"github.com/hipmatrix/hipmatrix/results"
)

// mostCandidates is how many of the cases that resemble a finding are run to see whether they cover it.
const mostCandidates = 4

// hipName matches the functions and constants in C++.
var hipName = lazyregexp.New(`\bhip[A-Z]\w*`)

// recognise fills in the case that covers a finding, and what AMD says about it. The candidates are run in the same
// cells, so this holds for releases that hipmatrix has no results of.
func (e *Engine) recognise(ctx context.Context, g *group, f *finding.Finding, pinned oracle.Pinned, witnesses []int) {
	f.Documented = f.Announced()
	if f.Documented.Source != "" {
		f.Kind = finding.Differs // AMD meant it.
	}
	for _, c := range e.Cases {
		if strings.HasPrefix(c.Reproducer, "// "+f.Name+":") {
			f.Known = c.ID // It is this finding, adopted.
			return
		}
	}
	for _, candidate := range e.resembling(*f, pinned) {
		if g.covers(ctx, candidate, *f, witnesses) {
			f.Known = candidate.ID
			f.Documented = cmp.Or(f.Documented, documentOf(candidate, *f))
			return
		}
	}
}

// announcementOf returns what AMD's changelog says of a difference that is yet to be confirmed, or nothing.
func announcementOf(g *group, d oracle.Difference) finding.Document {
	f := finding.Finding{Sign: d.Sign, Call: d.Function, Flaw: d.Flaw}
	for i, c := range g.cells {
		f.Results = append(f.Results, finding.Result{
			Label: c.label, Cell: c.record.Cell, Happened: d.Values[i],
			Right: slices.Contains(d.Good, i), Wrong: slices.Contains(d.Bad, i),
		})
	}
	return f.Announced()
}

// resembling returns the cases that are about nothing but what the finding's program does, the most similar first.
func (e *Engine) resembling(f finding.Finding, pinned oracle.Pinned) []results.Case {
	own := namesIn(pinned.Program.Source())
	var candidates []results.Case
	likeness := map[string]float64{}
	for _, c := range e.Cases {
		isForeign := func(function string) bool { return !own[function] }
		if len(c.Functions) == 0 || len(c.Env) > 0 || slices.ContainsFunc(c.Functions, isForeign) {
			continue
		}
		names := namesIn(c.Reproducer)
		if names[beginCapture] != own[beginCapture] || !names[f.Call] && f.Call != results.CallExit {
			continue
		}
		shared := 0
		for name := range names {
			if own[name] {
				shared++
			}
		}
		likeness[c.ID] = float64(shared) / float64(len(names)+len(own)-shared)
		candidates = append(candidates, c)
	}
	slices.SortStableFunc(candidates, func(a, b results.Case) int { return cmp.Compare(likeness[b.ID], likeness[a.ID]) })
	return candidates[:min(len(candidates), mostCandidates)]
}

// namesIn returns HIP's names in a program's main function.
func namesIn(source string) map[string]bool {
	_, body, _ := strings.Cut(source, "int main(")
	names := map[string]bool{}
	for _, name := range hipName().FindAllString(body, -1) {
		names[name] = true
	}
	return names
}

// covers reports whether a case goes wrong as the finding does, on the same releases.
func (g *group) covers(ctx context.Context, c results.Case, f finding.Finding, witnesses []int) bool {
	var failures []int
	for _, i := range witnesses {
		verdict := g.cells[i].verdict(ctx, c.ID)
		if verdict.Outcome == results.Pass {
			continue
		}
		if !failsAlike(verdict, f, f.Results[i]) {
			return false
		}
		failures = append(failures, i)
	}
	if f.Sign.NeedsComparison() {
		return len(failures) > 0 // The case may take either side.
	}
	return slices.Equal(failures, witnesses[:1])
}

func failsAlike(verdict results.Finding, f finding.Finding, own finding.Result) bool {
	switch f.Sign {
	case oracle.Crash, oracle.Hang:
		return verdict.Outcome == own.Outcome && verdict.Call == f.Call
	case oracle.Bytes:
		return verdict.Outcome == results.Fail && wrongbytes.IsReason(verdict.Reason)
	case oracle.Check:
		return verdict.Outcome == results.Fail && !strings.Contains(verdict.Reason, " gave ")
	}
	return verdict.Outcome == results.Fail && verdict.Call == f.Call && verdict.Observed == own.Happened
}

// verdict runs a case once for each cell.
func (c *cell) verdict(ctx context.Context, id string) results.Finding {
	once, _ := c.verdicts.LoadOrStore(id, sync.OnceValue(func() results.Finding { return c.RunCase(ctx, id) }))
	return once.(func() results.Finding)()
}

// documentOf returns the documented change of a case that lies between the releases which the finding tells apart.
func documentOf(c results.Case, f finding.Finding) finding.Document {
	for _, change := range slices.Concat(documented.For(c)...) {
		_, _, changes := f.Across(change.Release)
		if changes && strings.HasPrefix(change.Source, "https://github.com/ROCm/") {
			return finding.Document{Release: change.Release, Source: change.Source, Note: change.Note}
		}
	}
	return finding.Document{}
}
