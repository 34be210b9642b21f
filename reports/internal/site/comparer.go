package site

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

// This file writes the page that compares any two releases in the browser, and its data: one script with what all
// releases share, and one for each release, of which the page loads two.

const comparerScript = "data/compare.js"

type comparerData struct {
	Rows  []comparerRow  `json:"rows"`
	Cases []comparerCase `json:"cases"`
}

type comparerRow struct {
	Label string     `json:"label"`
	OS    results.OS `json:"os"`
	Kind  kind       `json:"evidence"`
	Build string     `json:"build"`
	// Setup is equal for the rows whose results may be compared.
	Setup int `json:"setup"`
}

type comparerCase struct {
	ID    string `json:"id"`
	Claim string `json:"claim"`
	Page  string `json:"page"`
	Uses  string `json:"uses"`
}

type releaseData struct {
	// Results holds, for each case, the evidence of GPUs without a fault profile.
	Results [][]comparerResult `json:"results"`
	Symbols []string           `json:"symbols"`
	// Unread lists the functions of other releases that this one may have too.
	Unread     []string            `json:"unread"`
	Attributes []map[string]string `json:"attributes"` // by row; text, since JavaScript's numbers are too short
}

type comparerResult struct {
	Row         int             `json:"row"`
	Outcome     results.Outcome `json:"outcome"`
	Call        string          `json:"call,omitempty"`
	Provisional bool            `json:"provisional,omitempty"`
	Stale       bool            `json:"stale,omitempty"`
	Symptom     string          `json:"symptom,omitempty"`
}

func (s *site) writeComparer() error {
	data := comparerData{Rows: []comparerRow{}, Cases: []comparerCase{}}
	for _, r := range s.Rows {
		setup := slices.IndexFunc(s.Rows, func(other row) bool { return setupOf(other.Key) == setupOf(r.Key) })
		data.Rows = append(data.Rows, comparerRow{r.Label(), r.Key.OS, r.Kind, r.Key.Build, setup})
	}
	for _, e := range s.cases {
		data.Cases = append(data.Cases, comparerCase{e.ID, e.Claim, e.Page(), move{Case: e}.Uses()})
	}
	p := s.page("releases/compare.html", "releases", "Compare two releases")
	p.Scripts = []string{comparerScript, "assets/compare.js"}
	err := cmp.Or(s.render("compare.html", p), putScript(s, comparerScript, "hipmatrix.comparer = (", data))

	exported := map[string]bool{}
	for _, r := range s.Columns {
		maps.Copy(exported, r.symbols)
	}
	functions := slices.Sorted(maps.Keys(exported))
	for _, r := range s.Columns {
		call := `hipmatrix.releases.set("` + r.Release + `", `
		err = cmp.Or(err, putScript(s, "data/releases/"+r.Release+".js", call, s.releaseDataOf(r, functions)))
	}
	return err
}

// putScript writes data as JSON between an opening that ends in a bracket or a comma, and the closing bracket.
func putScript[Data comparerData | releaseData](s *site, path, opening string, data Data) error {
	text, err := json.Marshal(data)
	if err != nil {
		return err
	}
	return s.put(path, []byte(opening), text, []byte(");\n"))
}

func (s *site) releaseDataOf(r *release, functions []string) releaseData {
	data := releaseData{Symbols: []string{}, Unread: []string{}}
	for _, function := range functions {
		if _, exported := r.symbols[function]; exported {
			data.Symbols = append(data.Symbols, function)
		} else if r.Symbols() > 0 && r.mayExport(function) {
			data.Unread = append(data.Unread, function)
		}
	}
	for _, row := range s.Rows {
		attributes := map[string]string{}
		for name, value := range r.attributes[row.Key] {
			attributes[name] = strconv.FormatInt(value, 10)
		}
		data.Attributes = append(data.Attributes, attributes)
	}
	for _, e := range s.cases {
		evidence := []comparerResult{}
		for i, row := range s.Rows {
			if result := s.resultIn(e, row.At(r.Release)); result != nil && result.Outcome.IsEvidence() && row.Kind != profile {
				evidence = append(evidence, comparerResult{
					Row: i, Outcome: result.Outcome, Call: result.Call, Provisional: result.Provisional,
					Stale: view.Stale(result, s.Newest) != "", Symptom: firstSymptom([]*results.Result{result}),
				})
			}
		}
		data.Results = append(data.Results, evidence)
	}
	return data
}
