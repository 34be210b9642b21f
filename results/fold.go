package results

import (
	"cmp"
	"maps"
	"slices"

	"golang.org/x/mod/semver"
)

// Fold builds a [Matrix] from journals. Its memory grows with the size of the
// matrix and the number of changes, not with the number of journals. The zero
// value is ready.
type Fold struct {
	cases   map[string]definition
	cells   map[Cell]CellState
	places  map[Key]*place
	changes []*Change
	runs    map[string]*runState
}

// definition is a case, and who last used it.
type definition struct {
	Case
	host, version string
}

type place struct {
	result Result
	// last is the newest evidence, and change the one that led to it, if any.
	last   Step
	change *Change
}

type runState struct {
	summary  RunSummary
	complete map[job]bool
}

// job is a host's share of a run. A resumption has the plan of the journal that it continues; another shard has not.
type job struct{ host, plan string }

// Add folds in a journal. Journals must come oldest first.
func (f *Fold) Add(journal *Journal) {
	if f.places == nil {
		*f = Fold{cases: map[string]definition{}, cells: map[Cell]CellState{}, places: map[Key]*place{}, runs: map[string]*runState{}}
	}
	f.addRun(journal)
	reference := len(journal.Cells) > 0 && !slices.ContainsFunc(journal.Cells, func(c CellRecord) bool { return c.Runtime == HIP })
	for _, c := range journal.Cases {
		f.addCase(definition{c, journal.Host, journal.Version}, reference)
	}
	for _, record := range journal.Cells {
		f.addCell(journal.Header, record)
	}
	// The result of a rerun holds the first attempt too, which must not count twice, or as a change of its own.
	rerun := map[Key]int{}
	for i := range journal.Results {
		if result := &journal.Results[i]; len(result.Attempts) > 0 && result.Outcome.IsEvidence() {
			rerun[result.Key()] = i
		}
	}
	for i, result := range journal.Results {
		if i >= rerun[result.Key()] {
			f.addResult(result)
		}
	}
}

// addCase makes next the newest definition, unless it comes from a CUDA
// reference or from another host with an older hipmatrix: running later does
// not make those newer, and they must not outdate everyone else's results.
func (f *Fold) addCase(next definition, reference bool) {
	current, known := f.cases[next.ID]
	lagging := next.host != current.host && semver.IsValid(next.version) && semver.Compare(next.version, current.version) < 0
	if known && (reference || lagging) {
		return
	}
	if next.Hash == current.Hash {
		next.Reproducer = cmp.Or(next.Reproducer, current.Reproducer) // an export may have left it out
	}
	f.cases[next.ID] = next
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
		run = &runState{RunSummary{ID: journal.Run, Started: journal.Started}, map[job]bool{}}
		f.runs[journal.Run] = run
	}
	run.summary.Results += len(journal.Results)
	run.complete[job{journal.Host, journal.Plan}] = journal.End != nil && journal.End.Complete
}

func (f *Fold) addResult(result Result) {
	at := f.places[result.Key()]
	switch {
	case at == nil:
		at = &place{result: result}
		f.places[result.Key()] = at
	case !displaces(result, at.result):
		at.noteLater(result.Finding)
		return
	default:
		displaced := at.result // newer than result if their journals overlap in time
		at.result = result
		at.noteLater(displaced.Finding)
		if displaced.Later != nil {
			at.noteLater(*displaced.Later)
		}
	}
	if result.Outcome.IsEvidence() {
		f.addEvidence(at, result)
	}
}

func (p *place) noteLater(finding Finding) {
	if finding.Time.After(p.result.Time) && (p.result.Later == nil || finding.Time.After(p.result.Later.Time)) {
		later := finding
		p.result.Later = &later
	}
}

// displaces reports whether next takes the place of current. What tells nothing
// never hides a measurement: a gate would lose a failure to a dead daemon or a busy GPU.
// A runtime that has come to reject the GPU takes away a pass, but mends no failure.
func displaces(next, current Result) bool {
	tellsLess := func(a, b Result) bool {
		return a.Outcome == Error && b.Outcome != Error ||
			a.Outcome == Skip && b.Outcome.IsEvidence() && a.CaseHash == b.CaseHash ||
			a.Outcome == Unsupported && b.Outcome.IsEvidence() && b.Outcome != Pass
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
		Cells:   slices.SortedFunc(maps.Values(f.cells), func(a, b CellState) int { return a.Compare(b.Cell) }),
		Results: make([]Result, 0, len(f.places)),
	}
	for _, id := range slices.Sorted(maps.Keys(f.cases)) {
		definition := f.cases[id].Case
		m.Cases = append(m.Cases, definition)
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
		for job := range run.complete {
			summary.Hosts = append(summary.Hosts, job.host)
		}
		slices.Sort(summary.Hosts)
		summary.Hosts = slices.Compact(summary.Hosts)
		summary.Complete = !slices.Contains(slices.Collect(maps.Values(run.complete)), false)
		m.Runs = append(m.Runs, summary)
	}
	slices.SortFunc(m.Runs, func(a, b RunSummary) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	return m
}
