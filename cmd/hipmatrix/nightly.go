package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/internal/nightly"
)

func init() { commands = append(commands, nightlyCommand) }

// nightlyVariables names the variable that stands in for each flag, so that the steps of a job can share them.
var nightlyVariables = map[string]string{
	"run-id": "NIGHTLY_RUN", "dir": "NIGHTLY_DIR", "config": "NIGHTLY_CONFIG", "baseline": "NIGHTLY_BASELINE",
	"executor": "NIGHTLY_EXECUTOR", "case": "NIGHTLY_CASES", "remote": "NIGHTLY_REMOTE", "branch": "NIGHTLY_BRANCH",
	"patience": "NIGHTLY_PATIENCE", "poll": "NIGHTLY_POLL",
}

func nightlyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "nightly STEP",
		GroupID: groupNightly,
		Short:   "Measure a night, keep it on a branch of the repository, and publish the site",
		Long: `Nightly has the steps of a nightly run, for any CI system or cron. "all" makes
the whole night on one machine. With several, each runner does "measure" and
"pack", and then one machine does "keep", "publish" and "verdict".

Each flag can also be given as the variable that is named beside it.`,
		Example: `  hipmatrix nightly all --run-id "$(date +%F)"
  NIGHTLY_RUN=dec-01 hipmatrix nightly measure mi210-1`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name a step; see `hipmatrix nightly --help`")
		},
	}
	night, flags := &nightly.Night{Hipmatrix: runInProcess}, command.PersistentFlags()
	flags.StringVar(&night.Run, "run-id", "", "the night's `NAME`, the same in each of its steps; required")
	flags.StringVar(&night.Dir, "dir", "hipmatrix-nightly", "a working `DIR` of its own")
	flags.StringVar(&night.Config, "config", "", "the configuration `FILE`, if not ./matrix.toml")
	flags.StringVar(&night.Baseline, "baseline", "", "the `FILE` of expected results, if not ./baseline.toml")
	flags.StringVar(&night.Executor, "executor", "", "the `WORD` for run --executor")
	flags.StringVar(&night.Cases, "case", "", "the `GLOBS` for run --case")
	flags.StringVar(&night.Remote, "remote", "origin", "the git `REMOTE` of the history")
	flags.StringVar(&night.Branch, "branch", "hipmatrix-history", "the `BRANCH` of the history")
	patience := flags.Int("patience", 15, "the `POLLS` that wait allows with jobs queued and none running")
	poll := flags.Float64("poll", 60, "the `SECONDS` between polls")
	for name, variable := range nightlyVariables {
		flags.Lookup(name).Usage += " [" + variable + "]"
	}

	step := func(use, short string, do func(ctx context.Context, job string) error) {
		command.AddCommand(nightlyStep(night, use, short, do))
	}
	step("all", "Do every step on this machine, and exit as verdict does",
		func(ctx context.Context, _ string) error { return night.All(ctx) })
	step("jobs", "Print tonight's jobs as JSON, for a GitHub matrix",
		func(context.Context, string) error { return night.PrintJobs() })
	step("gitlab", "Print tonight's jobs as a GitLab child pipeline",
		func(context.Context, string) error { return night.PrintGitLab() })
	step("measure JOB", "Run one job", night.Measure)
	step("pack JOB", "Put what a job measured, finished or not, in DIR/archives", night.Pack)
	step("wait", "On GitHub, wait for the jobs, but not for a runner that is down",
		func(ctx context.Context, _ string) error {
			return night.Wait(ctx, *patience, time.Duration(*poll*float64(time.Second)))
		})
	step("keep", "Push the archives to the history branch",
		func(ctx context.Context, _ string) error { return night.Keep(ctx) })
	step("publish", "Write the site, the summary and JUnit to DIR/out",
		func(ctx context.Context, _ string) error { return night.Publish(ctx) })
	step("verdict", "Exit with 1 if results changed, else with 3 if some are absent",
		func(context.Context, string) error { return night.Verdict() })
	return command
}

// nightlyStep makes the command for a step. It takes a job if its usage says so.
func nightlyStep(night *nightly.Night, use, short string, do func(context.Context, string) error) *cobra.Command {
	step := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(strings.Count(use, " JOB"))}
	step.RunE = func(step *cobra.Command, _ []string) error {
		for name, variable := range nightlyVariables {
			if value := os.Getenv(variable); value != "" && !step.Flags().Changed(name) {
				if err := step.Flags().Set(name, value); err != nil {
					return fmt.Errorf("%s: %w", variable, err)
				}
			}
		}
		night.Baseline = baselineOrDefault(night.Baseline)
		night.Stdout, night.Stderr = step.OutOrStdout(), step.ErrOrStderr()
		if step.Name() != "verdict" {
			if err := night.Prepare(); err != nil {
				return err
			}
		}
		err := do(step.Context(), step.Flags().Arg(0))
		if status, said := errors.AsType[nightly.Status](err); said {
			return exitError{status: int(status)}
		}
		if _, isFault := errors.AsType[nightly.Fault](err); isFault {
			return exitError{statusRig, err}
		}
		return err
	}
	return step
}

// baselineOrDefault returns the baseline that the user named, else ./baseline.toml if that exists.
func baselineOrDefault(named string) string {
	const usual = "baseline.toml"
	if _, err := os.Lstat(usual); named == "" && err == nil {
		return usual
	}
	return named
}

// runInProcess runs a command line as main would, and returns its exit status.
func runInProcess(ctx context.Context, stdout, stderr io.Writer, args ...string) nightly.Status {
	root := rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	return nightly.Status(explain(stderr, root.ExecuteContext(ctx)))
}
