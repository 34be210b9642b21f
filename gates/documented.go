package gates

import (
	"cmp"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/rocm/documented"
	"github.com/hipmatrix/hipmatrix/results"
)

// This file sets what documents say beside what was measured. Documents only ever speak for unmeasured releases.

// DocumentedChange is the word of a changelog, of source code or of a public report that a case is "fixed" or
// "broken" from a release on. Its fields are the strings Case, Release, Change, Source, Note and Conflict.
// Conflict names the measurement that contradicts the change, if one does.
type DocumentedChange = documented.Change

// measurements returns the subject's verdicts, oldest first. A pass on only some GPUs is no pass.
func (s subject) measurements() []documented.Measurement {
	var all []documented.Measurement
	for _, release := range s.releases() {
		if verdict := s.rulings[release].verdict(); verdict != Unknown {
			all = append(all, documented.Measurement{Release: release, Passes: verdict == Holds, Partly: verdict == Mixed})
		}
	}
	return all
}

// readDocuments fills in Documented. If the question asks for it, it adds the documents' word to the number line.
func (g *Gate) readDocuments(q Question) {
	g.Documented = []DocumentedChange{}
	g.listDocumented(g.subjects)
	if q.Documented && len(g.Documented) > 0 {
		g.measuredLine = new(g.line)
		g.line = g.documentedLine(q.Releases)
	}
}

// listDocumented gives subjects their histories, and adds their changes to Documented.
// The documents are about the releases for Linux.
func (g *Gate) listDocumented(subjects []subject) {
	if g.OS != results.Linux {
		return
	}
	for i := range subjects {
		s := &subjects[i]
		for _, changes := range documented.For(s.Case) {
			history := documented.Compare(changes, s.measurements())
			s.histories = append(s.histories, history)
			g.Documented = append(g.Documented, history.Changes...)
		}
	}
	slices.SortStableFunc(g.Documented, func(a, b DocumentedChange) int {
		return results.CompareReleases(a.Release, b.Release)
	})
}

// DocumentedOn returns what documents say of a release that has no measured verdict, and the changes that say so.
// It is Broken if they have some case failing there. It is Holds if they have some case passing,
// and the others pass or are assumed to. Otherwise, and for a release with a measured verdict, it is Unknown.
func (g Gate) DocumentedOn(release string) (Verdict, []DocumentedChange) {
	if len(g.Documented) == 0 {
		return Unknown, nil
	}
	var failing, passing []DocumentedChange
	for _, s := range g.subjects {
		switch s.rulings[release].verdict() {
		case Broken, Mixed:
			return Unknown, nil
		case Unknown:
			failing = append(failing, s.documentedAs(documented.History.Failing, release)...)
			passing = append(passing, s.documentedAs(documented.History.Passing, release)...)
		}
	}
	switch {
	case len(failing) > 0:
		return Broken, failing
	case len(passing) > 0 && g.expectedOn(release):
		return Holds, passing
	default:
		return Unknown, nil
	}
}

// documentedAs collects the changes by which a release is failing, or those by which it is passing.
func (s subject) documentedAs(
	state func(documented.History, string) (DocumentedChange, bool), release string,
) []DocumentedChange {
	var changes []DocumentedChange
	for _, history := range s.histories {
		if change, applies := state(history, release); applies {
			changes = append(changes, change)
		}
	}
	return changes
}

// expectedOn reports whether each subject passes on a release: as measured, as documented, or by assumption.
func (g Gate) expectedOn(release string) bool {
	return !slices.ContainsFunc(g.subjects, func(s subject) bool { return !s.expectedOn(release) })
}

// expectedOn assumes that a pass lasts until the next pass, or until the documented break that explains the next
// failure.
func (s subject) expectedOn(release string) bool {
	if verdict := s.rulings[release].verdict(); verdict == Holds || verdict == Broken {
		return verdict == Holds
	}
	if len(s.documentedAs(documented.History.Failing, release)) > 0 {
		return false
	}
	if len(s.documentedAs(documented.History.Passing, release)) > 0 {
		return true
	}
	measured := s.measurements()
	next, _ := slices.BinarySearchFunc(measured, release, func(m documented.Measurement, release string) int {
		return results.CompareReleases(m.Release, release)
	})
	if next == 0 || !measured[next-1].Passes {
		return false
	}
	if next == len(measured) || measured[next].Passes {
		return true
	}
	return slices.ContainsFunc(s.histories, func(h documented.History) bool {
		return h.BreaksBetween(release, measured[next].Release)
	})
}

// documentedLine returns the measured number line with the unmeasured releases added as the documents have them.
// If some releases were asked about, no other opens the gate.
func (g Gate) documentedLine(asked []string) numberLine {
	measured := g.line
	line := numberLine{passes: slices.Clone(measured.passes), failures: slices.Clone(measured.failures)}
	var expected []Version
	for _, version := range g.versions {
		least, greatest := version.Range()
		if verdict, _ := g.DocumentedOn(version.ROCm); verdict == Broken {
			stretch := barrier{version.ROCm, least, greatest}.between(measured.passes)
			// A document takes no measured pass with it, even one that has the same HIP version.
			if !slices.ContainsFunc(measured.passes, stretch.covers) {
				line.failures = append(line.failures, stretch)
			}
		} else if g.expectedOn(version.ROCm) && (len(asked) == 0 || slices.Contains(asked, version.ROCm)) {
			expected = append(expected, version)
		}
	}
	decided := g.with(Holds, Broken, Mixed)
	for _, version := range expected {
		least, greatest := version.Range()
		if _, blocked := line.blocker(least, greatest, exactly); !blocked && !slices.Contains(decided, version.ROCm) {
			for _, hip := range slices.Compact([]HIPVersion{least, greatest}) {
				pass := Version{ROCm: version.ROCm, HIP: hip, BuildUnknown: version.BuildUnknown}
				line.passes = append(line.passes, pass)
			}
		}
	}
	slices.SortStableFunc(line.passes, func(a, b Version) int {
		return cmp.Or(cmp.Compare(a.HIP, b.HIP), results.CompareReleases(a.ROCm, b.ROCm))
	})
	return line
}

func (b barrier) covers(v Version) bool { return b.least <= v.HIP && v.HIP <= b.greatest }
