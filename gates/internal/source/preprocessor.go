package source

import (
	"regexp"
	"slices"

	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
)

// group is an open #if, with its #elif and #else.
type group struct {
	outside *Branch
	site    *Site // of the newest #if or #elif, if that tests a version
	// disabled is set in #if 0, and wasDisabled in one around this group.
	disabled, wasDisabled bool
}

// preprocessor follows the directives of a C file.
type preprocessor struct {
	*finder
	groups []group
	branch *Branch
}

var separator = lex.Token{Text: ";", Kind: lex.Symbol}

// preprocess finds the conditions of #if and #elif, and returns the rest of
// the code with the bodies of macros, each as a statement.
func (f *finder) preprocess(code []lex.Token) []lex.Token {
	p := preprocessor{finder: f}
	var rest []lex.Token
	for len(code) > 0 {
		end := slices.IndexFunc(code, func(token lex.Token) bool { return token.Kind == lex.Newline })
		if end < 0 {
			end = len(code)
		}
		line := code[:end]
		code = code[min(end+1, len(code)):]
		if len(line) < 2 || line[0].Text != "#" {
			rest = p.read(rest, line)
			continue
		}
		switch directive := line[1].Text; directive {
		case "define":
			rest = append(p.read(append(rest, separator), macroBody(line[2:])), separator)
		case "error":
			if p.branch != nil && p.groups[len(p.groups)-1].outside != p.branch {
				p.branch.Site.Enforces = true
			}
		default:
			if site := p.follow(directive, line[2:]); site != nil {
				site.Line = line[0].Line
			}
		}
	}
	return rest
}

// follow enters or leaves a branch. It returns the version condition that the directive tests, if any.
func (p *preprocessor) follow(directive string, operands []lex.Token) *Site {
	if directive == "if" || directive == "ifdef" || directive == "ifndef" {
		p.groups = append(p.groups, group{outside: p.branch, wasDisabled: p.disabled()})
	}
	if len(p.groups) == 0 {
		return nil
	}
	top := &p.groups[len(p.groups)-1]
	switch directive {
	case "endif":
		p.branch, p.groups = top.outside, p.groups[:len(p.groups)-1]
		return nil
	case "else", "elif", "elifdef", "elifndef":
		if top.site != nil {
			top.site.Else = &Branch{Site: top.site}
			p.branch = top.site.Else
		}
		top.site, top.disabled = nil, false
	}
	if directive != "if" && directive != "elif" || top.wasDisabled {
		return nil
	}
	top.disabled = len(operands) == 1 && operands[0].Text == "0"
	if top.site = p.add(operands); top.site != nil {
		top.site.Within, top.site.Then = p.branch, &Branch{Site: top.site, When: true}
		p.branch = top.site.Then
	}
	return top.site
}

func (p *preprocessor) disabled() bool {
	if len(p.groups) == 0 {
		return false
	}
	top := p.groups[len(p.groups)-1]
	return top.disabled || top.wasDisabled
}

var hipFunction = regexp.MustCompile(`^hip[A-Z]\w*$`)

// read appends a line of code to rest, and notes its calls in the current branch.
func (p *preprocessor) read(rest, line []lex.Token) []lex.Token {
	const mostCalls = 1000 // more than HIP has functions
	if p.disabled() {
		return rest
	}
	for i, token := range line {
		if p.branch != nil && i+1 < len(line) && line[i+1].Text == "(" && hipFunction.MatchString(token.Text) {
			// After a type, the name is a project's stand-in for a missing function, and not a call.
			declared := len(rest) > 0 && rest[len(rest)-1].Kind == lex.Name && rest[len(rest)-1].Text != "return" && rest[len(rest)-1].Text != "else"
			if !declared && len(p.branch.Calls) < mostCalls && !slices.Contains(p.branch.Calls, token.Text) {
				p.branch.Calls = append(p.branch.Calls, token.Text)
			}
		}
		rest = append(rest, token)
	}
	return rest
}

// macroBody drops the name and the parameters of a #define.
func macroBody(definition []lex.Token) []lex.Token {
	start := 1
	if len(definition) > 1 && definition[1].Text == "(" && !definition[1].Spaced {
		start = closing(definition, 1) + 1
	}
	return definition[min(start, len(definition)):]
}
