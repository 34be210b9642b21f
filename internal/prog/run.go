package prog

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/hipcgo"
	"github.com/hipmatrix/hipmatrix/internal/prog/process"
	"github.com/hipmatrix/hipmatrix/results"
)

// Verdict is what a program found. As an error, it is how a step ends the program.
type Verdict struct {
	Outcome            results.Outcome
	Call, Reason       string
	Observed, Expected string
}

func (v *Verdict) Error() string { return v.Reason }

// errBreak carries a BreakIf out to its Repeat.
var errBreak = errors.New("a break outside a loop")

// machine is the state of a running program. Only one thread uses it at a time.
type machine struct {
	scope
	library   *hipcgo.Library
	record    hipcgo.Recorder
	variables map[string]*hipcgo.Variable
	inSetup   bool
	about     []string
	blamed    string // the latest call of a function in about, or of any while there has been none
	status    hipcgo.Status
}

// Run runs a valid program, gives its verdict to report, and then cleans up. The caller
// has set p.Env before it opened the library. An error is a fault of the probe.
func (p *Program) Run(library *hipcgo.Library, record hipcgo.Recorder, report func(Verdict)) error {
	// As for a linked program, one absent function is enough, whether or not it would be reached.
	for _, function := range p.Functions() {
		err := library.Require(function)
		if errors.Is(err, hipcgo.ErrMissing) {
			report(Verdict{Outcome: results.Missing, Call: function, Reason: err.Error()})
			return nil
		}
		if err != nil {
			return err
		}
	}
	m := &machine{
		scope: p.scope(), library: library, record: record, variables: map[string]*hipcgo.Variable{},
		inSetup: p.has(EndSetup), about: p.About,
	}
	err := m.guarded(p.Steps)
	if err == nil {
		report(Verdict{Outcome: results.Pass})
		return nil
	}
	verdict, ok := errors.AsType[*Verdict](err)
	if !ok {
		return err
	}
	report(*verdict)
	if p.has(CloseGate) && process.OpenGate() { // or the runtime's teardown would race the held stream
		_, err := library.Call("hipDeviceSynchronize")
		return err
	}
	return nil
}

// guarded is run with a panic as an error.
func (m *machine) guarded(steps []Step) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("panic: %v\n%s", problem, debug.Stack())
		}
	}()
	return m.run(steps)
}

func (m *machine) run(steps []Step) error {
	for _, step := range steps {
		values, err := m.evaluateAll(step.Args)
		if err != nil {
			return err
		}
		if err := m.do(step, values); err != nil {
			return err
		}
	}
	return nil
}

// do carries out a step whose arguments have these values.
func (m *machine) do(s Step, values []int64) error {
	switch s.Action {
	case Declare:
		m.variables[s.Name] = &hipcgo.Variable{Name: s.Name, Type: s.Type, Fields: map[string]int64{}}
	case Clear:
		clear(m.variables[s.Name].Fields)
	case Set:
		m.variables[s.Name].Fields[s.Field] = values[0]
	case Call:
		return m.call(s, values)
	case Check, Need:
		return m.check(s, values)
	case EndSetup:
		m.inSetup = false
	case If:
		if s.Relation.holds(values) {
			return m.run(s.Body)
		}
	case Repeat:
		return m.repeat(s)
	case BreakIf:
		if s.Relation.holds(values) {
			return errBreak
		}
	case OnThread:
		return m.onThread(s.Body)
	case Fill:
		span := s.Spans[0]
		m.touch("memset", m.fillArguments(s), func() { process.Fill(values[0], span.Byte, span.Length) })
	case CheckBytes:
		return m.checkBytes(s, values[0])
	case CloseGate:
		process.CloseGate()
	}
	return nil
}

func (m *machine) call(s Step, values []int64) (err error) {
	arguments := make([]hipcgo.Argument, len(s.Args))
	for i, e := range s.Args {
		arguments[i] = m.argument(e, values[i])
	}
	if m.status, err = m.library.Call(s.Name, arguments...); err != nil {
		return err
	}
	ok, expected := s.Want.judge(m.status)
	if !ok || slices.Contains(m.about, s.Name) || !slices.Contains(m.about, m.blamed) {
		m.blamed = s.Name
	}
	if !ok {
		return m.failure(fmt.Sprintf("%s gave %s, not %s", s.Name, m.status, expected), m.status.String(), expected)
	}
	return nil
}

// judge reports whether a status is acceptable, and what would be.
func (w Want) judge(status hipcgo.Status) (ok bool, expected string) {
	switch {
	case w.Anything:
		return true, ""
	case w.Refusal:
		return status != hipcgo.Success, "an error"
	case len(w.OneOf) == 0:
		return status == hipcgo.Success, hipcgo.Success.String()
	}
	return slices.Contains(w.OneOf, status.String()), strings.Join(w.OneOf, " or ")
}

func (r Relation) holds(values []int64) bool {
	switch r {
	case Unequal:
		return values[0] != values[1]
	case AtLeast:
		return values[0] >= values[1]
	case AtMost:
		return values[0] <= values[1]
	}
	return values[0] == values[1]
}

func (m *machine) check(s Step, values []int64) error {
	if s.Relation.holds(values) {
		return nil
	}
	observed := m.describe(s.Args[0], values[0])
	expected := relationWords[s.Relation] + m.describe(s.Args[1], values[1])
	if s.Action == Need {
		return &Verdict{Outcome: results.Skip, Reason: "needs " + s.Note, Observed: observed, Expected: expected}
	}
	return m.failure(s.Note+" is "+observed+"; expected "+expected, observed, expected)
}

func (m *machine) repeat(s Step) error {
	for range s.Count {
		err := m.run(s.Body)
		if errors.Is(err, errBreak) {
			break
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *machine) onThread(steps []Step) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- m.guarded(steps)
		select {} // Go cannot wait for a thread's end, whose destructors would race what follows
	}()
	return <-done
}

// failure is the verdict on a call or check that went wrong.
func (m *machine) failure(reason, observed, expected string) *Verdict {
	verdict := &Verdict{results.Fail, m.blamed, reason, observed, expected}
	if m.inSetup {
		verdict.Outcome, verdict.Reason = results.Skip, "the set-up failed: "+reason
	}
	return verdict
}
