package main

import (
	"fmt"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/spf13/cobra"
)

func init() { commands = append(commands, mergeCommand) }

func mergeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "merge STORE...",
		GroupID: groupNightly,
		Short:   "Add the results of other stores and archives to the store",
		Long: `Copy results into the store. They may come from other stores, from single journal
files, or from archives: those of "hipmatrix export", or a store that was packed
with tar or zip. The order does not matter, and merging a file twice does no harm.

Each file is taken whole or not at all. If a file is damaged, too large or of a
newer format, the command names it, merges the others, and exits with 2.`,
		Example: `  hipmatrix merge /mnt/mi210/hipmatrix-store from-a-user.tar.gz
  hipmatrix merge artifacts/* --store history`,
		Args: cobra.MinimumNArgs(1),
	}
	store, format := storeFlag(command), formatFlag(command)
	command.RunE = func(command *cobra.Command, sources []string) error {
		report, refused := store.Merge(sources...)
		var err error
		if *format == "json" {
			err = text.WriteJSON(command.OutOrStdout(), report)
		} else {
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s: journals added %d, updated %d, already there %d\n", store.Dir, report.Added, report.Updated, report.Unchanged)
		}
		if report.Empty > 0 {
			command.PrintErrf("hipmatrix: empty journals passed over: %d\n", report.Empty)
		}
		if refused != nil {
			return fmt.Errorf("not merged:\n%w", refused)
		}
		return err
	}
	return command
}
