package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/internal/probe/pattern"
	"github.com/hipmatrix/hipmatrix/internal/store/rerun"
	"github.com/hipmatrix/hipmatrix/internal/text/duration"
	"github.com/hipmatrix/hipmatrix/reports"
	"github.com/hipmatrix/hipmatrix/results"
)

func init() { commands = append(commands, tryCommand) }

const changedUsage = "leave out what the store has measured with the same files, runtime and GPU"

func tryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "try FILE|DIR...",
		GroupID: groupMeasure,
		Short:   "Run a reproducer, a script or a CMake project across the matrix",
		Long: `Compile a reproducer against each release's own headers and run it in every
selected cell. A program with kernels is compiled by each release's own clang,
which is fetched the first time. Exit status 0 is a pass, and any other a fail;
not compiling on a release is missing. The results are kept as the case try/NAME,
so that "hipmatrix gate try/NAME" gives its #if.

A FILE may also be a script or a built program. A DIR is a CMake project: it is
built for each release, and each of its tests is the case try/DIR/TEST.

A PATTERN matches as plain text or as a regular expression. Brackets around a
word, as in [PASS], are plain text.`,
		Example: `  hipmatrix try saxpy.hip
  hipmatrix try bug.cpp --expect 'status: 0' --reject 'invalid argument'
  hipmatrix try bug.cpp --with helper.cpp --flag -DSIZE=64 --arg 3
  hipmatrix try . --flag -DWITH_TESTS=ON --target unit_tests
  hipmatrix try bug.c --rocm 7.2 --gpu virtual:gfx90a --timeout 5s`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := addMeasureFlags(command)
	command.Flags().BoolVar(&flags.options.Changed, "changed", false, changedUsage)
	format := formatFlag(command, string(reports.Markdown), string(reports.CSV), string(reports.JUnit))
	reproducers := addReproducerFlags(command)
	command.RunE = func(command *cobra.Command, files []string) (err error) {
		p := flags.params(command)
		if p.Reproducers, err = reproducers.of(files); err != nil {
			return err
		}
		return runAndShow(command, p, reports.Format(*format))
	}
	return command
}

// runAndShow measures, and prints the matrix and what the programs printed.
func runAndShow(command *cobra.Command, p harness.Params, format reports.Format) error {
	report, runErr := harness.Run(command.Context(), p)
	if report == nil || command.Context().Err() != nil {
		return withStatus(runErr)
	}
	if format == reports.Text && len(report.Matrix.Results) == 0 {
		return withStatus(runErr) // With --changed, the run has said that the store has them all.
	}
	out := command.OutOrStdout()
	err := reports.Write(out, report.Matrix, format)
	if err == nil && format == reports.Text {
		fmt.Fprintln(out)
		err = reports.WriteOutputs(out, report.Matrix)
	}
	warnIfMissingEverywhere(command.ErrOrStderr(), report.Matrix)
	return errors.Join(withStatus(runErr), err)
}

// warnIfMissingEverywhere writes one line, since one broken library can take all of a project's tests with it.
func warnIfMissingEverywhere(w io.Writer, m *results.Matrix) {
	var names []string
	for _, definition := range m.Cases {
		switch {
		case !isMissingEverywhere(m.Of(definition.ID)):
		case rerun.IsTest(definition):
			names = append(names, definition.ID)
		default:
			names = append(names, definition.Source)
		}
	}
	if len(names) == 1 {
		fmt.Fprintf(w, "warning: %q builds on none of these releases, so the fault may be its own\n", names[0])
	} else if len(names) > 1 {
		fmt.Fprintf(w, "warning: %q and %d more build on none of these releases, so the fault may be their own\n",
			names[0], len(names)-1)
	}
}

func isMissingEverywhere(measured []results.Result) bool {
	isMissing := func(r results.Result) bool { return r.Outcome == results.Missing }
	wasBuilt := func(r results.Result) bool { return r.Outcome.IsEvidence() && !isMissing(r) }
	return slices.ContainsFunc(measured, isMissing) && !slices.ContainsFunc(measured, wasBuilt)
}

// reproducerFlags are the flags that say how a reproducer is built, run and judged.
type reproducerFlags struct {
	expect, reject    patternFlags
	with, flags, args []string
	targets, packages []string
	timeout           string
}

// patternFlags are the three ways to give the patterns of one kind.
type patternFlags struct {
	either, text, regex []string
}

func addReproducerFlags(command *cobra.Command) *reproducerFlags {
	r, flags := &reproducerFlags{}, command.Flags()
	flags.StringArrayVar(&r.expect.either, "expect", nil, "pass only if the output has this `PATTERN`; repeatable")
	flags.StringArrayVar(&r.expect.text, "expect-text", nil, "as --expect, for plain `TEXT`")
	flags.StringArrayVar(&r.expect.regex, "expect-regex", nil, "as --expect, for a regular `EXPRESSION`")
	flags.StringArrayVar(&r.reject.either, "reject", nil, "fail if the output has this `PATTERN`; repeatable")
	flags.StringArrayVar(&r.reject.text, "reject-text", nil, "as --reject, for plain `TEXT`")
	flags.StringArrayVar(&r.reject.regex, "reject-regex", nil, "as --reject, for a regular `EXPRESSION`")
	flags.StringArrayVar(&r.with, "with", nil, "another source, header or data `FILE` of the program; repeatable")
	flags.StringArrayVar(&r.flags, "flag", nil, "one `FLAG` for the compiler and the linker, or for CMake; repeatable")
	flags.StringArrayVar(&r.targets, "target", nil, "build only this CMake `TARGET`, and run the tests that use it; repeatable")
	flags.StringArrayVar(&r.packages, "package", nil, packageUsage)
	flags.StringArrayVar(&r.args, "arg", nil, "one argument, `ARG`, for the program; repeatable")
	flags.StringVar(&r.timeout, "timeout", "", "the `TIME` after which the program counts as hanging, such as 10s")
	return r
}

// patterns returns the values of the flag and its two variants, in the form that a Reproducer takes.
func (p patternFlags) patterns(flag string) ([]string, error) {
	if slices.Contains(slices.Concat(p.either, p.text, p.regex), "") {
		return nil, errors.New("an empty pattern for --expect or --reject would match any output")
	}
	all := slices.Clone(p.either)
	for _, text := range p.text {
		all = append(all, pattern.Text(text))
	}
	for _, expression := range p.regex {
		regex, err := pattern.Regex(expression)
		if err != nil {
			return nil, fmt.Errorf("%s-regex: %w", flag, err)
		}
		all = append(all, regex)
	}
	return all, nil
}

// of returns the files as reproducers that are built, run and judged so.
func (r *reproducerFlags) of(files []string) (all []harness.Reproducer, err error) {
	rules := harness.Reproducer{With: r.with, Flags: r.flags, Args: r.args, Targets: r.targets, Packages: r.packages}
	if rules.Expect, err = r.expect.patterns("--expect"); err != nil {
		return nil, err
	}
	if rules.Reject, err = r.reject.patterns("--reject"); err != nil {
		return nil, err
	}
	switch {
	case len(files) == 0 && (len(rules.Expect)+len(rules.Reject) > 0 || r.timeout != ""):
		return nil, errors.New("--expect, --reject and --timeout are for a reproducer's file")
	case len(files) == 0 && len(r.with)+len(r.flags)+len(r.args) > 0:
		return nil, errors.New("--with, --flag and --arg are for a reproducer's file")
	case len(files) == 0 && len(r.targets)+len(r.packages) > 0:
		return nil, errors.New("--target and --package are for the folder of a CMake project")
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
