package nightly

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/ci/output"
	"github.com/hipmatrix/hipmatrix/results"
)

// The files of the folder "out", beside the site and the summary.
const (
	absentFile     = "absent.txt"
	comparisonFile = "baseline.txt"
	changesFile    = "changes.txt"
	matrixFile     = "matrix.md"
	junitFile      = "junit.xml"
	proposalFile   = "baseline.toml"
	statusFile     = "status"
)

// tonightHeading stands above the matrix, which ends the summary.
const tonightHeading = "Tonight"

var verdicts = map[Status]string{
	Unchanged:  "no change",
	Changed:    "results changed",
	BadInput:   "the baseline cannot be read",
	Incomplete: "results are absent",
}

// Publish writes the site, the summary and tonight's views to the folder "out". A red night is no error of this step,
// since it must be published too: Verdict gives the status.
func (n *Night) Publish(ctx context.Context) error { return n.publish(ctx, nil) }

// publish is Publish for a night that is already known to lack what absent says.
func (n *Night) publish(ctx context.Context, absent []string) error {
	for _, folder := range []string{"out", "history", "store", "tonight"} {
		if err := os.RemoveAll(n.path(folder)); err != nil {
			return err
		}
	}
	if err := os.Mkdir(n.path("out"), 0o755); err != nil {
		return err
	}
	if err := n.copyHistory(ctx); err != nil {
		return Fault{err}
	}
	missed, err := n.gather()
	if err != nil {
		return err
	}
	absent = append(absent, missed...)
	if len(n.journals("store")) > 0 {
		status := n.Hipmatrix(ctx, n.Stdout, n.Stderr,
			"report", "--store", n.path("store"), "--out", n.path("out", "site"))
		if status != Unchanged {
			return status
		}
	}
	files := map[string]string{absentFile: ""}
	for _, line := range absent {
		files[absentFile] += line + "\n"
	}
	status := Unchanged
	if len(n.journals("tonight")) > 0 {
		if status, err = n.describe(ctx, files); err != nil {
			return err
		}
	}
	if status == Unchanged && len(absent) > 0 {
		status = Incomplete
	}
	// A baseline from half a night would stop expecting the other half.
	if len(absent) == 0 && status <= Changed && n.propose(ctx) != nil {
		status = Incomplete
	}
	files[statusFile] = fmt.Sprintf("%d\n", int(status))
	for name, content := range files {
		if err := os.WriteFile(n.path("out", name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return n.summarize(status, files).Write(n.path("out"))
}

func (n *Night) journals(store string) []string { return n.glob(store, "journals", "*.jsonl") }

// gather merges tonight's archives into the store "tonight", and every night into "store".
// It returns a line for each thing that is absent or unreadable.
func (n *Night) gather() (absent []string, err error) {
	jobs, err := n.jobs()
	if err != nil {
		return nil, err
	}
	tonight, all := results.Store{Dir: n.path("tonight")}, results.Store{Dir: n.path("store")}
	for _, job := range jobs {
		kept := n.glob("history", n.Run, job.ID+".*"+archiveSuffix)
		report, err := tonight.Merge(append(kept, n.glob("archives", n.Run, job.ID+archiveSuffix)...)...)
		if err != nil {
			absent = append(absent, err.Error())
		}
		if report.Added+report.Updated+report.Unchanged == 0 {
			absent = append(absent, fmt.Sprintf("The job %s did not report.", job.ID))
		}
	}
	nights := slices.Concat(n.glob("history", "*", "*"+archiveSuffix), n.journals("tonight"))
	if _, err := all.Merge(nights...); err != nil {
		absent = append(absent, err.Error())
	}
	return absent, nil
}

// describe adds the views of tonight to files, and returns how it compares with the baseline.
func (n *Night) describe(ctx context.Context, files map[string]string) (Status, error) {
	tonight := n.path("tonight")
	for name, format := range map[string]string{junitFile: "junit", matrixFile: "markdown"} {
		var view strings.Builder
		status := n.Hipmatrix(ctx, &view, n.Stderr, "show", "--store", tonight, "--format", format)
		if status != Unchanged {
			return status, status
		}
		files[name] = view.String()
	}
	// On the first night this fails, and says that there is none before.
	files[changesFile], _ = n.capture(ctx, "diff", "--store", n.path("store"), n.Run)
	if n.Baseline == "" {
		files[comparisonFile] = "There is no baseline, so nothing counts as a change. " +
			"Commit tonight's baseline.toml to begin.\n"
		return Unchanged, nil
	}
	comparison, status := n.capture(ctx, "diff", "--store", tonight, "--baseline", n.Baseline, n.Run)
	files[comparisonFile] = comparison
	return status, nil
}

// capture runs a command of hipmatrix, and returns all that it prints.
func (n *Night) capture(ctx context.Context, args ...string) (string, Status) {
	var printed strings.Builder
	status := n.Hipmatrix(ctx, &printed, &printed, args...)
	return printed.String(), status
}

// propose writes the baseline that would accept tonight. It starts from the present one, to keep its notes.
func (n *Night) propose(ctx context.Context) error {
	proposal := n.path("out", proposalFile)
	if n.Baseline != "" {
		present, err := os.ReadFile(n.Baseline)
		if err == nil {
			err = os.WriteFile(proposal, present, 0o644)
		}
		if err != nil {
			n.say("%v", err)
			return err
		}
	}
	return n.Hipmatrix(ctx, n.Stdout, n.Stderr, "baseline", "--store", n.path("tonight"), "--out", proposal).err()
}

func (n *Night) summarize(status Status, files map[string]string) *output.Summary {
	summary := output.NewSummary(fmt.Sprintf("hipmatrix %s: %s", n.Run, verdicts[status]))
	summary.Block("Absent", files[absentFile], absentFile)
	summary.Block("Against the baseline", files[comparisonFile], comparisonFile)
	summary.Block("Against the night before", files[changesFile], changesFile)
	if files[matrixFile] != "" {
		summary.Table(tonightHeading, files[matrixFile], matrixFile)
	}
	return summary
}

// Verdict prints the published summary without its matrix, and returns the night's Status unless that is Unchanged.
func (n *Night) Verdict() error {
	summary, summaryErr := os.ReadFile(n.path("out", output.FileName))
	written, _ := os.ReadFile(n.path("out", statusFile)) // An absent file holds no number.
	status, statusErr := strconv.Atoi(strings.TrimSpace(string(written)))
	if summaryErr != nil || statusErr != nil {
		return Fault{errors.New("the night was not published")}
	}
	head, _, _ := strings.Cut(string(summary), "\n### "+tonightHeading+"\n")
	if _, err := fmt.Fprint(n.Stdout, head); err != nil {
		return err
	}
	return Status(status).err()
}
