package site

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

// The version of the JSON that schema.json describes. Fields may be added within one.
const (
	dataFormat = 1
	dataFolder = "data/v1/"
)

type matrixDocument struct {
	Format   int                  `json:"format"`
	Updated  time.Time            `json:"updated,omitzero"`
	Releases []gates.Version      `json:"releases"`
	Cases    []caseSummary        `json:"cases"`
	Results  []briefResult        `json:"results"`
	Changes  []results.Change     `json:"changes"`
	Runs     []results.RunSummary `json:"runs"`
}

type caseSummary struct {
	results.Case
	Page  string      `json:"page"`
	Data  string      `json:"data"`
	Badge string      `json:"badge"`
	Gate  gateSummary `json:"gate"`
}

type gateSummary struct {
	Sound       bool                      `json:"sound"`
	Summary     string                    `json:"summary"`
	Conditions  map[gates.Language]string `json:"conditions"`
	Follows     []string                  `json:"follows"`
	Virtual     bool                      `json:"virtual"`
	Provisional bool                      `json:"provisional"`
}

type briefResult struct {
	Case string `json:"case"`
	results.Cell
	HIPVersion  int             `json:"hip_version"`
	Outcome     results.Outcome `json:"outcome"`
	Provisional bool            `json:"provisional"`
	Call        string          `json:"call"`
	Stale       string          `json:"stale,omitempty"`
	ROCr        string          `json:"rocr,omitempty"`
	KFD         string          `json:"kfd,omitempty"`
	Model       string          `json:"model,omitempty"`
	Dissent     string          `json:"dissent,omitempty"`
}

type caseDocument struct {
	Format int `json:"format"`
	caseSummary
	Results []fullResult `json:"results"`
}

type fullResult struct {
	results.Result
	Stale    string `json:"stale,omitempty"`
	Dissent  string `json:"dissent,omitempty"`
	Words    string `json:"summary"`
	Row      string `json:"row"`
	Evidence kind   `json:"evidence"`
	Anchor   string `json:"anchor"`
	Rerun    string `json:"rerun"`
}

func summaryOf(e *entry) caseSummary {
	conditions := map[gates.Language]string{}
	for _, language := range gates.Languages() {
		conditions[language] = e.Gate.Condition(language)
	}
	return caseSummary{
		e.Case, e.Page(), dataFolder + "cases/" + e.Slug + ".json", "badges/" + e.Slug + ".svg",
		gateSummary{e.Gate.Sound, e.Gate.Summary(), conditions, e.Gate.Follows, e.Gate.Virtual, e.Gate.Provisional},
	}
}

func (s *site) writeData() error {
	document := matrixDocument{
		dataFormat, s.Newest, s.versions, []caseSummary{}, []briefResult{}, s.hip.Changes, append([]results.RunSummary{}, s.hip.Runs...),
	}
	for _, e := range s.cases {
		document.Cases = append(document.Cases, summaryOf(e))
	}
	for i := range s.hip.Results {
		r := &s.hip.Results[i]
		document.Results = append(document.Results, briefResult{
			Case: r.Case, Cell: r.Cell, HIPVersion: r.HIPVersion, Outcome: r.Outcome, Provisional: r.Provisional,
			Call: r.Call, Stale: view.Stale(r, s.Newest), ROCr: r.ROCr, KFD: r.KFD, Model: r.Model,
			Dissent: view.Dissent(r),
		})
	}
	text, err := json.Marshal(document)
	if err != nil {
		return err
	}
	return s.put(dataFolder+"matrix.json", append(text, '\n'))
}

// writeCaseData writes a case's results in full, as JSON and as the script that the panel loads.
func (s *site) writeCaseData(e *entry) error {
	document := caseDocument{dataFormat, summaryOf(e), []fullResult{}}
	for _, r := range slices.Concat(s.hip.Of(e.ID), s.cuda.Of(e.ID)) {
		in := s.rowOf[view.RowKey(r.Cell)]
		document.Results = append(document.Results, fullResult{
			Result: r, Stale: view.Stale(&r, s.Newest), Dissent: view.Dissent(&r), Words: r.Summary(), Row: in.Label(),
			Evidence: in.Kind, Anchor: s.anchorOf(r.Cell), Rerun: rerunCommand(&r, e.Case),
		})
	}
	text, err := json.Marshal(document)
	if err != nil {
		return err
	}
	return cmp.Or(
		s.put(document.Data, append(text, '\n')),
		s.put("data/panels/"+e.Slug+".js", slices.Concat([]byte(`hipmatrix.cases.set("`+e.Slug+`", `), text, []byte(");\n"))))
}
