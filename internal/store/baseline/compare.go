package baseline

import (
	"slices"

	"github.com/hipmatrix/hipmatrix/results"
)

// Change says how a result differs from the earlier or expected one.
type Change string

// The changes.
const (
	same       Change = ""
	Regression Change = "regression"
	Fix        Change = "fix"
	Altered    Change = "changed" // another kind of failure
	Flake      Change = "flaky"   // it differs in some runs only
	Lost       Change = "lost"    // no evidence any more: skipped, not run, or the rig failed
	New        Change = "new"     // a failure with nothing to compare it with
)

// Alarming reports whether the change turns a nightly run red.
func (c Change) Alarming() bool { return c == Regression || c == Fix || c == Altered }

// decided reports whether an outcome is a verdict on ROCm.
func decided(o results.Outcome) bool { return o.IsEvidence() || o == results.Unsupported }

// judged returns the finding by which a result is compared: its own, or another host's failure if only that alarms.
// A pass on one host mends nothing while another fails.
func judged(expected Kind, result results.Result) results.Finding {
	if !classify(expected, result.Finding).Alarming() {
		for _, host := range result.Hosts {
			if host.Outcome != results.Pass && classify(expected, host.Finding()).Alarming() {
				return host.Finding()
			}
		}
	}
	return result.Finding
}

func classify(expected Kind, got results.Finding) Change {
	someRun := func(test func(results.Attempt) bool) bool { return slices.ContainsFunc(got.Attempts, test) }
	switch {
	case expected.admits(kindOf(got.Outcome, got.Call)):
		return same
	case !decided(expected.Outcome):
		if got.Outcome.IsEvidence() && got.Outcome != results.Pass {
			return New
		}
		return same
	case !decided(got.Outcome):
		return Lost
	case expected.Outcome == results.Flaky && got.Outcome != results.Missing && got.Outcome != results.Unsupported:
		return Flake
	case got.Outcome == results.Flaky && (len(got.Attempts) == 0 || someRun(func(a results.Attempt) bool {
		return a.Outcome == results.Pass || expected.admits(kindOf(a.Outcome, a.Call))
	})):
		return Flake // otherwise no run ended as expected, and the change is certain
	case expected.Outcome == results.Pass:
		return Regression
	case got.Outcome == results.Pass:
		return Fix
	}
	return Altered
}

// Difference is one case in one cell that did not end as before.
type Difference struct {
	Change Change `json:"change"`
	Case   string `json:"case"`
	results.Cell
	Before      Kind   `json:"before"`
	After       Kind   `json:"after"`
	Provisional bool   `json:"provisional"`
	Reason      string `json:"reason,omitempty"`
	// Hosts says how the machines that have this cell disagree, if they do.
	Hosts       []results.HostOutcome `json:"hosts,omitempty"`
	AlsoChanged []Cause               `json:"also_changed,omitempty"`
}

// CellChange is a cell that is not what it was, whether or not its results differ.
type CellChange struct {
	results.Cell
	Changed []Cause `json:"changed"`
}

// Comparison is all that differs between two sides. Its lists are never nil.
type Comparison struct {
	Before      string       `json:"before"`
	After       string       `json:"after"`
	Compared    int          `json:"compared"` // places with a verdict on both sides
	Differences []Difference `json:"differences"`

	ChangedCells  []CellChange   `json:"changed_cells"`
	NewCells      []results.Cell `json:"new_cells"`
	VanishedCells []results.Cell `json:"vanished_cells"`
	ChangedCases  []string       `json:"changed_cases"`
	NewCases      []string       `json:"new_cases"`
	VanishedCases []string       `json:"vanished_cases"`
	SilentHosts   []string       `json:"silent_hosts"`
	// Unfinished is set if a host's run was interrupted or its rig failed.
	Unfinished bool `json:"unfinished"`
	// SkippedCells gave a skip for most of the cases that had a verdict before.
	SkippedCells []results.Cell `json:"skipped_cells"`
	// NoEvidence is set if the later side has results, and none of them is a verdict on ROCm.
	NoEvidence bool `json:"no_evidence"`
}

// Alarming reports whether there is a regression, a fix or a changed kind of failure.
func (c *Comparison) Alarming() bool {
	return slices.ContainsFunc(c.Differences, func(d Difference) bool { return d.Change.Alarming() })
}

// Thin reports whether the later side skipped so much that the lack of a change means little.
func (c *Comparison) Thin() bool { return c.NoEvidence || len(c.SkippedCells) > 0 }

// Incomplete reports whether the later side failed to measure something that it should have.
func (c *Comparison) Incomplete() bool {
	return c.Unfinished || c.Thin() || len(c.SilentHosts)+len(c.VanishedCells) > 0 ||
		slices.ContainsFunc(c.Differences, func(d Difference) bool { return d.Change == Lost && d.After.Outcome != results.Skip })
}

// Judge compares a run with the baseline. Unless the run is whole, what it lacks is not missed.
func (b *Baseline) Judge(run *results.Matrix, whole bool) *Comparison {
	c := b.compare(withoutCUDA(run), whole, nil)
	// Listing a case as flaky accepts all its moods.
	c.Differences = slices.DeleteFunc(c.Differences, func(d Difference) bool { return d.Change == Flake && d.Before.Outcome == results.Flaky })
	return c
}

