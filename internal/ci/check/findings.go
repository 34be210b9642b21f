package check

import (
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/hipmatrix/hipmatrix/gates/audit"
	"github.com/hipmatrix/hipmatrix/internal/text"
)

// withFindings leaves out the conditions that are sound.
func withFindings(report audit.Report) audit.Report {
	sound := func(c audit.Condition) bool { return len(c.Findings) == 0 }
	report.Conditions = slices.DeleteFunc(slices.Clone(report.Conditions), sound)
	return report
}

// violation is an entry of a Code Quality report, which GitLab shows in a merge request.
type violation struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	// Fingerprint tells GitLab which findings are new, so it stays when lines are added above.
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

func writeCodeQuality(w io.Writer, report audit.Report) error {
	violations := []violation{}
	seen := map[string]int{}
	for _, condition := range report.Conditions {
		for _, finding := range condition.Findings {
			v := violation{Description: finding.Message, Severity: "major"}
			v.CheckName = "hipmatrix/" + string(finding.Kind)
			if finding.Replacement != "" {
				v.Description += ". Write: " + finding.Replacement
			}
			v.Location.Path = filepath.ToSlash(filepath.Clean(condition.File))
			v.Location.Lines.Begin = condition.Line
			identity := fmt.Sprintf("%q %q %s", v.Location.Path, condition.Text+condition.Unguarded, finding.Kind)
			seen[identity]++
			v.Fingerprint = fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%s %d", identity, seen[identity])))
			violations = append(violations, v)
		}
	}
	return text.WriteJSON(w, violations)
}
