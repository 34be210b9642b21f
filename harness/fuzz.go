package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/measure"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/engine"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/results"
)

// FuzzParams describe a run of the fuzzer.
type FuzzParams struct {
	// Selection chooses the cells. Without GPUs it means the sets' first virtual one, and without Variants none.
	// Its Cases are those that may cover a finding.
	Selection
	Executor Executor
	// Out is the folder of the corpus and the findings.
	Out  string
	Seed uint64
	// For bounds the whole run, and Programs, if not 0, the search.
	For      time.Duration
	Programs int
	// AllowPhysical lets random programs run on a real GPU, which they can wedge.
	AllowPhysical bool
	// Jobs is how many processes run at a time; 0 chooses by the number of cores.
	Jobs int
	// Progress receives progress and warnings; it may be nil.
	Progress io.Writer
}

// shutdownTime is kept back from a run's time, to end its processes and containers.
const shutdownTime = 2 * time.Second

// Fuzz looks for faults and differences with random programs. It returns the names of the findings in p.Out that are
// about the selected releases, from earlier runs too. With a [RigError], as after an interrupt, it may return some too.
func Fuzz(ctx context.Context, p FuzzParams) ([]string, error) {
	return fuzz(ctx, p, Params{})
}

// fuzz is Fuzz on the machine that base describes.
func fuzz(interrupt context.Context, p FuzzParams, base Params) ([]string, error) {
	ctx, cancel := context.WithTimeout(interrupt, p.For-min(shutdownTime, p.For/10))
	defer cancel()
	w, err := prepareFuzzing(ctx, p, base)
	if err != nil {
		return nil, err
	}
	defer w.display.Close()
	task := w.display.Start("fuzz")
	defer task.End()
	started := time.Now()
	options := engine.Options{Seed: p.Seed, Programs: p.Programs, Jobs: w.Jobs, Say: w.display.Say}
	options.Progress = func(line string) { task.Report(line, int(time.Since(started).Seconds()), int(p.For.Seconds())) }
	for _, c := range w.plan.Cases {
		options.Cases = append(options.Cases, c.Case)
	}
	fuzzer, err := engine.Open(p.Out, options)
	if err != nil {
		return nil, err
	}
	defer fuzzer.Close()

	err = w.fuzzWith(ctx, fuzzer)
	var names []string
	for _, f := range fuzzer.Findings() {
		names = append(names, f.Name)
	}
	switch {
	case interrupt.Err() != nil:
		err = fmt.Errorf("interrupted; what was found is kept in %s, and the next run goes on from there", p.Out)
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("the %s of --for were over before the releases were ready: "+
			"allow more time, or run `hipmatrix fetch` first", p.For)
	}
	if err != nil {
		return names, &RigError{err}
	}
	return names, nil
}

// prepareFuzzing checks the request, and plans the cells that are compared.
func prepareFuzzing(ctx context.Context, p FuzzParams, base Params) (*work, error) {
	switch {
	case p.For <= 0:
		return nil, errors.New("--for: give a time such as 10m")
	case p.Programs < 0:
		return nil, fmt.Errorf("--programs %d: give a number from 1 on", p.Programs)
	case p.Out == "":
		return nil, errors.New("--out: name a folder")
	case p.Executor == Slurm:
		return nil, errors.New("the fuzzer runs on one machine: start it inside a Slurm job, with --executor local")
	case base.system.IsWindows() && !p.AllowPhysical:
		return nil, &RigError{errors.New("virtual GPUs need Linux, and the fuzzer takes a real one only with --allow-physical")}
	}
	base.Selection, base.Executor, base.Jobs, base.Progress = p.Selection, p.Executor, p.Jobs, p.Progress
	base.Profiles = true
	if len(base.Variants) == 0 {
		base.Variants = []string{selection.Plain}
	}
	w, err := prepare(ctx, base, !p.AllowPhysical)
	if err != nil {
		return nil, err
	}
	if len(p.GPUs) == 0 {
		first := w.plan.Cells[0].Target.Describe().Name
		isOther := func(c target.Planned) bool { return c.Target.Describe().Name != first }
		w.plan.Cells = slices.DeleteFunc(w.plan.Cells, isOther)
	}
	for _, cell := range w.plan.Cells {
		err = cmp.Or(err, refuseToFuzz(cell.Target.Describe(), p.AllowPhysical))
	}
	if err != nil {
		w.display.Close()
		return nil, err
	}
	// Scripts and projects cover no finding, and would keep the cells out of containers.
	w.plan.Cases = slices.DeleteFunc(w.plan.Cases, config.Program.IsHosted)
	return w, nil
}

func refuseToFuzz(gpu target.Description, allowPhysical bool) error {
	switch {
	case !gpu.NeedsROCm():
		return errors.New("CUDA is a physical GPU and no release of ROCm, so it is not fuzzed: " +
			"`hipmatrix fuzz replay --gpu cuda` runs the findings on it")
	case gpu.Device == results.Physical && !allowPhysical:
		return fmt.Errorf("%s is a physical GPU, which random programs can wedge: use virtual:%s, "+
			"run only the findings with `hipmatrix fuzz replay`, or add --allow-physical", gpu.Name, gpu.Arch)
	}
	return nil
}

func (w *work) fuzzWith(ctx context.Context, fuzzer *engine.Engine) error {
	rig, err := w.rig(ctx)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	defer rig.close()
	shared := w.targetRig(rig)
	shared.Sessions = make(target.Semaphore, len(w.plan.Cells))
	options := measure.Options{Cells: w.plan.ByRuntime(), Rig: shared, Executor: rig, Sink: rejections{w.display.Say}}
	isPhysical := func(c target.Planned) bool { return c.Target.Describe().Device == results.Physical }
	opened := false
	err = measure.Hold(ctx, options, slices.ContainsFunc(w.plan.Cells, isPhysical), func(held []*measure.Held) error {
		opened = true
		if len(held) == 0 {
			return errors.New("no selected release accepts the GPU: name another with --gpu")
		}
		var cells []engine.Cell
		for _, cell := range held {
			cells = append(cells, fuzzCell{cell, w})
		}
		return fuzzer.Run(ctx, cells)
	})
	if !opened {
		return cmp.Or(ctx.Err(), err)
	}
	return err
}
