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

// Boundaries returns the places on the gate's OS where the behaviour changes, oldest first. Prereleases count here.
func (g Gate) Boundaries() []Boundary { return boundariesOf(g.timeline()) }

// timeline returns the releases and prereleases that have a verdict, oldest first.
func (g Gate) timeline() []Evidence {
	decided := decidedOf(slices.Concat(g.Evidence, g.Prereleases))
	slices.SortFunc(decided, func(a, b Evidence) int { return results.CompareReleases(a.ROCm, b.ROCm) })
	return decided
}

func decidedOf(all []Evidence) []Evidence {
	return slices.DeleteFunc(slices.Clone(all), func(e Evidence) bool { return e.Verdict == Unknown })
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
// While no boundary is known, it tries the newest and the oldest candidate. It does
// the same among the prereleases, of which a boundary between two releases says nothing.
//
// The caller drops a candidate once it has been tried, so that one which gives
// no evidence is stepped over.
func (g Gate) Next(candidates []string) (string, bool) {
	decided := g.timeline()
	untested := slices.Compact(slices.SortedFunc(slices.Values(candidates), results.CompareReleases))
	untested = slices.DeleteFunc(untested, func(release string) bool {
		return slices.ContainsFunc(decided, func(e Evidence) bool { return e.ROCm == release })
	})
	boundaries := boundariesOf(decided)
	for _, boundary := range boundaries {
		inside := slices.DeleteFunc(slices.Clone(untested), func(release string) bool { return !boundary.Spans(release) })
		if len(inside) > 0 {
			return inside[len(inside)/2], true
		}
	}
	if len(boundaries) == 0 {
		if end, found := beyond(decided, untested); found {
			return end, true
		}
	}
	prereleases := slices.DeleteFunc(untested, func(release string) bool { return !results.IsPrerelease(release) })
	end, found := beyond(decidedOf(g.Prereleases), prereleases)
	// An old boundary among the nightlies says nothing of tonight's, so only the search backwards ends with one.
	if found && slices.ContainsFunc(boundaries, func(b Boundary) bool {
		return results.IsPrerelease(b.After.ROCm) && results.CompareReleases(end, b.After.ROCm) < 0
	}) {
		return "", false
	}
	return end, found
}

// beyond returns the newest of the sorted candidates if it is newer than all that is decided, or else the oldest if
// it is older.
func beyond(decided []Evidence, candidates []string) (string, bool) {
	if len(candidates) == 0 {
		return "", false
	}
	oldest, newest := candidates[0], candidates[len(candidates)-1]
	switch {
	case len(decided) == 0 || results.CompareReleases(newest, decided[len(decided)-1].ROCm) > 0:
		return newest, true
	case results.CompareReleases(oldest, decided[0].ROCm) < 0:
		return oldest, true
	}
	return "", false
}
