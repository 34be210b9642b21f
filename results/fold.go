package results

import (
	"cmp"
	"maps"
	"slices"
)

// Fold builds a [Matrix] from journals. Its memory grows with the size of the
// matrix and the number of changes, not with the number of journals. The zero
// value is ready.
type Fold struct {
	cases   map[string]Case
	cells   map[Cell]CellState
	places  map[Key]*place
	changes []*Change
	runs    map[string]*runState
}

type place struct {
	result Result
	// last is the newest evidence, and change the one that led to it, if any.
	last   Step
	change *Change
}

type runState struct {
	summary  RunSummary
	complete map[string]bool // by host
}

// Add folds in a journal. Journals must come oldest first.
func (f *Fold) Add(journal *Journal) {
	if f.places == nil {
		*f = Fold{cases: map[string]Case{}, cells: map[Cell]CellState{}, places: map[Key]*place{}, runs: map[string]*runState{}}
	}
	f.addRun(journal)
	reference := len(journal.Cells) > 0 && !slices.ContainsFunc(journal.Cells, func(c CellRecord) bool { return c.Runtime == HIP })
	for _, definition := range journal.Cases {
		// A CUDA reference that is newer than the ROCm results must not outdate them.
		if _, known := f.cases[definition.ID]; !known || !reference {
			f.cases[definition.ID] = definition
		}
	}
	for _, record := range journal.Cells {
		f.addCell(journal.Header, record)
	}
	for _, result := range journal.Results {
		f.addResult(result)
	}
}

func (f *Fold) addCell(header Header, record CellRecord) {
	state := CellState{Cell: record.Cell, Identity: record.Identity, Inventory: record.Inventory, Run: header.Run, Host: header.Host, Time: header.Started}
	before, known := f.cells[record.Cell]
	if known && record.HIPVersion == 0 {
		state.Identity, state.Inventory = before.Identity, before.Inventory // the runtime never started
	}
	if known && before.Run == state.Run {
		for _, host := range slices.Concat(before.AlsoOn, []string{before.Host}) {
			if host != state.Host {
				state.AlsoOn = append(state.AlsoOn, host)
			}
		}
	}
	f.cells[record.Cell] = state
}

func (f *Fold) addRun(journal *Journal) {
	run := f.runs[journal.Run]
	if run == nil {
		run = &runState{RunSummary{ID: journal.Run, Started: journal.Started}, map[string]bool{}}
		f.runs[journal.Run] = run
	}
	run.summary.Results += len(journal.Results)
	run.complete[journal.Host] = journal.End != nil && journal.End.Complete
}

func (f *Fold) addResult(result Result) {
	at := f.places[result.Key()]
	switch {
	case at == nil:
		at = &place{result: result}
		f.places[result.Key()] = at
	case !displaces(result, at.result):
		if result.Time.After(at.result.Time) {
			later := result.Finding
			at.result.Later = &later
		}
		return
	default:
		at.result = result
	}
	if result.Outcome.IsEvidence() {
		f.addEvidence(at, result)
	}
}

// displaces reports whether next takes the place of current. What tells nothing
// never hides a measurement: a gate would lose a failure to a dead daemon or a busy GPU.
func displaces(next, current Result) bool {
	tellsLess := func(a, b Result) bool {
		return a.Outcome == Error && b.Outcome != Error ||
			a.Outcome == Skip && b.Outcome.IsEvidence() && a.CaseHash == b.CaseHash
	}
	return tellsLess(current, next) || !tellsLess(next, current) && !next.Time.Before(current.Time)
}

func (f *Fold) addEvidence(at *place, result Result) {
	step := Step{result.Outcome, result.Call, result.Provisional, 0, result.Run, result.Time, result.CaseHash, result.LibraryHash}
	for _, attempt := range result.Attempts {
		step.Runs += attempt.Count
	}
	step.Runs = max(step.Runs, 1)
	switch {
	case at.last.Runs == 0:
	case result.SameAs(Finding{Outcome: at.last.Outcome, Call: at.last.Call}):
		step.Runs += at.last.Runs
		if at.change != nil {
			at.change.To.Runs = step.Runs
		}
	default:
		at.change = &Change{result.Case, result.Cell, at.last, step}
		f.changes = append(f.changes, at.change)
	}
	at.last = step
}

// Matrix returns the state after the journals added so far.
func (f *Fold) Matrix() *Matrix {
	m := &Matrix{
		Cases:   slices.SortedFunc(maps.Values(f.cases), func(a, b Case) int { return cmp.Compare(a.ID, b.ID) }),
		Cells:   slices.SortedFunc(maps.Values(f.cells), func(a, b CellState) int { return a.Compare(b.Cell) }),
		Results: make([]Result, 0, len(f.places)),
	}
	for _, definition := range m.Cases {
		for _, cell := range m.Cells {
			if at := f.places[Key{definition.ID, cell.Cell}]; at != nil {
				result := at.result
				result.Outdated = result.CaseHash != definition.Hash
				m.Results = append(m.Results, result)
			}
		}
	}
	for _, change := range f.changes {
		m.Changes = append(m.Changes, *change)
	}
	slices.SortStableFunc(m.Changes, func(a, b Change) int { return a.To.Time.Compare(b.To.Time) })
	for _, run := range f.runs {
		summary := run.summary
		summary.Hosts = slices.Sorted(maps.Keys(run.complete))
		summary.Complete = !slices.Contains(slices.Collect(maps.Values(run.complete)), false)
		m.Runs = append(m.Runs, summary)
	}
	slices.SortFunc(m.Runs, func(a, b RunSummary) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	return m
}
