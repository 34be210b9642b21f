package judge

import (
	"fmt"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

const (
	// Tick is how often a process should be sampled.
	Tick = 200 * time.Millisecond
	// starvation is the most by which a busy machine can stretch a deadline.
	starvation = 20
	// turnLength is what one turn on a processor counts for, if the thread gives it up at once.
	turnLength = 2 * time.Millisecond
	// yieldingTurn is the longest mean turn of such a thread. One that computes and is often interrupted has longer ones.
	yieldingTurn = 100 * time.Microsecond
	// workingGrace is how long after it began a call a process counts as still making calls, by the wall clock.
	workingGrace = 2 * time.Second
	// vouched is the most served time that one report of the interpreter accounts for.
	vouched = time.Second
	// busyDeadlines is how many times the case's deadline a process gets while it keeps the virtual GPU busy.
	busyDeadlines = 3
)

// Breach is a limit that a process broke.
type Breach struct {
	Outcome results.Outcome // any but Hang is no evidence about ROCm
	Call    string          // the call that a hang is blamed on
	Reason  string
}

// Watch holds a process to its limits. Deadlines count served time: a process
// that waits for a processor or a disk is not hanging, however long that takes.
type Watch struct {
	Job   wire.Job
	Story *Story
	// Memory is the limit that the samples were taken with, in bytes.
	Memory int64

	previous proc.Sample
	calls    int // begun before that sample
	// stillWorking is what is left of workingGrace, and quiet is the served time since a call began.
	stillWorking, quiet time.Duration
	served              time.Duration
	// Time in which the virtual GPU interpreted a kernel and got somewhere says nothing about a hang. It moves from
	// served to interpreting when the interpreter reports. unreported is the served time since the last report.
	interpreting, unreported time.Duration
	// busy is the time until the virtual GPU last began new work. served and interpreting count from then.
	busy time.Duration
}

// Check takes the next sample and the time since the last. It returns the limit that the process has broken, if any.
func (w *Watch) Check(sample proc.Sample, elapsed time.Duration) *Breach {
	// A longer gap means that the supervisor was stopped too, by a suspend or a paused container.
	elapsed = min(elapsed, 2*Tick)
	step := servedTime(w.previous, sample, elapsed)
	if calls := w.Story.callsBegun(); calls > w.calls {
		w.calls = calls
		w.stillWorking = workingGrace
		w.quiet = 0
	}
	if w.stillWorking > 0 {
		w.stillWorking -= elapsed
		step = min(step, workingTime(w.previous, sample, elapsed))
	}
	w.quiet += step
	w.previous = sample
	w.unreported += step
	progress := w.Story.takeProgress()
	if progress != "" {
		worked := min(w.unreported, vouched)
		w.interpreting += worked
		w.unreported = 0
		step -= worked
	}
	w.served += step
	call, inCall := w.Story.serve(step, func(thread int) bool {
		// A command goes on after one of its processes has died in a call. Its events give threads by their ids.
		_, alive := sample.Threads[thread]
		return w.Job.Command != nil && !alive
	})
	if w.Story.takeBusy() {
		w.restartDeadlines()
		if w.stillWorking <= 0 {
			// No thread is adding work, so those in calls are waiting for this work. Otherwise one may be stuck.
			w.Story.restartCalls()
			inCall = 0
		}
	}
	return w.breach(sample, progress, call, inCall)
}

// restartDeadlines is for a process that is getting on. It may be slow, but it has not hung so far.
func (w *Watch) restartDeadlines() {
	w.busy += w.served + w.interpreting
	w.served = 0
	w.interpreting = 0
	w.unreported = 0
	w.quiet = 0
}

// breach names the first limit that is broken. call is the one that has been in progress for longest, for inCall.
func (w *Watch) breach(sample proc.Sample, progress, call string, inCall time.Duration) *Breach {
	const remedy = "--timeout, or `case` under [limits], allows more time"
	switch {
	case sample.Processes > proc.MaxProcesses:
		reason := fmt.Sprintf("killed for starting more than %d processes", proc.MaxProcesses)
		return &Breach{Outcome: results.Error, Reason: reason}
	case sample.OverMemory:
		reason := fmt.Sprintf("killed for using more than %d MiB of host memory; `memory` under [limits] raises that",
			w.Memory>>20)
		return &Breach{Outcome: results.Error, Reason: reason}
	case w.interpreting >= w.Job.CaseDeadline:
		reason := fmt.Sprintf("the virtual GPU was too slow: after %s of interpreting, %s; %s",
			w.Job.CaseDeadline, progress, remedy)
		return &Breach{Outcome: results.Skip, Reason: reason}
	case inCall >= w.Job.CallDeadline && w.quiet >= w.Job.CallDeadline/2:
		// While other threads get on, a call may only be losing the race for a lock. The case's deadline covers it.
		reason := fmt.Sprintf("%s did not return within %s", call, w.Job.CallDeadline)
		return &Breach{Outcome: results.Hang, Call: call, Reason: reason}
	case max(w.served, inCall) >= w.Job.CaseDeadline:
		reason := fmt.Sprintf("it did not end within %s", w.Job.CaseDeadline)
		if call != "" && inCall < w.served/2 { // it keeps making calls, so the one in progress is not to blame
			call = ""
			reason += ", but its calls still returned: if it is only slow, --timeout allows more time"
		}
		return &Breach{Outcome: results.Hang, Call: call, Reason: reason}
	case w.busy/busyDeadlines >= w.Job.CaseDeadline:
		reason := fmt.Sprintf("the virtual GPU was too slow, or the program never ends: it still had work after %s; %s",
			busyDeadlines*w.Job.CaseDeadline, remedy)
		return &Breach{Outcome: results.Skip, Reason: reason}
	}
	return nil
}

// servedTime returns how much of the time between two samples the process had at its disposal.
func servedTime(before, after proc.Sample, elapsed time.Duration) time.Duration {
	threadsIn := map[proc.State]int{}
	var used, spun time.Duration
	working := false
	for id, thread := range after.Threads {
		threadsIn[thread.State]++
		was := before.Threads[id]
		if thread.State != proc.Asleep {
			used = max(used, thread.CPU-was.CPU)
		}
		turns := time.Duration(thread.Turns - was.Turns)
		if thread.State == proc.Runnable && thread.CPU-was.CPU <= turns*yieldingTurn {
			// A thread that spins on sched_yield uses next to nothing on a busy machine, but it gets its turns.
			spun = max(spun, turns*turnLength)
		}
		working = working || thread.Faults > was.Faults
	}
	// A process that touches new pages is not merely spinning. Its turns come from the disk, or from threads that poll.
	if !working {
		used = max(used, spun)
	}
	// A thread that is stuck in the driver may hold the lock on the address space, and others then look held.
	waitsForDisk := threadsIn[proc.Held] > 0 && threadsIn[proc.InDriver] == 0
	if threadsIn[proc.Runnable] == 0 && !waitsForDisk {
		return elapsed
	}
	return min(elapsed, max(used, elapsed/starvation))
}

// workingTime is a stricter servedTime, for a process that is still making calls. Its threads hand work to each other
// and to the supervisor, so each wait for a processor holds all of them up, and short turns are no sign of a hang.
func workingTime(before, after proc.Sample, elapsed time.Duration) time.Duration {
	var used, queued time.Duration
	if before.Threads != nil {
		queued = after.SupervisorQueued - before.SupervisorQueued
	}
	for id, thread := range after.Threads {
		was := before.Threads[id]
		used += thread.CPU - was.CPU
		queued += thread.Queued - was.Queued
		if thread.State == proc.Runnable {
			queued += elapsed // Its present wait is not counted yet.
		}
	}
	return min(elapsed, max(elapsed-queued, used, elapsed/starvation))
}
