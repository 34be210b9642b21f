package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/cases"
)

func init() { commands = append(commands, reproCommand) }

func reproCommand() *cobra.Command {
	var config string
	command := &cobra.Command{
		Use:   "repro CASE",
		Short: "Print a case as a standalone C++ program, for a bug report",
		Long: `Print a case as a standalone C++ program that makes the same calls and checks.
It exits with 0 if the claim holds, and its first lines say how to build it.`,
		Example: "  hipmatrix repro async/zero-size > repro.cpp",
		GroupID: groupRead,
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			var ids []cobra.Completion
			for _, definition := range cases.All() {
				ids = append(ids, cobra.CompletionWithDesc(definition.ID, definition.Claim))
			}
			return ids, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one case; `hipmatrix list` shows them")
			}
			matched, err := matchingCases(config, args)
			if err != nil {
				return err
			}
			if len(matched) > 1 {
				return fmt.Errorf("%q matches %d cases, such as %s and %s; name one", args[0], len(matched), matched[0].ID, matched[1].ID)
			}
			_, err = io.WriteString(command.OutOrStdout(), matched[0].Reproducer)
			return err
		},
	}
	configFlag(command, &config)
	return command
}
