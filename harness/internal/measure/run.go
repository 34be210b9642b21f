// Package measure runs jobs in cells. It decides how often each must run for a true
// verdict, and hands the findings to a sink. What depends on the kind of GPU is
// in package target, and what depends on the kind of case is in package job.
package measure

import (
	"context"
	"fmt"
	"sync"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/job"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/results"
)

// Executor obtains runtimes and starts supervisors. Its errors are faults of the rig.
type Executor interface {
	// Obtain makes a runtime ready to start. The caller calls done after its last cell.
	Obtain(ctx context.Context, wanted config.Runtime) (provided source.Runtime, done func(), err error)
	// Start starts the supervisor of a cell. The caller stops the session.
	Start(ctx context.Context, cell executor.Cell) (*executor.Session, error)
}

// Options describe a run.
type Options struct {
	// Cells holds a group for each runtime.
	Cells    [][]target.Planned
	Jobs     []job.Job
	Rig      *target.Rig
	Executor Executor
	Sink     Sink
	// Earlier is what need not, or must not, run again.
	Earlier Earlier
	// Repeat, if not 0, replaces each case's number of repeats.
	Repeat int
	// Recheck, if set, picks the results that are run again to rule out a flake.
	Recheck func(results.Result) bool
}

type run struct {
	Options

	mu sync.Mutex
	// undecided holds a function for each cell in doubt, which fills it.
	undecided []func()
}

// Run measures every job in every cell, until ctx ends. A fault of
// the rig becomes `error` findings in the cells that it reaches.
func Run(ctx context.Context, options Options) {
	r := &run{Options: options}
	var working sync.WaitGroup
	runtimes := make(target.Semaphore, r.runtimesAtOnce())
	for _, cells := range r.Cells {
		if runtimes.Acquire(ctx) != nil {
			break
		}
		working.Go(func() {
			defer runtimes.Release()
			r.measureRuntime(ctx, cells)
		})
	}
	working.Wait()
	if ctx.Err() == nil {
		for _, settle := range r.undecided {
			settle()
		}
	}
}

// runtimesAtOnce keeps every GPU busy, and few images in use if the disk is short.
func (r *run) runtimesAtOnce() int {
	limit := 4
	if r.Rig.Config.Limits.Disk > 0 {
		limit = 2
	}
	for _, cells := range r.Cells {
		for _, cell := range cells {
			limit = max(limit, cell.Target.Describe().Count)
		}
	}
	return limit
}

// measureRuntime measures the cells that share a runtime.
func (r *run) measureRuntime(ctx context.Context, cells []target.Planned) {
	wanted := cells[0].Runtime
	runtime, done, err := r.Executor.Obtain(ctx, wanted)
	if err != nil {
		for _, planned := range cells {
			r.newCell(planned, runtime).abandon(ctx, fmt.Errorf("%s cannot be had: %w", wanted.Source(), err))
		}
		return
	}
	defer done()
	var working sync.WaitGroup
	for _, planned := range cells {
		working.Go(func() { r.newCell(planned, runtime).measure(ctx) })
	}
	working.Wait()
}

// postpone keeps work for the end of the run.
func (r *run) postpone(settle func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.undecided = append(r.undecided, settle)
}
