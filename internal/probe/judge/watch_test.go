package judge

import (
	"strings"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

func TestOnlyServedTimeCounts(t *testing.T) {
	const elapsed, least = time.Second, time.Second / starvation
	for name, c := range map[string]struct {
		thread proc.Thread
		want   time.Duration
	}{
		"asleep":                   {proc.Thread{State: proc.Asleep}, elapsed},
		"spinning alone":           {proc.Thread{State: proc.Runnable, CPU: elapsed}, elapsed},
		"computing on a full core": {proc.Thread{State: proc.Runnable, CPU: elapsed / 5, Turns: 60}, elapsed / 5},
		"yielding on a full core":  {proc.Thread{State: proc.Runnable, Turns: 300}, 300 * turnLength},
		"computing in short turns": {proc.Thread{State: proc.Runnable, CPU: elapsed / 5, Turns: 400}, elapsed / 5},
		"paging in on a full core": {proc.Thread{State: proc.Runnable, Turns: 300, Faults: 200}, least},
		"waiting for a core":       {proc.Thread{State: proc.Runnable}, least},
		"waiting in the driver":    {proc.Thread{State: proc.InDriver}, elapsed},
		"waiting for a disk":       {proc.Thread{State: proc.Held, Turns: 900}, least},
	} {
		after := proc.Sample{Threads: map[int]proc.Thread{1: c.thread, 2: {State: proc.Asleep}}}
		if got := servedTime(proc.Sample{}, after, elapsed); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestWhenAWaitEnds(t *testing.T) {
	const call, whole = 2 * time.Second, 10 * time.Second
	for name, c := range map[string]struct {
		states []proc.State
		// working is how long the interpreter reports progress, at every other sample.
		working time.Duration
		outcome results.Outcome
		after   time.Duration
		reason  string
	}{
		"asleep":                     {nil, 0, results.Hang, call, "hipFree did not return"},
		"in the driver":              {[]proc.State{proc.InDriver}, 0, results.Hang, call, "hipFree"},
		"behind the driver's lock":   {[]proc.State{proc.InDriver, proc.Held}, 0, results.Hang, call, "hipFree"},
		"on a disk that never ends":  {[]proc.State{proc.Held}, 0, results.Hang, starvation * call, "hipFree"},
		"a kernel that is too long":  {nil, time.Hour, results.Skip, whole, "3 of 9 groups; --timeout"},
		"a hang after a long kernel": {nil, 8 * time.Second, results.Hang, 8*time.Second + call, "hipFree"},
	} {
		story := &Story{}
		story.add(wire.Event{Kind: wire.Call, Call: "hipFree"})
		watch := Watch{Job: wire.Job{CallDeadline: call, CaseDeadline: whole}, Story: story}
		sample := proc.Sample{Threads: map[int]proc.Thread{}}
		for id, state := range c.states {
			sample.Threads[id] = proc.Thread{State: state}
		}
		var breach *Breach
		var now time.Duration
		for breach == nil {
			now += Tick
			if now <= c.working && now%(2*Tick) == 0 {
				story.add(wire.Event{Kind: wire.Working, Text: "3 of 9 groups"})
			}
			breach = watch.Check(sample, Tick)
		}
		if breach.Outcome != c.outcome || now != c.after || !strings.Contains(breach.Reason, c.reason) {
			t.Errorf("%s: %+v after %s, want %s (%s) after %s", name, breach, now, c.outcome, c.reason, c.after)
		}
	}
}

func TestAProcessThatMakesCallsIsChargedOnlyWhatItGot(t *testing.T) {
	const used = Tick / 10
	for name, c := range map[string]struct {
		// thread and supervisorQueued are what each tick adds.
		thread           proc.Thread
		supervisorQueued time.Duration
		want             time.Duration
	}{
		"sleeps between calls":      {proc.Thread{}, 0, Tick},
		"hands over on a full core": {proc.Thread{State: proc.Runnable, CPU: used, Turns: 500}, 0, used},
		"asleep when it is sampled": {proc.Thread{CPU: used, Queued: Tick - used, Turns: 500}, 0, used},
		"waits for its supervisor":  {proc.Thread{CPU: used}, Tick, used},
	} {
		watch := Watch{Job: wire.Job{CallDeadline: time.Hour, CaseDeadline: time.Hour}, Story: &Story{}}
		watch.Check(proc.Sample{Threads: map[int]proc.Thread{}}, 0)
		watch.Story.add(wire.Event{Kind: wire.Call, Call: "hipLaunchHostFunc"})
		watch.Check(proc.Sample{Threads: map[int]proc.Thread{1: c.thread}, SupervisorQueued: c.supervisorQueued}, Tick)
		if watch.served != c.want {
			t.Errorf("%s: %s, want %s", name, watch.served, c.want)
		}
	}
}

func TestACallThatWaitsWhileOthersGetOnHasTheCasesDeadline(t *testing.T) {
	watch := Watch{Job: wire.Job{CallDeadline: time.Second, CaseDeadline: 10 * time.Second}, Story: &Story{}}
	watch.Story.add(wire.Event{Kind: wire.Call, Thread: 1, Call: "hipMallocAsync"})
	var breach *Breach
	for breach == nil {
		watch.Story.add(wire.Event{Kind: wire.Call, Thread: 2, Call: "hipFree"})
		watch.Story.add(wire.Event{Kind: wire.Return, Thread: 2, Status: "hipSuccess"})
		breach = watch.Check(proc.Sample{}, Tick)
	}
	if breach.Call != "hipMallocAsync" || watch.served != watch.Job.CaseDeadline {
		t.Errorf("%+v after %s", breach, watch.served)
	}
}

func TestAProcessThatKeepsTheGPUBusyIsNoHang(t *testing.T) {
	const call, whole = 3 * time.Second, 10 * time.Second
	for name, c := range map[string]struct {
		// busy is how long the GPU begins new work. Meanwhile one thread may wait in a call, and one may make calls.
		busy         time.Duration
		waits, calls bool
		outcome      results.Outcome
		after        time.Duration
	}{
		"launches without end":     {time.Hour, false, true, results.Skip, busyDeadlines * whole},
		"waits for a backlog":      {time.Hour, true, false, results.Skip, busyDeadlines * whole},
		"hangs after a backlog":    {2 * whole, true, false, results.Hang, 2*whole + call},
		"polls after its work":     {2 * whole, false, true, results.Hang, 3 * whole},
		"stuck while another runs": {time.Hour, true, true, results.Hang, whole},
	} {
		watch := Watch{Job: wire.Job{CallDeadline: call, CaseDeadline: whole}, Story: &Story{}}
		if c.waits {
			watch.Story.add(wire.Event{Kind: wire.Call, Thread: 1, Call: "hipStreamSynchronize"})
		}
		var breach *Breach
		var now time.Duration
		for breach == nil {
			now += Tick
			if now <= c.busy {
				watch.Story.add(wire.Event{Kind: wire.Busy})
			}
			if c.calls {
				watch.Story.add(wire.Event{Kind: wire.Call, Thread: 2, Call: "hipMemsetAsync"})
				watch.Story.add(wire.Event{Kind: wire.Return, Thread: 2, Status: "hipSuccess"})
			}
			breach = watch.Check(proc.Sample{}, Tick)
		}
		if breach.Outcome != c.outcome || now != c.after {
			t.Errorf("%s: %+v after %s, want %s after %s", name, breach, now, c.outcome, c.after)
		}
	}
}
