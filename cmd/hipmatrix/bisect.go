package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/results"
)

func init() { commands = append(commands, bisectCommand) }

func bisectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "bisect CASE...|FILE...|DIR|--name NAME -- COMMAND...",
		GroupID: groupMeasure,
		Short:   "Find the releases at which a behaviour changes, in few runs",
		Long: `Find each release at which the cases start to fail or to pass, and print the gate.
The cases run on as few releases as possible.

Results that are already in the store are not measured again. The search covers
every release in matrix.toml, unless --set or --rocm chooses some. It passes over
a release on which the cases are skipped or cannot run. It pulls an image only
when no smaller source can narrow the answer.

Name a CASE as for "gate", a FILE or DIR as for "try", or a COMMAND as for "exec",
with the flags that you gave there. For a project or a command, --case chooses
among its tests.`,
		Example: `  hipmatrix bisect async/zero-size
  hipmatrix bisect symbol:hipLaunchHostFunc --gpu virtual:gfx90a
  hipmatrix bisect bug.cpp --set stable
  hipmatrix bisect . --case try/mylib/pool
  hipmatrix bisect --name check -- make check`,
	}
	flags, format, lang, reproducers := addMeasureFlags(command), formatFlag(command), languageFlag(command), addReproducerFlags(command)
	_ = command.Flags().MarkHidden("resume") // a bisection always goes on from the store
	name := command.Flags().String("name", "", "bisect the command after --, as the case try/`NAME`")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		b := bisection{params: flags.params(command), view: selectFlags{gpus: flags.gpus, variants: flags.variants}}
		var patterns []string
		if *name != "" {
			b.params.Commands, err = reproducers.command(command, *name, args)
		} else {
			files := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !isReproducer(arg) })
			b.params.Reproducers, err = reproducers.of(files)
			patterns = slices.DeleteFunc(args, isReproducer)
		}
		if err != nil {
			return err
		}
		if err := b.prepare(slices.Concat(patterns, flags.cases)); err != nil {
			return err
		}
		if err := b.search(command.Context()); err != nil {
			return err
		}
		incomplete := b.conclude()
		if b.unanswered != nil {
			return withStatus(errors.Join(incomplete, b.unanswered))
		}
		err = writeGate(command.OutOrStdout(), b.gate, flags.selectFlags, gates.Language(*lang), *format)
		if incomplete != nil {
			return withStatus(incomplete)
		}
		// Nightlies alone give no gate, but a search that finds the change among them has succeeded.
		exit, _ := errors.AsType[exitError](err)
		if here := b.gateHere(); exit.status == statusFindings && len(here.Evidence) == 0 && len(here.Boundaries()) > 0 {
			return nil
		}
		return err
	}
	return command
}

func isReproducer(arg string) bool {
	extensions := []string{".c", ".cc", ".cpp", ".cxx", ".hip", ".cu", ".py", ".sh", ".bash", ".jl"}
	// A project or a built program has no extension, and a case's id never starts like a path.
	isPath := arg == "." || arg == ".." || strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../") || filepath.IsAbs(arg)
	_, projectErr := os.Stat(filepath.Join(arg, "CMakeLists.txt"))
	return isPath || projectErr == nil || slices.Contains(extensions, strings.ToLower(filepath.Ext(arg)))
}

// bisection runs cases on one release after another, as the gate so far suggests.
type bisection struct {
	params harness.Params
	view   selectFlags // the part of the store that the question is about
	cases  []string    // those that are known before a run
	own    ownCases    // those whose ids the store tells

	candidates []string // not yet tried
	small      []string // the releases that need no image
	tried      []string
	rigFailed  []string // those of tried in which the rig failed

	gate gates.Gate
	// unanswered says why the store gives no gate yet.
	unanswered error
}

// prepare checks the request, and finds the candidates and the cases to run.
func (b *bisection) prepare(patterns []string) (err error) {
	isTried := len(b.params.Reproducers)+len(b.params.Commands) > 0
	switch {
	case len(patterns) == 0 && !isTried:
		return errors.New("name a case or a reproducer, as in `hipmatrix bisect async/zero-size`")
	case isTried && slices.ContainsFunc(patterns, func(pattern string) bool { return !selection.Tried(pattern) }):
		return errors.New("name either cases or reproducers; a [[case]] in matrix.toml makes a reproducer a case")
	}
	if len(b.params.Sets) == 0 {
		b.params.Sets = []string{"all"}
	}
	if b.params.RunID == "" {
		b.params.RunID = results.NewID(time.Now())
	}
	b.params.Resume = false
	if b.candidates, err = harness.Releases(b.params.Selection); err != nil {
		return err
	}
	withoutImages := harness.Selection{Config: b.params.Config, Sets: b.params.Sets, NoImages: true}
	if b.small, err = harness.Releases(withoutImages); err != nil {
		return err
	}
	if isTried {
		b.params.Cases = patterns
		b.own = triedCases(b.params, patterns)
		return nil
	}
	suite, err := harness.Cases(b.params.Config)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(patterns, selection.Tried) {
		return errors.New("to bisect what was tried, name its file, as in `hipmatrix bisect bug.cpp`, " +
			"its folder, or its command, as in `hipmatrix bisect --name check -- make check`")
	}
	if b.cases, b.own, err = divideCases(suite, patterns); err != nil {
		return err
	}
	b.params.Cases = slices.DeleteFunc(slices.Clone(b.cases), func(id string) bool { return strings.HasPrefix(id, gates.SymbolPrefix) })
	b.params.Cases = append(b.params.Cases, b.own.patterns...)
	if len(b.params.Cases) == 0 {
		// A run records the exported functions whatever its cases, so a plain one will do.
		plain := slices.IndexFunc(suite, func(c results.Case) bool { return c.Layer == results.LayerRuntime && !c.Exhausts && c.Repeats == 0 })
		b.params.Cases = []string{suite[max(plain, 0)].ID}
	}
	return nil
}

