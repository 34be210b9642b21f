package main

import (
	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/harness"
)

func init() { commands = append(commands, fetchCommand) }

func fetchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "fetch",
		GroupID: groupMeasure,
		Short:   "Download the runtimes now, so that a run needs no network",
		Example: `  hipmatrix fetch --set nightly
  HIPMATRIX_CACHE=/scratch/$USER/hipmatrix hipmatrix fetch --executor local`,
		Args: cobra.NoArgs,
	}
	selected, executor := addSelectFlags(command), executorFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return withStatus(harness.Fetch(command.Context(),
			harness.Params{Selection: selected.selection(), Executor: executorOf(*executor), Progress: command.ErrOrStderr()}))
	}
	return command
}