// Diff compares two runs.
func Diff(before, after *results.Matrix) *Comparison {
	redefined := map[string]Cause{}
	for _, next := range after.Cases {
		if old, found := before.Case(next.ID); found && old.Hash != next.Hash {
			redefined[next.ID] = Cause{"case", old.Hash, next.Hash}
		}
	}
	return record(before).compare(after, true, redefined)
}

func (b *Baseline) compare(run *results.Matrix, whole bool, redefined map[string]Cause) *Comparison {
	c := &Comparison{
		Differences: []Difference{}, ChangedCells: []CellChange{}, ChangedCases: []string{}, SilentHosts: []string{},
		VanishedCells: []results.Cell{}, VanishedCases: []string{}, SkippedCells: []results.Cell{},
		NoEvidence: len(run.Results) > 0,
	}
	found := map[results.Key]*results.Result{}
	var cases []string
	for i := range run.Results {
		result := &run.Results[i]
		found[result.Key()] = result
		c.NoEvidence = c.NoEvidence && !result.Outcome.IsEvidence()
		cases = append(cases, result.Case)
	}
	cases = sorted(cases)
	cells := cellsOf(run)
	pairs := pair(b.cells, cells, whole)
	for _, later := range cells {
		earlier, paired := pairs.earlier[later.Cell]
		var causes []Cause
		if paired {
			causes = causesBetween(earlier, later)
		}
		if len(causes) > 0 {
			c.ChangedCells = append(c.ChangedCells, CellChange{later.Cell, causes})
		}
		wanted, skipped := 0, 0
		for _, id := range cases {
			expected := Kind{Outcome: unknown}
			if paired {
				expected = b.expected(id, earlier)
			}
			result, ran := found[results.Key{Case: id, Cell: later.Cell}]
			if !ran && !whole {
				continue
			}
			if !ran {
				result = &results.Result{Finding: results.Finding{Outcome: unknown, Reason: "not run"}}
			}
			got := judged(expected, *result)
			d := Difference{
				Change: classify(expected, got), Case: id, Cell: later.Cell, Hosts: result.Hosts, AlsoChanged: causes,
				Before: expected, After: kindOf(got.Outcome, got.Call), Provisional: got.Provisional, Reason: got.Reason,
			}
			if decided(expected.Outcome) {
				wanted++
				if got.Outcome == results.Skip {
					skipped++
				}
			}
			if cause, changed := redefined[id]; changed {
				d.AlsoChanged = slices.Concat(causes, []Cause{cause})
			}
			c.add(d)
		}
		if 2*skipped > wanted {
			c.SkippedCells = append(c.SkippedCells, later.Cell)
		}
	}
	for _, id := range cases {
		if _, changed := redefined[id]; changed {
			c.ChangedCases = append(c.ChangedCases, id)
		}
	}
	// A narrowed run may hold only cases that are expected to give no evidence.
	c.NoEvidence = c.NoEvidence && (whole || c.Compared == 0)
	c.NewCells, c.NewCases = bare(pairs.added), without(cases, b.cases)
	c.Unfinished = slices.ContainsFunc(run.Runs, func(r results.RunSummary) bool { return !r.Complete })
	if whole {
		c.VanishedCells, c.VanishedCases, c.SilentHosts = bare(pairs.vanished), without(b.cases, cases), silentHosts(b.cells, pairs, cells, run.Runs)
	}
	return c
}

func (c *Comparison) add(d Difference) {
	if d.Change != Lost && d.Before.Outcome != unknown && d.After.Outcome != unknown && d.After.Outcome != results.Error {
		c.Compared++
	}
	if d.Change != same {
		c.Differences = append(c.Differences, d)
	}
}

// silentHosts lists the earlier hosts that wrote no journal. One whose cells
// were all taken over by newcomers was replaced, as a hosted runner is each night.
func silentHosts(before []cell, pairs pairing, after []cell, runs []results.RunSummary) []string {
	var earlier, reported, missed []string
	for _, c := range before {
		earlier = append(earlier, c.hosts...)
	}
	for _, run := range runs {
		reported = append(reported, run.Hosts...)
	}
	for _, c := range pairs.vanished {
		missed = append(missed, c.hosts...)
	}
	earlier = sorted(earlier)
	for _, c := range after {
		if len(without(c.hosts, earlier)) == 0 {
			missed = append(missed, pairs.earlier[c.Cell].hosts...)
		}
	}
	return without(sorted(missed), sorted(reported))
}

func bare(cells []cell) []results.Cell {
	plain := []results.Cell{}
	for _, c := range cells {
		plain = append(plain, c.Cell)
	}
	return plain
}

// without returns the words that the sorted list others lacks.
func without(words, others []string) []string {
	rest := []string{}
	for _, word := range words {
		if _, found := slices.BinarySearch(others, word); !found {
			rest = append(rest, word)
		}
	}
	return rest
}
