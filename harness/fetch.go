package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/job"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
)

// Fetch gets the selected runtimes and the virtual GPU ready for p.Executor, so
// that a later run needs neither the network nor a compiler.
func Fetch(ctx context.Context, p Params) error {
	// Which runtimes a Windows machine uses depends on the machine.
	w, err := prepare(ctx, p, !p.system.IsWindows())
	if err != nil {
		return err
	}
	defer w.display.Close()
	rig, err := w.rig(ctx)
	if err != nil {
		return &RigError{err}
	}
	defer rig.close()
	if !w.system.IsWindows() {
		_, err = rig.virtualGPU()
	}
	problems := []error{err}
	for _, wanted := range w.plan.Runtimes() {
		task := w.display.Start(wanted.Name())
		provided, done, err := rig.Provide(ctx, wanted, task)
		if err == nil && wanted.IsBundle() && !w.system.IsWindows() {
			fetchBase(ctx, rig.local.Fetcher, wanted, task)
		}
		task.End()
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", wanted.Name(), err))
			continue
		}
		problems = append(problems, job.FetchCompiler(ctx, w.plan.Cases, w.config, wanted, provided, w.display.Say))
		done()
		w.display.Say(fmt.Sprintf("%s: ready as %s", wanted.Name(), cmp.Or(provided.SIF, provided.Image, provided.Prefix)))
	}
	if err := errors.Join(problems...); err != nil {
		return &RigError{err}
	}
	return nil
}

// fetchBase adds the base of one of AMD's builds even if this machine's libraries fit, since the cache may go to
// a machine whose libraries do not.
func fetchBase(ctx context.Context, fetcher source.Fetcher, wanted config.Runtime, task *progress.Task) {
	fetcher.WholeRoot = true
	if _, err := fetcher.Fetch(ctx, wanted, task); err != nil {
		task.Say("warning: without a network, it will run only on libraries like this machine's: " + err.Error())
	}
}
