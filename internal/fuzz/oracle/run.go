// Package oracle says what is wrong in the runs of one program on several releases. It is pure: it reads transcripts,
// lists the places where a release crashes, hangs, breaks the model or answers otherwise than another, and turns such
// a place into a program that fails there.
package oracle

import (
	"cmp"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/script"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/results"
)

// The values of a step beside statuses and observed values. A step that was not reached has the empty one.
const (
	held    = "pass"
	broken  = "fail"
	crashed = "crash"
	hung    = "hang"
)

// Subject is a program whose steps are numbered as its transcripts number them. The process's exit counts as one
// more step after the last.
type Subject struct {
	Program *prog.Program
	steps   []*prog.Step
	// calls holds, for each step, the call that it makes or else the latest before it.
	calls []script.Call
}

// NewSubject has a lowered script transcribed when it runs.
func NewSubject(lowered script.Lowered) Subject {
	s := Subject{Program: lowered.Program}
	s.Program.Transcribe = true
	var latest script.Call
	made := 0
	for step := range s.Program.All() {
		if step.Action == prog.Call {
			latest = lowered.Calls[made]
			made++
		}
		s.steps = append(s.steps, step)
		s.calls = append(s.calls, latest)
	}
	return s
}

func (s Subject) exit() int { return len(s.steps) }

// Run holds what each step gave on one release. It is nil for a release on which the program was not run.
type Run []string

func (r Run) at(step int) string {
	if r == nil {
		return ""
	}
	return r[step]
}

// Read returns what an attempt shows. One that the rig spoiled shows nothing.
func (s Subject) Read(attempt wire.Attempt) Run {
	run := make(Run, s.exit()+1)
	if attempt.Outcome == results.Error || attempt.Outcome == results.Flaky {
		return run
	}
	last := -1
	for _, entry := range attempt.Transcript {
		if entry.Step < 0 || entry.Step >= s.exit() {
			return make(Run, len(run))
		}
		if last >= 0 && entry.Step != last {
			run[last] = cmp.Or(run[last], held)
		}
		run[entry.Step] = entry.Value
		last = entry.Step
	}
	if last < 0 {
		return run
	}
	// A crash after a failure is left aside: the program was cut short with work pending.
	switch cmp.Or(attempt.Verdict, attempt.Outcome) {
	case results.Pass:
		run[last] = cmp.Or(run[last], held)
		run[s.exit()] = string(attempt.Outcome)
	case results.Fail:
		run[last] = cmp.Or(run[last], broken)
	case results.Crash, results.Hang:
		run[last] = string(attempt.Outcome)
	}
	return run
}

// Reached returns the triples of function, state and status that the runs show, for feedback.
func (s Subject) Reached(runs []Run) []string {
	var reached []string
	for number, step := range s.steps {
		call := s.calls[number]
		if step.Action != prog.Call || call.Unstable {
			continue
		}
		for _, run := range runs {
			if status := run.at(number); status != "" && !isFault(status) {
				reached = append(reached, call.Function+" "+call.State+" "+status)
			}
		}
	}
	slices.Sort(reached)
	return slices.Compact(reached)
}

// Stop is a step at which a release ended a program early.
type Stop struct {
	script.Call
	// CallsLeft counts the calls that the release never made.
	CallsLeft int
}

// FirstStop returns the earliest step at which a run ended, if one did.
func (s Subject) FirstStop(runs []Run) (Stop, bool) {
	first := s.exit()
	for _, run := range runs {
		last := len(run) - 1
		for last >= 0 && run[last] == "" {
			last--
		}
		if last >= 0 {
			first = min(first, last)
		}
	}
	if first == s.exit() {
		return Stop{}, false
	}
	stop := Stop{Call: s.calls[first]}
	for _, step := range s.steps[first+1:] {
		if step.Action == prog.Call {
			stop.CallsLeft++
		}
	}
	return stop, true
}

func isFault(value string) bool { return value == broken || value == crashed || value == hung }
