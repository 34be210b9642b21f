// Package check judges a pull request: it holds the project's cases to the baseline, and audits its version conditions.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/hipmatrix/hipmatrix/gates/audit"
	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/internal/ci/output"
	"github.com/hipmatrix/hipmatrix/internal/store/baseline"
	"github.com/hipmatrix/hipmatrix/internal/store/shipped"
	"github.com/hipmatrix/hipmatrix/results"
)

// Params say what to check.
type Params struct {
	// Measure describes the run. Without a Baseline, every case is expected to pass.
	Measure harness.Params
	// Audit describes the audit, which is left out if it has no Paths.
	Audit audit.Params
	// Dir receives the summary and the other files.
	Dir string
	// GitHub adds the audit's findings to Stdout as annotations.
	GitHub bool
	Stdout io.Writer
}

// Verdict is the outcome of a check.
type Verdict struct {
	// Changed is set if a result differs from the baseline, or a case fails that the baseline does not know.
	Changed bool
	// Findings counts those of the audit.
	Findings int
	// Incomplete is set if something that should have been measured was not.
	Incomplete bool
}

// outcome is all that a check has found.
type outcome struct {
	Verdict
	matrix     *results.Matrix
	comparison *baseline.Comparison
	audit      audit.Report
	// proposal is the baseline that would accept the run. It is nil unless the run can replace the whole baseline.
	proposal *baseline.Baseline
	// rigFault is why the run is incomplete, if the harness knows.
	rigFault error
}

// Run makes the check and writes its files. If it fails, the summary holds the error.
func Run(ctx context.Context, p Params) (Verdict, error) {
	if err := prepareDir(p.Dir, p.Measure.Baseline); err != nil {
		return Verdict{}, err
	}
	found, err := examine(ctx, p)
	if err != nil {
		summary := output.NewSummary(titlePrefix + "the check could not run")
		summary.Block("Error", err.Error(), "the job's log")
		return Verdict{}, errors.Join(err, summary.Write(p.Dir))
	}
	return found.Verdict, found.write(ctx, p)
}

func examine(ctx context.Context, p Params) (*outcome, error) {
	expected, name := baseline.From(&results.Matrix{}), "no baseline"
	var err error
	if p.Measure.Baseline != "" {
		name = p.Measure.Baseline
		if expected, err = baseline.Read(name); err != nil {
			return nil, err
		}
	}
	// An audit is quick, so this one refuses a wrong path or release before the long run.
	if _, err := runAudit(ctx, p.Audit); err != nil {
		return nil, err
	}
	report, err := harness.Run(ctx, p.Measure)
	if report == nil || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	found := &outcome{matrix: report.Matrix, rigFault: err}
	found.judge(expected, p.Measure.Selection)
	found.comparison.Before, found.comparison.After = name, "this run"

	if p.Audit.Matrix, err = withShipped(report.Matrix); err != nil {
		return nil, err
	}
	found.audit, err = runAudit(ctx, p.Audit)
	found.Findings = found.audit.Findings()
	return found, err
}

// withShipped adds the results that come with hipmatrix. A project that runs only its own cases would otherwise
// learn nothing from the built-in ones, to which its conditions may be tied.
func withShipped(own *results.Matrix) (*results.Matrix, error) {
	spare, err := shipped.Matrix()
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, definition := range spare.Cases {
		ids = append(ids, definition.ID)
	}
	filled, _ := shipped.Fill(own, spare, ids)
	return filled, nil
}

func runAudit(ctx context.Context, p audit.Params) (audit.Report, error) {
	if len(p.Paths) == 0 {
		return audit.Report{}, nil
	}
	report, err := audit.Run(ctx, p)
	if err != nil {
		return audit.Report{}, fmt.Errorf("audit: %w", err)
	}
	return report, nil
}

// judge differs from a night's in two ways. A failure that the baseline does not know counts, since the pull request
// may have added it. The cells of other machines are not missed, since only the nights measure them.
func (o *outcome) judge(expected *baseline.Baseline, s harness.Selection) {
	whole := len(slices.Concat(s.ROCm, s.GPUs, s.Cases, s.Variants)) == 0
	o.comparison = expected.Judge(o.matrix, whole)
	whole = whole && len(o.comparison.VanishedCells) == 0
	o.comparison.VanishedCells, o.comparison.SilentHosts = nil, nil

	isNew := func(d baseline.Difference) bool { return d.Change == baseline.New }
	o.Changed = o.comparison.Alarming() || slices.ContainsFunc(o.comparison.Differences, isNew)
	o.Incomplete = o.rigFault != nil || len(o.matrix.Results) == 0 || o.comparison.Incomplete()
	if whole && !o.Incomplete {
		o.proposal = baseline.From(o.matrix)
		o.proposal.KeepNotes(expected)
	}
}
