// Package physical holds what all real GPUs have in common: a case can wedge one,
// and others may be using it.
package physical

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

const resetAdvice = "reset the GPU or reboot, then `hipmatrix run --resume`"

var errStuck = errors.New("a process on the GPU will not die: " + resetAdvice)

// Guard is the part of a lease that keeps a sick or shared GPU from deciding a verdict.
// It serves one case at a time.
type Guard struct {
	// KernelLog starts to follow the driver's log, and returns the function that ends that. It may be nil.
	KernelLog func() func() []string
	// OtherUse says why the GPU's memory is not ours to exhaust, or returns "".
	OtherUse func(ctx context.Context) string

	cell   *target.Cell
	unwell error
}

// Unwell returns why the GPU can be used no more, or nil.
func (g *Guard) Unwell() error { return g.unwell }

// Open runs the cell's first health check. It comes before any other method.
func (g *Guard) Open(ctx context.Context, cell *target.Cell) (wire.Attempt, error) {
	g.cell = cell
	health, err := cell.CheckHealth(ctx)
	if err == nil && health.Stuck {
		g.unwell = errStuck
		err = errStuck
	}
	return health, err
}

// Refuse implements target.Lease.
func (g *Guard) Refuse(ctx context.Context, c results.Case) *results.Finding {
	if g.unwell != nil {
		return new(target.Fault(g.unwell))
	}
	if !c.Exhausts || g.cell.Rig.Exhaust {
		return nil
	}
	use := g.OtherUse(ctx)
	if use == "" {
		return nil
	}
	return &results.Finding{
		Outcome: results.Skip,
		Reason:  "the case exhausts the GPU's memory, and " + use + ": --allow-exhaustion runs it",
		Time:    time.Now().UTC(),
	}
}

// Attempt runs one process. After anything but a pass it checks that
// the GPU still works, since a wedged one fails every case.
func (g *Guard) Attempt(ctx context.Context, job wire.Job) wire.Attempt {
	if g.unwell != nil {
		return wire.Attempt{Finding: target.Fault(g.unwell)}
	}
	newLines := func() []string { return nil }
	if g.KernelLog != nil {
		newLines = g.KernelLog()
	}
	attempt := g.cell.Run(ctx, job)
	g.unwell = g.checkAfter(ctx, job, attempt)
	lines := newLines()
	if attempt.Outcome == results.Pass {
		return attempt
	}
	attempt.KernelLog = lines
	// Nothing shows that the GPU was well when the case began. A hang becomes an error for want of its second run.
	if doubt := errors.Join(g.unwell, ctx.Err()); doubt != nil && attempt.Outcome != results.Hang {
		attempt.Reason = fmt.Sprintf("%s, which is no evidence: %v", target.Explain(attempt.Finding), doubt)
		attempt.Outcome = results.Error
		attempt.Verdict = ""
	}
	return attempt
}

// checkAfter returns what is wrong with the GPU after an attempt, or nil.
func (g *Guard) checkAfter(ctx context.Context, job wire.Job, attempt wire.Attempt) error {
	if attempt.Stuck {
		return errStuck
	}
	if attempt.Outcome == results.Pass || attempt.Outcome == results.Missing || ctx.Err() != nil {
		return nil
	}
	health := g.cell.Run(ctx, g.cell.HealthJob())
	if health.Outcome == results.Pass {
		return nil
	}
	return fmt.Errorf("the GPU failed its health check after %s (%s): %s",
		job.Case, target.Explain(health.Finding), resetAdvice)
}

// Qualify implements target.Lease. Hardware needs nothing to confirm it.
func (g *Guard) Qualify(_ results.Case, finding results.Finding) results.Finding { return finding }

// Variations implements target.Lease. Hardware has one form.
func (g *Guard) Variations() []target.Variation { return nil }

// HostMemory is the OtherUse of a GPU that has no memory of its own.
const HostMemory = "that memory is the host's own"
