package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/audit"
	"github.com/hipmatrix/hipmatrix/internal/store/shipped"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

func init() { commands = append(commands, auditCommand) }

func auditCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "audit PATH...",
		GroupID: groupRead,
		Short:   "Check the HIP and ROCm version conditions in a source tree",
		Long: `Find the HIP and ROCm version conditions in C, C++, CMake, make, shell, Python
and Julia files, say on which known releases each is true, and report those that
are wrong or stale. The exit status is 1 if there are findings.

No store is needed. If there is one, or with --shipped, the conditions are also
compared with the results. The comment "hipmatrix: CASE" says which case a
condition is about, and "hipmatrix: ignore" turns its findings off.`,
		Example: `  hipmatrix audit src cmake
  hipmatrix audit . --shipped --oldest 6.2
  hipmatrix audit . --store nightly --format github`,
	}
	store, format, selected := storeFlag(command), formatFlag(command, "github"), &selectFlags{}
	oldest := command.Flags().String("oldest", "", "the oldest `RELEASE` that the project supports; clauses for older ones are findings")
	command.Flags().StringSliceVar(&selected.gpus, "gpu", nil, "use only the results of the GPU with this `NAME`; repeatable")
	selected.addSystemFlag(command)
	withShipped := command.Flags().Bool("shipped", false,
		"use the results that come with hipmatrix, where the store has none")
	command.RunE = func(command *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return errors.New("name a file or folder, as in `hipmatrix audit .`")
		}
		var question gates.Question
		m, err := store.Load()
		noStore := errors.Is(err, results.ErrNoStore) && !command.Flags().Changed("store")
		if *withShipped && (err == nil || noStore) {
			m, err = addShipped(command, m)
		}
		if err == nil {
			m, err = selected.focus(m, &question)
		} else if noStore && !*withShipped && selected.whole() {
			err = nil
		}
		if err != nil {
			return err
		}
		report, err := audit.Run(command.Context(), audit.Params{Paths: paths, Oldest: *oldest, Matrix: m, Profiles: question.Profiles})
		if err != nil {
			return err
		}
		switch out := command.OutOrStdout(); *format {
		case "json":
			err = text.WriteJSON(out, report.Conditions)
		case "github":
			err = report.WriteGitHub(out)
		default:
			err = report.WriteText(out)
		}
		if err != nil {
			return err
		}
		summariseAudit(command.ErrOrStderr(), report, m != nil)
		if report.Findings() > 0 {
			return errFindings
		}
		return nil
	}
	return command
}

// addShipped fills the gaps in the user's results, which may be nil, and says so.
func addShipped(command *cobra.Command, own *results.Matrix) (*results.Matrix, error) {
	spare, err := shipped.Matrix()
	if err != nil {
		return nil, err
	}
	origin := shipped.Describe(spare, time.Now())
	if own == nil {
		command.PrintErrf("hipmatrix: this uses %s\n", origin)
		return spare, nil
	}
	command.PrintErrf("hipmatrix: where your store has no result for a case and release, this uses %s\n", origin)
	filled, _ := shipped.Fill(own, spare, idsOf(spare.Cases))
	return filled, nil
}

func summariseAudit(w io.Writer, report audit.Report, withResults bool) {
	conditions, unparsed := 0, 0
	for _, condition := range report.Conditions {
		if condition.Unguarded == "" {
			conditions++
		}
		if condition.Unparsed != "" {
			unparsed++
		}
	}
	fmt.Fprintf(w, "files: %d, conditions: %d, not parsed: %d, findings: %d\n",
		report.Files, conditions, unparsed, report.Findings())
	if !withResults {
		fmt.Fprintln(w, "There is no store, so nothing was checked against results: --shipped uses hipmatrix's own.")
	}
}
