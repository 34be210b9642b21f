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
)

// coarsePatterns replaces each pattern that reaches into a project or a command by that case's own id, since their
// tests are not known when the plan is made.
func coarsePatterns(patterns []string, suite []config.Program) []string {
	coarse := slices.Clone(patterns)
	for i, pattern := range patterns {
		for _, p := range suite {
			if p.IsHosted() && strings.HasPrefix(strings.ToLower(strings.TrimSpace(pattern)), strings.ToLower(p.ID)+"/") {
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
	if !slices.ContainsFunc(w.plan.Cases, config.Program.IsWholeProject) {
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

// testsOf returns the selected tests that a project has on any release. It builds for one GPU of each.
func (w *work) testsOf(ctx context.Context, rig *rig, project config.Program) ([]config.Program, error) {
	var tests []config.Program
	var ids []string
	var message string
	var faults []error
	anyRuns := false
	for _, cells := range w.plan.ByRuntime() {
		if !cells[0].NeedsROCm() || cells[0].Runtime.Image != "" {
			continue
		}
		build, err := w.survey(ctx, rig, cells, project)
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", cells[0].Runtime.Name(), err))
			continue
		}
		message = cmp.Or(build.NotConfigured, build.Errors, message)
		for _, test := range build.Tests {
			anyRuns = anyRuns || len(test.Argv) > 0
			if definition := project.TestOf(test.Name); !slices.Contains(ids, definition.ID) {
				tests = append(tests, definition)
				ids = append(ids, definition.ID)
			}
		}
	}
	dir := project.Hosted.Folder.Dir
	switch {
	case anyRuns:
		return selectTests(w.Cases, project.ID, tests, ids)
	case len(faults) > 0:
		return nil, &RigError{errors.Join(faults...)}
	case message != "":
		return nil, fmt.Errorf("%s builds on no selected release, so nothing was measured:\n%s", dir, text.Block(message))
	}
	return nil, fmt.Errorf("%s has no test to run: it needs enable_testing() and add_test(), and a release from a "+
		"`debian` or `path` source; --flag -DNAME=ON sets an option that turns tests on", dir)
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
func selectTests(patterns []string, project string, tests []config.Program, ids []string) ([]config.Program, error) {
	var inner []string
	for _, pattern := range patterns {
		if strings.HasPrefix(strings.ToLower(strings.TrimSpace(pattern)), strings.ToLower(project)+"/") {
			inner = append(inner, pattern)
		} else if _, err := selection.Cases([]string{pattern}, []string{project}); err == nil {
			return tests, nil
		}
	}
	chosen, err := selection.Cases(inner, ids)
	return slices.DeleteFunc(tests, func(test config.Program) bool { return !slices.Contains(chosen, test.ID) }), err
}
