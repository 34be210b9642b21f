// Package phrase makes the pieces that messages are built from.
package phrase

import (
	"strconv"
	"strings"
	"unicode"
)

// Count gives "1 case" or "2 cases".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Printable keeps foreign text on its line and away from a terminal's controls, by putting a space for each.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
