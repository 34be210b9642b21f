package hip

import "github.com/hipmatrix/hipmatrix/internal/prog"

// Operand is a number, constant, pointer or handle, known now or only when the program runs.
type Operand interface{ expr() prog.Expr }

func expressions(operands ...Operand) []prog.Expr {
	var all []prog.Expr
	for _, operand := range operands {
		all = append(all, operand.expr())
	}
	return all
}

// Value is an expression.
type Value prog.Expr

func (v Value) expr() prog.Expr { return prog.Expr(v) }

// Int is a number that is known when the case is written.
type Int int64

// Sizes.
const (
	Bytes Int = 1
	KiB       = 1024 * Bytes
	MiB       = 1024 * KiB
	GiB       = 1024 * MiB
)

func (n Int) expr() prog.Expr { return prog.Expr{Op: prog.Number, N: int64(n)} }

// Minus is the signed difference.
func (v Value) Minus(other Operand) Value { return Value{Op: prog.Minus, Args: expressions(v, other)} }

// Plus is the sum.
func (v Value) Plus(n Int) Value { return Value{Op: prog.Plus, N: int64(n), Args: expressions(v)} }

// Times is the product.
func (v Value) Times(n int64) Value { return Value{Op: prog.Times, N: n, Args: expressions(v)} }

// Over is the quotient, rounded towards zero.
func (v Value) Over(n int64) Value { return Value{Op: prog.Over, N: n, Args: expressions(v)} }

// Modulo is the remainder of a number or an address.
func (v Value) Modulo(n Int) Value { return Value{Op: prog.Modulo, N: int64(n), Args: expressions(v)} }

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
	// Node is a hipGraphNode_t.
	Node struct{ Value }
	// Allocation is a hipMemGenericAllocationHandle_t.
	Allocation struct{ Value }
	// Module is a hipModule_t.
	Module struct{ Value }
	// Function is a hipFunction_t.
	Function struct{ Value }
	// Source is a hiprtcProgram.
	Source struct{ Value }
)

// Null pointers and handles.
var (
	Null         = Pointer{Value{Op: prog.Null}}
	NullStream   = Stream{Value{Op: prog.Null}}
	NullGraph    = Graph{Value{Op: prog.Null}}
	NullModule   = Module{Value{Op: prog.Null}}
	NullFunction = Function{Value{Op: prog.Null}}
)

// LegacyStream is the null stream under its other name.
var LegacyStream = Stream{Value{Op: prog.Constant, Name: "hipStreamLegacy"}}

// Plus is the address offset bytes further on.
func (p Pointer) Plus(offset Operand) Pointer {
	return Pointer{Value{Op: prog.Offset, Args: expressions(p, offset)}}
}

// Text is the address of a C string.
func Text(text string) Pointer { return Pointer{Value{Op: prog.Text, Name: text}} }

// Words is the address of a new array that holds each operand in 64 bits.
func Words(operands ...Operand) Pointer {
	return Pointer{Value{Op: prog.Words, Args: expressions(operands...)}}
}

// Constant is the name of a HIP enumerator or flag.
type Constant string

func (c Constant) expr() prog.Expr { return prog.Expr{Op: prog.Constant, Name: string(c)} }

// Unknown is a number as a value of a type that has no name for it.
func Unknown(ctype string, n int64) Value { return Value{Op: prog.Cast, Name: ctype, N: n} }
