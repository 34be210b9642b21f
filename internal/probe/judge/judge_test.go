package judge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// These write the lines of a story.
func enters(thread int, call string) string {
	return fmt.Sprintf(`{"event":"call","thread":%d,"call":%q}`+"\n", thread, call)
}

func returns(thread int, status string) string {
	return fmt.Sprintf(`{"event":"return","thread":%d,"status":%q}`+"\n", thread, status)
}

func calls(call string) string { return enters(1, call) + returns(1, "hipSuccess") }

func exits(status int) string {
	return fmt.Sprintf(`{"event":"call","thread":1,"call":"exit","args":"%d"}`+"\n", status)
}

func finds(outcome results.Outcome, text string) string {
	return fmt.Sprintf(`{"event":"verdict","outcome":%q,"text":%q}`+"\n", outcome, text)
}

func notes(kind wire.Kind, text string) string {
	return fmt.Sprintf(`{"event":%q,"text":%q}`+"\n", kind, text)
}

// example is a run and the verdict that it deserves.
type example struct {
	events, output string
	run            Run
	// summary is the whole summary, and reason a part of the reason.
	summary, reason string
	caveat          string
}

func (e example) judged(t *testing.T) wire.Attempt {
	t.Helper()
	run := e.run
	run.Story = &Story{}
	run.Output = &Output{}
	if err := run.Story.Collect(strings.NewReader(e.events)); err != nil {
		t.Fatal(err)
	}
	if err := run.Output.Collect(strings.NewReader(e.output)); err != nil {
		t.Fatal(err)
	}
	return Attempt(run)
}

func check(t *testing.T, examples map[string]example) {
	for name, e := range examples {
		got := e.judged(t)
		if got.Summary() != e.summary || !strings.Contains(got.Reason, e.reason) {
			t.Errorf("%s: %s (%s), want %s (%s)", name, got.Summary(), got.Reason, e.summary, e.reason)
		}
		if got.Caveat != e.caveat || got.Provisional != (e.caveat != "") {
			t.Errorf("%s: provisional is %t (%s), want the caveat %q", name, got.Provisional, got.Caveat, e.caveat)
		}
	}
}

var (
	loads    = calls("dlopen")
	passes   = loads + finds(results.Pass, "") + exits(0)
	inFree   = loads + enters(1, "hipFree")
	segfault = proc.Exit{Signal: "SIGSEGV"}
	killed   = proc.Exit{Signal: "SIGKILL"}
	program  = wire.Job{Binary: []byte("a program")}
)

func hangIn(call string) *Breach {
	return &Breach{Outcome: results.Hang, Call: call, Reason: "too late"}
}

func judgedBy(rules wire.Judge) wire.Job { return wire.Job{Binary: program.Binary, Judge: rules} }

func TestACaseIsJudgedByWhatItStates(t *testing.T) {
	fails := loads + finds(results.Fail, "wrong") + exits(0)
	check(t, map[string]example{
		"pass":                 {events: passes, summary: "pass"},
		"fail":                 {events: fails, summary: "fail", reason: "wrong"},
		"first verdict stands": {events: fails + finds(results.Pass, ""), summary: "fail"},
		"signal in a call": {
			events: inFree, run: Run{Exit: segfault}, summary: "crash in hipFree", reason: "SIGSEGV",
		},
		"signal between calls": {
			events: loads, run: Run{Exit: segfault}, summary: "crash", reason: "outside any HIP call",
		},
		"the runtime exits": {events: inFree, summary: "crash in hipFree", reason: "exit status 0"},
		"hang": {
			events: inFree, run: Run{Exit: killed, Stopped: hangIn("hipFree")}, summary: "hang in hipFree",
		},
		"hang that outlives the kill": {
			events: inFree, run: Run{Stuck: true, Stopped: hangIn("hipFree")}, summary: "hang in hipFree",
		},
		"crash in the teardown": {
			events: fails, run: Run{Exit: segfault},
			summary: "failed, then crashed in exit", reason: "wrong; then killed",
		},
		"hang in the teardown": {
			events: passes, run: Run{Exit: killed, Stopped: hangIn("exit")}, summary: "passed, then hung in exit",
		},
		"status from the teardown": {
			events: passes, run: Run{Exit: proc.Exit{Status: 1}}, summary: "passed, then crashed in exit",
		},
		"crash after a claim that was not tested": {
			events: loads + finds(results.Missing, "") + exits(0), run: Run{Exit: segfault}, summary: "missing",
		},
		"provisional": {events: notes(wire.Provisional, "a model") + passes, summary: "pass", caveat: "a model"},
	})
}

