package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/internal/ci/check"
)

func init() { commands = append(commands, checkCommand) }

func checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "check",
		GroupID: groupNightly,
		Short:   "Check a pull request: run the cases against the baseline, and audit the source",
		Long: `Run the cases as "hipmatrix run" does, compare the results with the baseline, and
audit the version conditions in the source. The folder --out gets a summary, JUnit
XML, a site, and a new baseline that accepts these results.

The exit status is 1 if a result changed, a case fails that the baseline does
not know, or the audit has findings. Otherwise it is 3 if results are absent.
Without a baseline, every case is expected to pass.`,
		Example: `  hipmatrix check
  hipmatrix check --rocm 7.2 --audit src --audit cmake --oldest 6.2`,
		Args: cobra.NoArgs,
	}
	measure, flags := addMeasureFlags(command), command.Flags()
	var p check.Params
	expected := flags.String("baseline", "", "the `FILE` of expected results (default ./baseline.toml, if it exists)")
	flags.StringVar(&p.Dir, "out", "hipmatrix-check", "the `DIR` for the summary and the other files")
	paths := flags.StringArray("audit", []string{"."}, "a `PATH` to audit, or '' for none; repeatable")
	flags.StringVar(&p.Audit.Oldest, "oldest", "", "the oldest `RELEASE` that the project supports, for the audit")
	flags.BoolVar(&p.GitHub, "github", false, "also print the audit's findings as annotations for GitHub Actions")
	command.RunE = func(command *cobra.Command, _ []string) error {
		p.Measure, p.Stdout = measure.params(command), command.OutOrStdout()
		p.Measure.Baseline = baselineOrDefault(*expected)
		p.Audit.Paths = slices.DeleteFunc(*paths, func(path string) bool { return path == "" })
		verdict, err := check.Run(command.Context(), p)
		switch {
		case err != nil:
			return withStatus(err)
		case verdict.Changed || verdict.Findings > 0:
			return errFindings
		case verdict.Incomplete:
			return exitError{status: statusRig}
		}
		return nil
	}
	return command
}
