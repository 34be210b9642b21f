package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

// note is something said about several results.
type note struct {
	text  string
	cells []results.Cell
}

// notesOf groups results by what say returns for them, leaving out those for which that is empty.
func notesOf(of []results.Result, say func(*results.Result) string) []note {
	var notes []note
	index := map[string]int{}
	for i := range of {
		text := say(&of[i])
		if text == "" {
			continue
		}
		if _, known := index[text]; !known {
			index[text] = len(notes)
			notes = append(notes, note{text: text})
		}
		notes[index[text]].cells = append(notes[index[text]].cells, of[i].Cell)
	}
	slices.SortStableFunc(notes, func(a, b note) int { return results.CompareReleases(a.cells[0].ROCm, b.cells[0].ROCm) })
	return notes
}

// notes says what the marks of a case cannot: the call of a crash or hang, and in a detailed table every reason.
func (t *table) notes(id string) []string {
	of := t.matrix.Of(id)
	notes := notesOf(of, func(r *results.Result) string {
		switch cutShort := r.Outcome == results.Crash || r.Outcome == results.Hang; {
		case r.Outcome == results.Pass:
		case t.detailed(), cutShort && r.Call == "":
			return view.ExplainResult(r)
		case view.Dissent(r) != "":
			return view.Dissent(r)
		case cutShort:
			return text.Line(r.Summary())
		}
		return ""
	})
	var texts []string
	for _, n := range notes {
		if t.detailed() {
			texts = append(texts, t.places.Name(n.cells)+": "+n.text)
		} else {
			texts = append(texts, t.places.Releases(n.cells)+": "+n.text)
		}
	}
	return texts
}

// troubles gives once each distinct failure of the rig, and each reason why a release cannot use a GPU that it accepts.
func (t *table) troubles() []string {
	var texts []string
	for _, n := range notesOf(t.matrix.Results, func(r *results.Result) string {
		if r.Outcome != results.Error && !r.RefusedByDriver() || t.detailed() {
			return ""
		}
		return view.Explain(r.Finding)
	}) {
		texts = append(texts, fmt.Sprintf("%s, %s: %s", t.places.Name(n.cells), text.Count(len(n.cells), "result"), n.text))
	}
	return texts
}

// legend explains the marks that the tables use, and no others.
func legend(tables []*table) [][2]string {
	used := map[string]bool{}
	for _, t := range tables {
		for _, definition := range t.matrix.Cases {
			for _, l := range t.rowLines(definition.ID) {
				for _, m := range l.marks {
					used[mark{outcome: m.outcome}.String()] = true
					used["?"] = used["?"] || m.provisional
					used["*"] = used["*"] || m.stale
				}
				used["virtual"] = used["virtual"] || l.rows[0].Key.Device == results.Virtual
				used["+kfd"] = used["+kfd"] || strings.Contains(l.rows[0].Key.GPU, "+kfd-")
				underWine := l.rows[0].Key.Driver == results.DriverWine
				used["+wine"] = used["+wine"] || underWine
				used["+name"] = used["+name"] || l.rows[0].Key.Profiled() && !underWine
			}
		}
	}
	var entries [][2]string
	for _, outcome := range results.Outcomes() {
		entries = append(entries, [2]string{mark{outcome: outcome}.String(), view.Meaning(outcome)})
	}
	entries = append(entries,
		[2]string{"-", "not run"},
		[2]string{"?", "provisional: needs hardware to confirm"},
		[2]string{"*", "stale: the case has changed, a later attempt gave no evidence, or it may be over 30 days old"},
		[2]string{"virtual", view.VirtualMeaning},
		[2]string{"+kfd", "the version of the kernel interface that the modelled driver speaks"},
		[2]string{"+wine", view.WineMeaning},
		[2]string{"+name", "a fault profile: a stated what-if about the driver, not a measurement of one"})
	return slices.DeleteFunc(entries, func(entry [2]string) bool { return !used[entry[0]] })
}