func TestTheRigIsRuledOutFirst(t *testing.T) {
	tooLarge := &Breach{Outcome: results.Error, Reason: "too much memory"}
	check(t, map[string]example{
		"fault of the model": {
			events: inFree + notes(wire.Provisional, "a model") + notes(wire.Skip, "images") +
				notes(wire.Error, "a bug"),
			run: Run{Exit: segfault}, summary: "error", reason: "a bug",
		},
		"not modelled":   {events: inFree + notes(wire.Skip, "images"), run: Run{Exit: segfault}, summary: "skip"},
		"no virtual GPU": {events: passes, output: "x.so cannot be preloaded", summary: "error", reason: "loader"},
		"broken limit": {
			events: passes, run: Run{Exit: killed, Stopped: tooLarge}, summary: "error", reason: "memory",
		},
		"never started": {
			output: "a\nno GLIBC_2.38\n", run: Run{Exit: segfault}, summary: "error", reason: ": no GLIBC",
		},
		"outside kill":    {events: inFree, run: Run{Exit: killed}, summary: "error", reason: "did not send"},
		"no verdict":      {events: loads, summary: "error", reason: "outside any call"},
		"garbled event":   {events: passes + "hello\n", summary: "error", reason: `wrote "hello"`},
		"flood of events": {events: passes + strings.Repeat("x", 2*maxEvent), summary: "error", reason: "flooded"},
	})
}

func TestAProgramIsJudgedByHowItEnds(t *testing.T) {
	ends := loads + exits(0)
	wants := Run{Job: judgedBy(wire.Judge{Expect: []string{`^sum \d$`}, Reject: []string{"bad"}})}
	check(t, map[string]example{
		"status 0":          {events: ends, run: Run{Job: program}, summary: "pass"},
		"unannounced":       {events: loads, run: Run{Job: program, Exit: proc.Exit{Status: 3}}, summary: "fail"},
		"the runtime exits": {events: inFree, run: Run{Job: program}, summary: "crash in hipFree"},
		"crash in the teardown": {
			events: loads + exits(2), run: Run{Job: program, Exit: segfault},
			summary: "failed, then crashed in exit", reason: "exit status 2; then",
		},
		"asks to be skipped": {
			events: loads + exits(77), output: "no pools\n", summary: "skip", reason: "no pools",
			run: Run{Job: judgedBy(wire.Judge{SkipStatus: 77}), Exit: proc.Exit{Status: 77}},
		},
		"right output":    {events: ends, output: "a\nsum 2\n", run: wants, summary: "pass"},
		"lacking output":  {events: ends, output: "sum 22\n", run: wants, summary: "fail", reason: "output without"},
		"rejected output": {events: ends, output: "sum 2\nbad", run: wants, summary: "fail", reason: `with "bad"`},
		"too much output": {events: ends, output: strings.Repeat("x", maxJudged+1), run: wants, summary: "error"},
	})
}

func TestALongTraceKeepsItsEnds(t *testing.T) {
	trace := example{events: strings.Repeat(calls("hipMalloc"), 100) + inFree, run: Run{Exit: segfault}}.judged(t).Trace
	counted := len(trace)
	for _, call := range trace {
		counted += call.Omitted
	}
	if len(trace) != traceHead+traceTail || counted != 102 || trace[len(trace)-1].Name != "hipFree" {
		t.Errorf("%d lines stand for %d calls: %v", len(trace), counted, trace)
	}
}

func TestALackInTheRigIsNotBlamedOnTheRuntime(t *testing.T) {
	failed := Run{Job: program, Exit: proc.Exit{Status: 1}}
	inexact := notes(wire.Inexact, "v_exp_f32")
	check(t, map[string]example{
		"crash on a full disk": {
			events: inFree, run: Run{Exit: segfault, Trouble: "full"}, summary: "error", reason: "full",
		},
		"pass on a full disk": {events: passes, run: Run{Trouble: "full"}, summary: "error"},
		"crash on a small stack": {
			events: inFree, run: Run{Exit: segfault, Shortfall: "stack"}, summary: "error", reason: "crash in hipFree",
		},
		"pass on a small stack": {events: passes, run: Run{Shortfall: "stack"}, summary: "pass"},
		"absent command": {
			events: loads, output: "sh: 1: rocm-smi: not found\n", run: failed, summary: "error", reason: "rocm-smi",
		},
		"inexact pass":    {events: inexact + passes, summary: "pass"},
		"inexact failure": {events: inexact, run: failed, summary: "fail", caveat: "v_exp_f32"},
	})
}

