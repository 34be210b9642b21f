package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/results"
)

// Places names sets of a matrix's cells in few words.
type Places struct {
	releases []string
	rows     []Row
	// working holds the cells whose release accepts their GPU.
	working map[results.Cell]bool
}

// PlacesOf returns the places of a matrix of HIP cells, or of CUDA cells.
func PlacesOf(m *results.Matrix) Places {
	p := Places{m.Releases(), Rows(m), map[results.Cell]bool{}}
	if len(p.releases) == 0 {
		p.releases = []string{""}
	}
	for i := range m.Results {
		if r := &m.Results[i]; r.Outcome != results.Unsupported {
			p.working[r.Cell] = true
		}
	}
	return p
}

// Name gives "5.2.3, 5.7.1 on gfx90a; 7.2.4". The GPUs are left out where they
// are all that the release accepts, unless that would pass Windows off as Linux.
func (p Places) Name(cells []results.Cell) string {
	wanted := map[results.Cell]bool{}
	for _, cell := range cells {
		wanted[cell] = true
	}
	var order []string
	byGPUs := map[string][]results.Cell{}
	for _, release := range p.releases {
		var named []Row
		all := true
		for _, row := range p.rows {
			cell := row.At(release)
			if wanted[cell] {
				named = append(named, row)
			}
			otherSystem := wanted[cell] && row.Key.OS != p.rows[0].Key.OS
			all = all && wanted[cell] == p.working[cell] && !otherSystem
		}
		if len(named) == 0 {
			continue
		}
		gpus := ""
		if !all {
			gpus = " on " + Labels(named)
		}
		if byGPUs[gpus] == nil {
			order = append(order, gpus)
		}
		byGPUs[gpus] = append(byGPUs[gpus], named[0].At(release))
	}
	for i, gpus := range order {
		order[i] = p.Releases(byGPUs[gpus]) + gpus
	}
	return strings.Join(order, "; ")
}

// Releases lists the releases of cells, with four or more neighbours as "5.2.3 to 7.2.4".
func (p Places) Releases(cells []results.Cell) string {
	wanted := map[string]bool{}
	for _, cell := range cells {
		wanted[cell.ROCm] = true
	}
	var parts []string
	for start := 0; start < len(p.releases); start++ {
		end := start
		for end < len(p.releases) && wanted[p.releases[end]] {
			end++
		}
		if end-start > 3 {
			parts = append(parts, p.releases[start]+" to "+p.releases[end-1])
		} else {
			parts = append(parts, p.releases[start:end]...)
		}
		start = end
	}
	return cmp.Or(strings.Join(parts, ", "), "CUDA")
}

// GPUs lists the rows of cells.
func (p Places) GPUs(cells []results.Cell) string {
	wanted := map[results.Cell]bool{}
	for _, cell := range cells {
		wanted[RowKey(cell)] = true
	}
	return Labels(slices.DeleteFunc(slices.Clone(p.rows), func(row Row) bool { return !wanted[row.Key] }))
}

// Labels lists rows.
func Labels(rows []Row) string {
	var names []string
	for _, row := range rows {
		names = append(names, row.Label())
	}
	return strings.Join(names, ", ")
}
