package source

import (
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/condition"
	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
)

// joinLines turns the line ends of Python or Julia into separators where they end a statement, and drops the others.
func joinLines(scope condition.Scope, code []lex.Token) []lex.Token {
	var joined []lex.Token
	depth := 0
	for _, token := range code {
		if depth = max(depth+token.Nesting(), 0); token.Kind == lex.Newline {
			if len(joined) == 0 || depth > 0 {
				continue
			}
			if last := joined[len(joined)-1].Text; last == ";" || scope.Logical(last) != condition.Other || condition.IsComparison(last) {
				continue
			}
			token = separator
		}
		joined = append(joined, token)
	}
	return joined
}

// statements finds the comparisons of versions in ordinary code, wherever they stand.
func (f *finder) statements(code []lex.Token) {
	for i := 0; i < len(code) && !f.stopped; i++ {
		if code[i].Kind != lex.Name || f.track(code, i) || !f.scope.Mentions(code[i]) {
			continue
		}
		start, end, found := f.around(code, i)
		if !found {
			i = max(i, end-1)
			continue
		}
		for j := start; j < end; j++ {
			f.track(code, j) // a walrus names a version that the same condition uses
		}
		if site := f.add(code[start:end]); site != nil {
			asserts := func(token lex.Token) bool { return strings.HasSuffix(token.Text, "assert") }
			raises := slices.ContainsFunc(code[start:end], func(token lex.Token) bool { return token.Text == "error" || token.Text == "throw" })
			site.Enforces = raises || refuses(code[end:]) || slices.ContainsFunc(code[max(start-2, 0):start], asserts)
		}
		i = end - 1
	}
}

// track reports whether the name at i is being given a value, and notes if that is a version.
func (f *finder) track(code []lex.Token, i int) bool {
	name := code[i].Text
	switch {
	case f.scope.Dialect == lex.C && i >= 3 && code[i-1].Text == "&" && (code[i-2].Text == "(" || code[i-2].Text == ","):
		delete(f.scope.Aliases, name)
		if code[i-3].Text == "hipRuntimeGetVersion" {
			f.scope.Aliases[name] = condition.Variable{Family: name, Encoding: condition.Long}
		}
		return true
	case i+2 < len(code) && (code[i+1].Text == "=" || code[i+1].Text == ":="):
		const longest = 64 // tokens; no form of a version has more
		names, start := []string{name}, i
		for ; f.scope.Dialect == lex.Python && start >= 2 && len(names) < 3 && code[start-1].Text == ","; start -= 2 {
			names = slices.Insert(names, 0, code[start-2].Text)
		}
		// In Python, = inside a statement gives a keyword argument.
		if f.scope.Dialect != lex.Python || code[i+1].Text == ":=" || start == 0 || code[start-1].Text == ";" || code[start-1].Text == ":" {
			f.assign(names, code[i+2:edge(code[:min(len(code), i+longest)], i+2, +1, boundaries)])
		}
		return true
	}
	return false
}

// assign notes what names hold after being given a value; several unpack it.
func (f *finder) assign(names []string, value []lex.Token) {
	variable, known := f.scope.Variable(value)
	takenApart := slices.ContainsFunc(value, f.scope.Mentions) && !f.compares(value) &&
		slices.ContainsFunc(value, func(token lex.Token) bool { return strings.HasSuffix(token.Text, ".split") })
	for index, name := range names {
		part, understood := variable, known
		if len(names) > 1 {
			part, understood = variable.Part(index)
			understood = understood && known && variable.Encoding == condition.Tuple
		}
		switch {
		case understood:
			f.scope.Aliases[name] = part
		case takenApart:
			f.scope.Aliases[name] = condition.Variable{Encoding: condition.Opaque}
		default:
			delete(f.scope.Aliases, name)
		}
	}
}

var (
	// boundaries are the tokens that no condition reaches across.
	boundaries   = strings.Fields("; , : ? = += -= |= &= => { } if elif elseif else while for return assert lambda end IF ELIF")
	statementEnd = []string{separator.Text}
)

// edge returns the bound, as for a slice, of the expression around position i
// in the given direction. It gives up just beyond the longest condition that is read.
func edge(code []lex.Token, i, step int, stops []string) int {
	depth := 0
	for count := 0; count <= condition.MaxTokens && i >= 0 && i < len(code); i, count = i+step, count+1 {
		token := code[i]
		if depth == 0 && slices.Contains(stops, token.Text) {
			break
		}
		if depth += step * token.Nesting(); depth < 0 {
			break
		}
	}
	if step < 0 {
		return i + 1
	}
	return i
}

// around returns the bounds of the condition that holds the mention at i: the
// nearest expression that compares it, with any logic around that.
func (f *finder) around(code []lex.Token, i int) (start, end int, found bool) {
	from, to := i, i+1
	for range condition.MaxDepth + 2 {
		from, to = edge(code, from-1, -1, boundaries), edge(code, to, +1, boundaries)
		if !f.spend(to-from, code[i].Line) {
			return 0, 0, false
		}
		if found = found || f.compares(code[from:to]); found {
			start, end = from, to
		}
		if to-from > condition.MaxTokens {
			return from, to, found
		}
		grouped := from > 0 && to < len(code) && code[from-1].Text == "(" && code[to].Text == ")" && !f.calls(code[:from-1])
		if !grouped && (found || f.scope.Dialect != lex.Python) {
			break
		}
		// Python takes the version apart in calls, so its comparison may be outside them.
		if !grouped {
			from, to = edge(code, from-1, -1, statementEnd), edge(code, to, +1, statementEnd)
			f.effort += to - from
		}
		if from == 0 || to == len(code) || !code[from-1].Opens() || !code[to].Closes() {
			break
		}
		from, to = from-1, to+1
	}
	for found && end-1 > i && f.scope.Logical(code[end-1].Text) != condition.Other {
		end-- // Julia's `old && return`
	}
	return start, end, found
}

// calls reports whether a parenthesis after these tokens belongs to a call, or to C's if or while.
func (f *finder) calls(before []lex.Token) bool {
	if len(before) == 0 {
		return false
	}
	last := before[len(before)-1]
	keyword := last.Text == "not" || f.scope.Logical(last.Text) != condition.Other || last.Text == "return" || f.scope.Dialect != lex.C && slices.Contains(boundaries, last.Text)
	return last.Text == ")" || last.Text == "]" || last.Kind == lex.Name && !keyword
}

// compares reports whether an expression, outside its brackets, has a clause that compares a version.
func (f *finder) compares(tokens []lex.Token) bool {
	depth, operators, mentioned := 0, "", false
	// In C++, a < followed by a > is a template's.
	settled := func() bool {
		return mentioned && operators != "" && (f.scope.Dialect != lex.C || !strings.Contains(operators, "<>"))
	}
	for i, token := range tokens {
		switch depth += token.Nesting(); {
		case depth == 0 && f.scope.Logical(token.Text) != condition.Other:
			if settled() {
				return true
			}
			operators, mentioned = "", false
		case depth == 0 && token.Kind == lex.Symbol && condition.IsComparison(token.Text):
			operators += token.Text
		case f.scope.Mentions(token):
			mentioned = true
			called := i+1 < len(tokens) && tokens[i+1].Text == "("
			if called && (strings.HasSuffix(token.Text, ".startswith") || strings.HasPrefix(token.Text, "PETSC_PKG_HIP_VERSION_")) {
				return true
			}
		}
	}
	return settled()
}
