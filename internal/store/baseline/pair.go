package baseline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/results"
)

// itself, anyDriver and anyRuntime blank the parts of a cell that a pairing
// ignores. The arch follows from the GPU's name, and a baseline does not hold it.
func itself(c results.Cell) results.Cell {
	c.Arch = ""
	return c
}

func anyDriver(c results.Cell) results.Cell {
	c.GPU, _, _ = strings.Cut(c.GPU, "+") // a profile counts as a driver
	c.Driver, c.Variant, c.Build = "", strings.ToLower(c.Variant), strings.ToLower(c.Build)
	return itself(c)
}

func anyRuntime(c results.Cell) results.Cell {
	c.ROCm, c.Build = "", ""
	return itself(c)
}

// likeness is what two cells must share to be paired by one rule.
type likeness struct {
	cell results.Cell
	also string
}

// pairing tells which earlier cell each later one continues.
type pairing struct {
	earlier         map[results.Cell]cell // by the later cell
	vanished, added []cell
}

// pair matches equal cells, and then those that an upgrade of the driver or of
// the runtime has replaced, where only one match is possible. Unless the run is
// whole, an absent release may only have been left out, and is taken as
// replaced only by another patch or by what was found under its label. A prerelease
// continues the one before it, however the run was narrowed.
func pair(before, after []cell, whole bool) pairing {
	p := pairing{map[results.Cell]cell{}, slices.Clone(before), slices.Clone(after)}
	p.match(func(c cell) likeness { return likeness{cell: itself(c.Cell)} })
	p.match(func(c cell) likeness { return likeness{anyDriver(c.Cell), strings.Join(c.hosts, "\n")} })
	p.match(func(c cell) likeness { return likeness{cell: anyDriver(c.Cell)} })
	p.followPrereleases(before, after)
	p.match(func(c cell) likeness {
		return likeness{anyRuntime(c.Cell), c.Build + " " + minor(cmp.Or(c.identity.Label, c.ROCm))}
	})
	if whole {
		p.match(func(c cell) likeness { return likeness{anyRuntime(c.Cell), minor(c.ROCm)} })
		p.match(func(c cell) likeness { return likeness{anyRuntime(c.Cell), string(stageOf(c.Cell))} })
	}
	return p
}

func minor(text string) string {
	release, err := results.ParseRelease(text)
	if err != nil {
		return text
	}
	release.Patch = 0
	return release.String()
}

func (p *pairing) match(by func(cell) likeness) {
	group := func(cells []cell) map[likeness][]cell {
		groups := map[likeness][]cell{}
		for _, c := range cells {
			groups[by(c)] = append(groups[by(c)], c)
		}
		return groups
	}
	earlier, later := group(p.vanished), group(p.added)
	paired := func(c cell) bool { return len(earlier[by(c)]) == 1 && len(later[by(c)]) == 1 }
	for _, c := range p.added {
		if paired(c) {
			p.earlier[c.Cell] = earlier[by(c)][0]
		}
	}
	p.vanished, p.added = slices.DeleteFunc(p.vanished, paired), slices.DeleteFunc(p.added, paired)
}
