package reports

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

// detailedCases is the most cases for which every GPU and every reason is spelled out.
const detailedCases = 3

// mark is what a table shows for one case in one cell. The zero value means not run.
type mark struct {
	outcome            results.Outcome
	provisional, stale bool
}

func (m mark) String() string {
	text := string(m.outcome)
	switch {
	case m.outcome == "":
		return "-"
	case m.outcome == results.Unsupported:
		text = "n/a"
	case m.outcome.IsEvidence() && m.outcome != results.Pass:
		text = strings.ToUpper(text)
	}
	if m.provisional {
		text += "?"
	}
	if m.stale {
		text += "*"
	}
	return text
}

// table is the part of a matrix that rests on one kind of evidence, as the
// text and Markdown formats lay it out. Kinds never share a table.
type table struct {
	title    string
	matrix   *results.Matrix
	releases []string // one empty release for CUDA
	rows     []view.Row
	places   view.Places
	newest   time.Time
	tallies  map[results.Cell]*tally
}

// tally counts the outcomes in a cell.
type tally struct{ passed, evidence, unsupported, errors, all int }

// line is the results of one case on the GPUs that agree about it.
type line struct {
	rows  []view.Row
	marks []mark // by release
}

type section struct {
	title string
	cases []results.Case
}

func tablesOf(m *results.Matrix) []*table {
	var tables []*table
	for _, kind := range []struct {
		title   string
		runtime results.Runtime
		device  results.Device
		system  results.OS
	}{
		{"Physical GPUs", results.HIP, results.Physical, results.Linux},
		{"Virtual GPUs", results.HIP, results.Virtual, results.Linux},
		{"Physical GPUs on Windows", results.HIP, results.Physical, results.Windows},
		{"Windows programs under Wine, on virtual GPUs", results.HIP, results.Virtual, results.Windows},
		{"CUDA reference", results.CUDA, "", results.Linux},
	} {
		part := m.Filter(func(string) bool { return true }, func(c results.Cell) bool {
			return c.Runtime == kind.runtime && (kind.device == "" || c.Device == kind.device && c.OS == kind.system)
		})
		if len(part.Results) == 0 {
			continue
		}
		part.Cases = slices.DeleteFunc(part.Cases, func(c results.Case) bool { return len(part.Of(c.ID)) == 0 })
		t := &table{kind.title, part, part.Releases(), view.Rows(part), view.PlacesOf(part), view.Newest(m), talliesOf(part)}
		if kind.runtime == results.CUDA {
			t.releases = []string{""}
		}
		tables = append(tables, t)
	}
	return tables
}

func talliesOf(m *results.Matrix) map[results.Cell]*tally {
	tallies := map[results.Cell]*tally{}
	for i := range m.Results {
		result := &m.Results[i]
		count := tallies[result.Cell]
		if count == nil {
			count = &tally{}
			tallies[result.Cell] = count
		}
		count.all++
		switch {
		case result.Outcome == results.Pass:
			count.passed++
			count.evidence++
		case result.Outcome.IsEvidence():
			count.evidence++
		case result.Outcome == results.Unsupported:
			count.unsupported++
		case result.Outcome == results.Error:
			count.errors++
		}
	}
	return tallies
}

// void returns the mark of a cell that says nothing about any case.
func (t *tally) void() (mark, bool) {
	switch {
	case t == nil:
		return mark{}, true
	case t.unsupported == t.all:
		return mark{outcome: results.Unsupported}, true
	case t.errors == t.all:
		return mark{outcome: results.Error}, true
	}
	return mark{}, false
}

func (t *tally) String() string {
	if m, void := t.void(); void {
		return m.String()
	}
	return fmt.Sprintf("%d/%d", t.passed, t.evidence)
}

func (t *table) detailed() bool { return len(t.matrix.Cases) <= detailedCases }

func (t *table) headings() []string {
	if t.releases[0] == "" {
		return []string{"CUDA"}
	}
	return t.releases
}

// sections groups the cases, the most interesting first.
func (t *table) sections() []section {
	all := []section{
		view.Differs: {title: "Differs"}, view.HoldsNowhere: {title: "Holds nowhere"},
		view.HoldsEverywhere: {title: "Holds wherever measured"}, view.NoEvidence: {title: "No evidence"},
	}
	for _, definition := range t.matrix.Cases {
		spread := view.SpreadOf(t.matrix.Of(definition.ID))
		all[spread].cases = append(all[spread].cases, definition)
	}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.cases) == 0 })
}

// rowLines returns a line for each GPU.
func (t *table) rowLines(id string) []line {
	index := view.ByCell(t.matrix.Of(id))
	var lines []line
	for _, row := range t.rows {
		marks := make([]mark, len(t.releases))
		for i, release := range t.releases {
			if r := index[row.At(release)]; r != nil {
				marks[i] = mark{r.Outcome, r.Provisional, view.Stale(r, t.newest) != ""}
			}
		}
		lines = append(lines, line{[]view.Row{row}, marks})
	}
	return lines
}

// lines joins the GPUs that agree about a case. A cell that says nothing about
// any case agrees with every other: the tally of cells shows it once instead.
func (t *table) lines(id string) []line {
	var joined []line
	for _, next := range t.rowLines(id) {
		at := slices.IndexFunc(joined, func(l line) bool { return t.agree(l, next) })
		if at < 0 {
			joined = append(joined, next)
			continue
		}
		for i, release := range t.releases {
			if !t.speaks(joined[at], release) && (t.speaks(next, release) || joined[at].marks[i].outcome == "") {
				joined[at].marks[i] = next.marks[i]
			}
		}
		joined[at].rows = append(joined[at].rows, next.rows...)
	}
	return joined
}

func (t *table) agree(a, b line) bool {
	for i, release := range t.releases {
		if a.marks[i] != b.marks[i] && t.speaks(a, release) && t.speaks(b, release) {
			return false
		}
	}
	return true
}

func (t *table) speaks(l line, release string) bool {
	return slices.ContainsFunc(l.rows, func(row view.Row) bool {
		_, void := t.tallies[row.At(release)].void()
		return !void
	})
}

func (l line) label() string { return view.Labels(l.rows) }

// extent says how much the table holds, and from when.
func (t *table) extent() string {
	first, last := t.matrix.Results[0].Time, t.matrix.Results[0].Time
	for i := range t.matrix.Results {
		switch when := t.matrix.Results[i].Time; {
		case when.Before(first):
			first = when
		case when.After(last):
			last = when
		}
	}
	caption := text.Count(len(t.matrix.Cases), "case")
	if t.releases[0] != "" {
		caption += " on " + text.Count(len(t.releases), "ROCm release")
	}
	caption += ", measured " + view.Date(first)
	if view.Date(first) != view.Date(last) {
		caption += " to " + view.Date(last)
	}
	return caption
}
