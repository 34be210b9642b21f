// Package view holds what the terminal and the site say in the same way: how
// rows are named, when a result is stale, and how wide a text is.
package view

import (
	"time"

	"github.com/mattn/go-runewidth"
)

// Widths measures text as a terminal does, whatever the locale says about ambiguous characters.
var Widths = &runewidth.Condition{StrictEmojiNeutral: true}

// Shorten cuts a line to a width.
func Shorten(text string, width int) string { return Widths.Truncate(text, width, "…") }

// Date gives the day in UTC.
func Date(t time.Time) string { return t.UTC().Format(time.DateOnly) }
