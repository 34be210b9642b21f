package prog

import (
	"errors"

	"github.com/hipmatrix/hipmatrix/hipcgo"
	"github.com/hipmatrix/hipmatrix/results"
)

// Errand is what a process tells the second one, which does the body of the program's InChild.
type Errand struct {
	Program *Program
	Handle  []byte
	InSetup bool
}

func (m *machine) inChild(s Step) error {
	verdict, err := m.StartChild(Errand{m.program, m.variables[s.Name].Bytes, m.inSetup})
	if err != nil || verdict.Outcome == results.Pass {
		return err
	}
	return &verdict
}

// RunChild is Program.Run for the second process.
func (e Errand) RunChild(host Host) error {
	for _, s := range e.Program.Steps {
		if s.Action != InChild {
			continue
		}
		m := newMachine(e.Program, host)
		m.inSetup = e.InSetup
		m.variables[s.Name] = &hipcgo.Variable{Name: s.Name, Type: m.scope[s.Name], Bytes: e.Handle}
		return m.finish(s.Body)
	}
	return errors.New("the program has nothing for a second process to do")
}
