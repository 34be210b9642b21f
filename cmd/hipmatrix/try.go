package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/internal/text/duration"
	"github.com/hipmatrix/hipmatrix/reports"
	"github.com/hipmatrix/hipmatrix/results"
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
	reproducers := addReproducerFlags(command)
	command.RunE = func(command *cobra.Command, files []string) (err error) {
		p := flags.params(command)
		if p.Reproducers, err = reproducers.of(files); err != nil {
			return err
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
		warnIfMissingEverywhere(command.ErrOrStderr(), report.Matrix)
		return errors.Join(withStatus(runErr), err)
	}
	return command
}

func warnIfMissingEverywhere(w io.Writer, m *results.Matrix) {
	for _, definition := range m.Cases {
		evidence := slices.DeleteFunc(slices.Clone(m.Of(definition.ID)), func(r results.Result) bool { return !r.Outcome.IsEvidence() })
		if len(evidence) > 0 && !slices.ContainsFunc(evidence, func(r results.Result) bool { return r.Outcome != results.Missing }) {
			fmt.Fprintf(w, "warning: %q builds on none of these releases, so the fault may be its own\n", definition.Source)
		}
	}
}

// reproducerFlags are the flags that say how a reproducer is judged.
type reproducerFlags struct {
	expect, reject []string
	timeout        string
}

func addReproducerFlags(command *cobra.Command) *reproducerFlags {
	r, flags := &reproducerFlags{}, command.Flags()
	flags.StringArrayVar(&r.expect, "expect", nil, "pass only if the output has this `PATTERN`; repeatable")
	flags.StringArrayVar(&r.reject, "reject", nil, "fail if the output has this `PATTERN`; repeatable")
	flags.StringVar(&r.timeout, "timeout", "", "the `TIME` after which the program counts as hanging, such as 10s")
	return r
}

// of returns the files as reproducers that are judged so.
func (r *reproducerFlags) of(files []string) (all []harness.Reproducer, err error) {
	rules, patterns := harness.Reproducer{Expect: r.expect, Reject: r.reject}, slices.Concat(r.expect, r.reject)
	switch {
	case slices.Contains(patterns, ""):
		return nil, errors.New("an empty pattern for --expect or --reject would match any output")
	case len(files) == 0 && (len(patterns) > 0 || r.timeout != ""):
		return nil, errors.New("--expect, --reject and --timeout are for a reproducer's file")
	case r.timeout != "":
		if rules.Timeout, err = duration.Parse(r.timeout); err != nil {
			return nil, fmt.Errorf("--timeout: %w", err)
		}
	}
	for _, rules.Path = range files {
		all = append(all, rules)
	}
	return all, nil
}
