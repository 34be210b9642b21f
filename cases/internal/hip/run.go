package hip

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/hipmatrix/hipmatrix/cases/internal/process"
	"github.com/hipmatrix/hipmatrix/hipcgo"
	"github.com/hipmatrix/hipmatrix/results"
)

// Verdict is what a program found. As an error, it is how a step ends the program.
type Verdict struct {
	Outcome            results.Outcome
	Call, Reason       string
	Observed, Expected string
}

func (v *Verdict) Error() string { return v.Reason }

// machine is the state of a running program. Only one thread uses it at a time.
type machine struct {
	library *hipcgo.Library
	record  hipcgo.Recorder
	inSetup bool
	about   []string // the functions that the claim is about
	blamed  string   // the latest call of one of those, or of any while there has been none
	status  hipcgo.Status
}

// Run runs p, gives its verdict to report, and then cleans up. A failed check is
// put down to the latest call of a function in about. An error is a fault of the probe.
func (p *Program) Run(library *hipcgo.Library, record hipcgo.Recorder, about []string, report func(Verdict)) error {
	// As for a linked program, one absent function is enough, whether or not it would be reached.
	for _, function := range p.functions {
		if err := library.Require(function); errors.Is(err, hipcgo.ErrMissing) {
			report(Verdict{Outcome: results.Missing, Call: function, Reason: err.Error()})
			return nil
		} else if err != nil {
			return err
		}
	}
	m := &machine{library: library, record: record, inSetup: p.hasSetup, about: about}
	err := m.guarded(p.steps)
	if err == nil {
		report(Verdict{Outcome: results.Pass})
		return nil
	}
	verdict, ok := errors.AsType[*Verdict](err)
	if !ok {
		return err
	}
	report(*verdict)
	if p.hasGate && process.OpenGate() { // or the runtime's teardown would race the held stream
		_, err := library.Call("hipDeviceSynchronize")
		return err
	}
	return nil
}

func (m *machine) run(steps []step) error {
	for _, s := range steps {
		if s.run == nil {
			continue
		}
		if err := s.run(m); err != nil {
			return err
		}
	}
	return nil
}

// guarded is run with a panic as an error.
func (m *machine) guarded(steps []step) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("panic: %v\n%s", problem, debug.Stack())
		}
	}()
	return m.run(steps)
}

// failure is the verdict on a call or check that went wrong.
func (m *machine) failure(reason, observed, expected string) *Verdict {
	verdict := &Verdict{results.Fail, m.blamed, reason, observed, expected}
	if m.inSetup {
		verdict.Outcome, verdict.Reason = results.Skip, "the set-up failed: "+reason
	}
	return verdict
}
