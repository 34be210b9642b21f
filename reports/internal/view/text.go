// Package view holds what the terminal and the site say in the same way: how
// rows are named, when a result is stale, and how foreign text is made safe.
package view

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

var terminalEscape = regexp.MustCompile("\x1b(\\[[0-9;:?]*[ -/]*[@-~]|\\][^\a\x1b\n]*(\a|\x1b\\\\))")

// Block makes foreign text safe to print. It keeps line breaks and tabs, drops
// terminal escape sequences, and puts U+FFFD in place of every other character
// that could move the cursor or reorder the text.
func Block(text string) string {
	text = strings.ReplaceAll(terminalEscape.ReplaceAllString(text, ""), "\r\n", "\n")
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r' || r == '\u2028' || r == '\u2029':
			return '\n'
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == 0xfffe || r == 0xffff:
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Line is Block for text that must stay on one line.
func Line(text string) string { return strings.Join(strings.Fields(Block(text)), " ") }

// Count gives "1 case" or "2 cases".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Date gives the day in UTC.
func Date(t time.Time) string { return t.UTC().Format(time.DateOnly) }
