//go:build linux

package supervisor

import (
	"fmt"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
)

const (
	tick         = 200 * time.Millisecond
	maxProcesses = 128
	// starvation is the most by which a busy machine can stretch a deadline.
	starvation = 20
	// timeSlice is what one turn on a processor counts for, however soon the thread gives it up.
	timeSlice = 2 * time.Millisecond
)

// breach is a limit that a process broke.
type breach struct {
	hang   bool // otherwise it is no evidence about ROCm
	call   string
	reason string
}

// watch holds a process to its limits. Deadlines count served time: a process
// that waits for a processor or a disk is not hanging, however long that takes.
type watch struct {
	pid    int
	job    wire.Job
	memory int64
	story  *story

	last     time.Time
	previous sample
	served   time.Duration
}

func (w *watch) check() *breach {
	now, current := time.Now(), sampleTree(w.pid)
	// A longer gap means that we were stopped too, by a suspend or a paused container.
	step := servedTime(w.previous, current, min(now.Sub(w.last), 2*tick))
	w.last, w.previous = now, current
	w.served += step
	call, inCall := w.story.serve(step)
	switch {
	case len(current.pids) > maxProcesses:
		return &breach{call: call, reason: fmt.Sprintf("killed for starting more than %d processes", maxProcesses)}
	case w.memory > 0 && current.exceeds(w.memory):
		return &breach{call: call, reason: fmt.Sprintf("killed for using more than %d MiB of host memory; `memory` under [limits] raises that", w.memory>>20)}
	case inCall >= w.job.CallDeadline:
		return &breach{true, call, fmt.Sprintf("%s did not return within %s", call, w.job.CallDeadline)}
	case w.served >= w.job.CaseDeadline:
		if inCall < w.served/2 { // it keeps making calls, so the one in progress is not to blame
			call = ""
		}
		return &breach{true, call, fmt.Sprintf("it did not end within %s", w.job.CaseDeadline)}
	}
	return nil
}

// servedTime returns how much of the time between two samples the process had at its disposal.
func servedTime(before, after sample, elapsed time.Duration) time.Duration {
	waiting := false
	var used time.Duration
	for id, t := range after.threads {
		if t.state != 'R' && t.state != 'D' && t.state != 'T' {
			continue
		}
		was := before.threads[id]
		got := t.cpu - was.cpu
		if t.state == 'R' {
			// A thread that spins on sched_yield uses next to nothing on a busy machine, but it gets its turns.
			got = max(got, time.Duration(t.slices-was.slices)*timeSlice)
		}
		waiting, used = true, max(used, got)
	}
	if !waiting {
		return elapsed
	}
	return min(elapsed, max(used, elapsed/starvation))
}
