package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/internal/store/reference"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/reports"
	"github.com/hipmatrix/hipmatrix/results"
)

func init() { commands = append(commands, showCommand) }

func showCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "show",
		GroupID: groupRead,
		Short:   "Print the newest result for each case and cell",
		Long: `Print the newest result for each case and cell of the store.

GPUs that agree about a case share a line. With three cases or fewer, each GPU
has its own line and every reason is given.

--gpu cuda shows the CUDA reference that comes with hipmatrix, and needs no store.`,
		Example: `  hipmatrix show
  hipmatrix show --shipped
  hipmatrix show --case async/zero-size
  hipmatrix show --rocm 7.2 --gpu gfx90a --format json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("show takes no arguments; for a case, write --case %s", args[0])
			}
			return nil
		},
	}
	source, selected := addResultSource(command), addReadFlags(command)
	format := formatFlag(command, string(reports.Markdown), string(reports.CSV), string(reports.JUnit))
	command.RunE = func(command *cobra.Command, _ []string) error {
		m, err := source.load()
		if slices.ContainsFunc(selected.gpus, func(name string) bool { return selection.GPUName(name) == string(results.CUDA) }) {
			if errors.Is(err, results.ErrNoStore) {
				m, err = &results.Matrix{}, nil
			}
			if err == nil {
				m, err = withReference(m)
			}
		}
		if errors.Is(err, results.ErrNoStore) {
			return fmt.Errorf("%w; --shipped shows the results that come with hipmatrix", err)
		}
		if err != nil {
			return err
		}
		if m, err = selected.narrow(m); err != nil {
			return err
		}
		return reports.Write(command.OutOrStdout(), m, reports.Format(*format))
	}
	return command
}

// withReference returns m with the shipped CUDA results of the cases for which it has none of its own.
func withReference(m *results.Matrix) (*results.Matrix, error) {
	journal, err := reference.Journal()
	if err != nil {
		return nil, err
	}
	var fold results.Fold
	fold.Add(journal)
	shipped := fold.Matrix()
	joined := m.Filter(func(string) bool { return true }, func(results.Cell) bool { return true })
	for _, result := range shipped.Results {
		if slices.ContainsFunc(m.Of(result.Case), func(own results.Result) bool {
			return own.Runtime == results.CUDA && (own.Outcome != results.Error || own.Cell == result.Cell)
		}) {
			continue
		}
		definition, known := m.Case(result.Case)
		result.Outdated = known && definition.Hash != result.CaseHash
		joined.Results = append(joined.Results, result)
	}
	// The sorts are stable, so that what m knows comes first and stays.
	joined.Cases, joined.Cells = append(joined.Cases, shipped.Cases...), append(joined.Cells, shipped.Cells...)
	slices.SortStableFunc(joined.Cases, func(a, b results.Case) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortStableFunc(joined.Cells, func(a, b results.CellState) int { return a.Compare(b.Cell) })
	slices.SortFunc(joined.Results, results.Result.Compare)
	joined.Cases = slices.CompactFunc(joined.Cases, func(a, b results.Case) bool { return a.ID == b.ID })
	joined.Cells = slices.CompactFunc(joined.Cells, func(a, b results.CellState) bool { return a.Cell == b.Cell })
	return joined, nil
}
