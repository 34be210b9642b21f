package site

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

type casePage struct {
	page
	Case       *entry
	PartOf     []*feature
	Grid       []gridLine
	Stack      []string
	References []cudaResult
	Documents  []document
	Snippets   []snippet
	Symptoms   []symptom
	Workaround *workaround
	Cures      []*entry // the cases whose workaround this is
	Sources    []reference
	History    []changeGroup
}

type gridLine struct {
	row
	Cells []gridCell
}

type gridCell struct {
	Anchor string
	Tile   tile
	Fold   fold
}

type cudaResult struct {
	*results.Result
	gridCell
}

type snippet struct {
	Language              gates.Language
	Name, Condition, Code string
}

// symptom is one way in which a case does not pass.
type symptom struct {
	Tile         tile
	Where, Words string
}

// workaround compares a case's way around with the cells where the case does not hold.
type workaround struct {
	ID               string
	Case             *entry // nil if the site leaves it out
	Claim            string
	Needed           int
	Worked, Failed   int
	WorkedOn, Others string
	Virtual          bool // no physical GPU showed it working
	Provisional      bool
}

var languageNames = map[gates.Language]string{
	gates.C: "C and C++", gates.CRuntime: "C at run time", gates.CMake: "CMake", gates.Julia: "Julia", gates.Python: "Python", gates.Go: "Go",
}

func snippetsOf(condition, code func(gates.Language) string) []snippet {
	var snippets []snippet
	for _, language := range gates.Languages() {
		name := cmp.Or(languageNames[language], string(language))
		snippets = append(snippets, snippet{language, name, condition(language), code(language)})
	}
	return snippets
}

func (s *site) writeCases() error {
	for _, e := range s.cases {
		if err := cmp.Or(s.render("case.html", s.casePage(e)), s.writeCaseData(e), s.put("badges/"+e.Slug+".svg", badge(e))); err != nil {
			return err
		}
	}
	return nil
}

func (s *site) casePage(e *entry) casePage {
	p := casePage{
		page: s.page(e.Page(), "matrix", e.ID), Case: e, PartOf: s.featuresOf(e),
		Symptoms: s.symptomsOf(e), Workaround: s.workaroundOf(e), Sources: referencesIn(e.Source),
	}
	p.Documents = documentsOf(e.Gate.Documented, e.ID)
	p.Stack = view.Stack(&results.Matrix{Results: s.hip.Of(e.ID)}, s.places)
	cellOf := func(cell results.Cell, r *results.Result) gridCell {
		anchor := s.anchorOf(cell)
		return gridCell{Anchor: anchor, Tile: s.tileOf("#"+anchor, r)}
	}
	for _, r := range s.Rows {
		line := gridLine{row: r}
		for _, column := range s.Columns {
			cell := cellOf(r.At(column.Release), s.resultIn(e, r.At(column.Release)))
			cell.Fold = column.Fold
			line.Cells = append(line.Cells, cell)
		}
		p.Grid = append(p.Grid, line)
	}
	for _, r := range s.cuda.Of(e.ID) {
		p.References = append(p.References, cudaResult{&r, cellOf(r.Cell, &r)})
	}
	if e.Gate.Sound {
		p.Snippets = snippetsOf(e.Gate.Condition, e.Gate.Code)
	}
	for _, other := range s.cases {
		if other.Workaround == e.ID {
			p.Cures = append(p.Cures, other)
		}
	}
	for _, group := range s.changes {
		if group.Case == e {
			p.History = append(p.History, group)
		}
	}
	return p
}

// symptomsOf groups what is not a pass by outcome and call. Reasons often hold
// an address or a size, so the first one stands for its group.
func (s *site) symptomsOf(e *entry) []symptom {
	var groups [][]*results.Result
	for _, release := range s.Releases {
		for _, r := range s.on(e, release) {
			if r.Outcome == results.Pass || r.Outcome == results.Unsupported && !r.RefusedByDriver() {
				continue
			}
			at := slices.IndexFunc(groups, func(group []*results.Result) bool {
				return group[0].Summary() == r.Summary() && group[0].Call == r.Call &&
					view.Dissent(group[0]) == view.Dissent(r) &&
					errorName.FindString(group[0].Observed) == errorName.FindString(r.Observed)
			})
			if at < 0 {
				at, groups = len(groups), append(groups, nil)
			}
			groups[at] = append(groups[at], r)
		}
	}
	var symptoms []symptom
	for _, group := range groups {
		symptoms = append(symptoms, symptom{s.tileOf("#"+s.anchorOf(group[0].Cell), group...), s.places.Name(cellsOf(group)), besideTile(group[0])})
	}
	return symptoms
}

func (s *site) workaroundOf(e *entry) *workaround {
	if e.Workaround == "" {
		return nil
	}
	definition, _ := s.evidence.Case(e.Workaround)
	w := &workaround{ID: e.Workaround, Case: s.byID[e.Workaround], Claim: definition.Claim, Virtual: true}
	around := view.ByCell(s.evidence.Of(e.Workaround))
	var worked, others []results.Cell
	for _, r := range s.hip.Of(e.ID) {
		if !r.Outcome.IsEvidence() || r.Outcome == results.Pass {
			continue
		}
		w.Needed++
		tried := around[r.Cell]
		if tried != nil && tried.Outcome == results.Pass && !tried.Outdated {
			worked = append(worked, r.Cell)
			w.Virtual, w.Provisional = w.Virtual && r.Device == results.Virtual, w.Provisional || tried.Provisional
			continue
		}
		others = append(others, r.Cell)
		if tried != nil && tried.Outcome.IsEvidence() && tried.Outcome != results.Pass {
			w.Failed++
		}
	}
	w.Worked, w.WorkedOn, w.Others = len(worked), s.places.Name(worked), s.places.Name(others)
	return w
}

// besideTile explains a result whose tile already gives the outcome.
func besideTile(r *results.Result) string {
	return strings.TrimPrefix(view.ExplainResult(r), string(r.Outcome)+": ")
}

func cellsOf(all []*results.Result) []results.Cell {
	var cells []results.Cell
	for _, r := range all {
		cells = append(cells, r.Cell)
	}
	return cells
}
