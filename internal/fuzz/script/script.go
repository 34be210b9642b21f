// Package script makes, changes and shrinks the programs of the fuzzer. It runs nothing.
//
// A Script is a list of rows of the table, with the choices made for their arguments. Lowering turns it into a
// program of package prog while it follows a model of the runtime. It leaves out each op that would not be valid at
// its place, and adds the waits and first fills that an op needs. So every script gives a valid program, whatever
// has been done to it.
//
// The program stays valid when a release does not follow the model, for one of two reasons. Either a call demands the
// status with which the model went on, and any other ends the program. Or it allows any status, and the model gives
// up what the call may have touched. A demand that no release meets is therefore no finding. The model's own verdicts
// are the program's checks of bytes and values.
package script

import (
	"fmt"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// MaxOps is the most ops that a script has.
const MaxOps = 120

// Script is a program as the fuzzer keeps it.
type Script struct {
	Ops []Op `json:"ops"`
}

// Op is one use of a row of the table.
type Op struct {
	// ID is positive and unique in its script. Later ops name what this one makes by it.
	ID   int    `json:"id"`
	Name string `json:"name"`
	// Picks holds the choices by name. Where one is absent or no longer possible, the simplest is taken.
	// The map is never changed, so scripts share it.
	Picks map[string]string `json:"picks,omitempty"`
}

// Lowered is a script as a program.
type Lowered struct {
	// Program makes its calls in the order of its text, and each at most once. The Tag of a step is the ID of its op.
	Program *prog.Program
	// Calls has an entry for each step that is a call.
	Calls []Call
}

// Call is what the model knows of a call.
type Call struct {
	Function string
	Op       int    // the ID of its op, or 0 for a call that ends the program
	State    string // the circumstances in a few words, such as "capture Global, null stream, pinned memory"
	Flaw     string // the argument that is invalid on purpose, if any
	Valid    bool   // nothing speaks against the call, so success is the better status even where any is allowed
	Unstable bool   // its status may rightly differ between releases
}

// Lower returns the program of s.
func (s Script) Lower() Lowered {
	w := s.replay()
	w.finish()
	return Lowered{Program: &prog.Program{Steps: w.steps}, Calls: w.calls}
}

func (s Script) replay() *world {
	w := newWorld()
	w.measuresMemory = slices.ContainsFunc(s.Ops, func(op Op) bool { return op.Name == "hipMemGetInfo" })
	for _, op := range s.Ops {
		w.try(op, nil)
	}
	return w
}

// Through returns s without the ops after the one with an ID. It returns s if there is none.
func (s Script) Through(id int) Script {
	i := slices.IndexFunc(s.Ops, func(op Op) bool { return op.ID == id })
	if i < 0 {
		return s
	}
	return Script{slices.Clone(s.Ops[:i+1])}
}

// Without returns s without the op with an ID.
func (s Script) Without(id int) Script {
	return Script{slices.DeleteFunc(slices.Clone(s.Ops), func(op Op) bool { return op.ID == id })}
}

// Check returns an error for a script that was read from a file and that this package cannot have made.
// An op that the table lacks is no error, since lowering leaves it out.
func (s Script) Check() error {
	if len(s.Ops) > MaxOps {
		return fmt.Errorf("a script may have %d ops, not %d", MaxOps, len(s.Ops))
	}
	taken := map[int]bool{}
	for i, op := range s.Ops {
		if op.ID < 1 || op.ID > maxID || taken[op.ID] {
			return fmt.Errorf("op %d: %d is not an unused id from 1 to %d", i+1, op.ID, maxID)
		}
		taken[op.ID] = true
	}
	return nil
}

// maxID keeps the IDs that mutation adds far from overflow.
const maxID = 1 << 30
