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

// matrixDocument lacks its "results", which writeData adds.
type matrixDocument struct {
	Format   int                  `json:"format"`
	Updated  time.Time            `json:"updated,omitzero"`
	Releases []gates.Version      `json:"releases"`
	Cases    []caseSummary        `json:"cases"`
	Changes  []results.Change     `json:"changes"`
	Runs     []results.RunSummary `json:"runs"`
	// Windows holds the releases for Windows, if the site has results for it.
	Windows []gates.Version `json:"windows_releases,omitempty"`
}

type caseSummary struct {
	results.Case
	Page  string      `json:"page"`
	Data  string      `json:"data"`
	Badge string      `json:"badge"`
	Gate  gateSummary `json:"gate"`
}

type gateSummary struct {
	Sound         bool                      `json:"sound"`
	Summary       string                    `json:"summary"`
	Conditions    map[gates.Language]string `json:"conditions"`
	Follows       []string                  `json:"follows"`
	Virtual       bool                      `json:"virtual"`
	Provisional   bool                      `json:"provisional"`
	Systems       []results.OS              `json:"systems"`
	EarlyWarnings []string                  `json:"early_warnings,omitempty"`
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
	SHA256      string          `json:"sha256,omitempty"`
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
		gateSummary{
			Sound: e.Gate.Sound, Summary: e.Gate.Summary(), Conditions: conditions, Follows: e.Gate.Follows,
			Virtual: e.Gate.Virtual, Provisional: e.Gate.Provisional,
			Systems: e.Gate.Systems, EarlyWarnings: e.Gate.EarlyWarnings,
		},
	}
}

// writeData writes matrix.json. Its results are encoded a case at a time, since all at once take too much memory.
func (s *site) writeData() error {
	document := matrixDocument{
		Format: dataFormat, Updated: s.Newest, Releases: s.versions, Cases: []caseSummary{},
		Changes: append([]results.Change{}, s.hip.Changes...), Runs: append([]results.RunSummary{}, s.hip.Runs...),
	}
	if s.HasWindows() {
		document.Windows = gates.VersionsOn(results.Windows, s.evidence)
	}
	var lists [][]byte
	for _, e := range s.cases {
		document.Cases = append(document.Cases, summaryOf(e))
		list, err := json.Marshal(s.briefResults(e))
		if err != nil {
			return err
		}
		if items := list[1 : len(list)-1]; len(items) > 0 {
			lists = append(lists, []byte(when(len(lists) > 0, ",")), items)
		}
	}
	object, err := json.Marshal(document)
	if err != nil {
		return err
	}
	opening := [][]byte{object[:len(object)-1], []byte(`,"results":[`)}
	return s.put(dataFolder+"matrix.json", slices.Concat(opening, lists, [][]byte{[]byte("]}\n")})...)
}

func (s *site) briefResults(e *entry) []briefResult {
	all := s.hip.Of(e.ID)
	brief := make([]briefResult, len(all))
	for i := range all {
		r := &all[i]
		brief[i] = briefResult{
			Case: r.Case, Cell: r.Cell, HIPVersion: r.HIPVersion, Outcome: r.Outcome, Provisional: r.Provisional,
			Call: r.Call, Stale: view.Stale(r, s.Newest), ROCr: r.ROCr, KFD: r.KFD, Model: r.Model,
			Dissent: view.Dissent(r), SHA256: r.SHA256,
		}
	}
	return brief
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
		s.put(document.Data, text, []byte("\n")),
		s.put("data/panels/"+e.Slug+".js", []byte(`hipmatrix.cases.set("`+e.Slug+`", `), text, []byte(");\n")))
}
