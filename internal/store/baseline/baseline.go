// Package baseline compares a run with an earlier one, or with a baseline: a
// short TOML file of the expected results that is kept in git.
package baseline

import (
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/results"
)

// Format is the newest version of the file format that this release reads.
// A file without a cell for Windows or a prerelease is written in format 1.
const Format = 2

// unknown stands in a baseline for a place without a result to compare with.
const unknown results.Outcome = "unknown"

// Kind is a result without its details.
type Kind struct {
	Outcome results.Outcome `json:"outcome"`
	// Call is set for a crash or hang only. In a baseline, none stands for any.
	Call string `json:"call,omitempty"`
}

func kindOf(outcome results.Outcome, call string) Kind {
	if outcome != results.Crash && outcome != results.Hang {
		call = ""
	}
	return Kind{outcome, call}
}

func (k Kind) String() string {
	if k.Call == "" {
		return string(k.Outcome)
	}
	return string(k.Outcome) + " in " + k.Call
}

func (k Kind) admits(got Kind) bool {
	return k.Outcome == got.Outcome && (k.Call == "" || k.Call == got.Call)
}

// Baseline holds the expected result of each case in each cell. It is safe for concurrent use.
type Baseline struct {
	cases []string // sorted
	cells []cell   // in the order of results.Cell.Compare
	// known holds what was written down; any other place passes, or is unsupported with its cell.
	known map[results.Key]Kind
	notes map[string]string // by case
}

// cell is a cell of one side of a comparison. A baseline knows no identity.
type cell struct {
	results.Cell
	identity    results.Identity
	hosts       []string
	unsupported bool
}

func cellsOf(m *results.Matrix) []cell {
	cells := make([]cell, len(m.Cells))
	for i, state := range m.Cells {
		cells[i] = cell{Cell: state.Cell, identity: state.Identity, hosts: sorted(slices.Concat(state.AlsoOn, []string{state.Host}))}
	}
	return cells
}

func sorted(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }

// withoutCUDA drops the CUDA reference, which is never evidence about ROCm.
func withoutCUDA(m *results.Matrix) *results.Matrix {
	return m.Filter(func(string) bool { return true }, func(c results.Cell) bool { return c.Runtime == results.HIP })
}

func (c cell) usual() Kind {
	if c.unsupported {
		return Kind{Outcome: results.Unsupported}
	}
	return Kind{Outcome: results.Pass}
}

func (b *Baseline) expected(id string, in cell) Kind {
	if _, listed := slices.BinarySearch(b.cases, id); !listed {
		return Kind{Outcome: unknown}
	}
	if kind, written := b.known[results.Key{Case: id, Cell: in.Cell}]; written {
		return kind
	}
	return in.usual()
}

// expectationOf returns what to expect after a result. Hosts that fail in different ways count as flaky.
func expectationOf(result results.Result) Kind {
	for _, host := range result.Hosts {
		if host.Outcome.IsEvidence() && host.Outcome != results.Pass && !result.SameAs(host.Finding()) {
			return Kind{Outcome: results.Flaky}
		}
	}
	return kindOf(result.Outcome, result.Call)
}

// record returns the baseline that expects exactly the results of m.
func record(m *results.Matrix) *Baseline {
	b := &Baseline{cells: cellsOf(m), known: map[results.Key]Kind{}}
	for _, result := range m.Results {
		b.cases = append(b.cases, result.Case)
		if result.Outcome != results.Error {
			b.known[result.Key()] = expectationOf(result)
		}
	}
	b.cases = sorted(b.cases)
	for i, c := range b.cells {
		refused := 0
		for _, id := range b.cases {
			key := results.Key{Case: id, Cell: c.Cell}
			if kind, measured := b.known[key]; !measured {
				b.known[key] = Kind{Outcome: unknown}
			} else if kind.Outcome == results.Unsupported {
				refused++
			}
		}
		b.cells[i].unsupported = 2*refused > len(b.cases)
	}
	return b
}

