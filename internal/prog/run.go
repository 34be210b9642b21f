package prog

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/hipcgo"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/prog/process"
	"github.com/hipmatrix/hipmatrix/internal/rocm/abi"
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

// Host is what a program needs from the process that runs it.
type Host struct {
	Library *hipcgo.Library // opened after the program's Env was set
	Record  hipcgo.Recorder
	Report  func(Verdict)
	// Transcribe takes the entries of a program that asks for a transcript. It may be nil.
	Transcribe func(wire.Entry)
	// StartChild has a second process do RunChild, and returns what that reported. Only InChild needs it.
	StartChild func(Errand) (Verdict, error)
}

// machine is the state of a running program. Only one thread uses it at a time.
type machine struct {
	scope
	Host
	program   *Program
	variables map[string]*hipcgo.Variable
	inSetup   bool
	blamed    string // the latest call of a function in About, or of any while there has been none
	status    hipcgo.Status
	// numbers holds the place of each step in the program's text, while a transcript is made.
	numbers map[*Step]int
	current *Step
}

// Run runs a valid program, reports its verdict, and then cleans up. An error is a fault of the probe.
func (p *Program) Run(host Host) error {
	// As for a linked program, one absent function is enough, whether or not it would be reached.
	for _, function := range p.Functions() {
		err := host.Library.Require(function)
		if errors.Is(err, hipcgo.ErrMissing) {
			host.Report(Verdict{Outcome: results.Missing, Call: function, Reason: err.Error()})
			return nil
		}
		if errors.Is(err, hipcgo.ErrNoCompiler) {
			host.Report(Verdict{Outcome: results.Skip, Call: function, Reason: err.Error()})
			return nil
		}
		if err != nil {
			return err
		}
	}
	m := newMachine(p, host)
	if p.Transcribe && host.Transcribe != nil {
		m.numberSteps()
	}
	return m.finish(p.Steps)
}

func newMachine(p *Program, host Host) *machine {
	variables := map[string]*hipcgo.Variable{}
	return &machine{scope: p.scope(), Host: host, program: p, variables: variables, inSetup: p.has(EndSetup)}
}

// finish does all of a process's steps, and reports how they ended.
func (m *machine) finish(steps []Step) error {
	err := m.guarded(steps)
	if err == nil {
		m.Report(Verdict{Outcome: results.Pass})
		return nil
	}
	verdict, ok := errors.AsType[*Verdict](err)
	if !ok {
		return err
	}
	m.Report(*verdict)
	if m.program.has(CloseGate) && process.OpenGate() { // or the runtime's teardown would race the held stream
		_, err := m.Library.Call("hipDeviceSynchronize")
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
	for i, step := range steps {
		m.begin(&steps[i])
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
		clear(m.variables[s.Name].Bytes)
	case Set:
		m.variables[s.Name].Fields[s.Field] = values[0]
	case Call:
		return m.call(s, values)
	case Check, Need:
		return m.check(s, values)
	case Observe:
		m.transcribe(m.observed(s.Args[0], values[0]))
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
	case InChild:
		return m.inChild(s)
	case Fill:
		span := s.Spans[0]
		m.touch("memset", m.fillArguments(s), func() { process.Fill(values[0], span.Byte, span.Length) })
	case CheckBytes:
		return m.checkBytes(s, values[0])
	case CloseGate:
		process.CloseGate()
	case ReuseHeap:
		process.ReuseHeap()
	case CaptureOutput:
		return process.BeginCapture()
	}
	return nil
}

func (m *machine) call(s Step, values []int64) error {
	arguments := make([]hipcgo.Argument, len(s.Args))
	for i, e := range s.Args {
		arguments[i] = m.argument(e, values[i])
	}
	status, err := m.Library.Call(s.Name, arguments...)
	if err != nil {
		return err
	}
	if !abi.IsCompilerFunction(s.Name) {
		m.status = status
	}
	observed := status.NameFor(s.Name)
	m.transcribe(observed)
	ok := s.Want.Accepts(s.Name, observed)
	if about := m.program.About; !ok || slices.Contains(about, s.Name) || !slices.Contains(about, m.blamed) {
		m.blamed = s.Name
	}
	if !ok {
		expected := s.Want.Describe(s.Name)
		return m.failure(fmt.Sprintf("%s gave %s, not %s", s.Name, observed, expected), observed, expected)
	}
	return nil
}

// Describe words what a function is wanted to return.
func (w Want) Describe(function string) string {
	switch {
	case w.Refusal:
		return "an error"
	case len(w.OneOf) == 0:
		return hipcgo.Success.NameFor(function)
	}
	return strings.Join(w.OneOf, " or ")
}

// Accepts reports whether a function may return the status of this name.
func (w Want) Accepts(function, status string) bool {
	succeeded := status == hipcgo.Success.NameFor(function)
	switch {
	case w.Anything:
		return true
	case len(w.OneOf) > 0:
		return slices.Contains(w.OneOf, status)
	}
	return succeeded != w.Refusal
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
