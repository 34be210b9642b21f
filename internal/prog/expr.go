package prog

// Op is the kind of an expression.
type Op string

// The kinds of expression, each with the fields of Expr that it uses.
const (
	// Number is N.
	Number Op = "number"
	// Cast is N as a value of the C type Name.
	Cast Op = "cast"
	// Null is the null pointer or handle.
	Null Op = "null"
	// Constant is the HIP enumerator or flag Name. It is -1 where the runtime lacks it, which no call takes or gives.
	Constant Op = "constant"
	// Status is what the latest call returned, leaving aside those of hiprtc.
	Status Op = "status"

	// Variable is the value of the variable Name, or of a Field of it. A call can also take a whole handle.
	Variable Op = "variable"
	// AddressOf passes the variable Name to a call, which may read and change it.
	AddressOf Op = "address-of"
	// Contents passes the variable Name, a struct of more than 16 bytes, to a call by value.
	Contents Op = "contents"
	// OnStack passes the variable Name to a call as an address on the C stack. What the call writes there is lost.
	OnStack Op = "on-stack"

	// As is its one argument as a pointer of the C type Name.
	As Op = "as"
	// Minus is its first argument less its second.
	Minus Op = "minus"
	// Offset is the address in its first argument, moved by as many bytes as its second says.
	Offset Op = "offset"
	// Plus is its one argument plus N.
	Plus Op = "plus"
	// Times is its one argument times N.
	Times Op = "times"
	// Over is its one argument divided by N, rounded towards zero.
	Over Op = "over"
	// Modulo is the remainder of Over.
	Modulo Op = "modulo"

	// Heap takes as many bytes as its one argument says from the C library, at the start of a page.
	Heap Op = "heap"
	// Text is the address of the C string Name.
	Text Op = "text"
	// Words is the address of a new array of 64-bit words that holds its arguments. Launches take such arrays.
	Words Op = "words"
	// OnAPU is 1 if the GPU is an APU by the driver's topology, and 0 if not; see APUVariable.
	OnAPU Op = "on-apu"
	// Printed ends CaptureOutput, and is how often the text Name has been written since.
	Printed Op = "printed"
	// DriverCounter is amdgpu's counter Name for the whole device, or -1 where there is none.
	DriverCounter Op = "driver-counter"
	// GateCallback is a hipStreamCallback_t that waits at the gate, for at most as many milliseconds as its data says.
	GateCallback Op = "gate-callback"
	// OpenGate opens the gate. It is 1 if the callback had given up waiting, and 0 if not.
	OpenGate Op = "open-gate"
	// CountingFunction is a hipHostFn_t that counts its calls.
	CountingFunction Op = "counting-function"
	// CountedCalls is how often CountingFunction has run.
	CountedCalls Op = "counted-calls"
)

// APUVariable is set for the processes of a cell whose GPU is an APU. HIP itself says so only from 6.2 on.
const APUVariable = "HIPMATRIX_APU"

// Expr is a number, address or handle, as a signed 64-bit word. Its Op says which of the other fields count.
type Expr struct {
	Op    Op     `json:"op"`
	Name  string `json:"name,omitempty"`
	Field string `json:"field,omitempty"`
	N     int64  `json:"n,omitempty"`
	Args  []Expr `json:"args,omitempty"`
}

// operandCounts holds how many arguments each kind of expression but Words takes.
var operandCounts = map[Op]int{
	Number: 0, Cast: 0, Null: 0, Constant: 0, Status: 0, Variable: 0, AddressOf: 0, Contents: 0, OnStack: 0,
	As: 1, Minus: 2, Offset: 2, Plus: 1, Times: 1, Over: 1, Modulo: 1,
	Heap: 1, Text: 0, OnAPU: 0, Printed: 0, DriverCounter: 0,
	GateCallback: 0, OpenGate: 0, CountingFunction: 0, CountedCalls: 0,
}
