package site

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

// This file compares two neighbouring releases. assets/compare.js has the same rules, for any other two.

// comparison is what differs between two releases.
type comparison struct {
	Groups           []moveGroup
	Same, Unknown    int
	Added, Removed   []string
	ExportsKnown     bool
	AttributeChanges []attributeChange
}

type moveGroup struct {
	Title, Class string
	Moves        []move
}

// move is a case on two releases.
type move struct {
	Case     *entry
	From, To tile
	Note     string // what goes wrong
}

// Uses lists the functions whose callers the move concerns: the case's own, and those of a feature that it decides.
func (m move) Uses() string {
	return strings.Join(slices.Concat(m.Case.Functions, m.Case.decides), " ")
}

type attributeChange struct {
	Name, From, To string
	Rows           []view.Row
}

// GPUs names where the attribute changed.
func (c attributeChange) GPUs() string { return view.Labels(c.Rows) }

func (s *site) releaseTile(e *entry, release string, all []*results.Result) tile {
	return s.tileOf("../"+e.Page()+"#"+release, all...)
}

func firstSymptom(all []*results.Result) string {
	const longest = 160
	for _, r := range all {
		if r.Outcome.IsEvidence() && r.Outcome != results.Pass {
			return view.Shorten(besideTile(r), longest)
		}
	}
	return ""
}

func (s *site) brokenOn(release string) []move {
	var moves []move
	for _, e := range s.cases {
		if t := s.releaseTile(e, release, s.on(e, release)); t.Shows == mixed || t.Shows.IsEvidence() && t.Shows != results.Pass {
			moves = append(moves, move{Case: e, To: t, Note: firstSymptom(s.on(e, release))})
		}
	}
	return moves
}

func (s *site) compare(from, to *release) comparison {
	c := comparison{
		Groups: []moveGroup{
			{"Stops holding", "bad", nil}, {"Starts holding", "good", nil}, {"Fails in another way", "other", nil},
		},
		ExportsKnown: from.Symbols() > 0 && to.Symbols() > 0, AttributeChanges: s.compareAttributes(from, to),
	}
	for _, e := range s.cases {
		before, after := s.comparable(e, from.Release, to.Release)
		group := -1
		for i := range before {
			if before[i].SameAs(after[i].Finding) {
				continue
			}
			// The worst that happens on any GPU decides: an index into Groups.
			verdict := slices.Index([]bool{before[i].Outcome == results.Pass, after[i].Outcome == results.Pass, true}, true)
			if group < 0 || verdict < group {
				group = verdict
			}
		}
		switch {
		case len(before) == 0:
			c.Unknown++
		case group < 0:
			c.Same++
		default:
			m := move{Case: e, From: s.releaseTile(e, from.Release, before), To: s.releaseTile(e, to.Release, after)}
			m.Note = cmp.Or(firstSymptom(after), "on "+from.Release+", "+firstSymptom(before))
			c.Groups[group].Moves = append(c.Groups[group].Moves, m)
		}
	}
	if c.ExportsKnown {
		c.Added, c.Removed = lacking(to, from), lacking(from, to)
	}
	return c
}

// comparable pairs a case's evidence on two releases by system, GPU, driver and
// variant. Each build is paired with itself if it can be, and otherwise with
// another. Fault profiles are left out: they measure no release.
func (s *site) comparable(e *entry, from, to string) (before, after []*results.Result) {
	older := slices.DeleteFunc(s.on(e, from), func(r *results.Result) bool { return !r.Outcome.IsEvidence() || r.Profiled() })
	for _, r := range s.on(e, to) {
		var match *results.Result
		for _, old := range older {
			if setupOf(old.Cell) == setupOf(r.Cell) && (match == nil || old.Build == r.Build) {
				match = old
			}
		}
		if match != nil && r.Outcome.IsEvidence() {
			before, after = append(before, match), append(after, r)
		}
	}
	return before, after
}

// setupOf returns what two cells must share for their releases to be compared.
func setupOf(cell results.Cell) results.Cell {
	return results.Cell{OS: cell.OS, GPU: cell.GPU, Driver: cell.Driver, Variant: cell.Variant}
}

// lacking returns the functions of one release that another is known to lack.
func lacking(one, another *release) []string {
	var names []string
	for name := range one.symbols {
		if _, exported := another.symbols[name]; !exported && !another.mayExport(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (s *site) compareAttributes(from, to *release) []attributeChange {
	var changes []attributeChange
	for _, r := range s.Rows {
		before, after := from.attributes[r.Key], to.attributes[r.Key]
		for _, name := range slices.Sorted(maps.Keys(after)) {
			if old, known := before[name]; known && old != after[name] {
				change := attributeChange{Name: name, From: strconv.FormatInt(old, 10), To: strconv.FormatInt(after[name], 10)}
				at := slices.IndexFunc(changes, func(c attributeChange) bool { return c.Name == name && c.From == change.From && c.To == change.To })
				if at < 0 {
					at, changes = len(changes), append(changes, change)
				}
				changes[at].Rows = append(changes[at].Rows, r.Row)
			}
		}
	}
	return changes
}
