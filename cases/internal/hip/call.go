package hip

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/hipcgo"
)

// expectation is what a call must return. Its zero value demands success.
type expectation struct {
	oneOf    []Constant
	refusal  bool
	anything bool
}

// Expect makes the call that follows the dot demand one of these statuses.
func (t *T) Expect(statuses ...Constant) *T { return &T{t.builder, expectation{oneOf: statuses}} }

// Refuse makes the call that follows the dot demand any status but success.
func (t *T) Refuse() *T { return &T{t.builder, expectation{refusal: true}} }

// Try lets the call that follows the dot return anything.
func (t *T) Try() *T { return &T{t.builder, expectation{anything: true}} }

// Status is what the latest call returned, at the time that it is looked at.
func (t *T) Status() Value {
	return Value{
		text: "status",
		eval: func(m *machine) int64 { return int64(m.status) },
		show: func(_ *machine, n int64) string { return hipcgo.Status(n).String() },
	}
}

func (e expectation) code(call string) string {
	switch {
	case e.anything:
		return "status = " + call + ";"
	case e.refusal:
		return "EXPECT(" + call + ", status != hipSuccess);"
	case e.oneOf == nil:
		return "OK(" + call + ");"
	}
	return "EXPECT(" + call + ", status == " + e.names(" || status == ") + ");"
}

func (e expectation) names(separator string) string {
	var names []string
	for _, status := range e.oneOf {
		names = append(names, string(status))
	}
	return strings.Join(names, separator)
}

// judge reports whether a status is acceptable, and what would be.
func (e expectation) judge(status hipcgo.Status) (ok bool, expected string) {
	switch {
	case e.anything:
		return true, ""
	case e.refusal:
		return status != hipcgo.Success, "an error"
	case e.oneOf == nil:
		return status == hipcgo.Success, string(Success)
	}
	return slices.Contains(e.oneOf, Constant(status.String())), e.names(" or ")
}

// call adds a call of a HIP function.
func (t *T) call(function string, arguments ...argument) {
	if !slices.Contains(t.program.functions, function) {
		t.program.functions = append(t.program.functions, function)
	}
	texts := make([]string, len(arguments))
	for i, argument := range arguments {
		texts[i] = argument.code()
	}
	want := t.want
	t.add(step{code: want.code(function + "(" + strings.Join(texts, ", ") + ")"), run: func(m *machine) (err error) {
		bound := make([]hipcgo.Argument, len(arguments))
		for i, argument := range arguments {
			bound[i] = argument.bind(m)
		}
		if m.status, err = m.library.Call(function, bound...); err != nil {
			return err
		}
		ok, expected := want.judge(m.status)
		if !ok || slices.Contains(m.about, function) || !slices.Contains(m.about, m.blamed) {
			m.blamed = function
		}
		if !ok {
			return m.failure(fmt.Sprintf("%s gave %s, not %s", function, m.status, expected), m.status.String(), expected)
		}
		return nil
	}})
}

// variable is passed to a call by its address.
type variable struct {
	hipcgo.Variable
	given []field
}

// field is a value for a member of a variable; for a scalar, its name is empty.
type field struct {
	name  string
	value Operand
}

// variable adds a variable that is zero, but for the given fields, whenever a call gets it.
func (t *T) variable(ctype, name string, given ...field) *variable {
	v := &variable{hipcgo.Variable{Name: t.declare(ctype, name), Type: ctype}, given}
	if len(t.open) > 0 {
		t.add(step{code: v.Name + " = {};"})
	}
	for _, f := range given {
		t.add(step{code: v.member(f.name) + " = " + f.value.code() + ";"})
	}
	return v
}

func (v *variable) member(name string) string { return strings.TrimSuffix(v.Name+"."+name, ".") }
func (v *variable) code() string              { return "&" + v.Name }

func (v *variable) bind(m *machine) hipcgo.Argument {
	v.Fields = map[string]int64{}
	for _, f := range v.given {
		v.Fields[f.name] = f.value.value().eval(m)
	}
	return &v.Variable
}

// number is a member of v after the call; "" names a scalar itself.
func (v *variable) number(member string) Value {
	return Value{text: v.member(member), eval: func(*machine) int64 { return v.Fields[member] }}
}

// address is like number, for a pointer or handle.
func (v *variable) address(member string) Value {
	value := v.number(member)
	value.show = showAddress
	return value
}

// enum is like number, for a value that is named by the constants with a prefix.
func (v *variable) enum(member, prefix string) Value {
	value := v.number(member)
	value.show = func(m *machine, n int64) string { return m.library.Name(prefix, n) }
	return value
}

// create adds a call whose first parameter receives a pointer or handle, and returns that.
func (t *T) create(function, ctype, name string, rest ...argument) Value {
	result := t.variable(ctype, name)
	t.call(function, append([]argument{result}, rest...)...)
	return result.address("")
}

// query adds a call whose last parameter receives the answer, and returns that variable.
func (t *T) query(function, ctype, name string, first ...argument) *variable {
	result := t.variable(ctype, name)
	t.call(function, append(first, result)...)
	return result
}
