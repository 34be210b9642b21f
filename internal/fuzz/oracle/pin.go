package oracle

import (
	"slices"
	"strconv"

	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// Pinned is a program that passes on the good releases of a difference, and fails, crashes or hangs on the bad ones.
// All that comes before the step in question is its set-up, so a release that stumbles earlier gives a skip.
type Pinned struct {
	Subject
	// Step is the number of the step in question.
	Step int
}

// claimTag marks the step in question while a program is rewritten.
const claimTag = -1

// Pin rewrites the subject to demand the claim of d, and nothing else that the calls do not need. It ends at that
// step, unless cleansUp keeps the calls that follow. An error means that a value has no name in C++.
func (s Subject) Pin(d Difference, cleansUp bool) (Pinned, error) {
	w := rewriter{d: d, cleansUp: cleansUp}
	steps := w.rewrite(s.Program.Steps)
	claim := slices.IndexFunc(steps, holdsClaim)
	if claim < 0 {
		claim = len(steps) // It is the exit.
	} else if steps[claim].Action == prog.If && claim > 0 && steps[claim-1].Action == prog.Call {
		steps[claim-1].Want = prog.Want{} // A release that refuses the call has not met the claim about its output.
	}
	steps = slices.Insert(steps, claim, prog.Step{Action: prog.EndSetup})

	program := &prog.Program{Env: s.Program.Env, Transcribe: true, Steps: withoutUnused(steps)}
	if slices.Contains(program.Functions(), d.Function) {
		program.About = []string{d.Function}
	}
	pinned := Pinned{Subject: Subject{Program: program, steps: slices.Collect(program.All())}}
	pinned.Step = slices.IndexFunc(pinned.steps, func(step *prog.Step) bool { return step.Tag == claimTag })
	if pinned.Step < 0 {
		pinned.Step = pinned.exit()
	}
	return pinned, program.Validate()
}

func holdsClaim(step prog.Step) bool {
	return step.Tag == claimTag || slices.ContainsFunc(step.Body, holdsClaim)
}

type rewriter struct {
	d        Difference
	cleansUp bool
	next     int // the number of the next step
}

func (w *rewriter) rewrite(steps []prog.Step) []prog.Step {
	var kept []prog.Step
	for _, step := range steps {
		number := w.next
		w.next++
		hadBody := len(step.Body) > 0
		step.Body = w.rewrite(step.Body)
		switch {
		case number == w.d.Step:
			kept = append(kept, w.d.demand(step))
		case number > w.d.Step && !w.cleansUp, hadBody && len(step.Body) == 0:
		case slices.Contains([]prog.Action{prog.Observe, prog.Check, prog.CheckBytes, prog.EndSetup}, step.Action):
		default:
			kept = append(kept, step)
		}
	}
	return kept
}

// demand returns the step in question in the form that states the claim.
func (d Difference) demand(step prog.Step) prog.Step {
	step.Tag = claimTag
	switch {
	case d.Sign == Status:
		step.Want = d.want
	case d.Sign == Value:
		step.Action = prog.Check
		relation, expected := expectation(d.Expected())
		step.Relation = relation
		step.Args = []prog.Expr{step.Args[0], expected}
	case step.Action == prog.Call:
		step.Want = prog.Want{Anything: true} // It only has to return.
	}
	return step
}

// expectation turns an observed value back into a comparison.
func expectation(observed string) (prog.Relation, prog.Expr) {
	switch observed {
	case prog.ObservedNull:
		return prog.Equal, prog.Expr{Op: prog.Null}
	case prog.ObservedAddress:
		return prog.Unequal, prog.Expr{Op: prog.Null}
	}
	if n, err := strconv.ParseInt(observed, 10, 64); err == nil {
		return prog.Equal, prog.Expr{Op: prog.Number, N: n}
	}
	return prog.Equal, prog.Expr{Op: prog.Constant, Name: observed}
}

// withoutUnused drops the variables that no step reads or passes, with the steps that only set them.
func withoutUnused(steps []prog.Step) []prog.Step {
	used := map[string]bool{}
	var note func(expressions []prog.Expr)
	note = func(expressions []prog.Expr) {
		for _, e := range expressions {
			used[e.Name] = true
			note(e.Args)
		}
	}
	for step := range (&prog.Program{Steps: steps}).All() {
		note(step.Args)
		for _, inner := range step.Body {
			used[inner.Name] = true
		}
	}
	return slices.DeleteFunc(steps, func(step prog.Step) bool {
		writes := step.Action == prog.Declare || step.Action == prog.Set || step.Action == prog.Clear
		return writes && !used[step.Name]
	})
}

// Calls counts the calls of the program.
func (s Subject) Calls() int {
	count := 0
	for _, step := range s.steps {
		if step.Action == prog.Call {
			count++
		}
	}
	return count
}

// Statement returns the step in question, which is empty for the exit.
func (p Pinned) Statement() prog.Step {
	if p.Step == p.exit() {
		return prog.Step{}
	}
	return *p.steps[p.Step]
}

// GoesWrong reports whether a run of the program failed, crashed or hung at the step in question.
func (p Pinned) GoesWrong(run Run) bool {
	value := run.at(p.Step)
	if statement := p.Statement(); statement.Action == prog.Call && value != "" && !isFault(value) {
		return !statement.Want.Accepts(statement.Name, value)
	}
	return isFault(value)
}
