package job

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/cmake"
	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/results"
)

// commandDeadline is the default for a whole command, which often builds before it tests.
const commandDeadline = 30 * time.Minute

// hosted is a script, a built program, a command, or one test of a CMake project.
type hosted struct {
	definition config.Program
	builds     *builds
}

func (h hosted) Case() results.Case { return h.definition.Case }

// IsOrdered reports whether a job must run by itself and in the plan's order, as ctest runs a project's tests.
func IsOrdered(j Job) bool {
	h, isHosted := j.(hosted)
	return isHosted && h.definition.Hosted.Kind == config.Project
}

// TestOf returns the case of a test that a job's command reported.
func TestOf(j Job, name string) results.Case { return j.(hosted).definition.TestOf(name).Case }

func refuse(outcome results.Outcome, reason, output string) (wire.Job, *results.Finding, error) {
	return wire.Job{}, &results.Finding{Outcome: outcome, Reason: reason, Output: output, Time: time.Now().UTC()}, nil
}

func (h hosted) Prepare(ctx context.Context, cell Cell) (wire.Job, *results.Finding, error) {
	p := h.definition
	if reason := lacksFor(cell, p.Hosted); reason != "" {
		return refuse(results.Skip, reason, "")
	}
	w, err := h.builds.workshop(ctx, cell, p.Hosted)
	if err != nil {
		return wire.Job{}, nil, err
	}
	request := cell.request(p.Case)
	request.Env = w.withEnv(p.Env)
	request.Judge = p.Judge
	request.Files = map[string][]byte{}
	for _, file := range p.With {
		request.Files[file.Name] = []byte(file.Text)
	}
	digest := p.Hosted.Digest
	switch p.Hosted.Kind {
	case config.Project:
		return h.prepareTest(ctx, cell, w, request)
	case config.Script:
		request.Files[p.File] = []byte(p.Reproducer)
		request.Command = &wire.Command{Argv: slices.Concat(p.Hosted.Argv, []string{"./" + p.File}, p.Args)}
	case config.Binary:
		request.Command = &wire.Command{Argv: slices.Concat(p.Hosted.Argv, p.Args)}
		digest, err = rocm.HashFile(p.Hosted.Argv[0])
	case config.Command:
		request.Command = &wire.Command{Argv: p.Hosted.Argv, Copy: &p.Hosted.Folder}
		request.CaseDeadline = commandDeadline
		digest, err = p.Hosted.Folder.Digest()
	}
	if err == nil && digest != p.Hosted.Digest {
		err = fmt.Errorf("the files of %s have changed since the run began; if they hold its own output, write that elsewhere", p.ID)
	}
	return withDeadline(request, p.Deadline), nil, err
}

// withDeadline sets one deadline for the whole job, in place of those for a call and a case. 0 leaves them.
func withDeadline(request wire.Job, deadline time.Duration) wire.Job {
	if deadline > 0 {
		request.CaseDeadline = deadline
		request.CallDeadline = 2 * deadline
	}
	return request
}

func (h hosted) prepareTest(ctx context.Context, cell Cell, w workshop, request wire.Job) (wire.Job, *results.Finding, error) {
	p := h.definition
	build, err := h.builds.project(ctx, cell, p)
	if err != nil {
		return wire.Job{}, nil, err
	}
	i := slices.IndexFunc(build.Tests, func(test cmake.Test) bool { return test.Name == p.Hosted.Test })
	switch {
	case build.NotConfigured != "":
		return refuse(results.Missing, "the project does not configure on this release", build.NotConfigured)
	case i >= 0 && build.Tests[i].Skip != "":
		return refuse(results.Skip, build.Tests[i].Skip, "")
	case build.Errors != "" && (i < 0 || len(build.Tests[i].Argv) == 0):
		first, _, _ := strings.Cut(build.Errors, "\n")
		return refuse(results.Missing, fmt.Sprintf("its program was not built; the build's first error is %.500s", first), build.Errors)
	case i < 0:
		return refuse(results.Skip, "the project does not define this test for this release and GPU", "")
	case len(build.Tests[i].Argv) == 0:
		return wire.Job{}, nil, fmt.Errorf("ctest finds no program for the test %s", p.Hosted.Test)
	}
	test := build.Tests[i]
	request.Command = &wire.Command{Argv: test.Argv, Dir: test.Dir}
	request.Env = w.withEnv(p.Env, test.Env)
	request.Judge = test.Judge
	return withDeadline(request, cmp.Or(p.Deadline, test.Timeout)), nil, nil
}

// projectBuild keeps a failure too, so that each of a project's tests does not build it again.
type projectBuild struct {
	cmake.Build
	err error
}

// project builds the project of a case for the cell's release and GPU.
func (b *builds) project(ctx context.Context, cell Cell, p config.Program) (cmake.Build, error) {
	w, err := b.workshop(ctx, cell, p.Hosted)
	if err != nil {
		return cmake.Build{}, err
	}
	cacheDir, err := cache.Dir()
	if err != nil {
		return cmake.Build{}, err
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", []string{p.Hosted.Folder.Dir, cell.Provided.ID, w.prefix, cell.Arch}, p.Flags, p.Env))
	dir := filepath.Join(cacheDir, cache.WorkKind, fmt.Sprintf("%s-%s-%.6x", cell.Runtime.Release, cell.Arch, key))
	built, _ := b.projects.get(dir, func() (projectBuild, error) {
		// One build uses every core.
		b.building.Lock()
		defer b.building.Unlock()
		cell.Rig.Notify(fmt.Sprintf("%s: building %s for %s", cell.Runtime.Name(), filepath.Base(p.Hosted.Folder.Dir), cell.Arch))
		flags := []string{"-DCMAKE_BUILD_TYPE=RelWithDebInfo", "-DCMAKE_CXX_SCAN_FOR_MODULES=OFF"}
		for _, variable := range []string{"CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS", "AMDGPU_TARGETS"} {
			flags = append(flags, "-D"+variable+"="+cell.Arch)
		}
		build, err := cmake.Make(ctx, cmake.Params{
			Project: p.Hosted.Folder, Digest: p.Hosted.Digest, Dir: dir,
			Flags: append(flags, p.Flags...), Env: w.withEnv(p.Env), Jobs: cap(cell.Rig.Processors),
		})
		return projectBuild{build, err}, nil
	})
	return built.Build, built.err
}

// Survey builds a whole project for a cell of a `debian` or `path` source. The jobs of its tests use that build.
func (m *Maker) Survey(ctx context.Context, cell Cell, project config.Program) (cmake.Build, error) {
	return m.builds.project(ctx, cell, project)
}