// From returns the baseline that expects the newest results of m. It leaves out
// what the next run cannot give again: what `try` measured, results of older
// definitions of a case, cells whose hosts have since moved to another driver,
// and all prereleases of a channel but the newest.
func From(m *results.Matrix) *Baseline {
	inSuite := func(id string) bool { return !selection.Tried(id) }
	measured := map[results.Cell]bool{}
	for _, result := range m.Results {
		measured[result.Cell] = measured[result.Cell] || inSuite(result.Case)
	}
	gone := superseded(m)
	kept := slices.DeleteFunc(cellsOf(m), func(c cell) bool { return !measured[c.Cell] })
	for _, c := range kept {
		gone[c.Cell] = gone[c.Cell] || overtaken(c.Cell, kept, lineOf)
	}
	m = withoutCUDA(m).Filter(inSuite, func(c results.Cell) bool { return measured[c] && !gone[c] })
	m.Results = slices.DeleteFunc(m.Results, func(r results.Result) bool { return r.Outdated })
	return record(m)
}

func superseded(m *results.Matrix) map[results.Cell]bool {
	order := map[string]int{} // the order of runs, unlike their dates, allows for wrong clocks
	for i, run := range m.Runs {
		order[run.ID] = i
	}
	cells, gone := m.Cells, map[results.Cell]bool{}
	for _, old := range cells {
		gone[old.Cell] = old.Device == results.Physical && len(old.AlsoOn) == 0 && slices.ContainsFunc(cells, func(next results.CellState) bool {
			sameRuntime := anyDriver(next.Cell) == anyDriver(old.Cell) ||
				stageOf(old.Cell) != results.Stable && lineWithAnyDriver(next.Cell) == lineWithAnyDriver(old.Cell)
			return next.Host == old.Host && order[next.Run] > order[old.Run] && next.Driver != old.Driver && sameRuntime
		})
	}
	return gone
}

// KeepNotes takes over the notes of the baseline that b replaces.
func (b *Baseline) KeepNotes(old *Baseline) { b.notes = old.notes }

// Counts gives the size of a baseline.
type Counts struct{ Cases, Cells, Failures, Unknown int }

// Count counts the cases, the cells, and the places that are known to fail or have no expectation.
func (b *Baseline) Count() Counts {
	counts := Counts{Cases: len(b.cases), Cells: len(b.cells)}
	for _, kind := range b.known {
		switch {
		case kind.Outcome == unknown:
			counts.Unknown++
		case kind.Outcome.IsEvidence() && kind.Outcome != results.Pass:
			counts.Failures++
		}
	}
	return counts
}

// Differs reports whether r could count against the baseline, and so should be
// run again first. For a cell that the baseline lacks, it asks every cell that
// Judge might pair it with.
func (b *Baseline) Differs(r results.Result) bool {
	if !r.Outcome.IsEvidence() {
		return false
	}
	differs := func(c cell) bool { return classify(b.expected(r.Case, c), r.Finding).Alarming() }
	if i := slices.IndexFunc(b.cells, func(c cell) bool { return itself(c.Cell) == itself(r.Cell) }); i >= 0 {
		return differs(b.cells[i])
	}
	if before, found := predecessor(r.Cell, b.cells); found {
		return differs(before)
	}
	return slices.ContainsFunc(b.cells, func(c cell) bool {
		return stageOf(c.Cell) == stageOf(r.Cell) &&
			(anyDriver(c.Cell) == anyDriver(r.Cell) || anyRuntime(c.Cell) == anyRuntime(r.Cell)) && differs(c)
	})
}

// cellOn returns the cell that a GPU's name implies, without release and build.
func cellOn(gpu string) results.Cell {
	name, virtual := strings.CutPrefix(gpu, "virtual:")
	arch, _, _ := strings.Cut(name, "+")
	c := results.Cell{GPU: gpu, Arch: arch, Device: results.Physical, Runtime: results.HIP}
	if virtual {
		c.Device, c.Driver = results.Virtual, results.DriverVirtual+name[len(arch):]
	}
	return c
}
