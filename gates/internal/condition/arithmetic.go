package condition

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
)

// term is a compiled integer expression.
type term func(World) int64

// arithmetic compiles integer expressions, and notes what is in them.
type arithmetic struct {
	scope    Scope
	variable Variable
	literals []int64
}

func (a *arithmetic) compile(tokens []lex.Token, depth int) (term, error) {
	switch {
	case len(tokens) == 0:
		return nil, errors.New("an operand is missing")
	case depth > MaxDepth:
		return nil, errTooDeep
	case enclosed(tokens):
		return a.compile(tokens[1:len(tokens)-1], depth+1)
	}
	if variable, known := a.scope.Variable(tokens); known && variable.Encoding < Dotted {
		if a.variable.Family != "" && a.variable.Family != variable.Family {
			return nil, fmt.Errorf("it computes with both %s and %s", a.variable.Family, variable.Family)
		}
		a.variable = variable
		return variable.Number, nil
	}
	levels := [][]string{{"+", "-"}, {"*", "/", "%"}}
	if a.scope.Dialect != lex.C {
		levels[1] = []string{"*", "%"} // their / is not integer division
	}
	for _, level := range levels {
		if at := outer(tokens, func(text string) bool { return slices.Contains(level, text) }); len(at) > 0 {
			return a.binary(tokens, at[len(at)-1], depth+1)
		}
	}
	if tokens[0].Text == "BOOST_VERSION_NUMBER" && enclosed(tokens[1:]) {
		return a.boostNumber(tokens[2:len(tokens)-1], depth+1)
	}
	return a.literal(tokens)
}

func (a *arithmetic) binary(tokens []lex.Token, at, depth int) (term, error) {
	left, err := a.compile(tokens[:at], depth)
	if err != nil {
		return nil, err
	}
	right, err := a.compile(tokens[at+1:], depth)
	if err != nil {
		return nil, err
	}
	switch tokens[at].Text {
	case "+":
		return func(w World) int64 { return left(w) + right(w) }, nil
	case "-":
		return func(w World) int64 { return left(w) - right(w) }, nil
	case "*":
		return func(w World) int64 { return left(w) * right(w) }, nil
	}
	divisor := right(World{})
	if divisor == 0 || slices.ContainsFunc(tokens[at+1:], a.scope.Mentions) {
		return nil, fmt.Errorf("`%s` may divide by zero", lex.Join(tokens))
	}
	if tokens[at].Text == "/" {
		return func(w World) int64 { return left(w) / divisor }, nil
	}
	return func(w World) int64 { return left(w) % divisor }, nil
}

func (a *arithmetic) boostNumber(tokens []lex.Token, depth int) (term, error) {
	var parts []term
	for _, argument := range cut(tokens, outer(tokens, func(text string) bool { return text == "," })) {
		part, err := a.compile(argument, depth)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	if len(parts) != 3 {
		return nil, errors.New("BOOST_VERSION_NUMBER takes three numbers")
	}
	return func(w World) int64 { return parts[0](w)%100*10_000_000 + parts[1](w)%100*100_000 + parts[2](w)%100_000 }, nil
}

func (a *arithmetic) literal(tokens []lex.Token) (term, error) {
	token := tokens[0]
	if value, constant := a.scope.Constants[token.Text]; constant {
		token = value
	}
	digits := strings.TrimRight(strings.ReplaceAll(token.Text, "'", ""), "uUlL")
	number, err := strconv.ParseInt(digits, 0, 64)
	switch {
	case len(tokens) == 1 && err == nil:
		a.literals = append(a.literals, number)
		return func(World) int64 { return number }, nil
	case slices.ContainsFunc(tokens, a.scope.Mentions):
		return nil, fmt.Errorf("the form of `%s` is not known", lex.Join(tokens))
	default:
		return nil, fmt.Errorf("`%s` is not a known whole number", lex.Join(tokens))
	}
}
