// Package lex splits C, CMake, Python and Julia into tokens, as far as finding
// conditions needs: it tells code from comments and strings, and never fails.
package lex

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Dialect is a family of source languages.
type Dialect string

// The dialects.
const (
	C      Dialect = "c"
	CMake  Dialect = "cmake"
	Python Dialect = "python"
	Julia  Dialect = "julia"
	// Scan does not read these two: their conditions are restated in C first.
	Shell Dialect = "shell"
	Make  Dialect = "make"
)

// Kind is the class of a token.
type Kind uint8

// The kinds.
const (
	Name    Kind = iota // with its dots in Python and Julia; any unquoted argument in CMake
	Number              // with separators and suffixes
	String              // with its prefix and quotes
	Symbol              // an operator or a bracket
	Newline             // unless escaped
	Comment
)

// Token is a piece of source text.
type Token struct {
	Text   string
	Line   int
	Kind   Kind
	Spaced bool // white space or a comment comes before it
}

// Opens reports whether t is an opening bracket.
func (t Token) Opens() bool { return t.Text == "(" || t.Text == "[" || t.Text == "{" }

// Closes reports whether t is a closing bracket.
func (t Token) Closes() bool { return t.Text == ")" || t.Text == "]" || t.Text == "}" }

// Nesting returns how t changes the depth of brackets: by 1, -1 or 0.
func (t Token) Nesting() int {
	switch {
	case t.Opens():
		return 1
	case t.Closes():
		return -1
	}
	return 0
}

// Join writes tokens on one line.
func Join(tokens []Token) string {
	var text strings.Builder
	for i, token := range tokens {
		if token.Spaced && i > 0 && !tokens[i-1].Opens() && !token.Closes() {
			text.WriteByte(' ')
		}
		text.WriteString(token.Text)
	}
	return text.String()
}

// Scan returns the tokens of a text whose lines end in \n, and its comments apart.
func Scan(dialect Dialect, text string) (code, comments []Token) {
	line, spaced := 1, false
	for text != "" {
		length := len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool { return r != '\n' && unicode.IsSpace(r) }))
		if text[0] == '\\' {
			if rest := strings.TrimLeft(text[1:], " \t"); strings.HasPrefix(rest, "\n") { // compilers forgive the spaces
				length = len(text) - len(rest) + 1
			}
		}
		if length > 0 {
			spaced = true
		} else {
			afterOperand := !spaced && len(code) > 0 && (code[len(code)-1].Kind == Name || code[len(code)-1].Closes())
			var kind Kind
			kind, length = next(dialect, text, afterOperand)
			token := Token{text[:length], line, kind, spaced}
			if kind == Comment {
				comments = append(comments, token)
			} else {
				code = append(code, token)
			}
			spaced = kind == Comment || kind == Newline
		}
		line += strings.Count(text[:length], "\n")
		text = text[length:]
	}
	return code, comments
}

var symbols = []string{"&&", "||", "<=", ">=", "==", "!=", "<<", ">>", "->", "=>", ":=", "::", "+=", "-=", "*=", "/=", "%=", "|=", "&="}

// next returns the kind and the length, at least 1, of the token that text starts with.
func next(dialect Dialect, text string, afterOperand bool) (Kind, int) {
	first, size := utf8.DecodeRuneInString(text)
	if first == '\n' {
		return Newline, 1
	}
	if length := comment(dialect, text); length > 0 {
		return Comment, length
	}
	switch {
	case dialect == CMake:
		return cmakeArgument(text)
	case first == '"' || first == '\'' && (dialect != Julia || !afterOperand): // in Julia, x' transposes
		return String, quoted(dialect, text)
	case first == '_' || unicode.IsLetter(first) || unicode.IsDigit(first):
		return word(dialect, text)
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(text, symbol) {
			return Symbol, len(symbol)
		}
	}
	return Symbol, size
}

// through returns the length of text up to and including the first end after start; all of it if there is none.
func through(text string, start int, end string) int {
	if i := strings.Index(text[start:], end); i >= 0 {
		return start + i + len(end)
	}
	return len(text)
}

var (
	cmakeBracket = regexp.MustCompile(`^#?\[(={0,64})\[`)
	cRawString   = regexp.MustCompile(`^"([^\s()\\]{0,16})\(`)
)

func comment(dialect Dialect, text string) int {
	switch {
	case dialect == C && strings.HasPrefix(text, "/*"):
		return through(text, 2, "*/")
	case dialect == Julia && strings.HasPrefix(text, "#="):
		return nestedComment(text)
	case dialect == C && !strings.HasPrefix(text, "//"), dialect != C && text[0] != '#':
		return 0
	}
	if dialect == CMake {
		if bracket := cmakeBracket.FindStringSubmatch(text); bracket != nil {
			return through(text, len(bracket[0]), "]"+bracket[1]+"]")
		}
	}
	end := through(text, 0, "\n")
	for dialect == C && end < len(text) && text[end-2] == '\\' {
		end = through(text, end, "\n")
	}
	return len(strings.TrimSuffix(text[:end], "\n"))
}

func nestedComment(text string) int {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "#=":
			depth++
			i++
		case "=#":
			i++
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

// quoted returns the length of a string. One that may not span lines ends with
// its line at the latest, so a stray apostrophe hides no more than that.
func quoted(dialect Dialect, text string) int {
	quote := text[:1]
	if triple := strings.Repeat(quote, 3); (dialect == Python || dialect == Julia) && strings.HasPrefix(text, triple) {
		quote = triple
	}
	spansLines := len(quote) == 3 || quote == `"` && (dialect == Julia || dialect == CMake)
	for i := len(quote); i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '\n' && !spansLines:
			return i
		case strings.HasPrefix(text[i:], quote):
			return i + len(quote)
		}
	}
	return len(text)
}

// word reads a name, a number, or a string with a prefix.
func word(dialect Dialect, text string) (Kind, int) {
	numeric := '0' <= text[0] && text[0] <= '9'
	length := strings.IndexFunc(text, func(r rune) bool {
		inside := r == '.' && (numeric || dialect != C) || r == '\'' && numeric && dialect == C
		return !inside && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	if length < 0 {
		length = len(text)
	}
	name, rest := text[:length], text[length:]
	switch {
	case numeric:
		return Number, length
	case !strings.HasPrefix(rest, `"`):
	case dialect == C && strings.HasSuffix(name, "R"):
		if raw := cRawString.FindStringSubmatch(rest); raw != nil {
			return String, length + through(rest, len(raw[0]), ")"+raw[1]+`"`)
		}
	case dialect == Julia:
		return String, length + quoted(dialect, rest)
	}
	return Name, length
}

func cmakeArgument(text string) (Kind, int) {
	switch text[0] {
	case '(', ')':
		return Symbol, 1
	case '"':
		return String, quoted(CMake, text)
	case '[':
		if bracket := cmakeBracket.FindStringSubmatch(text); bracket != nil {
			return String, through(text, len(bracket[0]), "]"+bracket[1]+"]")
		}
	}
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if i > 0 && strings.IndexByte(" \t\n()#\"", text[i]) >= 0 {
			return Name, i
		}
	}
	return Name, len(text)
}
