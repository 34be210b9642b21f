package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/condition"
	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
)

// maxScriptLine is the length in bytes of the longest line of a script or makefile that is read.
const maxScriptLine = 8192

// script finds the conditions of a shell script or a makefile, one line at a time. It restates each in C's notation,
// which is the one that is analysed.
type script struct {
	*finder
	// line and lastLine are where the text at hand stands, and following is the line after it.
	line, lastLine int
	following      string
}

// scriptLines reads a file, and returns a token for each line of code and its comments, for attach.
func (f *finder) scriptLines(text string) (code, comments []lex.Token) {
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines) && !f.stopped; i++ {
		s := script{finder: f, line: i + 1}
		var joined strings.Builder
		for ; i+1 < len(lines) && strings.HasSuffix(lines[i], `\`); i++ {
			joined.WriteString(strings.TrimSuffix(lines[i], `\`) + " ")
		}
		joined.WriteString(lines[i])
		s.lastLine = i + 1
		if i+1 < len(lines) {
			s.following = lines[i+1]
		}
		statement, comment := cutComment(joined.String())
		if comment != "" {
			comments = append(comments, lex.Token{Text: comment, Line: s.lastLine, Kind: lex.Comment})
		}
		if strings.TrimSpace(statement) == "" {
			continue
		}
		code = append(code, lex.Token{Line: s.line}, lex.Token{Line: s.lastLine})
		switch {
		case len(statement) > maxScriptLine:
			if s.refers(statement) && f.spend(len(statement), s.line) {
				s.notUnderstood(statement[:80], fmt.Errorf("the line is longer than %d bytes", maxScriptLine))
			}
		case f.scope.Dialect == lex.Make:
			s.makeLine(statement)
		default:
			s.shellLine(statement)
		}
	}
	return code, comments
}

// word matches one word of a shell, with its quotes and substitutions (nested three deep), or one operator.
var word = func() *regexp.Regexp {
	const brackets = `\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)`
	const substitution = `\$` + brackets + `|\$\{[^}]*\}`
	return regexp.MustCompile(`\(\((?:[^()]|` + brackets + `)*\)\)|&&|\|\||[;|&()]|` +
		`(?:\\.|'[^']*'|"(?:\\.|` + substitution + `|[^"])*"|` + substitution + "|`[^`]*`" + `|[^\s;|&()])+`)
}()

func cutComment(line string) (statement, comment string) {
	if !strings.Contains(line, "#") || len(line) > maxScriptLine {
		return line, ""
	}
	for _, at := range word.FindAllStringIndex(line, -1) {
		if line[at[0]] == '#' {
			return line[:at[0]], line[at[0]:]
		}
	}
	return line, ""
}

var (
	// shellReference is $NAME or ${NAME}, perhaps with a default. Makefiles have $(NAME) too.
	shellReference = regexp.MustCompile(`\$(?:([A-Za-z_]\w*)|\{(\w+)(?::?[-?=][^}]*)?\})`)
	identifier     = regexp.MustCompile(`[A-Za-z_]\w*`)
	assignment     = regexp.MustCompile(`^([A-Za-z_]\w*)=(.*)$`)
	// versionCommand prints HIP's version, as in 6.4.43484-123eb5128.
	versionCommand = regexp.MustCompile(`(?:\S*/)?hipconfig (?:--version|-v)\b`)

	keywords    = strings.Fields("if elif while until then do else { } export local readonly declare")
	testStarts  = strings.Fields("[ [[ test")
	comparisons = map[string]string{
		"-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">=", "-eq": "==", "-ne": "!=", "=": "==", "==": "==", "!=": "!=",
	}
)

// plain drops the quotes of a word, and writes each variable in it as ${NAME}.
func plain(word string) string {
	return shellReference.ReplaceAllString(strings.NewReplacer(`"`, "", "'", "").Replace(word), "$${$1$2}")
}

// refers reports whether text may get at a version in any way.
func (s script) refers(text string) bool {
	if versionCommand.MatchString(text) {
		return true
	}
	if !strings.Contains(text, "$") && !strings.HasPrefix(text, "((") {
		return false
	}
	return slices.ContainsFunc(identifier.FindAllString(text, -1), func(name string) bool {
		_, holds := s.scope.Lookup(name)
		return holds
	})
}

// shellLine reads the commands of one line.
func (s script) shellLine(line string) {
	words := word.FindAllString(line, -1)
	for len(words) > 0 {
		end := slices.Index(words, ";")
		if end < 0 {
			end = len(words)
		}
		statement, rest := words[:end], words[min(end+1, len(words)):]
		words = rest
		isCondition := len(statement) > 0 && slices.Contains([]string{"if", "elif", "while", "until"}, statement[0])
		for len(statement) > 0 && slices.Contains(keywords, statement[0]) {
			statement = statement[1:]
		}
		if len(statement) == 1 {
			if match := assignment.FindStringSubmatch(statement[0]); match != nil {
				s.assignText(match[1], match[2])
				continue
			}
		}
		if tests := leadingTests(statement); isCondition || len(tests) > 0 {
			if isCondition {
				tests = statement
			}
			after := strings.Join(slices.Concat(statement[len(tests):], rest), " ")
			s.record(strings.Join(tests, " "), after, func(r *restatement) (string, error) { return r.list(tests) })
		}
	}
}

