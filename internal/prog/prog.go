// Package prog holds the steps of a case as plain data. One Program can be run
// through hipcgo, printed as C++, written out and read back.
//
// A program is made before any runtime is loaded, and has no step that tells the
// release, so it cannot choose by release. Its steps run in order, and the first
// call or check that goes wrong ends it. Steps refer to each other only through
// the names of variables, so a tool may add, drop or change steps and then ask
// Validate whether the result still makes sense.
package prog

import (
	"iter"
	"slices"
)

// Program is what one process does and checks.
type Program struct {
	// About names the functions that the claim is about. A failed check is put down to the latest call of one.
	About []string `json:"about,omitempty"`
	// Env holds the NAME=value variables that are set before the runtime is loaded.
	Env []string `json:"env,omitempty"`
	// Repeats asks for so many processes, for a program that races or meets undefined behaviour. Zero means one.
	Repeats int `json:"repeats,omitempty"`
	// Transcribe has the first process report each step that it begins, each status and each observed value.
	Transcribe bool   `json:"transcribe,omitempty"`
	Steps      []Step `json:"steps,omitempty"`
}

// Action is the kind of a step.
type Action string

// The actions, each with the fields of Step that it uses.
const (
	// Declare makes a zeroed variable Name of a C Type. All later steps of its process see it,
	// and it stands in no Body but directly in that of InChild.
	Declare Action = "declare"
	// Clear zeroes the variable Name.
	Clear Action = "clear"
	// Set stores its one argument in the variable Name, or in a Field of it.
	Set Action = "set"
	// Call calls the function Name with Args, and demands the status that Want describes.
	Call Action = "call"

	// Check fails unless its two arguments, the observed and the expected value, stand in a Relation.
	// Note names the observed value.
	Check Action = "check"
	// Need is like Check, but skips the case. Note names what is needed.
	Need Action = "need"
	// Observe puts the value of its one argument into the transcript, and demands nothing. Note names the value.
	Observe Action = "observe"
	// EndSetup ends the set-up, in which a failure is a skip. A program without it has no set-up.
	EndSetup Action = "end-setup"

	// If does its Body where its two arguments stand in a Relation.
	If Action = "if"
	// Repeat does its Body Count times.
	Repeat Action = "repeat"
	// BreakIf leaves the innermost Repeat where its two arguments stand in a Relation.
	BreakIf Action = "break-if"
	// OnThread does its Body on a new thread, and waits for it.
	OnThread Action = "on-thread"
	// InChild does its Body in a second process, and waits for it. Of this process's variables, that one has
	// only a copy of the handle Name. A program has at most one, outside every Body.
	InChild Action = "in-child"

	// Fill has the host write Spans at the address in its one argument.
	Fill Action = "fill"
	// CheckBytes fails unless the host reads Spans at the address in its one argument.
	CheckBytes Action = "check-bytes"
	// CloseGate closes the process's one gate, at which the callback GateCallback waits.
	CloseGate Action = "close-gate"
	// ReuseHeap takes small blocks of every size from the C library, overwrites them and frees them,
	// as an application would. It makes a runtime's use after free show.
	ReuseHeap Action = "reuse-heap"
	// CaptureOutput collects what the process writes to its standard output, until Printed looks at it.
	CaptureOutput Action = "capture-output"
)

// Step is one statement. Its Action says which of the other fields count.
type Step struct {
	Action   Action   `json:"do"`
	Name     string   `json:"name,omitempty"`
	Type     string   `json:"type,omitempty"`
	Field    string   `json:"field,omitempty"`
	Relation Relation `json:"relation,omitempty"`
	Args     []Expr   `json:"args,omitempty"`
	Want     Want     `json:"want,omitzero"`
	Spans    []Span   `json:"spans,omitempty"`
	Count    int      `json:"count,omitempty"`
	Body     []Step   `json:"body,omitempty"`
	Note     string   `json:"note,omitempty"` // wording, which is no part of the hash
	// Tag is for whoever made the program, to find a step's origin. It is not run, printed or written.
	Tag int `json:"-"`
}

// Want is what a call must return. At most one field is set, and none means success.
type Want struct {
	OneOf    []string `json:"one_of,omitempty"`  // the names of statuses
	Refusal  bool     `json:"refusal,omitempty"` // any status but success
	Anything bool     `json:"anything,omitempty"`
}

// Relation compares two signed 64-bit numbers.
type Relation string

// The relations.
const (
	Equal   Relation = "=="
	Unequal Relation = "!="
	AtLeast Relation = ">="
	AtMost  Relation = "<="
)

// relationWords holds what each relation puts before the expected value in a message.
var relationWords = map[Relation]string{Equal: "", Unequal: "not ", AtLeast: "at least ", AtMost: "at most "}

// Span is a stretch of equal bytes.
type Span struct {
	Length int64 `json:"length"`
	Byte   byte  `json:"byte"`
}

// All yields every step of p in the order of its text, those in bodies too. The caller may change them.
func (p *Program) All() iter.Seq[*Step] {
	return func(yield func(*Step) bool) { walk(p.Steps, yield) }
}

func walk(steps []Step, yield func(*Step) bool) bool {
	for i := range steps {
		if !yield(&steps[i]) || !walk(steps[i].Body, yield) {
			return false
		}
	}
	return true
}

// Functions returns the functions that p calls, in the order of their first calls.
func (p *Program) Functions() []string {
	var functions []string
	for step := range p.All() {
		if step.Action == Call && !slices.Contains(functions, step.Name) {
			functions = append(functions, step.Name)
		}
	}
	return functions
}

func (p *Program) has(action Action) bool {
	for step := range p.All() {
		if step.Action == action {
			return true
		}
	}
	return false
}

// scope holds the C type of each variable.
type scope map[string]string

func (p *Program) scope() scope {
	types := scope{}
	for step := range p.All() {
		if step.Action == Declare {
			types[step.Name] = step.Type
		}
	}
	return types
}
