package main

import (
	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/harness"
)

func init() { commands = append(commands, slurmJobCommand) }

func slurmJobCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "slurm-job DIR",
		Short:  "Run one job of `run --executor slurm`; its batch script calls this",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return withStatus(harness.RunSlurmJob(command.Context(), args[0], command.ErrOrStderr()))
		},
	}
}
