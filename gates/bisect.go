package gates

import (
	"slices"

	"github.com/hipmatrix/hipmatrix/results"
)

// Boundary is a pair of measured releases, with none between them, of which exactly one holds.
type Boundary struct {
	Before Evidence `json:"before"`
	After  Evidence `json:"after"`
}

// Boundaries returns the places where the behaviour changes, oldest first.
func (g Gate) Boundaries() []Boundary {
	decided := slices.DeleteFunc(slices.Clone(g.Evidence), func(e Evidence) bool { return e.Verdict == Unknown })
	return boundariesOf(decided)
}

func boundariesOf(decided []Evidence) []Boundary {
	boundaries := []Boundary{}
	for i := 1; i < len(decided); i++ {
		if (decided[i-1].Verdict == Holds) != (decided[i].Verdict == Holds) {
			boundaries = append(boundaries, Boundary{decided[i-1], decided[i]})
		}
	}
	return boundaries
}

// Spans reports whether a release lies strictly between the boundary's two.
func (b Boundary) Spans(release string) bool {
	return results.CompareReleases(b.Before.ROCm, release) < 0 && results.CompareReleases(release, b.After.ROCm) < 0
}

// Next chooses the release to measure next, or reports that none would move a
// boundary. It halves the candidates inside the oldest boundary that has any.
// While no boundary is known, it tries the newest and the oldest candidate.
//
// The caller drops a candidate once it has been tried, so that one which gives
// no evidence is stepped over.
func (g Gate) Next(candidates []string) (string, bool) {
	decided := g.with(Holds, Broken, Mixed)
	untested := slices.Compact(slices.SortedFunc(slices.Values(candidates), results.CompareReleases))
	untested = slices.DeleteFunc(untested, func(release string) bool { return slices.Contains(decided, release) })
	boundaries := g.Boundaries()
	for _, boundary := range boundaries {
		if inside := slices.DeleteFunc(slices.Clone(untested), func(release string) bool { return !boundary.Spans(release) }); len(inside) > 0 {
			return inside[len(inside)/2], true
		}
	}
	if len(boundaries) > 0 || len(untested) == 0 {
		return "", false
	}
	if newest := untested[len(untested)-1]; len(decided) == 0 || results.CompareReleases(newest, decided[len(decided)-1]) > 0 {
		return newest, true
	}
	if oldest := untested[0]; results.CompareReleases(oldest, decided[0]) < 0 {
		return oldest, true
	}
	return "", false
}
