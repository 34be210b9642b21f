package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/harness/internal/cmake"
	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/job"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// coarsePatterns replaces each pattern that reaches into a project or a command by that case's own id, since their
// tests are not known when the plan is made.
func coarsePatterns(patterns []string, suite []config.Program) []string {
	coarse := slices.Clone(patterns)
	for i, pattern := range patterns {
		for _, p := range suite {
			if p.IsHosted() && reachesInto(pattern, p.ID) {
				coarse[i] = p.ID
			}
		}
	}
	return coarse
}

// sealCases reads the folders of the plan's projects and commands.
func (w *work) sealCases() error {
	cacheDir, _ := cache.Dir() // The rig reports that there is none.
	ours := slices.DeleteFunc([]string{w.Store.Dir, cacheDir, w.Baseline}, func(path string) bool { return path == "" })
	for i, p := range w.plan.Cases {
		var err error
		if w.plan.Cases[i], err = p.Seal(append(ours, ownOutputs()...)); err != nil {
			return err
		}
	}
	return nil
}

// ownOutputs returns the files that this process's output is redirected to. They grow during the run.
func ownOutputs() []string { return []string{"/proc/self/fd/1", "/proc/self/fd/2"} }

// findTests builds each project of the plan, and puts a case for each of its tests in its place.
func (w *work) findTests(ctx context.Context) error {
	if !slices.ContainsFunc(w.plan.Cases, config.Program.IsWholeProject) || w.system.IsWindows() {
		return nil
	}
	rig, err := w.rig(ctx)
	if err != nil {
		return &RigError{err}
	}
	defer rig.close()
	var cases []config.Program
	for _, p := range w.plan.Cases {
		if !p.IsWholeProject() {
			cases = append(cases, p)
			continue
		}
		tests, err := w.testsOf(ctx, rig, p)
		if err != nil {
			return err
		}
		cases = append(cases, tests...)
	}
	w.plan.Cases = cases
	return nil
}

// ErrNothingBuilds is in the error of a run in which no selected release builds any test of a project.
var ErrNothingBuilds = errors.New("builds on no selected release, so nothing was measured")

// testsOf returns the selected tests that a project has on any release.
func (w *work) testsOf(ctx context.Context, rig *rig, project config.Program) ([]config.Program, error) {
	builds, fault := w.surveyAll(ctx, rig, project)
	if ctx.Err() != nil {
		return nil, &RigError{fmt.Errorf("interrupted while building %s; the same command goes on from what is built",
			project.Hosted.Folder.Dir)}
	}
	tests := cmake.TestsOfAny(builds)
	canRun := slices.ContainsFunc(tests, func(test cmake.Test) bool { return test.NotBuilt == "" && !test.NotFound })
	for _, known := range w.KnownTests {
		name, isOwn := project.NameOfTest(known)
		canRun = canRun || isOwn
		if isOwn && !slices.ContainsFunc(tests, func(test cmake.Test) bool { return test.Name == name }) {
			tests = append(tests, cmake.Test{Name: name})
		}
	}
	if fault != nil && !canRun {
		return nil, &RigError{fault}
	}
	if err := checkTargets(project, builds); err != nil && len(w.KnownTests) == 0 {
		return nil, err
	}
	if !canRun {
		return nil, whyNoTests(project, builds)
	}
	return selectTests(w.Cases, project, tests)
}

// surveyAll builds a project for one GPU of each release that can, and returns the builds that came about.
func (w *work) surveyAll(ctx context.Context, rig *rig, project config.Program) ([]cmake.Build, error) {
	var builds []cmake.Build
	var faults []error
	for _, cells := range w.plan.ByRuntime() {
		if !cells[0].NeedsROCm() || cells[0].Runtime.Image != "" {
			continue
		}
		if build, err := w.survey(ctx, rig, cells, project); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", cells[0].Runtime.Name(), err))
		} else {
			builds = append(builds, build)
		}
	}
	return builds, errors.Join(faults...)
}

