package reports

import (
	"io"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

func writeMarkdown(w io.Writer, m *results.Matrix) error {
	var page strings.Builder
	tables := tablesOf(m)
	if len(tables) == 0 {
		page.WriteString("No results.\n")
	}
	for _, t := range tables {
		page.WriteString("## " + t.title + "\n\n" + t.extent() + ".\n\n")
		for _, s := range t.sections() {
			page.WriteString("### " + s.title + "\n\n")
			markdownSection(&page, t, s)
		}
		if !t.detailed() {
			markdownTallies(&page, t)
		}
		for _, sentence := range view.Stack(t.matrix, t.places) {
			page.WriteString(code(sentence) + "\n\n")
		}
	}
	for _, entry := range legend(tables) {
		page.WriteString("- " + code(entry[0]) + " " + entry[1] + "\n")
	}
	_, err := io.WriteString(w, page.String())
	return err
}

func markdownSection(page *strings.Builder, t *table, s section) {
	markdownHeading(page, append([]string{"Case", "GPU"}, t.headings()...))
	var notes []string
	for _, definition := range s.cases {
		lines := t.lines(definition.ID)
		if t.detailed() {
			lines = t.rowLines(definition.ID)
		}
		for _, l := range lines {
			fields := []string{code(definition.ID), code(l.label())}
			if len(lines) == 1 && len(l.rows) > 1 {
				fields[1] = "all measured"
			}
			for _, m := range l.marks {
				fields = append(fields, strings.ReplaceAll(m.String(), "*", `\*`))
			}
			markdownRow(page, fields)
		}
		for _, text := range t.notes(definition.ID) {
			notes = append(notes, code(definition.ID)+" "+code(text))
		}
	}
	markdownList(page, notes)
}

func markdownTallies(page *strings.Builder, t *table) {
	page.WriteString("### Cases that pass\n\n")
	markdownHeading(page, append([]string{"GPU"}, t.headings()...))
	for _, row := range t.rows {
		fields := []string{code(row.Label())}
		for _, release := range t.releases {
			fields = append(fields, t.tallies[row.At(release)].String())
		}
		markdownRow(page, fields)
	}
	failures := t.troubles()
	for i, text := range failures {
		failures[i] = code(text)
	}
	markdownList(page, failures)
}

func markdownHeading(page *strings.Builder, fields []string) {
	markdownRow(page, fields)
	page.WriteString(strings.Repeat("|---", len(fields)) + "|\n")
}

func markdownRow(page *strings.Builder, fields []string) {
	// Renderers disagree on a backslash before an escaped bar, so the two are kept apart.
	bars := strings.NewReplacer(`\|`, `\ \|`, "|", `\|`)
	for _, text := range fields {
		page.WriteString("| " + bars.Replace(text) + " ")
	}
	page.WriteString("|\n")
}

// markdownList ends a table and lists what there is to say below it.
func markdownList(page *strings.Builder, items []string) {
	page.WriteString("\n")
	if len(items) > 0 {
		page.WriteString("- " + strings.Join(items, "\n- ") + "\n\n")
	}
}

// code puts foreign text in a code span, the one place where GitHub makes no
// link, mention or markup of it.
func code(words string) string {
	words = text.Line(words)
	fence := "`"
	for strings.Contains(words, fence) {
		fence += "`"
	}
	if len(fence) > 1 || words == "" {
		words = " " + words + " "
	}
	return fence + words + fence
}
