package site

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

const overviewScript = "data/overview.js"

type overviewPage struct {
	page
	Cases    int
	Runs     []results.RunSummary
	Latest   []changeGroup // of the newest run
	More     int           // how many of those are left out
	Earlier  *changeGroup  // the newest change, if the newest run brought none
	Filters  []filter
	Sections []overviewSection
}

type filter struct {
	Name, Label string
	Choices     []string
}

// column is a release and how many cases hold on it.
type column struct {
	Release        string
	Hold, Measured int
	Fold           fold
}

type overviewSection struct {
	Title string
	Lines []overviewLine
}

type overviewLine struct {
	*entry
	OpensArea bool
	Overruled bool // the gate is true on a release whose results disagree
	// Hides says that only a folded release shows why the case stands in its section.
	Hides bool
	Cells []gridCell
}

// Condition is the gate in C.
func (e *entry) Condition() string { return e.Gate.Condition(gates.C) }

// Range says in a few words where the gate is true.
func (e *entry) Range() string {
	parts := e.Gate.BySystem()
	if len(parts) == 1 && e.Gate.OS == results.Linux {
		return rangeOf(e.Gate)
	}
	var ranges []string
	for _, part := range parts {
		ranges = append(ranges, part.SystemName()+": "+rangeOf(part))
	}
	return strings.Join(ranges, "; ")
}

func rangeOf(gate gates.Gate) string {
	var parts []string
	for _, in := range gate.Intervals {
		switch {
		case in.Onward:
			parts = append(parts, in.From.ROCm+" and later")
		case in.From.ROCm == in.To.ROCm:
			parts = append(parts, in.From.ROCm+" only")
		default:
			parts = append(parts, in.From.ROCm+" to "+in.To.ROCm)
		}
	}
	if len(parts) > 1 {
		return strings.ReplaceAll(strings.Join(parts, ", "), " only", "")
	}
	has := func(verdict gates.Verdict) bool {
		return slices.ContainsFunc(gate.Evidence, func(e gates.Evidence) bool { return e.Verdict == verdict })
	}
	switch {
	case len(parts) == 1:
		return parts[0]
	case has(gates.Mixed):
		return "depends on GPU or driver"
	case has(gates.Holds):
		return "no sound gate"
	case has(gates.Broken):
		return "no measured release"
	case len(gate.Prereleases) > 0:
		return "only prereleases"
	}
	return "no evidence"
}

func (s *site) writeOverview() error {
	p := overviewPage{page: s.page("index.html", "matrix", "HIP runtime behaviour by ROCm release"), Cases: len(s.cases), Runs: s.hip.Runs, Filters: s.filters()}
	p.Scripts = []string{overviewScript, "assets/overview.js"}
	p.pickChanges()
	p.Sections = []overviewSection{
		view.Differs: {Title: "Results differ"}, view.HoldsNowhere: {Title: "Holds nowhere"},
		view.HoldsEverywhere: {Title: "Holds wherever measured"}, view.NoEvidence: {Title: "No evidence"},
	}
	for _, e := range s.cases {
		lines := &p.Sections[e.Spread].Lines
		line := s.overviewLineOf(e)
		line.OpensArea = len(*lines) == 0 || (*lines)[len(*lines)-1].Area() != e.Area()
		*lines = append(*lines, line)
	}
	return cmp.Or(s.render("overview.html", p), s.writeOverviewData())
}

// overviewLineOf leaves the tiles of folded releases to the script, which keeps the page small.
func (s *site) overviewLineOf(e *entry) overviewLine {
	line := overviewLine{entry: e}
	var shown []results.Result
	for _, column := range s.Columns {
		cell := gridCell{Fold: column.Fold}
		if column.Fold == unfolded {
			all := s.on(e, column.Release)
			cell.Tile = s.tileOf(e.Page()+"#"+column.Release, all...)
			line.Overruled = line.Overruled || cell.Tile.Shows == mixed && s.overruled(e, column.Release)
			for _, r := range all {
				shown = append(shown, *r)
			}
		}
		line.Cells = append(line.Cells, cell)
	}
	line.Hides = view.SpreadOf(shown) != e.Spread
	return line
}

// overruled reports whether the gate is true on a release whose results for one system disagree.
func (s *site) overruled(e *entry, release string) bool {
	return slices.ContainsFunc(e.Gate.BySystem(), func(gate gates.Gate) bool {
		own := slices.DeleteFunc(s.on(e, release), func(r *results.Result) bool { return r.OS != gate.OS })
		holds := func(e gates.Evidence) bool { return e.ROCm == release && e.Verdict == gates.Holds }
		return gate.Sound && s.tileOf("", own...).Shows == mixed && slices.ContainsFunc(gate.Evidence, holds)
	})
}

func (p *overviewPage) pickChanges() {
	const shown = 4
	for _, group := range p.changes {
		if len(p.Runs) > 0 && group.Run == p.Runs[len(p.Runs)-1].ID {
			p.Latest = append(p.Latest, group)
		}
	}
	if len(p.Latest) > shown {
		p.Latest, p.More = p.Latest[:shown], len(p.Latest)-shown
	}
	if len(p.Latest) == 0 && len(p.changes) > 0 {
		p.Earlier = &p.changes[0]
	}
}

