package gates

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/rocm/documented"
)

// documentedLines returns the paragraphs of the comment that give each documented change, and what it did to the gate.
func (g Gate) documentedLines() []string {
	var lines []string
	for _, change := range g.Documented {
		subject := ""
		if len(g.Cases) > 1 || change.Case != g.Cases[0] {
			subject = change.Case + " "
		}
		lines = append(lines, fmt.Sprintf("Documented, not measured: %s%s in %s. %s (%s).",
			subject, change.Change, change.Release, change.Note, change.Source))
	}
	admitted, leftOut := g.movedByDocuments()
	if len(admitted) > 0 {
		lines = append(lines, "Admitted only because of the documents: "+strings.Join(g.stretches(admitted), ", "))
	}
	if len(leftOut) > 0 {
		lines = append(lines, "Left out only because of the documents: "+strings.Join(g.stretches(leftOut), ", "))
	}
	return lines
}

// movedByDocuments returns the releases on which a documented gate differs from the measured one.
func (g Gate) movedByDocuments() (admitted, leftOut []string) {
	if g.measuredLine == nil || !g.Sound {
		return nil, nil
	}
	measured := Gate{Intervals: g.measuredLine.intervals(exactly)}
	for _, version := range g.versions {
		switch now, before := g.Admits(version), measured.Admits(version); {
		case now && !before:
			admitted = append(admitted, version.ROCm)
		case before && !now:
			leftOut = append(leftOut, version.ROCm)
		}
	}
	return admitted, leftOut
}

// restsOnDocuments reports whether documents have moved a bound of the gate.
func (g Gate) restsOnDocuments() bool {
	admitted, leftOut := g.movedByDocuments()
	return len(admitted)+len(leftOut) > 0
}

// documentedWarnings names each document that a measurement contradicts,
// and the unmeasured releases that the gate admits although a document has a case failing there.
func (g Gate) documentedWarnings() []string {
	var warnings []string
	admitted := map[DocumentedChange][]string{}
	for _, release := range g.Assumed {
		if verdict, changes := g.DocumentedOn(release); verdict == Broken {
			for _, change := range changes {
				admitted[change] = append(admitted[change], release)
			}
		}
	}
	for _, change := range g.Documented {
		if change.Conflict != "" {
			warnings = append(warnings, fmt.Sprintf(
				"Conflict: %s is documented as %s in %s. %s The measurement counts.",
				change.Case, change.Change, change.Release, change.Conflict))
		}
		if releases := admitted[change]; len(releases) > 0 {
			warnings = append(warnings, g.admissionWarning(change, releases))
		}
	}
	return warnings
}

// reportedCaveats names the corner cases that are reported broken inside the gate, and that no measurement shows to
// fail there. The measured caveats tell of the others.
func (a Answer) reportedCaveats() []string {
	var parts []string
	measured := a.AllCaveats()
	for _, corner := range a.corners {
		releases := slices.DeleteFunc(slices.Clone(a.Assumed), func(release string) bool {
			return corner.rulings[release].verdict() != Unknown || !slices.ContainsFunc(
				corner.documentedAs(documented.History.Failing, release),
				func(c DocumentedChange) bool { return c.Change == documented.Broken })
		})
		if len(releases) > 0 && !slices.ContainsFunc(measured, func(c Caveat) bool { return c.Case == corner.ID }) {
			parts = append(parts, corner.ID+" on "+list(a.stretches(releases)))
		}
	}
	if len(parts) == 0 {
		return nil
	}
	return []string{"Documented as broken, not measured: " + strings.Join(parts, "; ") + "."}
}

func (g Gate) admissionWarning(change DocumentedChange, releases []string) string {
	state := "is reported broken"
	if change.Change == documented.Fixed {
		state = "is documented as not yet fixed"
	}
	remedy := "`hipmatrix gate --documented` gives a condition that follows the documents."
	if !slices.ContainsFunc(g.versions, func(v Version) bool {
		return slices.Contains(releases, v.ROCm) && !g.sharesVersionWithPass(v)
	}) {
		remedy = "The HIP version cannot tell that from a measured pass."
	}
	return fmt.Sprintf("Warning: the condition admits ROCm %s, untested, where %s %s (%s). %s",
		list(g.stretches(releases)), change.Case, state, change.Source, remedy)
}

func (g Gate) sharesVersionWithPass(v Version) bool {
	return !v.BuildUnknown && slices.ContainsFunc(g.line.passes, func(pass Version) bool {
		return pass.Measured && pass.HIP == v.HIP
	})
}

// endsOnDocuments reports whether it is a document, and no measurement, that closes the gate on the newest releases.
func (g Gate) endsOnDocuments() bool {
	if g.measuredLine == nil {
		return false
	}
	last := g.Intervals[len(g.Intervals)-1].To.HIP
	return !slices.ContainsFunc(g.measuredLine.failures, func(b barrier) bool { return b.greatest > last })
}
