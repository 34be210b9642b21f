package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/internal/store/baseline"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

func init() { commands = append(commands, diffCommand) }

func diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "diff [RUN [RUN]]",
		GroupID: groupNightly,
		Short:   "Compare two runs, or a run with a baseline",
		Long: `List the results that differ between two runs. Name the older run first. The list
also says what else changed: the release, driver, kernel, image, library or case.

If you name one RUN, it is compared with the run before it on the same host. If
you name none, the latest run is.
A nightly of ROCm is compared with the nightly before it.

With --baseline, RUN is compared with that file. The exit status is then 1 if a
case broke, was fixed, or fails in another way. Otherwise it is 3 if a host did
not report, if a cell is gone or skipped most of its cases, or if the run is
incomplete.

A RUN is its id, the beginning of it, or "latest".`,
		Example: `  hipmatrix diff                             what the latest run changed
  hipmatrix diff 20261201 latest --gpu gfx90a
  hipmatrix diff --baseline baseline.toml    judge a night's merged results`,
		Args: cobra.MaximumNArgs(2),
	}
	store, format, selected, against := storeFlag(command), formatFlag(command), addReadFlags(command), addBaselineFlag(command)
	command.RunE = func(command *cobra.Command, names []string) error {
		if err := against.load(); err != nil {
			return err
		}
		runs, err := baseline.ListRuns(*store)
		if err != nil {
			return err
		}
		if len(names) == 0 {
			names = []string{baseline.Latest}
		}
		ids, err := runs.Find(names...)
		if err != nil {
			return err
		}
		guessed := slices.ContainsFunc(names, baseline.IsLatest) && len(runs.Undated) > 0
		if guessed {
			command.PrintErrf(
				"hipmatrix: a clock dated the run %s in the future, so it may be the latest: name the RUN\n",
				strings.Join(runs.Undated, ", "))
		}
		var comparison *baseline.Comparison
		if against.expected != nil {
			comparison, err = diffBaseline(*store, runs, ids, selected, against)
		} else {
			comparison, err = diffRuns(*store, runs, ids, selected)
		}
		if err != nil {
			return err
		}
		if *format == "json" {
			err = text.WriteJSON(command.OutOrStdout(), comparison)
		} else {
			err = comparison.WriteText(command.OutOrStdout())
		}
		switch {
		case err != nil || against.expected == nil:
			return err
		case comparison.Alarming():
			return errFindings
		case comparison.Incomplete() || guessed:
			return exitError{status: statusRig}
		}
		return nil
	}
	return command
}

func diffBaseline(
	store results.Store, runs baseline.Runs, ids []string, selected *selectFlags, against *baselineFlag,
) (*baseline.Comparison, error) {
	if len(ids) > 1 {
		return nil, errors.New("--baseline takes the place of the first RUN: name one at most")
	}
	run, err := store.Load(ids[0])
	if err != nil {
		return nil, err
	}
	// A run that did not finish lacks results for another reason than --changed.
	if run.Runs[0].Complete {
		if run, err = baseline.WithSpared(run, store, runs.Until(ids[0])...); err != nil {
			return nil, err
		}
	}
	part, err := selected.narrow(run)
	if err != nil {
		return nil, err
	}
	comparison := against.expected.Judge(part, selected.whole())
	comparison.Before, comparison.After = against.path, ids[0]
	return comparison, nil
}

func diffRuns(store results.Store, runs baseline.Runs, ids []string, selected *selectFlags) (*baseline.Comparison, error) {
	sincePrevious := len(ids) == 1
	if sincePrevious {
		previous, err := runs.Previous(ids[0])
		if err != nil {
			return nil, err
		}
		ids = []string{previous, ids[0]}
	}
	before, errBefore := store.Load(ids[0])
	after, errAfter := store.Load(ids[1])
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	if sincePrevious {
		earlier := runs.Until(ids[1])
		before, errBefore = baseline.WithEarlierNightlies(before, after, store, earlier[:len(earlier)-1]...)
		if errBefore != nil {
			return nil, errBefore
		}
	}
	// A selection need match in only one of the runs.
	both := &results.Matrix{Cases: slices.Concat(before.Cases, after.Cases), Cells: slices.Concat(before.Cells, after.Cells)}
	slices.SortFunc(both.Cases, func(a, b results.Case) int { return strings.Compare(a.ID, b.ID) })
	both, err := selected.narrow(both)
	if err != nil {
		return nil, err
	}
	keepCase := func(id string) bool { _, kept := both.Case(id); return kept }
	cells := map[results.Cell]bool{}
	for _, state := range both.Cells {
		cells[state.Cell] = true
	}
	keepCell := func(cell results.Cell) bool { return cells[cell] }
	comparison := baseline.Diff(before.Filter(keepCase, keepCell), after.Filter(keepCase, keepCell))
	comparison.Before, comparison.After = ids[0], ids[1]
	return comparison, nil
}
