package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hipmatrix/hipmatrix/harness/internal/job"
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
