package harness

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/job"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// screen refuses a program that every selected release finds malformed, before anything is stored. It starts with
// the newest release, and a sound program costs it one build, which the run then uses. It leaves a program alone
// when the rig fails, because the run meets that fault again and records it.
func (w *work) screen(ctx context.Context, rig *rig, jobs []job.Job) error {
	if !w.screens {
		return nil
	}
	groups := slices.DeleteFunc(w.plan.ByRuntime(), func(cells []target.Planned) bool { return !cells[0].NeedsROCm() })
	slices.SortStableFunc(groups, func(a, b []target.Planned) int {
		return results.CompareReleases(b[0].Runtime.Release, a[0].Runtime.Release)
	})
	suspects := slices.DeleteFunc(slices.Clone(jobs), func(j job.Job) bool { return !job.IsCompiled(j) })
	messages := map[string]string{} // the newest compiler's, by case
	for _, cells := range groups {
		if len(suspects) == 0 {
			return nil
		}
		found := malformedIn(ctx, rig, target.Cell{Planned: cells[0], Rig: w.targetRig(rig)}, suspects)
		suspects = slices.DeleteFunc(suspects, func(j job.Job) bool { return found[j.Case().ID] == "" })
		maps.Copy(found, messages)
		messages = found
	}
	if len(suspects) == 0 || len(groups) == 0 {
		return nil
	}
	id := suspects[0].Case().ID
	return fmt.Errorf("%s builds on no selected release, and the fault is its own, so nothing was measured:\n%s",
		id, text.Block(strings.TrimSpace(messages[id])))
}

// malformedIn returns the compiler's message for each case that is malformed on the cell's release.
// It takes no GPU, since nothing runs.
func malformedIn(ctx context.Context, rig *rig, cell target.Cell, jobs []job.Job) map[string]string {
	messages := map[string]string{}
	provided, done, err := rig.Obtain(ctx, cell.Runtime)
	if err != nil {
		return messages
	}
	defer done()
	cell.Provided = provided
	setup := wire.Setup{Runtime: results.HIP, Memory: cell.Rig.Config.Limits.Memory}
	if cell.Session, err = rig.Start(ctx, executor.Cell{Runtime: provided, Setup: setup}); err != nil {
		return messages
	}
	defer cell.Session.Stop()
	return job.Malformed(ctx, job.Cell{Cell: &cell, Arch: cell.Target.Describe().Arch}, jobs)
}

// screenForCluster screens on the login node, with the runtimes that can be had there.
func (w *work) screenForCluster(ctx context.Context) error {
	jobs := w.maker.All(w.plan.Cases)
	if !slices.ContainsFunc(jobs, job.IsCompiled) {
		return nil
	}
	rig, err := w.rig(ctx)
	if err != nil {
		return &RigError{err}
	}
	defer rig.close()
	return w.screen(ctx, rig, jobs)
}
