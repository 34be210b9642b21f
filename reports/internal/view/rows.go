package view

import (
	"cmp"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// Row is what a cell is apart from its release: one line of a version × GPU grid.
type Row struct {
	// Key is the row's cells without their ROCm.
	Key results.Cell
	// Name is the GPU, and Detail whatever else is needed to tell the row from the others.
	Name, Detail string
}

// RowKey returns the Key of the row that holds a cell.
func RowKey(cell results.Cell) results.Cell {
	cell.ROCm = ""
	return cell
}

// At returns the row's cell in a release.
func (r Row) At(release string) results.Cell {
	cell := r.Key
	cell.ROCm = release
	return cell
}

// Label names the row on one line.
func (r Row) Label() string {
	if r.Detail == "" {
		return r.Name
	}
	return r.Name + " (" + r.Detail + ")"
}

// Rows returns the rows of a matrix in the order of its cells.
func Rows(m *results.Matrix) []Row {
	var keys []results.Cell
	for _, cell := range m.Cells {
		keys = append(keys, RowKey(cell.Cell))
	}
	slices.SortFunc(keys, results.Cell.Compare)
	keys = slices.Compact(keys)
	var rows []Row
	for _, key := range keys {
		row := Row{Key: key, Name: text.Line(cmp.Or(key.GPU, key.Arch))}
		add := func(detail string) {
			if row.Detail != "" {
				row.Detail += ", "
			}
			row.Detail += text.Line(detail)
		}
		if key.Runtime == results.CUDA {
			add(key.Arch)
		}
		if key.Driver == results.DriverWine {
			add("under Wine")
		} else if key.OS != results.Linux {
			add(key.OS.Title())
		}
		otherDriver := func(k results.Cell) bool { return k.GPU == key.GPU && k.OS == key.OS && k.Driver != key.Driver }
		if slices.ContainsFunc(keys, otherDriver) {
			add(key.Driver)
		}
		if slices.ContainsFunc(keys, func(k results.Cell) bool { return k.Runtime == key.Runtime && k.Build != key.Build }) {
			add(key.Build + " build")
		}
		if key.Variant != "" {
			add("variant " + key.Variant)
		}
		rows = append(rows, row)
	}
	return rows
}

// ByCell indexes the results of one case.
func ByCell(of []results.Result) map[results.Cell]*results.Result {
	index := make(map[results.Cell]*results.Result, len(of))
	for i := range of {
		index[of[i].Cell] = &of[i]
	}
	return index
}

// Spread says how a case's evidence varies over the cells.
type Spread int

// The spreads, the most interesting first.
const (
	Differs Spread = iota
	HoldsNowhere
	HoldsEverywhere
	NoEvidence
)

// SpreadOf classifies the results of one case.
func SpreadOf(of []results.Result) Spread {
	var first *results.Result
	for i := range of {
		switch result := &of[i]; {
		case !result.Outcome.IsEvidence():
		case result.Outcome == results.Flaky:
			return Differs
		case first == nil:
			first = result
		case first.Outcome != result.Outcome:
			return Differs
		}
	}
	switch {
	case first == nil:
		return NoEvidence
	case first.Outcome == results.Pass:
		return HoldsEverywhere
	}
	return HoldsNowhere
}