// checkTargets refuses a target that the project has on none of the releases on which it configures.
func checkTargets(project config.Program, builds []cmake.Build) error {
	var known []string
	for _, build := range builds {
		known = append(known, build.Targets...)
	}
	for _, wanted := range project.Targets {
		if len(known) > 0 && !slices.Contains(known, wanted) {
			return fmt.Errorf("%s has no target %q%s", project.Hosted.Folder.Dir, wanted, text.Hint(wanted, known))
		}
	}
	return nil
}

// whyNoTests returns the error for a project of which no test can run. It has one release's message, not each one's.
func whyNoTests(project config.Program, builds []cmake.Build) error {
	dir := project.Hosted.Folder.Dir
	for _, build := range slices.Backward(builds) {
		if message := cmp.Or(build.NotConfigured, build.Errors); message != "" {
			return fmt.Errorf("%s %w:\n%s", dir, ErrNothingBuilds, text.Block(message))
		}
	}
	switch {
	case len(builds) == 0:
		return fmt.Errorf("%s is built with this machine's tools, and so needs a release that is not from an image", dir)
	case len(project.Targets) > 0:
		return fmt.Errorf("no test of %s runs %s", dir, strings.Join(project.Targets, " or "))
	case len(cmake.TestsOfAny(builds)) > 0:
		return fmt.Errorf("the default build of %s makes none of its tests' programs: name their target with --target", dir)
	}
	return fmt.Errorf("%s has no test to run: it needs enable_testing() and add_test(); "+
		"--flag -DNAME=ON sets an option that turns tests on", dir)
}

// survey builds a project for the first of a runtime's cells.
func (w *work) survey(ctx context.Context, rig *rig, cells []target.Planned, project config.Program) (cmake.Build, error) {
	provided, done, err := rig.Obtain(ctx, cells[0].Runtime)
	if err != nil {
		return cmake.Build{}, err
	}
	defer done()
	cell := job.Cell{Cell: &target.Cell{Planned: cells[0], Rig: w.targetRig(rig), Provided: provided}}
	cell.Arch = cell.Target.Describe().Arch
	return w.maker.Survey(ctx, cell, project)
}

// selectTests applies the patterns that reach into a project. Any other pattern that chose it chose all of it.
func selectTests(patterns []string, project config.Program, tests []cmake.Test) ([]config.Program, error) {
	var inner, ids []string
	for _, pattern := range patterns {
		if reachesInto(pattern, project.ID) {
			inner = append(inner, pattern)
		} else if _, err := selection.Cases([]string{pattern}, []string{project.ID}); err == nil {
			inner = nil
			break
		}
	}
	for _, test := range tests {
		ids = append(ids, project.TestOf(test.Name).ID)
	}
	chosen, err := selection.Cases(inner, ids)
	isChosen := func(test cmake.Test) bool { return slices.Contains(chosen, project.TestOf(test.Name).ID) }
	var cases []config.Program
	for _, test := range cmake.Choose(tests, isChosen) {
		cases = append(cases, project.TestOf(test.Name))
	}
	return cases, err
}

// reachesInto reports whether a pattern chooses among the tests of a project or a command.
func reachesInto(pattern, id string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(pattern)), strings.ToLower(id)+"/")
}

// StoredCases returns those of the stored cases that a run would define in the same way now: its own cases, and
// the tests of its projects and commands. What was measured with other files or options is left out.
func StoredCases(p Params, stored []results.Case) ([]results.Case, error) {
	p.Progress = nil
	w, err := prepare(context.Background(), p, true)
	if err != nil {
		return nil, err
	}
	defer w.display.Close()
	if err := w.sealCases(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(stored), func(c results.Case) bool {
		return !slices.ContainsFunc(w.plan.Cases, func(planned config.Program) bool {
			_, isTest := planned.NameOfTest(c)
			return isTest || planned.ID == c.ID && planned.Hash == c.Hash
		})
	}), nil
}
