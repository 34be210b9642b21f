package measure

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/results"
)

// syncInterval is the most work on virtual GPUs that a power cut can cost.
const syncInterval = 2 * time.Second

// recorder writes the journal and keeps the count.
type recorder struct {
	journal *results.Writer
	display *progress.Display
	abort   context.CancelCauseFunc
	total   int
	stop    func()

	mu    sync.Mutex
	task  *progress.Task
	cells int
	tally Tally
}

func newRecorder(p Params, abort context.CancelCauseFunc) *recorder {
	r := &recorder{journal: p.Journal, display: p.Display, abort: abort, total: len(p.Plan.Cells) * len(p.Plan.Cases), task: p.Display.Start("cases")}
	for _, definition := range p.Plan.Cases {
		r.check(r.journal.Append(results.Record{Case: &definition.Case}))
	}
	ctx, cancel := context.WithCancel(context.Background())
	var syncing sync.WaitGroup
	syncing.Go(func() {
		for {
			select {
			case <-time.After(syncInterval):
				r.check(r.journal.Sync())
			case <-ctx.Done():
				return
			}
		}
	})
	r.stop = func() { cancel(); syncing.Wait() }
	return r
}

// check ends the run if the journal fails: what cannot be recorded is not worth measuring.
func (r *recorder) check(err error) {
	if err != nil {
		r.abort(fmt.Errorf("%w; what was finished is kept: make room, then add --resume", err))
	}
}

func (r *recorder) count(change func(*Tally)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.tally)
	if done := r.tally.Measured + r.tally.Errors + r.tally.Unchanged; done > 0 {
		r.task.Report("", done, r.total)
	}
}

func (r *recorder) unchanged(cases int)     { r.count(func(t *Tally) { t.Unchanged += cases }) }
func (r *recorder) spent(cpu time.Duration) { r.count(func(t *Tally) { t.CPU += cpu }) }

func (r *recorder) finish() Tally {
	r.stop()
	r.task.End()
	return r.tally
}

// ledger records one cell.
type ledger struct {
	*recorder
	results.CellRecord
	outcomes map[results.Outcome]int // under the recorder's lock
}

func (r *recorder) cell(record results.CellRecord) *ledger {
	r.mu.Lock()
	r.cells++
	record.N = r.cells
	r.mu.Unlock()
	r.check(r.journal.Append(results.Record{Cell: &record}))
	return &ledger{r, record, map[results.Outcome]int{}}
}

// launch puts on disk that a case is about to use a physical GPU, which it may take down with the machine.
func (l *ledger) launch(p config.Program) error {
	return l.write(results.Record{Launch: &results.Launch{Cell: l.N, Case: p.ID}})
}

func (l *ledger) write(record results.Record) error {
	err := l.journal.Append(record)
	if err == nil && l.Device == results.Physical {
		err = l.journal.Sync()
	}
	l.check(err)
	return err
}

func (l *ledger) add(p config.Program, finding results.Finding) {
	if l.write(results.Record{Entry: &results.Entry{Cell: l.N, Case: p.ID, Finding: finding}}) != nil {
		return
	}
	if finding.Outcome == results.Error {
		l.display.Say(fmt.Sprintf("error: %s (%s): %s", l.ROCm, l.Build, finding.Reason))
	}
	l.count(func(t *Tally) {
		if l.outcomes[finding.Outcome]++; finding.Outcome == results.Error {
			t.Errors++
		} else {
			t.Measured++
		}
	})
}

func (l *ledger) close() {
	var counts []string
	for _, outcome := range results.Outcomes() {
		if n := l.outcomes[outcome]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, outcome))
		}
	}
	if len(counts) > 0 {
		l.display.Say(l.String() + ": " + strings.Join(counts, ", "))
	}
}