func TestSeveralThreads(t *testing.T) {
	waiting := loads + enters(2, "hipStreamSynchronize") + enters(3, "hipFree") + enters(4, "hipFree")
	signals := func(thread int) string { return fmt.Sprintf(`{"event":"signal","thread":%d}`+"\n", thread) }
	crashes := Run{Job: program, Exit: segfault}
	hang := example{
		events:  strings.Repeat(calls("hipMalloc"), 50) + waiting + strings.Repeat(calls("hipMalloc"), 50),
		run:     Run{Job: program, Exit: killed, Stopped: hangIn("hipStreamSynchronize")},
		summary: "hang in hipStreamSynchronize",
		reason:  "in progress: hipStreamSynchronize in 1 thread, hipFree in 2 threads",
	}
	check(t, map[string]example{
		"hang":               hang,
		"exit beside a wait": {events: waiting + exits(0), run: Run{Job: program}, summary: "pass"},
		"crash in an earlier call": {
			events: waiting + signals(2), run: crashes, summary: "crash in hipStreamSynchronize",
		},
		"crash beside the calls": {
			events: waiting + signals(1), run: crashes, summary: "crash", reason: "outside any",
		},
		"crash in the runtime": {events: waiting + signals(0), run: crashes, summary: "crash in hipFree"},
	})
	got := hang.judged(t)
	unreturned := 0
	for _, call := range got.Trace {
		if call.Status == "" {
			unreturned++
		}
	}
	if fmt.Sprint(got.InProgress) != "[hipStreamSynchronize hipFree]" || unreturned != 3 {
		t.Errorf("in progress: %v, and %d calls in the trace never returned", got.InProgress, unreturned)
	}
}

func TestAskingForMoreGPUsIsNoted(t *testing.T) {
	for events, want := range map[string]bool{
		calls("hipGetDeviceCount"):                          true,
		enters(1, "hipSetDevice") + returns(1, "error 101"): true,
		calls("hipSetDevice"):                               false,
	} {
		if got := (example{events: events}).judged(t).WantsDevices; got != want {
			t.Errorf("%s gives %t", events, got)
		}
	}
}

func TestACommandIsJudgedAsCTestWould(t *testing.T) {
	ends := func(status int, rules wire.Judge) Run {
		return Run{Job: wire.Job{Command: &wire.Command{}, Judge: rules}, Exit: proc.Exit{Status: status}}
	}
	var plain wire.Judge
	willFail, passOn := wire.Judge{WillFail: true}, wire.Judge{PassOn: []string{"good", "fine"}}
	const noSoname = "t: error while loading shared libraries: libamdhip64.so.6: cannot open shared object file"
	check(t, map[string]example{
		"never calls HIP":              {run: ends(0, plain), summary: "pass"},
		"a child died as it meant":     {events: inFree, run: ends(0, plain), summary: "pass"},
		"the shell passes a signal on": {events: inFree, run: ends(139, plain), summary: "crash in hipFree"},
		"make hides the signal": {
			events: inFree, run: ends(2, plain), summary: "fail", reason: "hipFree in 1 thread",
		},
		"absent soname": {
			output: noSoname, run: ends(127, plain), summary: "missing", reason: "libamdhip64.so.6",
		},
		"absent function": {
			output: "x: undefined symbol: hipFoo", run: ends(1, plain), summary: "missing",
		},
		"absent library": {
			output: "error while loading shared libraries: libmpi.so", run: ends(127, willFail), summary: "error",
		},
		"absent command":  {output: "sh: 1: exec: julia: not found\n", run: ends(127, willFail), summary: "error"},
		"fails as meant":  {run: ends(1, willFail), summary: "pass"},
		"does not fail":   {run: ends(0, willFail), summary: "fail"},
		"passing output":  {output: "fine", run: ends(1, passOn), summary: "pass"},
		"no such output":  {output: "bad", run: ends(0, passOn), summary: "fail"},
		"skipping output": {output: "no pools", run: ends(0, wire.Judge{SkipOn: []string{"^no"}}), summary: "skip"},
	})
}
