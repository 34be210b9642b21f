package measure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// rechecks is how many more runs a result gets when it differs from the baseline.
const rechecks = 2

// verdict runs a case as often as it takes, and folds the runs into one finding.
func (c *cell) verdict(ctx context.Context, definition results.Case, job wire.Job) results.Finding {
	repeats := max(1, cmp.Or(c.run.Repeat, definition.Repeats))
	// Forked processes all have their libraries at the same addresses, and so could not show all that varies.
	job.NoFork = repeats > 1
	runs := c.repeat(ctx, job, nil, repeats)
	finding := c.lease.Qualify(definition, fold(runs))
	if c.wantsRecheck(definition, finding) {
		job.NoFork = true
		runs = c.repeat(ctx, job, runs, rechecks)
		finding = c.lease.Qualify(definition, fold(runs))
	}
	if finding.Outcome.IsEvidence() {
		finding = c.underVariations(ctx, job, finding)
	}
	if err := ctx.Err(); err != nil && (len(runs) > 1 || c.Rig.Profiles) {
		return target.Fault(err) // Some of its runs are missing.
	}
	return finding
}

// repeat adds more runs of a job to the earlier ones. It stops at a run that gives no evidence.
func (c *cell) repeat(ctx context.Context, job wire.Job, runs []results.Finding, more int) []results.Finding {
	goal := len(runs) + more
	for len(runs) < goal && (len(runs) == 0 || runs[len(runs)-1].Outcome.IsEvidence()) {
		runs = append(runs, c.confirmed(ctx, job)...)
	}
	return runs
}

func (c *cell) wantsRecheck(definition results.Case, finding results.Finding) bool {
	return c.run.Recheck != nil && c.run.Recheck(results.Result{
		Case:     definition.ID,
		Cell:     c.Record.Cell,
		Identity: c.Record.Identity,
		Finding:  finding,
		CaseHash: definition.Hash,
	})
}

// confirmed runs a job once, or twice if it hangs. The first run has half the
// call's deadline, which makes a true hang cheap and leaves a slow call its full time.
func (c *cell) confirmed(ctx context.Context, job wire.Job) []results.Finding {
	hurried := job
	hurried.CallDeadline /= 2
	first := c.attempt(ctx, hurried)
	if first.Forked {
		// A process that was forked is never the only witness of a crash or a hang.
		job.OwnProcess = true
		if first.Outcome == results.Crash {
			return c.confirmed(ctx, job)
		}
	}
	if first.Outcome != results.Hang {
		return []results.Finding{first.Finding}
	}
	second := c.attempt(ctx, job)
	slowCall := second.Slow[first.Call] >= hurried.CallDeadline/8
	slowCase := time.Duration(second.Millis)*time.Millisecond >= job.CaseDeadline/2
	switch {
	case second.Outcome == results.Error:
		first.Reason = fmt.Sprintf("a %s could not be confirmed: %s", first.Summary(), second.Reason)
		first.Outcome = results.Error
		first.Verdict = ""
		return []results.Finding{first.Finding}
	case second.Outcome == results.Hang:
		first.Call = second.Call // A slow call may have stopped the first run early.
	case slowCall || slowCase:
		return []results.Finding{second.Finding} // The first run met the deadline by chance.
	case first.Forked:
		return append([]results.Finding{second.Finding}, c.confirmed(ctx, job)...)
	}
	return []results.Finding{first.Finding, second.Finding}
}

// underVariations makes a finding provisional if another form of the device changes it.
func (c *cell) underVariations(ctx context.Context, job wire.Job, finding results.Finding) results.Finding {
	var changes []string
	for _, variation := range c.lease.Variations() {
		varied := job
		varied.Env = slices.Concat(job.Env, variation.Env)
		if other := fold(c.confirmed(ctx, varied)); !other.SameAs(finding) {
			changes = append(changes, variation.Name+" gives "+other.Summary())
		}
	}
	if len(changes) > 0 {
		finding.Provisional = true
		finding.Caveat = "the result changes with the device profile: " + strings.Join(changes, ", ")
	}
	return finding
}
