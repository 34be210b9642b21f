//go:build linux

package supervisor

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// judge turns what a process said and how it ended into a finding. Whatever
// could be the rig's doing is ruled out before anything is blamed on ROCm.
func judge(job wire.Job, s *story, out *output, end ending) *wire.Attempt {
	var f results.Finding
	reached := verdict(job, s, out, end)
	signal := end.status.Signal()
	switch {
	case s.fault != "":
		f = rigFault(s.fault)
	case strings.Contains(out.String(), "cannot be preloaded"): // the loader goes on, and the runtime would find no GPU
		f = rigFault("the loader refused the virtual GPU")
	case s.skip != "":
		f = results.Finding{Outcome: results.Skip, Reason: s.skip}
	case end.stopped != nil && !end.stopped.hang:
		f = rigFault(end.stopped.reason)
	case !s.started:
		f = rigFault("the process did not start: " + cmp.Or(out.lastLine(), describe(end)))
	case end.stopped != nil:
		f = cutShort(reached, results.Hang, end.stopped.call, end.stopped.reason)
	case signal == syscall.SIGKILL || signal == syscall.SIGTERM || signal == syscall.SIGINT || signal == syscall.SIGHUP || signal == syscall.SIGXCPU:
		f = rigFault(describe(end) + ", which hipmatrix did not send: the machine may be out of memory, or a scheduler ended the job")
	case end.status.Signaled() || reached.Outcome == "" || job.Binary == nil && end.status.ExitStatus() != 0:
		f = crash(job, s, reached, end)
	default:
		f = reached
	}
	f.Trace, f.Output = s.trace(f.Outcome != results.Crash && f.Outcome != results.Hang), out.String()
	if s.caveat != "" && f.Outcome != results.Error {
		f.Provisional, f.Caveat = true, s.caveat
	}
	return &wire.Attempt{Finding: f, Found: s.found, Slow: s.slow, CPU: end.cpu, Stuck: end.stuck}
}

func rigFault(reason string) results.Finding {
	return results.Finding{Outcome: results.Error, Reason: reason}
}

func describe(end ending) string {
	if end.status.Signaled() {
		return "killed by " + unix.SignalName(end.status.Signal())
	}
	return "exit status " + strconv.Itoa(end.status.ExitStatus())
}

// crash covers a signal, and a runtime that ends the process from inside a call.
func crash(job wire.Job, s *story, reached results.Finding, end ending) results.Finding {
	name := s.current().Name
	if name == "" && job.Binary == nil && !end.status.Signaled() {
		return rigFault("the case process ended outside any call, with " + describe(end))
	}
	reason := describe(end)
	if name == "" {
		reason += " outside any HIP call"
	}
	f := cutShort(reached, results.Crash, name, reason)
	if end.status.Signaled() {
		f.Signal = unix.SignalName(end.status.Signal())
	}
	return f
}

// cutShort makes a crash or hang that keeps the verdict reached before it.
func cutShort(reached results.Finding, outcome results.Outcome, call, reason string) results.Finding {
	switch reached.Outcome {
	case "":
		return results.Finding{Outcome: outcome, Call: call, Reason: reason}
	case results.Pass, results.Fail:
		if reached.Reason != "" {
			reason = reached.Reason + "; then " + reason
		}
		reached.Verdict, reached.Outcome, reached.Call, reached.Reason = reached.Outcome, outcome, call, reason
	}
	return reached // a claim that was never put to the test gains no evidence from the teardown
}

// verdict returns what the case or program itself found, or a finding without outcome.
func verdict(job wire.Job, s *story, out *output, end ending) results.Finding {
	if v := s.verdict; v != nil {
		return results.Finding{Outcome: v.Outcome, Call: v.Call, Reason: v.Text, Observed: v.Observed, Expected: v.Expected}
	}
	if job.Binary == nil {
		return results.Finding{}
	}
	exit, announced := s.exit()
	status, _ := strconv.Atoi(exit.Args)
	switch {
	case end.stopped == nil && end.status.Exited() && (announced || s.current().Name == ""):
		status = end.status.ExitStatus()
	case !announced:
		return results.Finding{}
	}
	return programVerdict(job.Judge, status, out)
}

func programVerdict(rules wire.Judge, status int, out *output) results.Finding {
	failure := func(observed, expected string) results.Finding {
		return results.Finding{Outcome: results.Fail, Reason: observed, Observed: observed, Expected: expected}
	}
	switch {
	case status != 0 && status == rules.SkipStatus:
		return results.Finding{Outcome: results.Skip, Reason: cmp.Or(out.lastLine(), "the reproducer asked to be skipped")}
	case status != 0:
		return failure(fmt.Sprintf("exit status %d", status), "exit status 0")
	case out.size > maxJudged && len(rules.Expect)+len(rules.Reject) > 0:
		return rigFault(fmt.Sprintf("the program printed %d MiB, and only %d MiB can be searched", out.size>>20, maxJudged>>20))
	}
	for _, pattern := range rules.Expect {
		if !out.contains(pattern) {
			return failure(fmt.Sprintf("output without %q", pattern), fmt.Sprintf("output with %q", pattern))
		}
	}
	for _, pattern := range rules.Reject {
		if out.contains(pattern) {
			return failure(fmt.Sprintf("output with %q", pattern), fmt.Sprintf("output without %q", pattern))
		}
	}
	return results.Finding{Outcome: results.Pass}
}