func (b *bisection) search(ctx context.Context) error {
	if b.own.hasProject {
		if err := b.findTests(ctx); err != nil {
			return err
		}
	}
	for {
		if err := b.review(); err != nil {
			return err
		}
		next, more := b.next()
		if !more || b.unanswered != nil && len(b.tried) > len(b.rigFailed) {
			return nil
		}
		if err := b.measure(ctx, b.params, next); err != nil {
			return err
		}
	}
}

// next chooses the release to measure. One that comes only as an image waits until no other can narrow the answer.
func (b *bisection) next() (release string, more bool) {
	needsImage := func(release string) bool { return !slices.Contains(b.small, release) }
	if release, more = b.gateHere().Next(slices.DeleteFunc(slices.Clone(b.candidates), needsImage)); more {
		return release, true
	}
	return b.gateHere().Next(b.candidates)
}

// gateHere returns the part of the gate that this machine can measure. The store may also hold another system's results.
func (b *bisection) gateHere() gates.Gate {
	if runtime.GOOS == "windows" {
		return b.gate.On(results.Windows)
	}
	return b.gate.On(results.Linux)
}

// findTests measures what the store lacks on the newest release that builds the project, since only a build tells
// which tests there are. Any newer release stays a candidate, on which those tests are then missing.
func (b *bisection) findTests(ctx context.Context) (newest error) {
	step := b.params
	step.Changed = true
	for _, release := range slices.Backward(slices.SortedFunc(slices.Values(b.candidates), results.CompareReleases)) {
		err := b.measure(ctx, step, release)
		if !errors.Is(err, harness.ErrNothingBuilds) {
			return err
		}
		newest = cmp.Or(newest, err)
	}
	return newest
}

// measure runs the cases on one of the candidates.
func (b *bisection) measure(ctx context.Context, step harness.Params, release string) error {
	b.say("measuring ROCm %s", release)
	step.ROCm = []string{release}
	step.NoImages = slices.Contains(b.small, release)
	report, err := harness.Run(ctx, step)
	switch {
	case ctx.Err() != nil:
		return exitError{statusRig, errors.New("interrupted; the same command goes on from the results so far")}
	case err != nil && report == nil:
		return withStatus(err)
	case err != nil:
		b.rigFailed = append(b.rigFailed, release)
	}
	b.candidates = slices.DeleteFunc(b.candidates, func(candidate string) bool { return candidate == release })
	b.tried = append(b.tried, release)
	return nil
}

// review derives the gate from the store as it now is.
func (b *bisection) review() error {
	m, err := b.params.Store.Load()
	if err != nil && !errors.Is(err, results.ErrNoStore) {
		return err
	}
	question := gates.Question{Cases: slices.Clone(b.cases)}
	if err == nil {
		m, err = b.view.focus(m, &question)
	}
	if err == nil && b.own.exist {
		var own []string
		own, b.params.KnownTests, err = b.own.find(b.params, m)
		question.Cases = append(question.Cases, own...)
		dropOutdated(m, own)
	}
	if err == nil {
		b.gate, err = gates.Derive(m, question)
	}
	b.unanswered = err
	return nil
}

// conclude says where the behaviour changes, and returns an error if a fault of the rig left that less exact than it could be.
func (b *bisection) conclude() error {
	here := b.gateHere()
	boundaries := here.Boundaries()
	b.say("releases measured: %d", len(b.tried))
	for _, boundary := range boundaries {
		b.say("it changes between ROCm %s (%s) and %s (%s)", boundary.Before.ROCm, boundary.Before.Verdict, boundary.After.ROCm, boundary.After.Verdict)
		if results.IsNightly(boundary.After.ROCm) && boundary.Before.Verdict == gates.Holds {
			b.say("the first bad nightly is %s", boundary.After.ROCm)
		}
	}
	if len(boundaries) == 0 {
		b.say("no change was found; one that was undone between two measured releases would show only in a run on all")
	}
	lost := slices.DeleteFunc(slices.Clone(b.rigFailed), func(release string) bool {
		decided := slices.ContainsFunc(slices.Concat(here.Evidence, here.Prereleases), func(e gates.Evidence) bool {
			return e.ROCm == release && e.Verdict != gates.Unknown
		})
		return decided || len(boundaries) > 0 && !slices.ContainsFunc(boundaries, func(boundary gates.Boundary) bool { return boundary.Spans(release) })
	})
	if len(lost) > 0 {
		return &harness.RigError{Err: fmt.Errorf("hipmatrix or the machine failed on ROCm %s: "+
			"fix the causes above, then run the same command", strings.Join(lost, ", "))}
	}
	if b.gate.Settle != "" {
		b.gate.Settle = "add open releases to matrix.toml, then " + b.gate.Settle
	}
	return nil
}

func (b *bisection) say(format string, args ...any) {
	fmt.Fprintf(b.params.Progress, "bisect: "+format+"\n", args...)
}
