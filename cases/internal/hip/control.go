package hip

import "github.com/hipmatrix/hipmatrix/internal/prog"

// Condition compares an observed value with an expected one.
type Condition struct {
	observed Value
	relation prog.Relation
	expected Operand
}

// Is is the condition that v equals other.
func (v Value) Is(other Operand) Condition { return Condition{v, prog.Equal, other} }

// IsNot is the condition that v differs from other.
func (v Value) IsNot(other Operand) Condition { return Condition{v, prog.Unequal, other} }

// AtLeast is the condition that v is other or more.
func (v Value) AtLeast(other Operand) Condition { return Condition{v, prog.AtLeast, other} }

// AtMost is the condition that v is other or less.
func (v Value) AtMost(other Operand) Condition { return Condition{v, prog.AtMost, other} }

func (c Condition) step(action prog.Action, note string) prog.Step {
	return prog.Step{Action: action, Relation: c.relation, Args: expressions(c.observed, c.expected), Note: note}
}

// Check demands a condition. what names the observed value: "the memory type".
func (t *T) Check(what string, c Condition) { t.add(c.step(prog.Check, what)) }

// NotNull demands that a call has given a pointer, and returns it.
func (t *T) NotNull(p Pointer) Pointer {
	t.Check("the pointer", p.IsNot(Null))
	return p
}

// Need skips the case unless a condition holds. what names the thing needed: "a discrete GPU".
func (t *T) Need(what string, c Condition) { t.add(c.step(prog.Need, what)) }

// Let keeps the present value of a number under a name.
func (t *T) Let(name string, v Value) Value { return t.keep("int64_t", name, v) }

func (t *T) keep(ctype, name string, v Value) Value {
	kept := t.declare(ctype, name)
	t.set(kept, field{"", v})
	return kept.get("")
}

// If does body where a condition holds.
func (t *T) If(c Condition, body func()) { t.addWithBody(c.step(prog.If, ""), body) }

// Repeat does body a number of times.
func (t *T) Repeat(times int, body func()) {
	t.addWithBody(prog.Step{Action: prog.Repeat, Count: times}, body)
}

// BreakIf leaves the innermost Repeat where a condition holds.
func (t *T) BreakIf(c Condition) { t.add(c.step(prog.BreakIf, "")) }

// OnAnotherThread does body on a thread that has not used the runtime before, and waits for it.
func (t *T) OnAnotherThread(body func()) { t.addWithBody(prog.Step{Action: prog.OnThread}, body) }

// InAnotherProcess does body in a second process, and waits for it.
// Of this process's values, body can use only the handle.
func (t *T) InAnotherProcess(handle Handle, body func()) {
	outer := t.steps
	t.steps = nil // so that the body's variables are declared in it
	body()
	t.steps = append(outer, prog.Step{Action: prog.InChild, Name: string(handle.name), Body: t.steps})
}
