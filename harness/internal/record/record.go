// Package record is the sink of an ordinary run: it writes findings to the journal,
// counts them, and tells the user how far the run is.
package record

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/measure"
	"github.com/hipmatrix/hipmatrix/harness/internal/plan"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/results"
)

// syncInterval is the most work on virtual GPUs that a power cut can cost.
const syncInterval = 2 * time.Second

// Tally counts what a run did.
type Tally struct {
	Measured, Errors, Unchanged int
	// CPU is the processor time of the case processes.
	CPU time.Duration
}

// Recorder implements measure.Sink.
type Recorder struct {
	journal     *results.Writer
	display     *progress.Display
	abort       context.CancelCauseFunc
	total       int
	stopSyncing func()

	mu    sync.Mutex
	task  *progress.Task
	cells int
	tally Tally
	// introduced holds the ids of the cases that came up during the run.
	introduced map[string]bool
}

// Start writes the plan's cases to the journal. The recorder calls abort if the
// journal ever fails: what cannot be recorded is not worth measuring.
func Start(p plan.Plan, journal *results.Writer, display *progress.Display, abort context.CancelCauseFunc) *Recorder {
	r := &Recorder{
		journal:    journal,
		display:    display,
		abort:      abort,
		introduced: map[string]bool{},
		total:      len(p.Cells) * len(p.Cases),
		task:       display.Start("cases"),
	}
	for _, definition := range p.Cases {
		r.check(journal.Append(results.Record{Case: &definition.Case}))
	}
	ctx, cancel := context.WithCancel(context.Background())
	var syncing sync.WaitGroup
	syncing.Go(func() { r.keepSyncing(ctx) })
	r.stopSyncing = func() {
		cancel()
		syncing.Wait()
	}
	return r
}

// Finish returns the count, once the run has ended. It leaves the journal open.
func (r *Recorder) Finish() Tally {
	r.stopSyncing()
	r.task.End()
	return r.tally
}

func (r *Recorder) keepSyncing(ctx context.Context) {
	for {
		select {
		case <-time.After(syncInterval):
			r.check(r.journal.Sync())
		case <-ctx.Done():
			return
		}
	}
}

func (r *Recorder) check(err error) {
	if err != nil {
		r.abort(fmt.Errorf("%w; what was finished is kept: make room, then add --resume", err))
	}
}

func (r *Recorder) count(change func(*Tally)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.tally)
	if done := r.tally.Measured + r.tally.Errors + r.tally.Unchanged; done > 0 {
		r.task.Report("", done, r.total)
	}
}

// Unchanged implements measure.Sink.
func (r *Recorder) Unchanged(cases int) { r.count(func(t *Tally) { t.Unchanged += cases }) }

// Spent implements measure.Sink.
func (r *Recorder) Spent(cpu time.Duration) { r.count(func(t *Tally) { t.CPU += cpu }) }

// Open implements measure.Sink.
func (r *Recorder) Open(cell results.CellRecord) measure.CellSink {
	r.mu.Lock()
	r.cells++
	cell.N = r.cells
	r.mu.Unlock()
	r.check(r.journal.Append(results.Record{Cell: &cell}))
	return &cellRecorder{run: r, cell: cell, outcomes: map[results.Outcome]int{}}
}

type cellRecorder struct {
	run      *Recorder
	cell     results.CellRecord
	outcomes map[results.Outcome]int // under the run's lock
}

// canCrashMachine reports whether a case of the cell may be the last thing that the machine does.
func (c *cellRecorder) canCrashMachine() bool { return c.cell.Device == results.Physical }

// Launch puts the start on disk, so that a resumed run knows which case took the machine down.
func (c *cellRecorder) Launch(id string) error {
	if !c.canCrashMachine() {
		return nil
	}
	return c.write(results.Record{Launch: &results.Launch{Cell: c.cell.N, Case: id}})
}

func (c *cellRecorder) write(record results.Record) error {
	err := c.run.journal.Append(record)
	if err == nil && c.canCrashMachine() {
		err = c.run.journal.Sync()
	}
	c.run.check(err)
	return err
}

func (c *cellRecorder) Introduce(definition results.Case) {
	c.run.mu.Lock()
	defer c.run.mu.Unlock() // No other cell may add a result before the case is in the journal.
	c.run.total++
	if !c.run.introduced[definition.ID] {
		c.run.introduced[definition.ID] = true
		c.run.check(c.run.journal.Append(results.Record{Case: &definition}))
	}
}

func (c *cellRecorder) Add(id string, finding results.Finding) {
	if c.write(results.Record{Entry: &results.Entry{Cell: c.cell.N, Case: id, Finding: finding}}) != nil {
		return
	}
	if finding.Outcome == results.Error {
		c.run.display.Say(fmt.Sprintf("error: %s (%s): %s", c.cell.ROCm, c.cell.Build, finding.Reason))
	}
	c.run.count(func(t *Tally) {
		c.outcomes[finding.Outcome]++
		if finding.Outcome == results.Error {
			t.Errors++
		} else {
			t.Measured++
		}
	})
}

func (c *cellRecorder) Close() {
	var counts []string
	for _, outcome := range results.Outcomes() {
		if n := c.outcomes[outcome]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, outcome))
		}
	}
	if len(counts) > 0 {
		c.run.display.Say(c.cell.String() + ": " + strings.Join(counts, ", "))
	}
}