// commandEnd returns how many words the first command of a list has. Inside [[ ]], && and || do not end it.
func commandEnd(words []string) int {
	inside := false
	for i, word := range words {
		inside = word == "[[" || inside && word != "]]"
		if !inside && (word == "&&" || word == "||") {
			return i
		}
	}
	return len(words)
}

// leadingTests returns the tests with which a list starts, as the first two commands in `[ a ] && [ b ] && make`.
func leadingTests(words []string) []string {
	end := 0
	for start := 0; start < len(words); start = end + 1 {
		first := words[start]
		if first == "!" && start+1 < len(words) {
			first = words[start+1]
		}
		if !slices.Contains(testStarts, first) && !strings.HasPrefix(first, "((") {
			break
		}
		end = start + commandEnd(words[start:])
	}
	return words[:end]
}

var refusal = regexp.MustCompile(`\bexit [1-9]|\$\(error\b|(?i)\b(die|error|fatal)\b`)

// record adds a site for a condition that refers to a version. after is the rest of its line.
func (s script) record(text, after string, restate func(*restatement) (string, error)) {
	if !s.refers(text) || !s.spend(len(text), s.line) {
		return
	}
	r := &restatement{script: s, aliases: map[string]condition.Variable{}}
	inC, err := restate(r)
	if err != nil {
		s.notUnderstood(text, err)
		return
	}
	tokens, _ := lex.Scan(lex.C, inC)
	outer := s.scope
	s.scope = condition.Scope{Dialect: lex.C, Aliases: r.aliases}
	site := s.add(tokens)
	s.scope = outer
	if site != nil {
		site.Line, site.LastLine, site.Text, site.Restated = s.line, s.lastLine, text, true
		site.Enforces = refusal.MatchString(after + " " + s.following)
	}
}

func (s script) notUnderstood(text string, why error) {
	s.sites = append(s.sites, &Site{Line: s.line, LastLine: s.lastLine, Text: text, Err: why})
}

const (
	// opening and ending stand around a command whose output is taken.
	opening = `(?:\$\((?:shell )?|\x60)`
	ending  = `[)\x60]`
	// cutOptions take one field between dots.
	cutOptions = `(?:-d ?\. -f ?([123])|-f ?([123]) -d ?\.)`
)

// The ways to take one part of a dotted version, once quotes are dropped and variables are written as ${NAME}.
var (
	cutPart   = regexp.MustCompile(`^` + opening + `(?:echo )?(.+?) *\| *cut ` + cutOptions + ` *` + ending + `$`)
	makePart  = regexp.MustCompile(`^\$\((?:word ([123]), ?|(firstword) )\$\(subst \., ,(.+)\)\)$`)
	firstPart = regexp.MustCompile(`^\$\{(\w+)%%\.\*\}$`)
	output    = regexp.MustCompile(`^` + opening + `?` + versionCommand.String() + `(?: 2>/dev/null)?` + ending + `?$`)
	sum       = regexp.MustCompile(`^\$\(\((.*)\)\)$`)
)

// value returns the version that a word stands for, if its form is understood.
func (s script) value(text string) (condition.Variable, bool) {
	text = strings.TrimSpace(plain(text))
	part := func(whole, number string) (condition.Variable, bool) {
		variable, understood := s.value(whole)
		if !understood || variable.Encoding != condition.Dotted {
			return condition.Variable{}, false
		}
		return variable.Part(int(number[0] - '1'))
	}
	if match := cutPart.FindStringSubmatch(text); match != nil {
		return part(match[1], match[2]+match[3])
	}
	if match := makePart.FindStringSubmatch(text); match != nil {
		return part(match[3], match[1]+"1")
	}
	if match := firstPart.FindStringSubmatch(text); match != nil {
		return part("${"+match[1]+"}", "1")
	}
	if match := sum.FindStringSubmatch(text); match != nil {
		return s.scope.Computed(match[1])
	}
	if output.MatchString(text) {
		return condition.Variable{Family: "hipconfig", Encoding: condition.Dotted, Parts: 3}, true
	}
	return s.scope.Joined(text)
}

// assignText notes what a variable holds after it is given a value.
func (s script) assignText(name, value string) {
	switch variable, understood := s.value(value); {
	case understood:
		s.scope.Aliases[name] = variable
	case s.refers(value) && !condition.NamesVersion(name) && !strings.Contains(value, "/"): // A path is no version.
		s.scope.Aliases[name] = condition.Variable{Encoding: condition.Opaque}
	default:
		delete(s.scope.Aliases, name)
	}
}
