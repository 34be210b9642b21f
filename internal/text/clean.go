package text

import (
	"strings"
	"unicode"

	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

var terminalEscape = lazyregexp.New("\x1b(\\[[0-9;:?]*[ -/]*[@-~]|\\][^\a\x1b\n]*(\a|\x1b\\\\))")

// isControl reports whether a character could move a cursor, reorder text, or make XML invalid.
// It is the one rule behind every function that cleans text.
func isControl(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == 0xfffe || r == 0xffff
}

// Printable makes foreign text safe to print. It keeps tabs, turns every kind of line
// break into "\n", and puts U+FFFD in place of other controls and of invalid UTF-8.
// It drops no printable character, so it is safe on markup too.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case ' ' <= r && r <= '~' || r == '\n' || r == '\t':
			return r
		case r == '\r' || r == '\u2028' || r == '\u2029':
			return '\n'
		case isControl(r):
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

var breaksToSpaces = strings.NewReplacer("\n", " ", "\t", " ")

// Inline is Printable for text that must stay on its line: each line break and tab becomes a space.
func Inline(text string) string { return breaksToSpaces.Replace(Printable(text)) }

// Block is Printable for what a program printed: it also drops colours and other terminal escape sequences.
func Block(text string) string { return Printable(terminalEscape().ReplaceAllString(text, "")) }

// Line is Block on one line, with single spaces between the words.
func Line(text string) string { return strings.Join(strings.Fields(Block(text)), " ") }
