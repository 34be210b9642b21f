package gates

import (
	"cmp"
	"math"
	"slices"

	"github.com/hipmatrix/hipmatrix/results"
)

// numberLine places the evidence on the axis that code can test: the HIP version.
type numberLine struct {
	passes   []Version // by HIP version
	failures []barrier
}

// barrier is a stretch of HIP versions that a failing release may have.
type barrier struct {
	rocm            string
	least, greatest HIPVersion
}

// resolution gives the stretch of HIP versions that a language cannot tell from v.
type resolution func(v HIPVersion) (least, greatest HIPVersion)

func exactly(v HIPVersion) (least, greatest HIPVersion) { return v, v }

func (g Gate) plot(m *results.Matrix, q Question) numberLine {
	cells := map[string][]*results.CellState{}
	for i := range m.Cells {
		if cell := &m.Cells[i]; q.covers(&cell.Cell) && showsBuild(cell.Cell) {
			cells[cell.ROCm] = append(cells[cell.ROCm], cell)
		}
	}
	var line numberLine
	var closed []barrier
	for _, evidence := range g.Evidence {
		switch {
		case evidence.Verdict == Holds:
			line.passes = append(line.passes, g.passesOf(evidence.ROCm)...)
		case evidence.Verdict != Unknown:
			line.failures = append(line.failures, g.barriersOf(evidence.ROCm, cells[evidence.ROCm])...)
		case evidence.Closed:
			closed = append(closed, g.barriersOf(evidence.ROCm, cells[evidence.ROCm])...)
		}
	}
	slices.SortStableFunc(line.passes, func(a, b Version) int { return cmp.Compare(a.HIP, b.HIP) })
	for _, stretch := range closed {
		line.failures = append(line.failures, stretch.between(line.passes))
	}
	return line
}

// between narrows a guess at a release's HIP version to the gap between the passes before and after that release.
// A release that never started has only such a guess, which must not take measured passes with it.
func (b barrier) between(passes []Version) barrier {
	narrowed := b
	for _, pass := range passes {
		if results.CompareReleases(pass.ROCm, b.rocm) < 0 {
			narrowed.least = max(narrowed.least, pass.HIP+1)
		} else {
			narrowed.greatest = min(narrowed.greatest, pass.HIP-1)
		}
	}
	if narrowed.least > narrowed.greatest {
		return b // it has the very version of a pass
	}
	return narrowed
}

// passesOf returns the HIP versions of a release under which every subject passed.
// Builds of one release need not share one.
func (g Gate) passesOf(release string) []Version {
	var passes []Version
	for _, pass := range g.subjects[0].rulings[release].passes {
		version := Version{ROCm: release, HIP: HIPVersion(pass.HIPVersion), Measured: true}
		lacks := func(s subject) bool {
			return !slices.ContainsFunc(s.rulings[release].passes, func(r *results.Result) bool { return r.HIPVersion == pass.HIPVersion })
		}
		if version.HIP > 0 && !slices.Contains(passes, version) && !slices.ContainsFunc(g.subjects, lacks) {
			passes = append(passes, version)
		}
	}
	return passes
}

// barriersOf returns every HIP version under which a failing release is known:
// as its cells measured it, and as AMD published it. If there is none, it may be any.
func (g Gate) barriersOf(release string, cells []*results.CellState) []barrier {
	var barriers []barrier
	add := func(least, greatest HIPVersion) {
		if next := (barrier{release, least, greatest}); least > 0 && !slices.Contains(barriers, next) {
			barriers = append(barriers, next)
		}
	}
	for _, s := range g.subjects {
		if r := s.rulings[release]; r != nil {
			for _, failure := range r.failures {
				add(exactly(HIPVersion(failure.HIPVersion)))
			}
		}
	}
	measuredAMD := false
	for _, cell := range cells {
		add(exactly(HIPVersion(cell.HIPVersion)))
		measuredAMD = measuredAMD || cell.Build == results.BuildAMD && cell.HIPVersion > 0
	}
	if version, known := published()[g.OS][release]; known && !measuredAMD && (!version.BuildUnknown || len(barriers) == 0) {
		add(version.Range())
	}
	if len(barriers) == 0 {
		add(1, math.MaxInt32)
	}
	return barriers
}

// blocker returns a failing release that cannot be told from some version from first to last.
func (l numberLine) blocker(first, last HIPVersion, blur resolution) (string, bool) {
	first, _ = blur(first)
	_, last = blur(last)
	for _, failure := range l.failures {
		if failure.least <= last && first <= failure.greatest {
			return failure.rocm, true
		}
	}
	return "", false
}

// intervals joins neighbouring passes that no failure separates or shadows.
func (l numberLine) intervals(blur resolution) []Interval {
	free := func(first, last HIPVersion) bool {
		_, blocked := l.blocker(first, last, blur)
		return !blocked
	}
	var intervals []Interval
	for _, pass := range l.passes {
		if last := len(intervals) - 1; last >= 0 && free(intervals[last].To.HIP, pass.HIP) {
			intervals[last].To = pass
		} else if free(pass.HIP, pass.HIP) {
			intervals = append(intervals, Interval{From: pass, To: pass})
		}
	}
	if last := len(intervals) - 1; last >= 0 {
		intervals[last].Onward = free(intervals[last].To.HIP, math.MaxInt32)
	}
	return intervals
}
