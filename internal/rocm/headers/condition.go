package headers

import (
	"fmt"
	"strconv"
	"strings"
)

// evaluate decides the condition of an #if.
func (p *preprocessor) evaluate(tokens []string) (bool, error) {
	var resolved []string
	for c := (cursor{tokens}); len(c.rest) > 0; {
		token := c.next()
		if token == "defined" {
			bracketed := c.accept("(")
			name := c.next()
			if !isName(name) || bracketed && !c.accept(")") {
				return false, malformed(tokens)
			}
			_, defined := p.macros[name]
			token = strconv.FormatInt(truth(defined), 10)
		}
		resolved = append(resolved, token)
	}
	expanded, err := p.expand(resolved, nil)
	if err != nil {
		return false, err
	}
	e := expression{cursor: cursor{expanded}}
	value := e.binary(1)
	if e.malformed || len(e.rest) > 0 {
		return false, malformed(tokens)
	}
	return value != 0, nil
}

func malformed(condition []string) error {
	return fmt.Errorf("the condition %q cannot be evaluated", strings.Join(condition, " "))
}

type expression struct {
	cursor
	malformed bool
}

type binaryOperator struct {
	precedence int
	apply      func(a, b int64) int64
}

// binaryOperators are those that conditions on versions and platforms use. Any other makes a condition malformed.
var binaryOperators = map[string]binaryOperator{
	"||":  {1, func(a, b int64) int64 { return truth(a != 0 || b != 0) }},
	"or":  {1, func(a, b int64) int64 { return truth(a != 0 || b != 0) }},
	"&&":  {2, func(a, b int64) int64 { return truth(a != 0 && b != 0) }},
	"and": {2, func(a, b int64) int64 { return truth(a != 0 && b != 0) }},
	"|":   {3, func(a, b int64) int64 { return a | b }},
	"&":   {4, func(a, b int64) int64 { return a & b }},
	"==":  {5, func(a, b int64) int64 { return truth(a == b) }},
	"!=":  {5, func(a, b int64) int64 { return truth(a != b) }},
	"<":   {6, func(a, b int64) int64 { return truth(a < b) }},
	"<=":  {6, func(a, b int64) int64 { return truth(a <= b) }},
	">":   {6, func(a, b int64) int64 { return truth(a > b) }},
	">=":  {6, func(a, b int64) int64 { return truth(a >= b) }},
	"+":   {7, func(a, b int64) int64 { return a + b }},
	"-":   {7, func(a, b int64) int64 { return a - b }},
	"*":   {8, func(a, b int64) int64 { return a * b }},
}

// binary reads operands that are joined by operators of at least some precedence.
func (e *expression) binary(least int) int64 {
	value := e.operand()
	for binaryOperators[e.peek()].precedence >= least {
		operator := binaryOperators[e.next()]
		value = operator.apply(value, e.binary(operator.precedence+1))
	}
	return value
}

func (e *expression) operand() int64 {
	switch token := e.next(); {
	case token == "!" || token == "not":
		return truth(e.operand() == 0)
	case token == "-":
		return -e.operand()
	case token == "(":
		value := e.binary(1)
		e.malformed = !e.accept(")") || e.malformed
		return value
	case isName(token):
		if e.peek() == "(" {
			e.group() // It asks the compiler about itself, as __has_feature does. The plainest compiler says no.
		}
		return truth(token == "true")
	default:
		value, err := strconv.ParseInt(strings.TrimRight(strings.ReplaceAll(token, "'", ""), "uUlL"), 0, 64)
		e.malformed = e.malformed || err != nil
		return value
	}
}

func truth(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
