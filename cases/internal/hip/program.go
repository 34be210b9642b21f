// Package hip is the language in which cases are written.
//
// A case is a Go function that describes a program. It runs before any runtime
// is loaded, and its values are only names for what the calls will give, so it
// cannot choose by release. The program is then either run through hipcgo or
// printed as C++. Every step defines both meanings side by side.
//
// A call must succeed unless it is made through Expect, Refuse or Try. The first
// call or check that goes wrong ends the program.
package hip

import (
	"slices"
	"strconv"
)

// Program is the steps of a case.
type Program struct {
	steps     []step
	functions []string // every HIP function that it calls
	hasSetup  bool
	hasGate   bool
}

// step is one statement.
type step struct {
	code string // C++, unless the steps before it say it all; a step with a body is closed by end
	note string // a comment, which is no part of the program's identity
	body []step
	end  string
	// run returns nil to go on. It may be nil for a step that only C++ needs.
	run func(*machine) error
}

// T collects the steps of a program.
type T struct {
	*builder
	want expectation // for calls made through this T
}

type builder struct {
	program Program
	open    [][]step // the bodies that are being collected, outermost first
	names   map[string]int
}

// Build returns the program that describe describes.
func Build(describe func(*T)) *Program {
	t := &T{builder: &builder{names: map[string]int{}}}
	describe(t)
	return &t.program
}

// Functions returns the HIP functions that p calls, in the order of their first calls.
func (p *Program) Functions() []string { return slices.Clone(p.functions) }

func (b *builder) add(s step) {
	if depth := len(b.open); depth > 0 {
		b.open[depth-1] = append(b.open[depth-1], s)
		return
	}
	b.program.steps = append(b.program.steps, s)
}

// collect returns the steps that describe adds.
func (b *builder) collect(describe func()) []step {
	b.open = append(b.open, nil)
	describe()
	last := len(b.open) - 1
	body := b.open[last]
	b.open = b.open[:last]
	return body
}

// declare declares a zeroed variable outside all bodies, so that later steps can use it, and returns its unique name.
func (b *builder) declare(ctype, name string) string {
	b.names[name]++
	if count := b.names[name]; count > 1 {
		name += strconv.Itoa(count)
	}
	if ctype[len(ctype)-1] != '*' {
		ctype += " "
	}
	b.program.steps = append(b.program.steps, step{code: ctype + name + "{};"})
	return name
}

// EndSetup marks all that came before as set-up. A failure there says nothing about the claim, and skips the case.
func (t *T) EndSetup() {
	t.program.hasSetup = true
	t.add(step{code: "failure = 1;", note: "The set-up is done: the claim starts here.", run: func(m *machine) error {
		m.inSetup = false
		return nil
	}})
}
