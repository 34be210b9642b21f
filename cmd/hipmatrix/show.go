package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/reports"
)

func init() { commands = append(commands, showCommand) }

func showCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "show",
		GroupID: groupRead,
		Short:   "Print the newest result for each case and cell",
		Long: `Print the newest result for each case and cell of the store.

GPUs that agree about a case share a line. With three cases or fewer, each GPU
has its own line and every reason is given.`,
		Example: `  hipmatrix show
  hipmatrix show --case async/zero-size
  hipmatrix show --rocm 7.2 --gpu gfx90a --format json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("show takes no arguments; for a case, write --case %s", args[0])
			}
			return nil
		},
	}
	store, selected := storeFlag(command), addSelectFlags(command)
	format := formatFlag(command, string(reports.Markdown), string(reports.CSV), string(reports.JUnit))
	command.RunE = func(command *cobra.Command, _ []string) error {
		m, err := store.Load()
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
