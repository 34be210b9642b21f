package check

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/ci/output"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/reports"
)

// The files that a check writes, beside its site.
const (
	comparisonFile = "baseline.txt"
	auditFile      = "audit.txt"
	qualityFile    = "code-quality.json"
	matrixFile     = "matrix.md"
	junitFile      = "junit.xml"
	proposalFile   = "baseline.toml"
)

var allFiles = []string{output.FileName, comparisonFile, auditFile, qualityFile, matrixFile, junitFile, proposalFile}

// write writes the files, the site and the summary, and prints what a reader of the log needs.
func (o *outcome) write(ctx context.Context, p Params) error {
	var comparison, findings, quality, matrix, junit strings.Builder
	err := errors.Join(
		o.comparison.WriteText(&comparison),
		withFindings(o.audit).WriteText(&findings),
		writeCodeQuality(&quality, o.audit),
		reports.Write(&matrix, o.matrix, reports.Markdown),
		reports.Write(&junit, o.matrix, reports.JUnit))
	files := map[string]string{
		comparisonFile: comparison.String(), auditFile: findings.String(), qualityFile: quality.String(),
		matrixFile: matrix.String(), junitFile: junit.String(),
	}
	if o.proposal != nil {
		files[proposalFile] = string(o.proposal.Text())
	}
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(p.Dir, name), []byte(content), 0o644))
	}
	site := reports.SiteParams{Dir: filepath.Join(p.Dir, "site"), Matrix: o.matrix}
	return errors.Join(err, reports.WriteSite(ctx, site), o.summarize(files).Write(p.Dir), o.print(p, files))
}

func (o *outcome) summarize(files map[string]string) *output.Summary {
	summary := output.NewSummary(o.headline())
	if o.Changed && o.proposal != nil {
		summary.Paragraph("If these results are expected, commit the `" + proposalFile + "` from this job's artifact.")
	}
	if o.rigFault != nil {
		summary.Block("Absent", o.rigFault.Error(), "the job's log")
	}
	summary.Block("Against the baseline", files[comparisonFile], comparisonFile)
	summary.Block("Version conditions", files[auditFile], auditFile)
	summary.Table("Results", files[matrixFile], matrixFile)
	return summary
}

func (o *outcome) print(p Params, files map[string]string) error {
	err := reports.Write(p.Stdout, o.matrix, reports.Text)
	if p.GitHub {
		err = errors.Join(err, o.audit.WriteGitHub(p.Stdout))
	}
	parts := []string{files[comparisonFile], files[auditFile], o.headline() + "\n"}
	if o.rigFault != nil {
		parts = append(parts, text.Block(o.rigFault.Error())+"\n")
	}
	for _, part := range parts {
		if part != "" {
			_, printErr := io.WriteString(p.Stdout, "\n"+part)
			err = errors.Join(err, printErr)
		}
	}
	return err
}

func (v Verdict) headline() string {
	var parts []string
	if v.Changed {
		parts = append(parts, "results are not as expected")
	}
	if v.Incomplete {
		parts = append(parts, "results are absent")
	}
	if len(parts) == 0 {
		parts = append(parts, "results are as expected")
	}
	if v.Findings > 0 {
		parts = append(parts, "the audit has "+text.Count(v.Findings, "finding"))
	}
	return "hipmatrix: " + strings.Join(parts, "; ")
}
