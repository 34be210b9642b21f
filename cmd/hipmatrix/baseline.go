package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/internal/store/baseline"
	"github.com/hipmatrix/hipmatrix/internal/system/replace"
	"github.com/hipmatrix/hipmatrix/results"
)

func init() { commands = append(commands, baselineCommand) }

func baselineCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "baseline [RUN...]",
		GroupID: groupNightly,
		Short:   "Write the results down as the expected ones",
		Long: `Write the newest results of the store, or those of the named runs, to a short
file that you review and keep in git. "run --baseline" and "diff --baseline" then
fail on a change, and not on a known bug.

A RUN is its id, the beginning of it, or "latest".`,
		Example: `  hipmatrix baseline                 write baseline.toml
  hipmatrix baseline latest --out ci/expected.toml`,
	}
	store, selected := storeFlag(command), addReadFlags(command)
	out := command.Flags().String("out", "baseline.toml", "the `FILE` to write, or - for standard output")
	command.RunE = func(command *cobra.Command, names []string) error {
		ids, err := findRuns(*store, names)
		if err != nil {
			return err
		}
		matrix, err := store.Load(ids...)
		if err != nil {
			return err
		}
		if matrix, err = selected.narrow(matrix); err != nil {
			return err
		}
		expected := baseline.From(matrix)
		counts := expected.Count()
		if counts.Unknown == counts.Cases*counts.Cells {
			return errors.New("there is no measurement of ROCm to write down")
		}
		if *out == "-" {
			_, err = command.OutOrStdout().Write(expected.Text())
		} else {
			err = writeBaseline(*out, expected)
		}
		if err != nil {
			return err
		}
		command.PrintErrf("%s: %d cases in %d cells, with %d known failures\n", *out, counts.Cases, counts.Cells, counts.Failures)
		if counts.Unknown > 0 {
			command.PrintErrf("hipmatrix: %d results are absent, outdated or errors, and stand there as \"unknown\"\n", counts.Unknown)
		}
		return nil
	}
	return command
}

// writeBaseline replaces no file but a baseline, whose notes it keeps.
func writeBaseline(path string, expected *baseline.Baseline) error {
	if old, err := baseline.Read(path); err == nil {
		expected.KeepNotes(old)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is in the way; mend or remove it: %w", path, err)
	}
	return replace.File(path, func(w io.Writer) error {
		_, err := w.Write(expected.Text())
		return err
	})
}

// findRuns gives the ids of the runs that the user named, in a store that must hold some.
func findRuns(store results.Store, names []string) ([]string, error) {
	runs, err := baseline.ListRuns(store)
	if err != nil {
		return nil, err
	}
	return runs.Find(names...)
}

// baselineFlag is --baseline. Without the flag, its methods do nothing.
type baselineFlag struct {
	path     string
	expected *baseline.Baseline
}

// addBaselineFlag adds --baseline.
func addBaselineFlag(command *cobra.Command) *baselineFlag {
	b := &baselineFlag{}
	command.Flags().StringVar(&b.path, "baseline", "", "compare with the expected results in this `FILE`, and exit with 1 on a change")
	return b
}

// load reads the file.
func (b *baselineFlag) load() (err error) {
	if b.path != "" {
		b.expected, err = baseline.Read(b.path)
	}
	return err
}

// judge prints how a run compares with the baseline, and returns errFindings on
// a change. A run that skipped nearly everything is incomplete.
// Unless the run is whole, absent cells and cases are expected.
func (b *baselineFlag) judge(w io.Writer, run *results.Matrix, whole bool) error {
	if b.expected == nil {
		return nil
	}
	comparison := b.expected.Judge(run, whole)
	comparison.Before, comparison.After = b.path, "this run"
	switch err := comparison.WriteText(w); {
	case err != nil:
		return err
	case comparison.Alarming():
		return errFindings
	case comparison.Thin():
		return exitError{status: statusRig}
	}
	return nil
}
