package site

import (
	"fmt"
	"html"
	"slices"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

const badgeFormat = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="20" role="img" aria-label="%[2]s: %[3]s">
<title>%[2]s: %[3]s</title>
<clipPath id="round"><rect width="%[1]d" height="20" rx="3"/></clipPath>
<g clip-path="url(#round)"><rect width="%[1]d" height="20" fill="%[4]s"/><rect width="%[5]d" height="20" fill="#3d444d"/></g>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">
<text x="%[6]d" y="14" textLength="%[7]d">%[2]s</text><text x="%[8]d" y="14" textLength="%[9]d">%[3]s</text>
</g>
</svg>
`

// badge draws a case's id beside where its gate is true, and on what that rests.
func badge(e *entry) []byte {
	const margin, longest = 6, 72
	label, message, colour := view.Shorten(text.Line(e.ID), longest), e.Range(), "#59636e"
	switch {
	case e.Gate.Sound:
		namesSystems := e.Gate.Windows != nil || e.Gate.OS != results.Linux
		message, colour = when(!namesSystems, "ROCm ")+view.Shorten(message, longest), "#1a7f46"
		if !onward(e.Gate) {
			colour = "#9a6700"
		}
	case e.Spread != view.NoEvidence && e.Spread != view.HoldsEverywhere:
		colour = "#c4302b"
	}
	message += when(e.Gate.Virtual, " · virtual") + when(e.Gate.Provisional, " · provisional")
	// No font is at hand to measure, so textLength fits the text to an estimate.
	pixels := func(text string) int { return view.Widths.StringWidth(text) * 31 / 5 }
	left := pixels(label) + 2*margin
	return fmt.Appendf(nil, badgeFormat, left+pixels(message)+2*margin, html.EscapeString(label), html.EscapeString(message),
		colour, left, margin, pixels(label), left+margin, pixels(message))
}

// onward reports whether a gate is true on the newest releases of every system that it rests on.
func onward(gate gates.Gate) bool {
	return !slices.ContainsFunc(gate.BySystem(), func(part gates.Gate) bool {
		return len(part.Systems) > 0 && (!part.Sound || !part.Intervals[len(part.Intervals)-1].Onward)
	})
}
