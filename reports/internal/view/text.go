// Package view holds what the terminal and the site say in the same way: how
// rows are named, when a result is stale, and how foreign text is made safe.
package view

import (
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"
)

var terminalEscape = regexp.MustCompile("\x1b(\\[[0-9;:?]*[ -/]*[@-~]|\\][^\a\x1b\n]*(\a|\x1b\\\\))")

// Block makes foreign text safe to print: Printable, without terminal escape sequences.
func Block(text string) string { return Printable(terminalEscape.ReplaceAllString(text, "")) }

// Printable keeps line breaks and tabs, and puts U+FFFD in place of every other
// character that could move the cursor or reorder the text. It drops no
// printable character, so it is safe on markup too.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case ' ' <= r && r <= '~' || r == '\n' || r == '\t':
			return r
		case r == '\r' || r == '\u2028' || r == '\u2029':
			return '\n'
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == 0xfffe || r == 0xffff:
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Line is Block for text that must stay on one line.
func Line(text string) string { return strings.Join(strings.Fields(Block(text)), " ") }

// Widths measures text as a terminal does, whatever the locale says about ambiguous characters.
var Widths = &runewidth.Condition{StrictEmojiNeutral: true}

// Shorten cuts a line to a width.
func Shorten(text string, width int) string { return Widths.Truncate(text, width, "…") }

// Date gives the day in UTC.
func Date(t time.Time) string { return t.UTC().Format(time.DateOnly) }
