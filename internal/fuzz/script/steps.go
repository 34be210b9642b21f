package script

import "github.com/hipmatrix/hipmatrix/internal/prog"

// Sizes.
const (
	kib  = 1 << 10
	mib  = 1 << 20
	page = 4 * kib
)

var (
	null       = prog.Expr{Op: prog.Null}
	lastStatus = prog.Expr{Op: prog.Status}

	success   = prog.Want{}
	refusal   = prog.Want{Refusal: true}
	anyStatus = prog.Want{Anything: true}
)

func number(n int64) prog.Expr       { return prog.Expr{Op: prog.Number, N: n} }
func constant(name string) prog.Expr { return prog.Expr{Op: prog.Constant, Name: name} }
func text(s string) prog.Expr        { return prog.Expr{Op: prog.Text, Name: s} }
func valueOf(name string) prog.Expr  { return prog.Expr{Op: prog.Variable, Name: name} }

func addressOf(name string) prog.Expr      { return prog.Expr{Op: prog.AddressOf, Name: name} }
func cast(ctype string, n int64) prog.Expr { return prog.Expr{Op: prog.Cast, Name: ctype, N: n} }
func words(all ...prog.Expr) prog.Expr     { return prog.Expr{Op: prog.Words, Args: all} }
func minus(a, b prog.Expr) prog.Expr       { return prog.Expr{Op: prog.Minus, Args: []prog.Expr{a, b}} }

func fieldOf(name, field string) prog.Expr {
	return prog.Expr{Op: prog.Variable, Name: name, Field: field}
}

func as(ctype string, e prog.Expr) prog.Expr {
	return prog.Expr{Op: prog.As, Name: ctype, Args: []prog.Expr{e}}
}

func offsetBy(address prog.Expr, bytes int64) prog.Expr {
	if bytes == 0 {
		return address
	}
	return prog.Expr{Op: prog.Offset, Args: []prog.Expr{address, number(bytes)}}
}

// heapOf takes whole pages from the C library.
func heapOf(size int64) prog.Expr {
	return prog.Expr{Op: prog.Heap, Args: []prog.Expr{number((size + page - 1) / page * page)}}
}

func setStep(name, field string, value prog.Expr) prog.Step {
	return prog.Step{Action: prog.Set, Name: name, Field: field, Args: []prog.Expr{value}}
}

func fillStep(address prog.Expr, length int64, value byte) prog.Step {
	return prog.Step{Action: prog.Fill, Args: []prog.Expr{address}, Spans: []prog.Span{{Length: length, Byte: value}}}
}

func comparison(action prog.Action, note string, a prog.Expr, relation prog.Relation, b prog.Expr) prog.Step {
	return prog.Step{Action: action, Note: note, Relation: relation, Args: []prog.Expr{a, b}}
}
