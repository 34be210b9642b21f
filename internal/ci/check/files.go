package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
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

// titlePrefix begins the title of every summary.
const titlePrefix = "hipmatrix: "

// prepareDir leaves a folder with no file that could be taken for this check's. Its files have common names, so it
// refuses a folder that an earlier check did not make.
func prepareDir(dir, baseline string) error {
	summaryPath := filepath.Join(dir, output.FileName)
	// A new folder has no entries and no summary, so these errors mean nothing.
	entries, _ := os.ReadDir(dir)
	earlier, _ := os.ReadFile(summaryPath)
	if len(entries) > 0 && !strings.HasPrefix(string(earlier), "## "+titlePrefix) {
		return fmt.Errorf("%s holds files that are not a check's: give --out a folder of its own", dir)
	}
	expected, _ := os.Stat(baseline)
	if proposal, err := os.Stat(filepath.Join(dir, proposalFile)); err == nil && os.SameFile(expected, proposal) {
		return fmt.Errorf("this check would replace %s: copy it out of %s to use it as the baseline", baseline, dir)
	}
	if err := output.MakeDir(dir); err != nil {
		return err
	}
	for _, name := range []string{comparisonFile, auditFile, qualityFile, matrixFile, junitFile, proposalFile} {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.WriteFile(summaryPath, []byte("## "+titlePrefix+"the check has not finished\n"), 0o644)
}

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
	return titlePrefix + strings.Join(parts, "; ")
}
