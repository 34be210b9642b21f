package job

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/harness/internal/cmake"
	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/internal/probe/program"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/results"
)

// IsOrdered reports whether a job must run by itself and in the plan's order, as ctest runs a project's tests.
func IsOrdered(j Job) bool {
	h, isHosted := j.(hosted)
	return isHosted && h.definition.Hosted.Kind == config.Project
}

// ReserveBuilds gives a cell the builds of its jobs' projects for itself, until it calls release. The cells of one
// release and arch share a build, and one test may write there what a later one reads.
func ReserveBuilds(ctx context.Context, cell Cell, jobs []Job) (release func(), err error) {
	wanted := map[string]cmake.Params{}
	for _, j := range jobs {
		h, _ := j.(hosted)
		if !IsOrdered(j) || lacksFor(cell, h.definition.Hosted) != "" {
			continue
		}
		// Each job reports for itself that its project has no build.
		if build, err := h.builds.project(ctx, cell, h.definition); err == nil && build.NotConfigured == "" {
			wanted[build.params.Dir] = build.params
		}
	}
	var releases []func()
	release = func() {
		for _, releaseOne := range releases {
			releaseOne()
		}
	}
	// All cells take them in one order, so that no two wait for each other.
	for _, dir := range slices.Sorted(maps.Keys(wanted)) {
		releaseOne, err := cmake.Reserve(ctx, wanted[dir])
		if err != nil {
			release()
			return nil, err
		}
		releases = append(releases, releaseOne)
	}
	return release, nil
}

func (h hosted) prepareTest(ctx context.Context, cell Cell, request wire.Job) (wire.Job, *results.Finding, error) {
	p := h.definition
	build, err := h.builds.project(ctx, cell, p)
	if err != nil {
		return wire.Job{}, nil, err
	}
	if build.NotConfigured != "" {
		return refuse(results.Missing, "the project does not configure on this release", build.NotConfigured)
	}
	test, isDefined := build.Test(p.Hosted.Test)
	switch {
	case test.Skip != "":
		return refuse(results.Skip, test.Skip, "")
	case test.NotBuilt != "":
		if err := program.RigFaultIn(test.NotBuilt); err != nil {
			return wire.Job{}, nil, err
		}
		first, _, _ := strings.Cut(test.NotBuilt, "\n")
		return refuse(results.Missing, fmt.Sprintf("its program does not build: %.500s", first), test.NotBuilt)
	case !isDefined:
		return refuse(results.Skip, "the project does not define this test for this release and GPU", "")
	case test.NotFound:
		return wire.Job{}, nil, fmt.Errorf("the program of the test %s is neither built nor installed: %s; "+
			"--target names a target that the default build leaves out", test.Name, filepath.Base(test.Argv[0]))
	}
	if request.Env, err = test.Environment(request.Env); err != nil {
		return refuse(results.Skip, err.Error(), "")
	}
	request.Command = &wire.Command{Argv: test.Argv, Dir: test.Dir}
	request.Judge = test.Judge
	return withDeadline(request, cmp.Or(p.Deadline, test.Timeout)), nil, nil
}

// projectBuild keeps a failure too, so that each of a project's tests does not build it again.
type projectBuild struct {
	cmake.Build
	params cmake.Params
	err    error
}

// project builds the project of a case for the cell's release and GPU.
func (b *builds) project(ctx context.Context, cell Cell, p config.Program) (projectBuild, error) {
	params, err := b.buildParams(ctx, cell, p)
	if err != nil {
		return projectBuild{}, err
	}
	built, _ := b.projects.get(fmt.Sprint(params.Dir, p.Targets), func() (projectBuild, error) {
		// One build uses every core.
		b.building.Lock()
		defer b.building.Unlock()
		name := filepath.Base(p.Hosted.Folder.Dir)
		cell.Rig.Notify(fmt.Sprintf("%s: building %s for %s", cell.Runtime.Name(), name, cell.Arch))
		build, err := cmake.Make(ctx, params)
		return projectBuild{build, params, err}, nil
	})
	return built, built.err
}

// buildParams describes a project's build. Its folder does not depend on the targets, which can so be added to.
func (b *builds) buildParams(ctx context.Context, cell Cell, p config.Program) (cmake.Params, error) {
	w, err := b.workshop(ctx, cell, p.Hosted)
	if err != nil {
		return cmake.Params{}, err
	}
	cacheDir, err := cache.Dir()
	if err != nil {
		return cmake.Params{}, err
	}
	place := slices.Concat([]string{p.Hosted.Folder.Dir, cell.Provided.ID, w.prefix, cell.Arch}, p.Packages)
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", place, p.Flags, p.Env))
	flags := []string{"-DCMAKE_BUILD_TYPE=RelWithDebInfo", "-DCMAKE_CXX_SCAN_FOR_MODULES=OFF"}
	for _, variable := range []string{"CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS", "AMDGPU_TARGETS"} {
		flags = append(flags, "-D"+variable+"="+cell.Arch)
	}
	return cmake.Params{
		Project: p.Hosted.Folder, Digest: p.Hosted.Digest, Cache: cacheDir,
		Dir:   filepath.Join(cacheDir, cache.WorkKind, fmt.Sprintf("%s-%s-%.6x", cell.Runtime.Release, cell.Arch, key)),
		Flags: append(flags, p.Flags...), Targets: p.Targets, Env: w.withEnv(p.Env), Jobs: cap(cell.Rig.Processors),
	}, nil
}

// Survey builds a whole project for a cell whose runtime is no image. The jobs of its tests use that build.
func (m *Maker) Survey(ctx context.Context, cell Cell, project config.Program) (cmake.Build, error) {
	if reason := lacksFor(cell, project.Hosted); reason != "" {
		return cmake.Build{NotConfigured: reason}, nil
	}
	built, err := m.builds.project(ctx, cell, project)
	return built.Build, err
}
