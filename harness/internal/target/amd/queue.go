package amd

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// refusalLine matches what Linux logs when it turns down the buffers of a new queue (amdkfd/kfd_queue.c).
// These are debug messages, so most kernels refuse in silence. A GPU that is sick logs errors.
var refusalLine = regexp.MustCompile(`queue (cwsr|ctl stack|eop bo) size|failed to acquire user queue buffers`)

// firstQueueCall is the call of the health check that first needs a queue.
const firstQueueCall = "hipStreamCreate"

// diagnose explains a failed health check. It is a finding about the release only if the driver
// refuses that release its queues while the GPU is well. log holds the driver's lines of that time.
func (l *lease) diagnose(
	ctx context.Context, cell *target.Cell, health wire.Attempt, log []string,
) (*results.Finding, error) {
	health.KernelLog = log
	unhealthy := target.Unhealthy(health.Finding)
	if len(log) > 0 {
		unhealthy = fmt.Errorf("%w; the kernel logged %q", unhealthy, log[0])
	}
	if !l.failsAtItsFirstQueue(ctx, cell, health) {
		return nil, unhealthy
	}
	if i := slices.IndexFunc(log, refusalLine.MatchString); i >= 0 {
		return new(target.NoQueue(health.Finding, "the kernel logged: "+log[i])), nil
	}
	if len(log) > 0 {
		return nil, unhealthy
	}
	if l.rig.System.CanReadKernelLog() {
		return new(target.NoQueue(health.Finding, "the driver logged no fault; "+seeTheKernelsReason)), nil
	}
	// Without the log, only another release that works on this GPU shows that the GPU is well.
	return nil, &target.Doubt{Settle: func() results.Finding {
		if release := l.owner.workedWith(l.gpu); release != "" {
			return target.NoQueue(health.Finding, "ROCm "+release+" can on the same GPU; "+seeTheKernelsReason)
		}
		return target.Fault(fmt.Errorf("%w; if the driver refuses this release its queues, a newer release "+
			"in the same run will show it, and so will a readable kernel log (see `hipmatrix doctor`)", unhealthy))
	}}
}

const seeTheKernelsReason = "the kernel gives its reason after " +
	"`echo 'file kfd_queue.c +p' | sudo tee /proc/dynamic_debug/control`"

// failsAtItsFirstQueue reports whether the runtime finds the right GPU, and then twice
// fails at once where it first needs a queue, although memory is free.
func (l *lease) failsAtItsFirstQueue(ctx context.Context, cell *target.Cell, health wire.Attempt) bool {
	endedByItself := health.Outcome != results.Hang && health.Outcome != results.Error
	if !endedByItself || health.Call != firstQueueCall || l.checkDevice(*health.Found) != nil {
		return false
	}
	if health.Found.FreeMemory < min(health.Found.TotalMemory/2, 1<<30) {
		return false // A queue needs memory too.
	}
	again := cell.Run(ctx, cell.HealthJob())
	return again.Outcome == health.Outcome && again.Call == health.Call
}
