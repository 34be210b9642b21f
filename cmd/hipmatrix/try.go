package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/internal/duration"
	"github.com/hipmatrix/hipmatrix/reports"
)

func init() { commands = append(commands, tryCommand) }

func tryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "try FILE...",
		GroupID: groupMeasure,
		Short:   "Run a C or C++ reproducer across the matrix",
		Long: `Compile a reproducer against each release's own headers and run it in every
selected cell. Exit status 0 is a pass, and any other a fail; not compiling on a
release is missing. The results are kept as the case try/NAME, so that
"hipmatrix gate try/NAME" gives its #if.

A PATTERN is a piece of text or a regular expression.`,
		Example: `  hipmatrix try bug.cpp
  hipmatrix try bug.cpp --expect 'status: 0' --reject 'invalid argument'
  hipmatrix try bug.c --rocm 7.2 --gpu virtual:gfx90a --timeout 5s`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := addMeasureFlags(command)
	format := formatFlag(command, string(reports.Markdown), string(reports.CSV), string(reports.JUnit))
	expect := command.Flags().StringArray("expect", nil, "pass only if the output has this `PATTERN`; repeatable")
	reject := command.Flags().StringArray("reject", nil, "fail if the output has this `PATTERN`; repeatable")
	timeout := command.Flags().String("timeout", "", "the `TIME` after which the program counts as hanging, such as 10s")
	command.RunE = func(command *cobra.Command, files []string) (err error) {
		rules := harness.Reproducer{Expect: *expect, Reject: *reject}
		if slices.Contains(slices.Concat(*expect, *reject), "") {
			return errors.New("an empty pattern for --expect or --reject would match any output")
		}
		if *timeout != "" {
			if rules.Timeout, err = duration.Parse(*timeout); err != nil {
				return fmt.Errorf("--timeout: %w", err)
			}
		}
		p := flags.params(command)
		for _, rules.Path = range files {
			p.Reproducers = append(p.Reproducers, rules)
		}
		report, runErr := harness.Run(command.Context(), p)
		if report == nil || command.Context().Err() != nil {
			return withStatus(runErr)
		}
		out := command.OutOrStdout()
		err = reports.Write(out, report.Matrix, reports.Format(*format))
		if err == nil && *format == string(reports.Text) {
			fmt.Fprintln(out)
			err = reports.WriteOutputs(out, report.Matrix)
		}
		return errors.Join(withStatus(runErr), err)
	}
	return command
}
