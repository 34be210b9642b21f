package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/condition"
	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
)

// group is an open #if, with its #elif and #else.
type group struct {
	outside *Branch
	site    *Site // of the newest #if or #elif, if that tests a version
	// disabled is set in #if 0, and wasDisabled in one around this group.
	disabled, wasDisabled bool
	// featureTested is set if this group or one around it may ask for a feature by another way than its version.
	featureTested bool
	// undefined is the name in the #ifndef that opened the group, if one did.
	undefined string
	// asks is the system that the newest directive of the group tests for. rest is the one that is left for its further
	// branches, and only the one to which the present branch is limited.
	asks, rest, only condition.System
}

// preprocessor follows the directives of a C file.
type preprocessor struct {
	*finder
	groups []group
	branch *Branch
	// types holds the variables that were last declared with one of HIP's types.
	types map[string]string
	// spelled says for each parameter of the file's macros whether only its spelling is used.
	spelled map[string][]bool
}

var separator = lex.Token{Text: ";", Kind: lex.Symbol}

// preprocess finds the conditions of #if and #elif, and returns the rest of
// the code with the bodies of macros, each as a statement.
func (f *finder) preprocess(code []lex.Token) []lex.Token {
	p := preprocessor{finder: f, types: map[string]string{}, spelled: map[string][]bool{}}
	var rest []lex.Token
	for len(code) > 0 {
		end := slices.IndexFunc(code, func(token lex.Token) bool { return token.Kind == lex.Newline })
		if end < 0 {
			end = len(code)
		}
		line := code[:end]
		code = code[min(end+1, len(code)):]
		if len(line) < 2 || line[0].Text != "#" {
			rest = p.read(rest, line, false)
			continue
		}
		switch directive := line[1].Text; directive {
		case "define":
			if len(line) > 2 {
				p.define(line[2].Text)
				p.noteParameters(line[2:])
			}
			rest = append(p.read(append(rest, separator), macroBody(line[2:]), true), separator)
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
		opened := group{outside: p.branch, wasDisabled: p.disabled()}
		opened.featureTested = len(p.groups) > 0 && p.groups[len(p.groups)-1].featureTested
		if len(p.groups) > 0 {
			opened.rest = p.groups[len(p.groups)-1].only
		}
		if directive == "ifndef" && len(operands) == 1 {
			opened.undefined = operands[0].Text
		}
		p.groups = append(p.groups, opened)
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
	top.followSystem(directive, operands)
	if strings.HasSuffix(directive, "def") && directive != "undef" {
		top.featureTested = top.featureTested || mayTestFeature(operands)
	}
	if directive != "if" && directive != "elif" || top.wasDisabled {
		return nil
	}
	top.disabled = len(operands) == 1 && operands[0].Text == "0"
	if top.site = p.add(operands); top.site != nil {
		top.site.Within, top.site.Then = p.branch, &Branch{Site: top.site, When: true}
		top.site.Only = top.only
		p.branch = top.site.Then
	} else {
		top.featureTested = top.featureTested || mayTestFeature(operands)
	}
	return top.site
}

// followSystem notes to which system a directive limits the code after it.
func (g *group) followSystem(directive string, operands []lex.Token) {
	if !strings.HasPrefix(directive, "if") && !strings.HasPrefix(directive, "el") {
		return
	}
	g.rest = cmp.Or(g.rest, g.asks.Opposite())
	g.asks = condition.SystemOf(operands)
	if strings.HasSuffix(directive, "ndef") {
		g.asks = g.asks.Opposite()
	}
	g.only = cmp.Or(g.rest, g.asks)
}

func (p *preprocessor) disabled() bool {
	if len(p.groups) == 0 {
		return false
	}
	top := p.groups[len(p.groups)-1]
	return top.disabled || top.wasDisabled
}

// read appends a line of code to rest, and notes the names of HIP in it.
func (p *preprocessor) read(rest, line []lex.Token, inMacro bool) []lex.Token {
	if p.disabled() {
		return rest
	}
	for i, token := range line {
		if token.Kind == lex.Name && !p.isOnlySpelled(rest, token, line[i+1:]) {
			p.note(token, neighboursOf(rest, line[i+1:]), inMacro)
		}
		rest = append(rest, token)
	}
	return rest
}

// define notes the name of a #define. One that follows an #ifndef of the same name is an include guard or a stand-in,
// and then that #ifndef tests no feature.
func (p *preprocessor) define(name string) {
	if hipName.MatchString(name) {
		p.file.Defines = append(p.file.Defines, name)
	}
	if last := len(p.groups) - 1; last >= 0 && p.groups[last].undefined == name {
		p.groups[last].featureTested = last > 0 && p.groups[last-1].featureTested
	}
}

// macroBody drops the name and the parameters of a #define.
func macroBody(definition []lex.Token) []lex.Token {
	start := 1
	if len(definition) > 1 && definition[1].Text == "(" && !definition[1].Spaced {
		start = closing(definition, 1) + 1
	}
	return definition[min(start, len(definition)):]
}
