package harness

import (
	"slices"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/job"
	"github.com/hipmatrix/hipmatrix/harness/internal/plan"
	"github.com/hipmatrix/hipmatrix/harness/internal/shortcut"
	"github.com/hipmatrix/hipmatrix/internal/store/shipped"
	"github.com/hipmatrix/hipmatrix/results"
)

// shortcuts returns those that the run may take.
func (w *work) shortcuts() (shortcut.Run, error) {
	allowed, err := shortcut.FromEnvironment()
	if err != nil {
		return shortcut.Run{}, err
	}
	hasUsersCode := slices.ContainsFunc(w.plan.Cases, func(p config.Program) bool { return p.File != "" && p.Steps == nil })
	// Whoever has chosen how many cases run at a time gets no more. Neither does a user's code, which may be large.
	isChosen := w.config.Limits.Jobs != 0 || w.Jobs != w.jobsAtOnce(0)
	allowed.Overlap = allowed.Overlap && !isChosen && !hasUsersCode
	return shortcut.Run{Allowed: allowed, BesideUsersCode: hasUsersCode}, nil
}

// fewestToReorder is the number of built-in cases from which a run gains more by their order than it takes to find that.
const fewestToReorder = 20

// hangsFirst returns the jobs, with those that hung in the shipped results at the front. Their waits then overlap
// with the work of the others. A physical GPU keeps the order, since a hang may leave it unfit for what follows.
func (w *work) hangsFirst(allowed shortcut.Allowed) []job.Job {
	isPhysical := func(c plan.Cell) bool { return c.Target.Describe().Device != results.Virtual }
	builtIn := 0
	for _, planned := range w.plan.Cases {
		if planned.File == "" {
			builtIn++
		}
	}
	if !allowed.Overlap || builtIn < fewestToReorder || slices.ContainsFunc(w.plan.Cells, isPhysical) {
		return w.jobs
	}
	earlier, err := shipped.Matrix()
	if err != nil {
		return w.jobs
	}
	isHang := func(r results.Result) bool { return r.Outcome == results.Hang }
	var first, rest []job.Job
	for _, j := range w.jobs {
		if slices.ContainsFunc(earlier.Of(j.Case().ID), isHang) {
			first = append(first, j)
		} else {
			rest = append(rest, j)
		}
	}
	return append(first, rest...)
}
