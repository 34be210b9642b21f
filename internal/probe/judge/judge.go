// Package judge turns what happened to a job's process into a verdict. It is pure: it starts no process, opens no
// file and reads no clock. The supervisor feeds it the process's events, its output and samples of its threads.
package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/probe/pattern"
	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
	"github.com/hipmatrix/hipmatrix/results"
)

// Run is all that is known about one process after it has ended.
type Run struct {
	Job    wire.Job
	Story  *Story
	Output *Output
	Exit   proc.Exit
	// Stopped is set if the supervisor killed the process.
	Stopped *Breach
	// Stuck means that the process outlived being killed, so that Exit says nothing.
	Stuck bool
	// Trouble says what was wrong with the rig while the process ran. Any outcome may follow from it, even a pass.
	Trouble string
	// Shortfall names a resource of which the process had less than it should. That can turn a pass into a failure.
	Shortfall string
}

// outsideSignals are those that a scheduler, a user or a kernel short of memory sends.
var outsideSignals = append(proc.OutsideExceptions(), "SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGXCPU")

// Attempt gives the verdict on a run, without the time at which it ended.
func Attempt(run Run) wire.Attempt {
	story := run.Story
	finding := run.doubted(run.finding())
	endedWell := finding.Outcome != results.Crash && finding.Outcome != results.Hang
	if names, phrase := story.inProgress(finding.Call); !endedWell && names != nil {
		finding.InProgress = names
		finding.Reason += "; " + phrase
	}
	finding.Trace = story.trace(endedWell)
	finding.Output = run.Output.String()
	if finding.Outcome != results.Error {
		finding.Caveat = story.caveat
	}
	if finding.Outcome.IsEvidence() && finding.Outcome != results.Pass {
		finding.Caveat = cmp.Or(finding.Caveat, story.inexact)
	}
	finding.Provisional = finding.Caveat != ""
	return wire.Attempt{
		Finding: finding, Found: story.found, Slow: story.slow, CPU: run.Exit.CPU, Stuck: run.Stuck,
		WantsDevices: story.wantsDevices, Transcript: story.transcript,
	}
}

// absentCommand matches what a shell, env and make print for a command that is not installed.
var absentCommand = lazyregexp.New(`(?m)^(?:\S*sh: (?:(?:line )?\d+: )?(?:exec: )?|\S*env: |make\S*: )` +
	`['‘]?([\w.+-]+)['’]?: (?:(?:command )?not found|No such file or directory)$`)

// doubted makes an error of a finding that a lack in the rig may have caused.
func (r Run) doubted(finding results.Finding) results.Finding {
	bad := []results.Outcome{results.Fail, results.Crash, results.Hang, results.Unsupported}
	switch {
	case r.Trouble != "":
		return rigFault(r.Trouble)
	case !slices.Contains(bad, finding.Outcome):
		return finding
	case r.Shortfall != "":
		return rigFault(fmt.Sprintf("%s, so its %s says nothing about ROCm", r.Shortfall, finding.Summary()))
	}
	if match := absentCommand().FindStringSubmatch(r.Output.String()); match != nil {
		reason := fmt.Sprintf("the program ran the command %.100s, which is not installed where it runs", match[1])
		return rigFault(reason)
	}
	return finding
}

// finding rules out whatever could be the rig's doing before it blames anything on ROCm.
func (r Run) finding() results.Finding {
	reached := r.reached()
	switch {
	case r.Story.fault != "":
		return rigFault(r.Story.fault)
	case strings.Contains(r.Output.String(), "cannot be preloaded"):
		// The loader goes on, and the runtime would find no GPU.
		return rigFault("the loader refused the virtual GPU")
	case r.Story.skip != "":
		return results.Finding{Outcome: results.Skip, Reason: r.Story.skip}
	case r.Stopped != nil && r.Stopped.Outcome != results.Hang:
		return results.Finding{Outcome: r.Stopped.Outcome, Reason: r.Stopped.Reason}
	case !r.Story.started && r.Job.Command == nil:
		return rigFault("the process did not start: " + cmp.Or(r.Output.lastLine(), r.ending()))
	case r.Stopped != nil:
		return cutShort(reached, results.Hang, r.Stopped.Call, r.Stopped.Reason)
	case slices.Contains(outsideSignals, r.Exit.Signal):
		return rigFault(r.ending() +
			", which hipmatrix did not send: the machine may be out of memory, or a scheduler ended the job")
	case r.Exit.LooksKilled && (!r.isProgram() || reached.Outcome == ""):
		return rigFault("the process ended with " + r.ending() + ", as it does when Task Manager or taskkill ends it")
	case r.Exit.Signal != "" || reached.Outcome == "" || !r.isProgram() && r.Exit.Status != 0:
		return r.crash(reached)
	}
	return reached
}

