package gates

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/results"
)

// This file is about nightlies and release candidates. They warn of what is coming, and never set a bound:
// their HIP versions need not be those of any release, and what they break is often mended before one.

var stageNames = map[results.Stage]string{
	results.Dev: "development build", results.Nightly: "nightly", results.Candidate: "release candidate",
}

func stageOf(version string) results.Stage {
	release, _ := results.ParseRelease(version)
	return release.Stage
}

// readPrereleases fills in Prereleases and EarlyWarnings, once the intervals are known.
func (g *Gate) readPrereleases(m *results.Matrix, q Question) error {
	g.Prereleases, g.EarlyWarnings = []Evidence{}, []string{}
	if !slices.ContainsFunc(m.Cells, func(c results.CellState) bool { return results.IsPrerelease(c.ROCm) }) {
		return nil
	}
	q.prereleases = true
	q.Releases = nil
	early, err := gather(m, q)
	if err != nil {
		return err
	}
	g.Prereleases = early.Evidence
	for _, series := range g.upcoming(g.Prereleases) {
		newest := series[len(series)-1]
		if newest.Verdict == Holds || !g.opensOn(early, newest.ROCm) {
			continue
		}
		g.EarlyWarnings = append(g.EarlyWarnings, fmt.Sprintf(
			"Warning: %s breaks this gate (%s%s). The condition stays as it is, since a prerelease sets no bound.%s",
			newestOf(newest), newest.Detail, doubtAbout(newest), onset(series)))
	}
	return nil
}

// upcoming returns the decided prereleases that no measured release has overtaken, as one list for each stage.
func (g Gate) upcoming(prereleases []Evidence) [][]Evidence {
	newestRelease := ""
	if decided := g.with(Holds, Broken, Mixed); len(decided) > 0 {
		newestRelease = decided[len(decided)-1]
	}
	var all [][]Evidence
	for _, stage := range []results.Stage{results.Nightly, results.Candidate, results.Dev} {
		series := slices.DeleteFunc(slices.Clone(prereleases), func(e Evidence) bool {
			return stageOf(e.ROCm) != stage || e.Verdict == Unknown || results.CompareReleases(e.ROCm, newestRelease) < 0
		})
		if len(series) > 0 {
			all = append(all, series)
		}
	}
	return all
}

// opensOn reports whether the gate admits a failing prerelease, or the release that it leads to.
func (g Gate) opensOn(early Gate, prerelease string) bool {
	if len(g.Intervals) > 0 && g.Intervals[len(g.Intervals)-1].Onward {
		return true
	}
	return slices.ContainsFunc(early.subjects, func(s subject) bool {
		r := s.rulings[prerelease]
		return r != nil && slices.ContainsFunc(r.failures, func(failure *results.Result) bool {
			return g.Admits(Version{HIP: HIPVersion(failure.HIPVersion)})
		})
	})
}

func newestOf(e Evidence) string {
	return "the newest " + stageNames[stageOf(e.ROCm)] + ", " + e.ROCm + ","
}

func doubtAbout(e Evidence) string {
	if e.Provisional {
		return "; needs hardware to confirm"
	}
	return ""
}

// onset says, after a space, since when a series of prereleases that ends in a failure has been failing.
func onset(series []Evidence) string {
	for i := len(series) - 2; i >= 0; i-- {
		if series[i].Verdict == Holds {
			return fmt.Sprintf(" The last to pass is %s, and the first seen to fail is %s.", series[i].ROCm, series[i+1].ROCm)
		}
	}
	return ""
}

// prereleaseLines tells of the newest prereleases of which no warning does.
func (g Gate) prereleaseLines() []string {
	var lines []string
	for _, series := range g.upcoming(g.Prereleases) {
		newest := series[len(series)-1]
		warned := slices.ContainsFunc(g.EarlyWarnings, func(w string) bool { return strings.Contains(w, newestOf(newest)) })
		switch {
		case newest.Verdict == Holds:
			lines = append(lines, "Sets no bound: "+newestOf(newest)+" passes.")
		case !warned:
			lines = append(lines, fmt.Sprintf(
				"Sets no bound: %s does not pass (%s).%s", newestOf(newest), newest.Detail, onset(series)))
		}
	}
	return lines
}

// upcomingCaveats warns of the corner cases that hold on the newest measured release, and fail on the newest
// prerelease.
func (a Answer) upcomingCaveats(m *results.Matrix, q Question) []string {
	if len(a.Prereleases) == 0 || !a.Sound {
		return nil
	}
	q.prereleases = true
	q.Releases = nil
	var warnings []string
	for _, corner := range a.corners {
		measured := corner.measurements()
		q.Cases = []string{corner.ID}
		early, err := gather(m, q)
		if err != nil || len(measured) == 0 || !measured[len(measured)-1].Passes {
			continue
		}
		for _, series := range a.upcoming(early.Evidence) {
			if newest := series[len(series)-1]; newest.Verdict != Holds {
				warnings = append(warnings, fmt.Sprintf(
					"Warning: %s breaks %s (%s%s).", newestOf(newest), corner.ID, newest.Detail, doubtAbout(newest)))
			}
		}
	}
	return warnings
}
