// Package measure carries out a plan: it opens cells through an executor,
// decides how often each case must run for a true verdict, and journals the findings.
package measure

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/plan"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/results"
)

// Params describe a run.
type Params struct {
	Plan     plan.Plan
	Config   *config.Config
	Executor executor.Executor
	System   host.System
	Journal  *results.Writer
	Display  *progress.Display
	// VirtualGPU returns the virtual GPU's library.
	VirtualGPU func() (string, error)
	// Earlier is what need not, or must not, run again.
	Earlier Earlier
	// Jobs is how many cases run at a time on virtual GPUs.
	Jobs int
	// Repeat, if not 0, replaces each case's number of repeats.
	Repeat int
	// Profiles reruns virtual cases under each device profile.
	Profiles bool
	// Exhaust lets cases exhaust the memory of an APU or a shared GPU.
	Exhaust bool
	// Recheck, if set, picks the results that are run again to rule out a flake.
	Recheck func(results.Result) bool
}

// Tally counts what a run did.
type Tally struct {
	Measured, Errors, Unchanged int
	// CPU is the processor time of the case processes.
	CPU time.Duration
}

type run struct {
	Params
	driver   host.Driver
	record   *recorder
	gpus     *gpuPool
	builds   *builds
	slots    chan struct{} // one for each process on a virtual GPU
	sessions chan struct{} // one for each open virtual cell
}

// Run measures the plan. A fault of the rig becomes `error` results in the cells
// that it reaches; only an interrupt or a journal that cannot be written ends the run.
func Run(ctx context.Context, p Params) (Tally, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	r := &run{
		Params: p, driver: p.System.Driver().WithRelease(p.Config.DriverRelease), record: newRecorder(p, abort), gpus: newGPUPool(p), builds: &builds{},
		slots: make(chan struct{}, p.Jobs), sessions: make(chan struct{}, p.Jobs+1),
	}
	var working sync.WaitGroup
	runtimes := make(chan struct{}, r.runtimesAtOnce())
	for _, cells := range p.Plan.ByRuntime() {
		if !acquire(ctx, runtimes) {
			break
		}
		working.Go(func() {
			defer func() { <-runtimes }()
			r.measureRuntime(ctx, cells)
		})
	}
	working.Wait()
	return r.record.finish(), context.Cause(ctx)
}

// runtimesAtOnce keeps every GPU busy, and few images in use if the disk is short.
func (r *run) runtimesAtOnce() int {
	limit := 4
	if r.Config.Limits.Disk > 0 {
		limit = 2
	}
	for _, cell := range r.Plan.Cells {
		limit = max(limit, len(cell.Target.Nodes))
	}
	return limit
}

func acquire(ctx context.Context, tokens chan struct{}) bool {
	select {
	case tokens <- struct{}{}:
		if ctx.Err() == nil {
			return true
		}
		<-tokens
	case <-ctx.Done():
	}
	return false
}

func (r *run) measureRuntime(ctx context.Context, cells []plan.Cell) {
	var runtime source.Runtime
	var err error
	if wanted := cells[0].Runtime; !cells[0].Target.IsCUDA() {
		task := r.Display.Start(wanted.Name())
		var done func()
		runtime, done, err = r.Executor.Provide(ctx, wanted, task)
		task.End()
		if err == nil {
			defer done()
		}
	}
	var working sync.WaitGroup
	for _, planned := range cells {
		working.Go(func() {
			c := r.newCell(planned, runtime)
			if err != nil {
				c.abandon(ctx, fmt.Errorf("%s cannot be had: %w", planned.Runtime.Source(), err))
			} else {
				c.measure(ctx)
			}
		})
	}
	working.Wait()
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}
