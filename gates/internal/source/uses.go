package source

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
)

// maxUses is more than HIP has functions. It bounds the names that are kept for one branch.
const maxUses = 1000

// Use is the first mention of one of HIP's names in a stretch of code.
type Use struct {
	// Name is a function, enumerator, macro or type, or a field as TYPE.field.
	Name string
	Line int
}

var (
	hipFunction = regexp.MustCompile(`^hip(rtc)?[A-Z]\w*$`)
	hipName     = regexp.MustCompile(`^(hip(rtc)?[A-Z]|HIP(RTC)?_)\w*$`)
	// platformSwitch matches the words of an #if that only asks whether HIP is in use.
	platformSwitch = regexp.MustCompile(`^(defined|__cplusplus|__HIP(CC|_PLATFORM_(AMD|HCC))?__|__CUDACC__|` +
		`(HIP|ROCM)_VERSION(_M[A-Z]+)?|\w*(USE|USING|ENABLED?|WITH|HAVE|HAS)_(HIP|ROCM|CUDA|SYCL|GPU))$`)

	// notTypes are the words that may stand before a name without declaring it.
	notTypes = strings.Fields("return co_return else do case throw new sizeof const volatile struct enum typename")
)

// mayTestFeature reports whether a directive that tests no version may still ask for a feature, as in
// `#ifdef HAVE_HIP_GRAPHS`. The build system then knows what the audit cannot.
func mayTestFeature(operands []lex.Token) bool {
	return slices.ContainsFunc(operands, func(token lex.Token) bool {
		return token.Kind == lex.Name && !platformSwitch.MatchString(token.Text)
	})
}

// neighbours are the tokens around a name. One that is absent has no text.
type neighbours struct {
	beforePrevious, previous, next, afterNext lex.Token
}

func neighboursOf(before, after []lex.Token) neighbours {
	at := func(tokens []lex.Token, i int) lex.Token {
		if i < 0 || i >= len(tokens) {
			return lex.Token{Kind: lex.Symbol}
		}
		return tokens[i]
	}
	return neighbours{at(before, len(before)-2), at(before, len(before)-1), at(after, 0), at(after, 1)}
}

// isMember reports whether the name belongs to an object or a namespace, and so is not HIP's.
func (n neighbours) isMember() bool {
	return n.previous.Text == "." || n.previous.Text == "->" || n.previous.Text == "::" && isType(n.beforePrevious)
}

func isType(token lex.Token) bool {
	return token.Kind == lex.Name && !slices.Contains(notTypes, token.Text)
}

// declares reports whether the name is being declared or defined, as a project's stand-in for what a release lacks is.
func (n neighbours) declares() bool {
	switch next := n.next.Text; {
	case next == "=", n.previous.Text == "*" && n.beforePrevious.Text == "(":
		return true
	case n.previous.Text == "struct", n.previous.Text == "enum":
		return next == "{" || next == ":" || next == ";"
	case n.previous.Text == "}":
		return next == ";"
	default:
		return isType(n.previous) && (next == "(" || next == ";")
	}
}

// note records what one name of the code means. inMacro says that it is in the body of a #define.
func (p *preprocessor) note(name lex.Token, around neighbours, inMacro bool) {
	switch called := around.next.Text == "("; {
	case around.isMember():
	case !hipName.MatchString(name.Text):
		p.noteVariable(name, around)
	case around.declares():
		p.file.Defines = append(p.file.Defines, name.Text)
	case called && p.branch != nil && hipFunction.MatchString(name.Text):
		if len(p.branch.Calls) < maxUses && !slices.Contains(p.branch.Calls, name.Text) {
			p.branch.Calls = append(p.branch.Calls, name.Text)
		}
	case inMacro && !called && p.branch == nil:
		// Projects give all of HIP's names another spelling, which costs nothing until it is used.
	default:
		p.use(name.Text, name.Line)
	}
}

// noteVariable follows the variables that have one of HIP's types, to see which of their fields are used.
func (p *preprocessor) noteVariable(name lex.Token, around neighbours) {
	if around.next.Text == "." || around.next.Text == "->" {
		if kind := p.types[name.Text]; kind != "" && around.afterNext.Kind == lex.Name {
			p.use(kind+"."+around.afterNext.Text, name.Line)
		}
		return
	}
	kind := around.previous
	if kind.Text == "*" || kind.Text == "&" {
		kind = around.beforePrevious
	}
	switch {
	case hipName.MatchString(kind.Text):
		p.types[name.Text] = kind.Text
	case isType(kind) || kind.Text == ">":
		delete(p.types, name.Text)
	}
}

func (p *preprocessor) use(name string, line int) {
	if len(p.groups) > 0 && p.groups[len(p.groups)-1].featureTested {
		return
	}
	uses := &p.file.Unguarded
	if p.branch != nil {
		uses = &p.branch.Uses
	}
	if len(*uses) < maxUses && !slices.ContainsFunc(*uses, func(use Use) bool { return use.Name == name }) {
		*uses = append(*uses, Use{name, line})
	}
}

// noteParameters finds the parameters of a #define that do not refer to what they name: those that the macro declares,
// as an interposer does, and those that it only pastes or turns into a string, as a caller of dlsym does.
func (p *preprocessor) noteParameters(definition []lex.Token) {
	const mostParameters = 16
	body := macroBody(definition)
	var spelled []bool
	for _, parameter := range definition[1 : len(definition)-len(body)] {
		if parameter.Kind != lex.Name || len(spelled) == mostParameters {
			continue
		}
		declared, referred := false, false
		for i, token := range body {
			if token.Text == parameter.Text {
				around := neighboursOf(body[:i], body[i+1:])
				declared = declared || around.declares()
				referred = referred || around.previous.Text != "#" && around.next.Text != "#"
			}
		}
		spelled = append(spelled, declared || !referred)
	}
	p.spelled[definition[0].Text] = spelled
}

// isOnlySpelled reports whether one of HIP's names is by itself an argument for such a parameter.
func (p *preprocessor) isOnlySpelled(before []lex.Token, name lex.Token, after []lex.Token) bool {
	const reach = 64 // tokens
	if len(p.spelled) == 0 || len(after) > 0 && after[0].Text == "(" || !hipName.MatchString(name.Text) {
		return false
	}
	depth, commas := 0, 0
	for i := len(before) - 1; i > 0 && i >= len(before)-reach; i-- {
		depth -= before[i].Nesting()
		if depth < 0 {
			spelled := p.spelled[before[i-1].Text]
			return commas < len(spelled) && spelled[commas]
		}
		if depth == 0 && before[i].Text == "," {
			commas++
		}
	}
	return false
}
