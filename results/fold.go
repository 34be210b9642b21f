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
	places  map[Cell]map[string]*place // by cell and case
	changes []*Change
	runs    map[string]*runState
}

// definition is a case, and who last used it.
type definition struct {
	Case
	host, version string
}

type runState struct {
	summary  RunSummary
	complete map[job]bool
	start    moment
}

// job is a host's share of a run. A resumption has the plan of the journal that it continues; another shard has not.
type job struct{ host, plan string }

// Add folds in a journal, and believes its dates. Journals must come oldest first.
func (f *Fold) Add(journal *Journal) {
	var observations []*observation
	for _, r := range journal.Results {
		from := &origin{Cell: r.Cell, Identity: r.Identity, Run: r.Run, host: journal.Host}
		observations = append(observations, &observation{Finding: r.Finding, origin: from, Case: r.Case, CaseHash: r.CaseHash})
	}
	f.add(journal, observations, calendar{})
}

// add folds in a journal whose results are given apart from it.
func (f *Fold) add(journal *Journal, observations []*observation, dates calendar) {
	if f.places == nil {
		*f = Fold{
			cases: map[string]definition{}, cells: map[Cell]CellState{},
			places: map[Cell]map[string]*place{}, runs: map[string]*runState{},
		}
	}
	f.addRun(journal, len(observations), dates.moment(journal.Started))
	reference := len(journal.Cells) > 0 && !slices.ContainsFunc(journal.Cells, func(c CellRecord) bool { return c.Runtime == HIP })
	for _, c := range journal.Cases {
		f.addCase(definition{c, journal.Host, journal.Version}, reference)
	}
	for _, record := range journal.Cells {
		f.addCell(journal.Header, record)
	}
	// The result of a rerun holds the first attempt too, which must not count twice, or as a change of its own.
	rerun := map[Key]int{}
	for i, o := range observations {
		if len(o.Attempts) > 0 && o.Outcome.IsEvidence() {
			rerun[Key{o.Case, o.Cell}] = i
		}
	}
	for i, o := range observations {
		if i >= rerun[Key{o.Case, o.Cell}] {
			o.when = dates.moment(o.Time)
			f.addResult(o)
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
	neverStarted := record.HIPVersion == 0
	olderModel := record.Model == FormerModel && before.Model != FormerModel && before.HIPVersion != 0
	if known && (neverStarted || olderModel) {
		state.Identity, state.Inventory = before.Identity, before.Inventory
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

func (f *Fold) addRun(journal *Journal, results int, start moment) {
	run := f.runs[journal.Run]
	if run == nil {
		run = &runState{summary: RunSummary{ID: journal.Run}, complete: map[job]bool{}}
		f.runs[journal.Run] = run
	}
	// The run's first journal dates it, unless its clock was wrong.
	if len(run.complete) == 0 || run.start.doubtful {
		run.start = start
		run.summary.Started = journal.Started
	}
	run.summary.Results += results
	run.complete[job{journal.Host, journal.Plan}] = journal.End != nil && journal.End.Complete
}

func (f *Fold) addResult(next *observation) {
	byCase := f.places[next.Cell]
	if byCase == nil {
		byCase = map[string]*place{}
		f.places[next.Cell] = byCase
	}
	at := byCase[next.Case]
	if at == nil {
		at = &place{}
		byCase[next.Case] = at
	}
	if at.add(next) && next.Outcome.IsEvidence() {
		f.addEvidence(at, next)
	}
}

func (f *Fold) addEvidence(at *place, result *observation) {
	step := Step{
		Outcome: result.Outcome, Call: result.Call, Provisional: result.Provisional, Run: result.Run, Time: result.Time,
		CaseHash: result.CaseHash, LibraryHash: result.LibraryHash, Model: result.Model,
	}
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
func (f *Fold) Matrix() *Matrix { return f.matrix(false) }

// matrix builds the matrix. If last, it empties the fold as it goes, so that the two need not fit in memory together.
func (f *Fold) matrix(last bool) *Matrix {
	count := 0
	for _, byCase := range f.places {
		count += len(byCase)
	}
	m := &Matrix{
		Cells:   slices.SortedFunc(maps.Values(f.cells), func(a, b CellState) int { return a.Compare(b.Cell) }),
		Results: make([]Result, 0, count),
	}
	for _, id := range slices.Sorted(maps.Keys(f.cases)) {
		definition := f.cases[id].Case
		m.Cases = append(m.Cases, definition)
		for i := range m.Cells {
			byCase := f.places[m.Cells[i].Cell]
			if at := byCase[definition.ID]; at != nil {
				result := at.result()
				result.Outdated = result.CaseHash != definition.Hash
				m.Results = append(m.Results, result)
			}
			if last {
				delete(byCase, definition.ID)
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
	slices.SortFunc(m.Runs, func(a, b RunSummary) int {
		return cmp.Or(f.runs[a.ID].start.order(f.runs[b.ID].start), cmp.Compare(a.ID, b.ID))
	})
	return m
}