// isProgram tells a user's program, which is judged by how it ends, from a case, which states its verdict.
func (r Run) isProgram() bool { return r.Job.Binary != nil || r.Job.Command != nil }

func rigFault(reason string) results.Finding {
	return results.Finding{Outcome: results.Error, Reason: reason}
}

func (r Run) ending() string {
	if r.Exit.Signal != "" {
		return "killed by " + r.Exit.Signal
	}
	return "exit status " + strconv.Itoa(r.Exit.Status)
}

// crash covers a signal, and a runtime that ends the process from inside a call.
func (r Run) crash(reached results.Finding) results.Finding {
	call := r.Story.crashedIn()
	if call == "" && !r.isProgram() && r.Exit.Signal == "" {
		return rigFault("the case process ended outside any call, with " + r.ending())
	}
	reason := r.ending()
	if call == "" {
		reason += " outside any HIP call"
	}
	finding := cutShort(reached, results.Crash, call, reason)
	finding.Signal = r.Exit.Signal
	return finding
}

// cutShort makes a crash or hang that keeps the verdict reached before it.
func cutShort(reached results.Finding, outcome results.Outcome, call, reason string) results.Finding {
	if reached.Outcome != "" && reached.Outcome != results.Pass && reached.Outcome != results.Fail {
		return reached // a claim that was never put to the test gains no evidence from the teardown
	}
	if reached.Reason != "" {
		reason = reached.Reason + "; then " + reason
	}
	finding := reached
	finding.Verdict = reached.Outcome
	finding.Outcome = outcome
	finding.Call = call
	finding.Reason = reason
	return finding
}

// reached returns what the case or program itself found, or a finding without outcome.
func (r Run) reached() results.Finding {
	if stated := r.Story.verdict; stated != nil {
		return results.Finding{
			Outcome: stated.Outcome, Call: stated.Call, Reason: stated.Text,
			Observed: stated.Observed, Expected: stated.Expected,
		}
	}
	if !r.isProgram() {
		return results.Finding{}
	}
	announcedStatus, announced := r.Story.exitStatus()
	exited := r.Stopped == nil && r.Exit.Signal == ""
	switch {
	case exited && r.Job.Command != nil:
		return r.commandVerdict()
	case exited && (announced || r.Story.current() == ""):
		return r.programVerdict(r.Exit.Status)
	case announced:
		return r.programVerdict(announcedStatus)
	}
	return results.Finding{}
}

func (r Run) programVerdict(status int) results.Finding {
	finding := r.byStatusAndOutput(status)
	switch {
	case r.Job.Judge.WillFail && finding.Outcome == results.Pass:
		return failure("success of a test that is meant to fail", "a failure")
	case r.Job.Judge.WillFail && finding.Outcome == results.Fail:
		return results.Finding{Outcome: results.Pass}
	}
	return finding
}

func (r Run) byStatusAndOutput(status int) results.Finding {
	rules, output := r.Job.Judge, r.Output
	switch {
	case status != 0 && status == rules.SkipStatus || slices.ContainsFunc(rules.SkipOn, output.contains):
		reason := cmp.Or(output.lastLine(), "the program asked to be skipped")
		return results.Finding{Outcome: results.Skip, Reason: reason}
	case status != 0 && len(rules.PassOn) == 0:
		return failure(fmt.Sprintf("exit status %d", status), "exit status 0")
	case output.size > maxJudged && len(rules.Expect)+len(rules.Reject)+len(rules.PassOn) > 0:
		return rigFault(fmt.Sprintf("the program printed %d MiB, and only %d MiB can be searched",
			output.size>>20, maxJudged>>20))
	case len(rules.PassOn) > 0 && !slices.ContainsFunc(rules.PassOn, output.contains):
		wanted := pattern.Describe(rules.PassOn[0])
		return failure("output without "+wanted, "output with "+wanted)
	}
	for _, expected := range rules.Expect {
		if !output.contains(expected) {
			return failure("output without "+pattern.Describe(expected), "output with "+pattern.Describe(expected))
		}
	}
	for _, rejected := range rules.Reject {
		if output.contains(rejected) {
			return failure("output with "+pattern.Describe(rejected), "output without "+pattern.Describe(rejected))
		}
	}
	return results.Finding{Outcome: results.Pass}
}

func failure(observed, expected string) results.Finding {
	return results.Finding{Outcome: results.Fail, Reason: observed, Observed: observed, Expected: expected}
}
