package hip

import (
	"fmt"
	"strconv"

	"github.com/hipmatrix/hipmatrix/hipcgo"
)

// Operand is a number, constant, pointer or handle, known now or only when the program runs.
type Operand interface {
	argument
	value() Value
}

// argument is what a call can be given.
type argument interface {
	code() string
	bind(*machine) hipcgo.Argument
}

// Value is an expression.
type Value struct {
	text string
	eval func(*machine) int64
	// show formats a value of this one's type. Without it, that is a plain number.
	show func(*machine, int64) string
}

func (v Value) value() Value { return v }
func (v Value) code() string { return v.text }

// bind records numbers by their value, and the rest by name: an address means nothing to a reader.
func (v Value) bind(m *machine) hipcgo.Argument {
	if v.show == nil {
		return hipcgo.Word{Value: v.eval(m)}
	}
	return hipcgo.Word{Value: v.eval(m), Text: v.text}
}

func (v Value) format(m *machine, n int64) string {
	if v.show == nil {
		return Int(n).describe()
	}
	return v.show(m, n)
}

func literal(text string, n int64) Value {
	return Value{text: text, eval: func(*machine) int64 { return n }}
}

// Int is a number that is known when the case is written.
type Int int64

// Sizes.
const (
	Bytes Int = 1
	KiB       = 1024 * Bytes
	MiB       = 1024 * KiB
	GiB       = 1024 * MiB
)

func (n Int) value() Value                    { return literal(n.code(), int64(n)) }
func (n Int) bind(m *machine) hipcgo.Argument { return n.value().bind(m) }

func (n Int) code() string {
	switch {
	case n != 0 && n%GiB == 0:
		return fmt.Sprintf("%d * GiB", n/GiB)
	case n != 0 && n%MiB == 0:
		return fmt.Sprintf("%d * MiB", n/MiB)
	}
	return strconv.FormatInt(int64(n), 10)
}

func (n Int) describe() string {
	if n%(4*KiB) == 0 && (n >= MiB || n <= -MiB) {
		return fmt.Sprintf("%d (%d MiB)", n, n/MiB)
	}
	return strconv.FormatInt(int64(n), 10)
}

// Minus is the signed difference.
func (v Value) Minus(other Operand) Value {
	return Value{text: "int64_t(" + v.text + " - " + other.code() + ")", eval: func(m *machine) int64 {
		return v.eval(m) - other.value().eval(m)
	}}
}

// Plus is the sum.
func (v Value) Plus(n Int) Value {
	return Value{text: "(" + v.text + " + " + n.code() + ")", eval: func(m *machine) int64 { return v.eval(m) + int64(n) }}
}

// Times is the product.
func (v Value) Times(n int64) Value {
	return Value{text: fmt.Sprintf("%s * %d", v.text, n), eval: func(m *machine) int64 { return v.eval(m) * n }}
}

// Over is the quotient, rounded towards zero.
func (v Value) Over(n int64) Value {
	return Value{text: fmt.Sprintf("%s / %d", v.text, n), eval: func(m *machine) int64 { return v.eval(m) / n }}
}

// Modulo is the remainder of a number or an address.
func (v Value) Modulo(n Int) Value {
	return Value{text: fmt.Sprintf("(int64_t)(%s) %% (%s)", v.text, n.code()), eval: func(m *machine) int64 { return v.eval(m) % int64(n) }}
}

// The handles. Each is its own type, so that Go refuses a case that mixes them up.
type (
	// Pointer is an address of host or device memory.
	Pointer struct{ Value }
	// Stream is a hipStream_t.
	Stream struct{ Value }
	// Event is a hipEvent_t.
	Event struct{ Value }
	// Pool is a hipMemPool_t.
	Pool struct{ Value }
	// Graph is a hipGraph_t.
	Graph struct{ Value }
	// GraphExec is a hipGraphExec_t.
	GraphExec struct{ Value }
	// Allocation is a hipMemGenericAllocationHandle_t.
	Allocation struct{ Value }
)

// Null pointers and handles.
var (
	Null       = Pointer{null}
	NullStream = Stream{null}

	null = Value{text: "nullptr", eval: func(*machine) int64 { return 0 }, show: showAddress}
)

func showAddress(_ *machine, address int64) string {
	if address == 0 {
		return "null"
	}
	return "0x" + strconv.FormatUint(uint64(address), 16)
}

// Plus is the address offset bytes further on.
func (p Pointer) Plus(offset Operand) Pointer {
	return Pointer{Value{text: "(char *)" + p.text + " + " + offset.code(), show: showAddress, eval: func(m *machine) int64 {
		return p.eval(m) + offset.value().eval(m)
	}}}
}

// Constant is the name of a HIP enumerator or flag.
type Constant string

func (c Constant) code() string                    { return string(c) }
func (c Constant) bind(m *machine) hipcgo.Argument { return c.value().bind(m) }

// value is -1 where the runtime lacks the constant: no call takes or gives that.
func (c Constant) value() Value {
	return Value{text: string(c), show: func(*machine, int64) string { return string(c) }, eval: func(m *machine) int64 {
		if n, ok := m.library.Constant(string(c)); ok {
			return n
		}
		return -1
	}}
}

// Unknown is a number as a value of an enum type that has no name for it.
func Unknown(ctype string, n int64) Value { return literal(fmt.Sprintf("(%s)%d", ctype, n), n) }
