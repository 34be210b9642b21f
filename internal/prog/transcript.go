package prog

import (
	"strconv"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
)

// The values that a transcript has for an address, which differs from run to run.
const (
	ObservedNull    = "null"
	ObservedAddress = "an address"
)

// transcribed holds the actions that a transcript shows: those that can end a program or give a value.
var transcribed = map[Action]bool{
	Call: true, Check: true, Need: true, Observe: true, Fill: true, CheckBytes: true,
}

func (m *machine) numberSteps() {
	m.numbers = map[*Step]int{}
	for step := range m.program.All() {
		m.numbers[step] = len(m.numbers)
	}
}

func (m *machine) begin(step *Step) {
	m.current = step
	if m.numbers != nil && transcribed[step.Action] {
		m.Transcribe(wire.Entry{Step: m.numbers[step]})
	}
}

// transcribe reports what the current step gave.
func (m *machine) transcribe(value string) {
	if m.numbers != nil {
		m.Transcribe(wire.Entry{Step: m.numbers[m.current], Value: value})
	}
}

// observed words a value so that it can be compared between runtimes: as a constant's name where it has one.
func (m *machine) observed(e Expr, value int64) string {
	switch {
	case m.isAddress(e) && value == 0:
		return ObservedNull
	case m.isAddress(e):
		return ObservedAddress
	case e.Op == Status || m.enumOf(e) != "":
		return m.describe(e, value)
	}
	return strconv.FormatInt(value, 10)
}
