package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/internal/features"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

// WriteSummary prints a line for each feature, which fits one screen, and the commands to try next. flags holds what
// those commands need to find the same results, each flag after a space. A matrix that answers for no feature is
// printed whole instead, as Text.
func WriteSummary(w io.Writer, m *results.Matrix, flags string) error {
	profilesOnly := !slices.ContainsFunc(m.Cells, func(cell results.CellState) bool { return !cell.Profiled() })
	answers := features.Answers(m, gates.Question{Profiles: profilesOnly})
	if !slices.ContainsFunc(answers, func(a features.Answered) bool { return len(a.Evidence) > 0 }) {
		return writeText(w, m)
	}
	out := newTerminal(w)
	width := 0
	for _, answer := range answers {
		width = max(width, len(answer.ID)+gutter)
	}
	out.paragraph("", bold, "Can I use it? "+summaryBasis(m))
	for _, answer := range answers {
		verdict := answer.Verdict()
		if caveats := answer.AllCaveats(); len(caveats) > 0 {
			verdict += "; " + text.Count(len(caveats), "caveat")
		}
		out.paragraph("  "+answer.ID+padding(answer.ID, width), plain, verdict)
	}
	if others := failingOutside(m, answers); len(others) > 0 {
		const longest = 3 * columns / 2
		out.paragraph("", plain, view.Shorten("Other cases that fail somewhere: "+strings.Join(others, ", "), longest))
	}
	writeEarlyWarnings(out, answers)
	writeTroubles(out, m)
	out.line("")
	out.line("Next: hipmatrix gate " + answers[0].Functions[0] + flags + "   (the #if, and the caveats)")
	out.line("      hipmatrix show" + flags + "   (every case)")
	return out.Flush()
}

func summaryBasis(m *results.Matrix) string {
	releases := m.Releases()
	cases := text.Count(len(m.Cases), "case")
	basis := cases + " on ROCm " + releases[0]
	if len(releases) > 1 {
		basis = fmt.Sprintf("%s on %d releases, %s to %s", cases, len(releases), releases[0], releases[len(releases)-1])
	}
	if slices.ContainsFunc(m.Cells, func(cell results.CellState) bool { return cell.Driver == results.DriverWine }) {
		basis += ", under Wine and not Windows"
	}
	if !slices.ContainsFunc(m.Cells, func(cell results.CellState) bool { return cell.Device == results.Physical }) {
		basis += ", on virtual GPUs and not AMD hardware"
	}
	return basis
}

// failingOutside lists the cases that do not pass everywhere and count for no answer, such as a user's own.
func failingOutside(m *results.Matrix, answers []features.Answered) []string {
	var ids []string
	for _, definition := range m.Cases {
		counted := slices.ContainsFunc(answers, func(a features.Answered) bool { return a.Has(definition) })
		spread := view.SpreadOf(m.Of(definition.ID))
		if !counted && (spread == view.Differs || spread == view.HoldsNowhere) {
			ids = append(ids, text.Line(definition.ID))
		}
	}
	return ids
}

// writeEarlyWarnings names the features that the newest prerelease breaks, which their verdicts do not show.
func writeEarlyWarnings(out terminal, answers []features.Answered) {
	var ids []string
	for _, answer := range answers {
		if len(answer.EarlyWarnings) > 0 {
			ids = append(ids, answer.ID)
		}
	}
	if len(ids) > 0 {
		out.paragraph("! ", plain, "The newest nightly or release candidate breaks "+strings.Join(ids, ", "))
	}
}

// writeTroubles prints the first few faults of the rig, which a summary must not hide.
func writeTroubles(out terminal, m *results.Matrix) {
	const most = 3
	var troubles []string
	for _, t := range tablesOf(m) {
		troubles = append(troubles, t.troubles()...)
	}
	for _, trouble := range troubles[:min(len(troubles), most)] {
		out.paragraph("! ", plain, trouble)
	}
	if len(troubles) > most {
		out.line(fmt.Sprintf("! and %d more", len(troubles)-most))
	}
}