// Keys returns the part of the legend that the grid uses: outcomes, then evidence.
func (p overviewPage) Keys() [2][]key {
	used := map[tile]bool{}
	for _, section := range p.Sections {
		for _, line := range section.Lines {
			for _, cell := range line.Cells {
				t := cell.Tile
				used[tile{Shows: t.Shows}], used[tile{Kind: t.Kind}] = true, true
				used[tile{Provisional: t.Provisional}], used[tile{Stale: t.Stale}], used[tile{WhatIf: t.WhatIf}] = true, true, true
			}
		}
	}
	shapes := slices.DeleteFunc(p.OutcomeKeys(), func(k key) bool { return !used[tile{Shows: k.Tile.Shows}] })
	return [2][]key{shapes, slices.DeleteFunc(p.EvidenceKeys(), func(k key) bool {
		if marks := (tile{Provisional: k.Tile.Provisional, Stale: k.Tile.Stale, WhatIf: k.Tile.WhatIf}); marks != (tile{}) {
			return !used[marks]
		}
		return !used[tile{Kind: k.Tile.Kind}]
	})}
}

// LastRun returns the newest run.
func (p overviewPage) LastRun() results.RunSummary { return p.Runs[len(p.Runs)-1] }

func (s *site) columnOf(release string) column {
	c := column{Release: release}
	for _, e := range s.cases {
		shows := s.tileOf("", s.on(e, release)...).Shows
		if shows == results.Pass {
			c.Hold++
		}
		if shows == mixed || shows.IsEvidence() {
			c.Measured++
		}
	}
	return c
}

func (s *site) filters() []filter {
	var systems, archs, drivers, evidence, outcomes []string
	add := func(to *[]string, choice string) {
		if choice != "" && !slices.Contains(*to, choice) {
			*to = append(*to, choice)
		}
	}
	for _, r := range s.Rows {
		add(&systems, r.Key.OS.String())
		add(&archs, text.Line(r.Key.Arch))
		add(&drivers, text.Line(r.Key.Driver))
		add(&evidence, string(r.Kind))
	}
	seen := map[results.Outcome]bool{}
	for i := range s.hip.Results {
		r := &s.hip.Results[i]
		seen[r.Outcome] = true
		add(&evidence, when(r.Provisional, "provisional"))
		add(&evidence, when(view.Stale(r, s.Newest) != "", "stale"))
	}
	for _, outcome := range results.Outcomes() {
		add(&outcomes, when(seen[outcome], string(outcome)))
	}
	return []filter{
		{"rocm", "Release", s.Releases}, {"os", "System", systems}, {"arch", "Arch", archs}, {"driver", "Driver", drivers},
		{"evidence", "Evidence", evidence}, {"outcome", "Outcome", outcomes},
	}
}

// overviewData is what assets/overview.js needs to filter the grid.
type overviewData struct {
	Releases []string          `json:"releases"`
	Folds    []fold            `json:"folds"`
	Roomy    int               `json:"roomy"`
	Outcomes []results.Outcome `json:"outcomes"`
	Rows     []overviewRow     `json:"rows"`
	Cases    []overviewCase    `json:"cases"`
}

type overviewRow struct {
	OS     results.OS `json:"os"`
	Arch   string     `json:"arch"`
	Driver string     `json:"driver"`
	Kind   kind       `json:"kind"`
	Anchor string     `json:"anchor"`
}

type overviewCase struct {
	Slug  string `json:"slug"`
	Area  string `json:"area"`
	Terms string `json:"terms"`
	// Codes has a number for each release and row: 0 if not run, and otherwise
	// 4 × (1 + the index of the outcome) + 2 if stale + 1 if provisional.
	Codes [][]int `json:"codes"`
}

func (s *site) writeOverviewData() error {
	data := overviewData{Releases: s.Releases, Roomy: roomyReleases, Outcomes: results.Outcomes(), Cases: []overviewCase{}}
	for _, column := range s.Columns {
		data.Folds = append(data.Folds, column.Fold)
	}
	for _, r := range s.Rows {
		data.Rows = append(data.Rows, overviewRow{r.Key.OS, text.Line(r.Key.Arch), text.Line(r.Key.Driver), r.Kind, r.Anchor})
	}
	for _, e := range s.cases {
		c := overviewCase{Slug: e.Slug, Area: text.Line(e.Area()), Terms: termsOf(e)}
		for _, release := range s.Releases {
			codes := make([]int, len(s.Rows))
			for i, r := range s.Rows {
				if result := s.resultIn(e, r.At(release)); result != nil {
					codes[i] = 4 * (1 + slices.Index(data.Outcomes, result.Outcome))
					if view.Stale(result, s.Newest) != "" {
						codes[i] += 2
					}
					if result.Provisional {
						codes[i]++
					}
				}
			}
			c.Codes = append(c.Codes, codes)
		}
		data.Cases = append(data.Cases, c)
	}
	text, err := json.Marshal(data)
	if err != nil {
		return err
	}
	return s.put(overviewScript, []byte("hipmatrix.overview = "), text, []byte(";\n"))
}

var errorName = regexp.MustCompile(`hipError\w+`)

// termsOf returns what a search looks through: the id, the claim, the
// functions that the case is about or went wrong in, and the errors that it met.
func termsOf(e *entry) string {
	names := map[string]bool{}
	for _, r := range e.byCell {
		if r == nil {
			continue
		}
		names[r.Call], names[r.Signal] = true, true
		for _, text := range []string{r.Observed, r.Expected, r.Reason} {
			for _, name := range errorName.FindAllString(text, -1) {
				names[name] = true
			}
		}
		for _, call := range r.Trace {
			names[call.Status] = true
		}
	}
	delete(names, "hipSuccess")
	if e.Found {
		names["found-by-hipmatrix"] = true
	}
	return strings.ToLower(text.Line(strings.Join(slices.Concat([]string{e.ID, e.Claim}, e.Functions, slices.Sorted(maps.Keys(names))), " ")))
}
