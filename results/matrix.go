package results

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Matrix is the present state of a store, and the changes that led to it.
type Matrix struct {
	Cases   []Case       // the newest definition of each, by id
	Cells   []CellState  // in the order of Cell.Compare
	Results []Result     // the newest for each case and cell, in the order of Result.Compare
	Changes []Change     // oldest first
	Runs    []RunSummary // oldest first
}

// CellState is the newest that is known about a cell.
type CellState struct {
	Cell
	Identity
	Inventory
	Run  string    `json:"run"`  // the last run that tried the cell
	Host string    `json:"host"` // where it did
	Time time.Time `json:"time"` // when its journal started
	// AlsoOn lists the other hosts that tried the cell in that run.
	AlsoOn []string `json:"also_on,omitempty"`
}

// Change is a case that gave another kind of result in a cell than it did the
// time before. Only outcomes that are evidence make a change.
type Change struct {
	Case string `json:"case"`
	Cell
	From Step `json:"from"`
	To   Step `json:"to"`
}

// Step is one side of a change.
type Step struct {
	Outcome     Outcome   `json:"outcome"`
	Call        string    `json:"call,omitempty"`
	Provisional bool      `json:"provisional,omitempty"`
	Runs        int       `json:"runs"` // how many times in a row the case ended so; above 1 confirms it
	Run         string    `json:"run"`
	Time        time.Time `json:"time"`
	CaseHash    string    `json:"case_hash"`
	LibraryHash string    `json:"library_hash,omitempty"`
	Model       string    `json:"model,omitempty"` // of the virtual GPU
}

// RunSummary describes one run.
type RunSummary struct {
	ID       string    `json:"id"`
	Started  time.Time `json:"started"`
	Hosts    []string  `json:"hosts"`
	Results  int       `json:"results"`
	Complete bool      `json:"complete"` // the last journal of each host and plan ended so
}

// Case returns the definition of the case with the given id.
func (m *Matrix) Case(id string) (Case, bool) {
	i, found := slices.BinarySearchFunc(m.Cases, id, func(c Case, id string) int { return cmp.Compare(c.ID, id) })
	if !found {
		return Case{}, false
	}
	return m.Cases[i], true
}

// Of returns the results of one case.
func (m *Matrix) Of(id string) []Result {
	start, _ := slices.BinarySearchFunc(m.Results, id, func(r Result, id string) int { return cmp.Compare(r.Case, id) })
	end := start
	for end < len(m.Results) && m.Results[end].Case == id {
		end++
	}
	return m.Results[start:end:end]
}

// Releases returns the ROCm releases of the cells, oldest first.
func (m *Matrix) Releases() []string {
	releases := map[string]bool{}
	for _, cell := range m.Cells {
		if cell.Runtime == HIP {
			releases[cell.ROCm] = true
		}
	}
	return slices.SortedFunc(maps.Keys(releases), CompareReleases)
}

// Filter returns the part of the matrix whose cases and cells the functions keep.
func (m *Matrix) Filter(keepCase func(id string) bool, keepCell func(Cell) bool) *Matrix {
	return &Matrix{
		Cases:   keep(m.Cases, func(c Case) bool { return keepCase(c.ID) }),
		Cells:   keep(m.Cells, func(c CellState) bool { return keepCell(c.Cell) }),
		Results: keep(m.Results, func(r Result) bool { return keepCase(r.Case) && keepCell(r.Cell) }),
		Changes: keep(m.Changes, func(c Change) bool { return keepCase(c.Case) && keepCell(c.Cell) }),
		Runs:    m.Runs,
	}
}

func keep[S ~[]E, E Case | CellState | Result | Change](all S, wanted func(E) bool) S {
	kept := S{}
	for _, item := range all {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
