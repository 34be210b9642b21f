package hip

import "github.com/hipmatrix/hipmatrix/internal/prog"

// Expect makes the call that follows the dot demand one of these statuses.
func (t *T) Expect(statuses ...Constant) *T {
	var want prog.Want
	for _, status := range statuses {
		want.OneOf = append(want.OneOf, string(status))
	}
	return &T{t.builder, want}
}

// Refuse makes the call that follows the dot demand any status but success.
func (t *T) Refuse() *T { return &T{t.builder, prog.Want{Refusal: true}} }

// Try lets the call that follows the dot return anything.
func (t *T) Try() *T { return &T{t.builder, prog.Want{Anything: true}} }

// Status is what the latest call returned, at the time that it is looked at.
func (t *T) Status() Value { return Value{Op: prog.Status} }

// call adds a call of a HIP function.
func (t *T) call(function string, arguments ...Operand) {
	t.add(prog.Step{Action: prog.Call, Name: function, Args: expressions(arguments...), Want: t.want})
}

// variable is the name of a variable. As an operand, it stands for its address.
type variable string

func (v variable) expr() prog.Expr { return prog.Expr{Op: prog.AddressOf, Name: string(v)} }

// contents stands for a struct that a call takes by value.
func (v variable) contents() Value { return Value{Op: prog.Contents, Name: string(v)} }

// get is a member of v; "" names a scalar itself.
func (v variable) get(member string) Value {
	return Value{Op: prog.Variable, Name: string(v), Field: member}
}

// field is a value for a member of a variable; for a scalar, its name is empty.
type field struct {
	name  string
	value Operand
}

// variable adds a variable that is zero, but for the given fields, whenever the next step gets it.
func (t *T) variable(ctype, name string, given ...field) variable {
	v := t.declare(ctype, name)
	if len(t.open) > 0 {
		t.add(prog.Step{Action: prog.Clear, Name: string(v)})
	}
	for _, f := range given {
		t.set(v, f)
	}
	return v
}

func (t *T) set(v variable, f field) {
	t.add(prog.Step{Action: prog.Set, Name: string(v), Field: f.name, Args: expressions(f.value)})
}

// create adds a call whose first parameter receives a pointer, handle or number, and returns that.
func (t *T) create(function, ctype, name string, rest ...Operand) Value {
	result := t.variable(ctype, name)
	t.call(function, append([]Operand{result}, rest...)...)
	return result.get("")
}

// query is like create, for a call whose last parameter receives the answer.
func (t *T) query(function, ctype, name string, first ...Operand) Value {
	result := t.variable(ctype, name)
	t.call(function, append(first, result)...)
	return result.get("")
}
