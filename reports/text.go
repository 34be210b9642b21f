package reports

import (
	"io"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

const (
	narrowestLabel = 24
	widestLabel    = 48
	gutter         = 2
)

func writeText(w io.Writer, m *results.Matrix) error {
	out, tables := newTerminal(w), tablesOf(m)
	if len(tables) == 0 {
		out.line("No results.")
	}
	for _, t := range tables {
		newTextTable(out, t).write()
	}
	for _, entry := range legend(tables) {
		out.paragraph(entry[0]+padding(entry[0], 9), faint, entry[1])
	}
	return out.Flush()
}

// textTable lays a table out with a column for each release or, if those do
// not fit, with each line as ranges of releases.
type textTable struct {
	*table
	out         terminal
	label, cell int // widths
	ranges      bool
}

// field is one column of a line.
type field struct {
	text  string
	style style
}

func newTextTable(out terminal, t *table) textTable {
	layout := textTable{table: t, out: out, label: narrowestLabel}
	for _, heading := range t.headings() {
		layout.cell = max(layout.cell, len(heading))
	}
	for _, count := range t.tallies {
		layout.cell = max(layout.cell, len(count.String()))
	}
	for _, row := range t.rows {
		layout.label = max(layout.label, 5+view.Widths.StringWidth(row.Label()))
	}
	for _, definition := range t.matrix.Cases {
		layout.label = max(layout.label, 2+view.Widths.StringWidth(text.Line(definition.ID)))
		for _, l := range t.rowLines(definition.ID) {
			for _, m := range l.marks {
				layout.cell = max(layout.cell, len(m.String()))
			}
		}
	}
	layout.label = min(layout.label, widestLabel)
	room := columns - len(t.releases)*(gutter+layout.cell)
	layout.ranges = room < min(layout.label, widestLabel-8)
	if !layout.ranges {
		layout.label = min(layout.label, room)
	}
	return layout
}

func (t textTable) write() {
	t.out.paragraph("", bold, t.title+": "+t.extent())
	t.out.line("")
	if t.detailed() {
		for _, definition := range t.matrix.Cases {
			t.writeDetail(definition)
		}
		t.writeStack()
		return
	}
	// A terminal shows the end, so the differences come last.
	for _, s := range slices.Backward(t.sections()) {
		t.writeHeading(s.title)
		for _, definition := range s.cases {
			t.writeCase(definition.ID)
		}
		t.out.line("")
	}
	t.writeTallies()
	t.writeStack()
}

func (t textTable) writeStack() {
	sentences := view.Stack(t.matrix, t.places)
	for _, sentence := range sentences {
		t.out.paragraph("", plain, sentence)
	}
	if len(sentences) > 0 {
		t.out.line("")
	}
}

func (t textTable) writeDetail(definition results.Case) {
	t.out.paragraph("", bold, text.Line(definition.ID))
	if definition.Claim != "" {
		t.out.paragraph("", plain, text.Line(definition.Claim))
	}
	t.writeHeading("")
	for _, l := range t.rowLines(definition.ID) {
		t.writeLine("  ", fieldsOf(l), l.label())
	}
	t.out.line("")
	notes := t.notes(definition.ID)
	for _, text := range notes {
		t.out.paragraph("  - ", plain, text)
	}
	if len(notes) > 0 {
		t.out.line("")
	}
}

func (t textTable) writeCase(id string) {
	if lines := t.lines(id); len(lines) == 1 {
		t.writeLine("  ", fieldsOf(lines[0]), text.Line(id))
	} else {
		t.out.paragraph("  ", plain, text.Line(id))
		for _, l := range lines {
			t.writeLine("    ", fieldsOf(l), t.names(l)...)
		}
	}
	for _, text := range t.notes(id) {
		t.out.paragraph("      ", faint, text)
	}
}

func (t textTable) writeTallies() {
	if t.ranges {
		t.writeHeading("Cells")
	} else {
		t.writeHeading("Cases that pass")
	}
	for _, row := range t.rows {
		var fields []field
		for _, release := range t.releases {
			count := t.tallies[row.At(release)]
			if _, void := count.void(); t.ranges && !void {
				fields = append(fields, field{"measured", plain}) // counts would differ from release to release
			} else {
				fields = append(fields, field{count.String(), plain})
			}
		}
		t.writeLine("  ", fields, row.Label())
	}
	t.out.line("")
	failures := t.troubles()
	for _, text := range failures {
		t.out.paragraph("! ", plain, text)
	}
	if len(failures) > 0 {
		t.out.line("")
	}
}

// names lists a line's GPUs side by side if they fit, and otherwise one below the other.
func (t textTable) names(l line) []string {
	if 4+view.Widths.StringWidth(l.label()) <= t.label {
		return []string{l.label()}
	}
	var names []string
	for _, row := range l.rows[:len(l.rows)-1] {
		names = append(names, row.Label()+",")
	}
	return append(names, l.rows[len(l.rows)-1].Label())
}

func fieldsOf(l line) []field {
	var fields []field
	for _, m := range l.marks {
		fields = append(fields, field{m.String(), styleOf(m.outcome)})
	}
	return fields
}

func (t textTable) writeHeading(title string) {
	if !t.ranges {
		title += padding(title, t.label)
		for _, heading := range t.headings() {
			title += strings.Repeat(" ", gutter) + heading + padding(heading, t.cell)
		}
	}
	t.out.line(t.out.paint(bold, strings.TrimRight(title, " ")))
}

// writeLine puts the fields beside a label. Either may take several lines.
func (t textTable) writeLine(indent string, fields []field, label ...string) {
	var labels []string
	for _, part := range label {
		labels = append(labels, wrap(part, t.label-len(indent))...)
	}
	values := []string{""}
	if t.ranges {
		values = t.asRanges(fields)
	} else {
		for _, f := range fields {
			values[0] += strings.Repeat(" ", gutter) + t.out.paint(f.style, f.text) + padding(f.text, t.cell)
		}
	}
	// The values start beside the label's last line, where the eye arrives.
	values = append(make([]string, len(labels)-1), values...)
	labels = append(labels, make([]string, len(values)-len(labels))...)
	for i, piece := range labels {
		t.out.line(indent + piece + padding(piece, t.label-len(indent)) + values[i])
	}
}

// asRanges gives lines such as "  5.2.0-5.4.3 FAIL  5.5.0-7.2.4 pass".
func (t textTable) asRanges(fields []field) []string {
	lines, used := []string{""}, t.label
	for start, end := 0, 0; start < len(fields); start = end {
		for end < len(fields) && fields[end] == fields[start] {
			end++
		}
		span := t.releases[start]
		if end-start > 1 {
			span += "-" + t.releases[end-1]
		}
		size := gutter + len(span) + 1 + len(fields[start].text)
		if used+size > columns {
			lines, used = append(lines, ""), t.label
		}
		lines[len(lines)-1] += strings.Repeat(" ", gutter) + span + " " + t.out.paint(fields[start].style, fields[start].text)
		used += size
	}
	return lines
}
