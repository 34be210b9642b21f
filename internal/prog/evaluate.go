package prog

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/hipcgo"
	"github.com/hipmatrix/hipmatrix/internal/prog/process"
	"github.com/hipmatrix/hipmatrix/internal/rocm/abi"
)

func (m *machine) evaluateAll(expressions []Expr) ([]int64, error) {
	values := make([]int64, len(expressions))
	for i, e := range expressions {
		operands, err := m.evaluateAll(e.Args)
		if err != nil {
			return nil, err
		}
		values[i] = m.evaluate(e, operands)
		if values[i] == 0 && (e.Op == Heap || e.Op == Text || e.Op == Words) {
			return nil, fmt.Errorf("the host has no memory for %.80s", m.code(e))
		}
	}
	return values, nil
}

// evaluate returns the value of an expression whose arguments have these values.
func (m *machine) evaluate(e Expr, operands []int64) int64 {
	switch e.Op {
	case Number, Cast:
		return e.N
	case Null, AddressOf, Contents, OnStack: // hipcgo finds the address of a variable when it makes the call
		return 0
	case Constant:
		value, _ := m.Library.Constant(e.Name)
		return value
	case Status:
		return int64(m.status)
	case Variable:
		return m.variables[e.Name].Fields[e.Field]
	case As:
		return operands[0]
	case Minus:
		return operands[0] - operands[1]
	case Offset:
		return operands[0] + operands[1]
	case Plus:
		return operands[0] + e.N
	case Times:
		return operands[0] * e.N
	case Over:
		return operands[0] / e.N
	case Modulo:
		return operands[0] % e.N
	case Heap:
		return process.Allocate(operands[0])
	case Text:
		return process.Store(append([]byte(e.Name), 0))
	case Words:
		var array []byte
		for _, word := range operands {
			array = binary.NativeEndian.AppendUint64(array, uint64(word))
		}
		return process.Store(array)
	case OnAPU:
		if os.Getenv(APUVariable) == "" {
			return 0
		}
		return 1
	case Printed:
		return int64(strings.Count(process.EndCapture(), e.Name))
	case DriverCounter:
		return process.DriverCounter(e.Name)
	case GateCallback:
		return process.GateCallback()
	case OpenGate:
		if process.OpenGate() {
			return 0
		}
		return 1
	case CountingFunction:
		return process.Counter()
	case CountedCalls:
		return process.Counted()
	}
	panic("an expression of the unknown kind " + e.Op)
}

// argument passes a value to a call. The trace has numbers by their value and the
// rest by name, since an address means nothing to a reader.
func (m *machine) argument(e Expr, value int64) hipcgo.Argument {
	switch {
	case e.Op == AddressOf:
		return m.variables[e.Name]
	case m.isHandle(e) || e.Op == Contents:
		return hipcgo.Handle{Variable: m.variables[e.Name]}
	case e.Op == OnStack:
		return hipcgo.StackAddress{}
	case e.Op == Constant || e.Op == Status || m.isAddress(e) || m.enumOf(e) != "":
		return hipcgo.Word{Value: value, Text: m.code(e)}
	}
	return hipcgo.Word{Value: value}
}

// describe words the value of an expression for a verdict.
func (m *machine) describe(e Expr, value int64) string {
	switch {
	case e.Op == Constant:
		return e.Name
	case e.Op == Status:
		return hipcgo.Status(value).String()
	case m.enumOf(e) != "":
		return m.Library.Name(m.enumOf(e), value)
	case m.isAddress(e) && value == 0:
		return "null"
	case m.isAddress(e):
		return "0x" + strconv.FormatUint(uint64(value), 16)
	case value%4096 == 0 && (value >= mebibyte || value <= -mebibyte):
		return fmt.Sprintf("%d (%d MiB)", value, value/mebibyte)
	}
	return strconv.FormatInt(value, 10)
}

func (s scope) isAddress(e Expr) bool {
	switch e.Op {
	case Null, As, Offset, Heap, Text, Words, GateCallback, CountingFunction:
		return true
	case Variable:
		field, _ := s.field(e.Name, e.Field)
		return field.Kind == abi.Address
	}
	return false
}

func (s scope) isHandle(e Expr) bool { return e.Op == Variable && abi.IsHandle(s[e.Name]) }

// enumOf returns the prefix of the constants that name the values of e, or "".
func (s scope) enumOf(e Expr) string {
	if e.Op != Variable {
		return ""
	}
	field, _ := s.field(e.Name, e.Field)
	return field.Enum
}

// field finds a member of a variable; "" names a scalar itself. Only a member's offset differs between runtimes.
func (s scope) field(variable, name string) (abi.Field, bool) {
	layout, _ := abi.ABI{}.Layout(s[variable])
	i := slices.IndexFunc(layout, func(field abi.Field) bool { return field.Name == name })
	if i < 0 {
		return abi.Field{}, false
	}
	return layout[i], true
}
