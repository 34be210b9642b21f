// Package hip is the language in which cases are written.
//
// A case is a Go function that describes a program of package prog. It runs before any
// runtime is loaded, and its values are only names for what the calls will give.
//
// A call must succeed unless it is made through Expect, Refuse or Try. The first
// call or check that goes wrong ends the program.
package hip

import (
	"strconv"

	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// T collects the steps of a program.
type T struct {
	*builder
	want prog.Want // for calls made through this T
}

type builder struct {
	steps []prog.Step
	open  [][]prog.Step // the bodies that are being collected, outermost first
	names map[string]int
}

// Build returns the program that describe describes.
func Build(describe func(*T)) *prog.Program {
	t := &T{builder: &builder{names: map[string]int{}}}
	describe(t)
	return &prog.Program{Steps: t.steps}
}

func (b *builder) add(s prog.Step) {
	if depth := len(b.open); depth > 0 {
		b.open[depth-1] = append(b.open[depth-1], s)
		return
	}
	b.steps = append(b.steps, s)
}

// addWithBody adds a step whose body is the steps that describe adds.
func (b *builder) addWithBody(s prog.Step, describe func()) {
	b.open = append(b.open, nil)
	describe()
	last := len(b.open) - 1
	s.Body = b.open[last]
	b.open = b.open[:last]
	b.add(s)
}

// declare declares a zeroed variable outside all bodies, so that later steps can use it. Its name is made unique.
func (b *builder) declare(ctype, name string) variable {
	b.names[name]++
	if count := b.names[name]; count > 1 {
		name += strconv.Itoa(count)
	}
	b.steps = append(b.steps, prog.Step{Action: prog.Declare, Name: name, Type: ctype})
	return variable(name)
}

// EndSetup marks all that came before as set-up. A failure there says nothing about the claim, and skips the case.
func (t *T) EndSetup() { t.add(prog.Step{Action: prog.EndSetup}) }
