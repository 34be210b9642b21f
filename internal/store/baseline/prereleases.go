package baseline

import (
	"slices"

	"github.com/hipmatrix/hipmatrix/results"
)

// This file is about nightlies and release candidates. Each takes the place of the one before it, so it is compared
// with that one, and never with a release.

func stageOf(c results.Cell) results.Stage {
	release, _ := results.ParseRelease(c.ROCm)
	return release.Stage
}

// line is what the cells of one channel on one machine share, night after night.
type line struct {
	cell  results.Cell
	stage results.Stage
}

func lineOf(c results.Cell) line {
	stage := stageOf(c)
	c.ROCm = ""
	return line{itself(c), stage}
}

// lineWithAnyDriver also ignores the driver, which may be upgraded between two nights.
func lineWithAnyDriver(c results.Cell) line {
	l := lineOf(c)
	l.cell = anyDriver(l.cell)
	return l
}

// predecessor returns the newest of the candidates that is an older prerelease of a cell's line.
func predecessor(of results.Cell, candidates []cell) (before cell, found bool) {
	if stageOf(of) == results.Stable {
		return cell{}, false
	}
	for _, lineOf := range []func(results.Cell) line{lineOf, lineWithAnyDriver} {
		for _, c := range candidates {
			older := lineOf(c.Cell) == lineOf(of) && results.CompareReleases(c.ROCm, of.ROCm) < 0
			if older && (!found || results.CompareReleases(c.ROCm, before.ROCm) > 0) {
				before, found = c, true
			}
		}
		if found {
			break
		}
	}
	return before, found
}

// overtaken reports whether one of the cells is a newer prerelease of old's line.
func overtaken(old results.Cell, cells []cell, lineOf func(results.Cell) line) bool {
	return stageOf(old) != results.Stable && slices.ContainsFunc(cells, func(c cell) bool {
		return lineOf(c.Cell) == lineOf(old) && results.CompareReleases(c.ROCm, old.ROCm) > 0
	})
}

// followPrereleases pairs each new prerelease with the one before it. Those that it has overtaken are not missed.
func (p *pairing) followPrereleases(before, after []cell) {
	p.added = slices.DeleteFunc(p.added, func(c cell) bool {
		earlier, found := predecessor(c.Cell, before)
		if found {
			p.earlier[c.Cell] = earlier
		}
		return found
	})
	p.vanished = slices.DeleteFunc(p.vanished, func(c cell) bool { return overtaken(c.Cell, after, lineWithAnyDriver) })
}

// WithEarlierNightlies returns the run before, together with the stored results of the prereleases that come before
// those of the run after, where it has none itself. A night is then compared with the nightly before it even if
// another run lies between them. The results come from the named runs.
func WithEarlierNightlies(before, after *results.Matrix, store results.Store, runs ...string) (*results.Matrix, error) {
	own := cellsOf(before)
	lacking := slices.DeleteFunc(cellsOf(after), func(c cell) bool {
		_, found := predecessor(c.Cell, own)
		repeated := slices.ContainsFunc(own, func(earlier cell) bool { return earlier.Cell == c.Cell })
		return found || repeated || stageOf(c.Cell) == results.Stable
	})
	if len(lacking) == 0 {
		return before, nil
	}
	stored, err := store.Load(runs...)
	if err != nil {
		return nil, err
	}
	candidates := cellsOf(stored)
	wanted := map[results.Cell]bool{}
	for _, c := range lacking {
		if earlier, found := predecessor(c.Cell, candidates); found {
			wanted[earlier.Cell] = true
		}
	}
	earlier := stored.Filter(
		func(id string) bool { _, planned := after.Case(id); return planned },
		func(c results.Cell) bool { return wanted[c] })
	joined := *before
	joined.Cells = slices.Concat(before.Cells, earlier.Cells)
	joined.Results = slices.Concat(before.Results, earlier.Results)
	slices.SortFunc(joined.Cells, func(a, b results.CellState) int { return a.Compare(b.Cell) })
	slices.SortFunc(joined.Results, results.Result.Compare)
	return &joined, nil
}
