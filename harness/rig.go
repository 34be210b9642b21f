package harness

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/executor/container"
	"github.com/hipmatrix/hipmatrix/harness/internal/executor/local"
	"github.com/hipmatrix/hipmatrix/harness/internal/kit"
	"github.com/hipmatrix/hipmatrix/harness/internal/plan"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/harness/internal/shortcut"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/internal/version"
)

// rig is an executor that sends each runtime to the one that can run it.
type rig struct {
	local      local.Executor
	containers *container.Executor // nil if there is no engine, or no use for one
	// fallBack is set where the user chose no executor, so that a dying engine need not end the run.
	fallBack bool
	// keepsUnpackedLocal is set if a case needs the tools of the host.
	keepsUnpackedLocal bool
	display            *progress.Display
	virtualGPU         func() (string, error)
	shortcuts          shortcut.Run
}

// fitsContainer reports whether an engine can run the runtime. A path, an image file and CUDA belong to the host.
func fitsContainer(r config.Runtime) bool { return r.IsUnpacked() || r.Image != "" && !r.IsSIF() }

// checkSystem says why the plan cannot be carried out on this operating system, or returns nil.
func (w *work) checkSystem() error {
	switch system := runtime.GOOS + "/" + runtime.GOARCH; system {
	case "linux/amd64":
		return nil
	case "windows/amd64":
		return w.checkForWindows()
	default:
		return fmt.Errorf("measuring needs Linux or Windows on x86-64; on %s hipmatrix only reads results", system)
	}
}

func (w *work) rig(ctx context.Context) (*rig, error) {
	if err := w.checkSystem(); err != nil {
		return nil, err
	}
	probe, err := kit.FindProbe(ctx, version.Build(w.builtIn))
	if err != nil {
		return nil, err
	}
	dir, err := cache.Dir()
	if err != nil {
		return nil, err
	}
	shortcuts, err := w.shortcuts()
	if err != nil {
		return nil, err
	}
	r := &rig{
		local:    local.Executor{Probe: probe, Fetcher: source.NewFetcher(dir, w.config), System: w.system},
		fallBack: w.Executor == "", display: w.display, shortcuts: shortcuts,
		virtualGPU: sync.OnceValues(func() (string, error) { return kit.VirtualGPU(ctx, probe, dir) }),
	}
	if w.system.IsWindows() {
		return r, nil
	}
	if w.Executor == Container && slices.ContainsFunc(w.plan.Cells, func(c plan.Cell) bool { return !fitsContainer(c.Runtime) }) {
		w.display.Say("note: paths, image files and CUDA belong to this machine, and run outside containers")
	}
	if w.Executor == Local || w.Executor == Slurm || !slices.ContainsFunc(w.plan.Cells, func(c plan.Cell) bool { return fitsContainer(c.Runtime) }) {
		return r, nil
	}
	if slices.ContainsFunc(w.plan.Cases, config.Program.IsHosted) {
		r.keepsUnpackedLocal = true
		opening := "note: "
		if w.Executor == Container {
			opening = "warning: --executor container does not hold here: "
		}
		w.display.Say(opening + "scripts, built programs, projects and commands need this machine's tools, " +
			"so this run uses Debian's builds outside containers, with your own rights")
		if !slices.ContainsFunc(w.plan.Cells, func(c plan.Cell) bool { return c.Runtime.Image != "" }) {
			return r, nil
		}
	}
	engine, err := container.Connect(ctx)
	switch {
	case err == nil:
		r.containers = container.New(container.Params{
			Engine: engine, Probe: probe, Fetcher: r.local.Fetcher, System: w.system, Config: w.config, Display: w.display, Jobs: w.Jobs,
			NeedsShell: slices.ContainsFunc(w.plan.Cases, config.Program.NeedsShell),
		})
	case r.fallBack:
		w.display.Say("no container engine answers, so cells run with the local executor (`hipmatrix doctor` says why)")
	default:
		return nil, err
	}
	return r, nil
}

func (r *rig) close() {
	if r.containers != nil {
		r.containers.Close()
	}
}

// Obtain is Provide with its progress shown. A cell that needs no ROCm wants the zero runtime, and gets it.
func (r *rig) Obtain(ctx context.Context, wanted config.Runtime) (source.Runtime, func(), error) {
	if wanted.Release == "" {
		return source.Runtime{}, func() {}, nil
	}
	task := r.display.Start(wanted.Name())
	defer task.End()
	return r.Provide(ctx, wanted, task)
}

func (r *rig) Provide(ctx context.Context, wanted config.Runtime, task *progress.Task) (source.Runtime, func(), error) {
	if r.containers != nil && fitsContainer(wanted) && (!r.keepsUnpackedLocal || !wanted.IsUnpacked()) {
		provided, done, err := r.containers.Provide(ctx, wanted, task)
		if !wanted.IsUnpacked() || !r.fallsBack(err) {
			return provided, done, err
		}
	}
	return r.local.Provide(ctx, wanted, task)
}

func (r *rig) Start(ctx context.Context, cell executor.Cell) (*executor.Session, error) {
	if cell.Runtime.Image != "" && cell.Runtime.SIF == "" {
		session, err := r.containers.Start(ctx, cell)
		if cell.Runtime.Prefix == "" || !r.fallsBack(err) {
			return session, err
		}
	}
	return r.local.Start(ctx, cell)
}

func (r *rig) fallsBack(err error) bool {
	if !r.fallBack || !errors.Is(err, container.ErrSilent) {
		return false
	}
	r.display.Say("warning: the container engine has stopped answering, so the remaining cells run with the local executor")
	return true
}
