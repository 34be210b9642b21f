package baseline

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// WriteText writes the comparison for people, the gravest first.
func (c *Comparison) WriteText(w io.Writer) error {
	var lines []string
	section := func(title string, count int, items []string) {
		if count > 0 {
			lines = append(lines, "", fmt.Sprintf("%s (%d):", title, count))
			for _, item := range items {
				lines = append(lines, "  "+item)
			}
		}
	}
	differences := func(title string, change Change) {
		chosen := slices.DeleteFunc(slices.Clone(c.Differences), func(d Difference) bool { return d.Change != change })
		section(title, len(chosen), describeDifferences(chosen))
	}
	list := func(title string, items []string) { section(title, len(items), items) }
	cases := func(title string, ids []string) { section(title, len(ids), []string{someOf(ids)}) }

	lines = append(lines, c.After+" against "+c.Before+": "+c.headline())
	differences("Regressions", Regression)
	differences("Fixed", Fix)
	differences("Another kind of failure", Altered)
	list("Hosts that did not report", c.SilentHosts)
	list("Cells that vanished", cellNames(c.VanishedCells))
	list("Cells in which most cases were skipped", cellNames(c.SkippedCells))
	cases("Cases that vanished", c.VanishedCases)
	differences("No longer measured", Lost)
	differences("Flaky", Flake)
	list("New cells", cellNames(c.NewCells))
	cases("New cases", c.NewCases)
	differences("Failures with nothing to compare with", New)
	var changed []string
	for _, cell := range c.ChangedCells {
		changed = append(changed, cell.String()+": "+describeCauses(cell.Changed))
	}
	list("Cells that changed", changed)
	cases("Cases whose definition changed", c.ChangedCases)
	for i, line := range lines {
		lines[i] = text.Inline(line)
	}
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}

func (c *Comparison) headline() string {
	alarms := 0
	for _, d := range c.Differences {
		if d.Change.Alarming() {
			alarms++
		}
	}
	compared := text.Count(c.Compared, "result")
	text := fmt.Sprintf("%d of %s changed", alarms, compared)
	switch {
	case c.Compared == 0:
		text = "no result in common, so nothing was compared"
	case alarms == 0:
		text = "no change in " + compared
	}
	switch {
	case c.Unfinished:
		text += "; the run did not finish on every host"
	case c.NoEvidence:
		text += "; no case gave evidence"
	case c.Incomplete():
		text += "; some results are absent"
	}
	return text
}

// describeDifferences gives a paragraph to each cell, and a line to each group of its cases that went the same way.
func describeDifferences(differences []Difference) []string {
	var lines []string
	for len(differences) > 0 {
		first := differences[0]
		end := slices.IndexFunc(differences, func(d Difference) bool { return d.Cell != first.Cell })
		if end < 0 {
			end = len(differences)
		}
		var ways []string
		cases := map[string][]string{}
		for _, d := range differences[:end] {
			way := d.describe()
			if cases[way] == nil {
				ways = append(ways, way)
			}
			cases[way] = append(cases[way], d.Case)
		}
		lines = append(lines, first.String())
		for _, way := range ways {
			if first.Change == Lost || first.Change == New || first.After.Outcome == results.Unsupported {
				cases[way] = []string{someOf(cases[way])}
			}
			for _, id := range cases[way] {
				lines = append(lines, "  "+id+": "+way)
			}
		}
		differences = differences[end:]
	}
	return lines
}

func (d Difference) describe() string {
	text := d.Before.String() + " -> " + d.After.String()
	switch {
	case d.Change == New:
		text = d.After.String()
	case d.After.Outcome == unknown:
		text = "not run"
	case !d.After.Outcome.IsEvidence() && d.Reason != "":
		text = fmt.Sprintf("%s (%.200s)", d.After, d.Reason)
		if d.Change != Lost {
			text = d.Before.String() + " -> " + text
		}
	}
	if len(d.Hosts) > 0 {
		text += " (hosts disagree: " + results.Result{Hosts: d.Hosts}.Disagreement() + ")"
	}
	if d.Provisional {
		text += " (needs hardware to confirm)"
	}
	if len(d.AlsoChanged) > 0 {
		var names []string
		for _, cause := range d.AlsoChanged {
			names = append(names, cause.What)
		}
		text += "; also changed: " + strings.Join(names, ", ")
	}
	return text
}

var longHash = regexp.MustCompile(`([0-9a-f]{12})[0-9a-f]{20,}`)

func describeCauses(causes []Cause) string {
	show := func(value string) string {
		if value == "" {
			return "none"
		}
		return longHash.ReplaceAllString(value, "$1")
	}
	var parts []string
	for _, cause := range causes {
		parts = append(parts, cause.What+" "+show(cause.Before)+" -> "+show(cause.After))
	}
	return strings.Join(parts, "; ")
}

func cellNames(cells []results.Cell) []string {
	var names []string
	for _, c := range cells {
		names = append(names, c.String())
	}
	return names
}

func someOf(ids []string) string {
	const shown = 6
	if len(ids) <= shown {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(ids[:shown-1], ", "), len(ids)-shown+1)
}
