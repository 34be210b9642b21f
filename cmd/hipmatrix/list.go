package main

import (
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

func init() { commands = append(commands, listCommand) }

func listCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the cases and their claims",
		Example: "  hipmatrix list --case 'async/*'\n  hipmatrix list --format json",
		GroupID: groupMeasure,
		Args:    cobra.NoArgs,
	}
	patterns := command.Flags().StringSlice("case", nil, "only cases that match this `GLOB`; repeatable")
	format := formatFlag(command)
	var config string
	configFlag(command, &config)
	command.RunE = func(command *cobra.Command, _ []string) error {
		listed, err := matchingCases(config, *patterns)
		if err != nil {
			return err
		}
		if *format == "json" {
			for i := range listed {
				listed[i].Reproducer = "" // long, and `repro` prints it
			}
			return text.WriteJSON(command.OutOrStdout(), listed)
		}
		table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
		for _, definition := range listed {
			fmt.Fprintf(table, "%s\t%s\n", definition.ID, definition.Claim)
		}
		return table.Flush()
	}
	return command
}

// matchingCases returns the built-in and the configuration's own cases that the patterns match; all of them if there is none.
func matchingCases(config string, patterns []string) ([]results.Case, error) {
	all, err := harness.Cases(config)
	if err != nil {
		return nil, err
	}
	known := make([]string, len(all))
	for i, definition := range all {
		known[i] = definition.ID
	}
	ids, err := selection.Cases(patterns, known)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(definition results.Case) bool { return !slices.Contains(ids, definition.ID) }), nil
}
