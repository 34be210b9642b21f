// Package documented holds what changelogs, source code and public reports say about the releases
// in which a case began or ceased to pass. None of it is measured, and every measurement outranks it.
package documented

import (
	_ "embed"
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hipmatrix/hipmatrix/results"
)

// The kinds of change.
const (
	Fixed  = "fixed"
	Broken = "broken"
)

// Change is a document's word that a case passes, or does not, from a release on.
type Change struct {
	Case    string `json:"case"`
	Release string `json:"release"` // X.Y.Z
	Change  string `json:"change"`  // Fixed or Broken
	Source  string `json:"source"`  // a URL
	Note    string `json:"note"`    // what the source says
	// Conflict is a sentence that names the measurement which contradicts the change, if one does.
	Conflict string `json:"conflict,omitempty"`
}

//go:embed changes.csv
var changeTable string

// table holds the changes by case, oldest first. It panics on a malformed file, which the tests read.
var table = sync.OnceValue(func() map[string][]Change {
	reader := csv.NewReader(strings.NewReader(changeTable))
	reader.Comment = '#'
	rows, err := reader.ReadAll()
	if err != nil {
		panic(err)
	}
	byCase := map[string][]Change{}
	for _, row := range rows {
		change := Change{Case: row[0], Release: row[1], Change: row[2], Source: row[3], Note: row[4]}
		byCase[change.Case] = append(byCase[change.Case], change)
	}
	return byCase
})

// report is an issue or pull request that is the source of a case's change.
type report struct {
	caseID, number string
	// citation matches its URL, and the short form owner/repository#number.
	citation *regexp.Regexp
}

var reports = sync.OnceValue(func() []report {
	address := regexp.MustCompile(`^https://github\.com/([^/]+/[^/]+)/(?:issues|pull)/(\d+)$`)
	var all []report
	for id, changes := range table() {
		for _, change := range changes {
			if parts := address.FindStringSubmatch(change.Source); parts != nil {
				pattern := `(?i)\b` + regexp.QuoteMeta(parts[1]) + `(#|/issues/|/pull/)` + parts[2] + `\b`
				all = append(all, report{id, parts[2], regexp.MustCompile(pattern)})
			}
		}
	}
	slices.SortFunc(all, func(a, b report) int { return strings.Compare(a.caseID, b.caseID) })
	return all
})

// For returns the documented changes of a case, as one list for each behaviour, oldest first.
// A user's case gets those of every built-in case whose report it cites in its claim, its source or its code.
func For(c results.Case) [][]Change {
	if own := table()[c.ID]; own != nil {
		return [][]Change{slices.Clone(own)}
	}
	text := c.Claim + "\n" + c.Source + "\n" + c.Reproducer
	var cited []string
	for _, r := range reports() {
		if strings.Contains(text, r.number) && r.citation.MatchString(text) {
			cited = append(cited, r.caseID)
		}
	}
	var lists [][]Change
	for _, id := range slices.Compact(cited) {
		changes := slices.Clone(table()[id])
		for i := range changes {
			changes[i].Case = c.ID
		}
		lists = append(lists, changes)
	}
	return lists
}
