package headers

import (
	"iter"
	"strings"
)

var splices = strings.NewReplacer("\\\r\n", "", "\\\n", "")

// touchingParenthesis takes the place of "(" straight after the name in a #define, where it starts parameters.
const touchingParenthesis = "#("

// lines yields the tokens of each logical line of a file that has any. Comments are left out.
func lines(source string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		var line []string
		for rest := splices.Replace(source) + "\n"; rest != ""; {
			length := tokenLength(rest)
			token := rest[:length]
			rest = rest[length:]
			switch {
			case token == "\n" || rest == "":
				if len(line) > 0 && !yield(line) {
					return
				}
				line = nil
			case token[0] <= ' ' || strings.HasPrefix(token, "//") || strings.HasPrefix(token, "/*"):
			case len(line) == 2 && line[0] == "#" && line[1] == "define" && rest[0] == '(':
				line = append(line, token, touchingParenthesis)
				rest = rest[1:]
			default:
				line = append(line, token)
			}
		}
	}
}

// operators are the tokens of several characters that matter here. ">>" stays apart, as it may close two templates.
var operators = []string{"...", "##", "::", "&&", "||", "==", "!=", "<=", ">=", "<<", "->"}

// tokenLength measures the token or comment that starts a text, which ends in a newline.
func tokenLength(text string) int {
	switch first := text[0]; {
	case first <= ' ':
		return 1
	case isWordByte(first):
		length := 1
		for isWordByte(text[length]) || isDigit(first) && (text[length] == '.' || text[length] == '\'') {
			length++
		}
		return length
	case first == '"' || first == '\'':
		for i := 1; i < len(text) && text[i] != '\n'; i++ {
			if text[i] == first {
				return i + 1
			}
			if text[i] == '\\' {
				i++
			}
		}
		return 1 // Skipped text may hold a lone apostrophe.
	case strings.HasPrefix(text, "//"):
		return strings.IndexByte(text, '\n')
	case strings.HasPrefix(text, "/*"):
		_, after, _ := strings.Cut(text[2:], "*/")
		return len(text) - len(after)
	}
	for _, operator := range operators {
		if strings.HasPrefix(text, operator) {
			return len(operator)
		}
	}
	return 1
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isWordByte(b byte) bool {
	return b == '_' || isDigit(b) || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

func isName(token string) bool { return token != "" && isWordByte(token[0]) && !isDigit(token[0]) }

// cursor walks through tokens. Past their end, every token is empty.
type cursor struct{ rest []string }

func (c *cursor) peek() string {
	if len(c.rest) == 0 {
		return ""
	}
	return c.rest[0]
}

func (c *cursor) next() string {
	token := c.peek()
	c.rest = c.rest[min(1, len(c.rest)):]
	return token
}

// accept takes the next token if it is the wanted one.
func (c *cursor) accept(wanted string) bool {
	if c.peek() != wanted {
		return false
	}
	c.next()
	return true
}

// group takes the next token. If that opens a bracket, it takes all up to its partner, and returns what lay between.
func (c *cursor) group() (inside []string, closed bool) {
	depth := 0
	for i, token := range c.rest {
		depth += nesting(token)
		if depth <= 0 {
			inside, c.rest = c.rest[min(1, i):i], c.rest[i+1:]
			return inside, true
		}
	}
	c.rest = nil
	return nil, false
}

func nesting(token string) int {
	switch token {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// splitAtCommas splits a list at the commas that are outside any bracket.
func splitAtCommas(tokens []string) [][]string {
	var items [][]string
	depth, start := 0, 0
	for i, token := range tokens {
		depth += nesting(token)
		if token == "," && depth == 0 {
			items = append(items, tokens[start:i])
			start = i + 1
		}
	}
	return append(items, tokens[start:])
}
