// Package cmake configures and builds a user's CMake project, and lists its tests.
package cmake

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/program"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/internal/system/child"
	"github.com/hipmatrix/hipmatrix/internal/system/folder"
)

const buildDeadline = 6 * time.Hour

// Params describe one build.
type Params struct {
	Project folder.Folder
	// Digest is the project's.
	Digest string
	// Dir is kept between builds. It takes a copy of the project, and the build folder.
	Dir string
	// Cache holds the release and Dir. Messages leave its path out.
	Cache string
	// Flags go to the cmake that configures.
	Flags []string
	// Targets, if there are any, are all that is built, and only the tests that run them are listed.
	Targets []string
	// Env is the whole environment.
	Env  []string
	Jobs int
}

// Build is what came of it. Its messages name no path of this machine.
type Build struct {
	// NotConfigured is CMake's message if the project did not configure. Then there are no tests.
	NotConfigured string
	// Errors holds the errors of the targets that did not build.
	Errors string
	Tests  []Test
	// Targets names all of the project's targets.
	Targets []string
}

// Test returns the test of a name. One that the build lacks may be that of a program that was not built, and so
// could not list it. It then has that program's errors.
func (b Build) Test(name string) (test Test, isDefined bool) {
	for _, other := range b.Tests {
		if other.Name == name {
			return other, true
		}
		if other.StandsIn {
			test.NotBuilt = cmp.Or(test.NotBuilt, other.NotBuilt)
		}
	}
	return test, false
}

func (p Params) source() string { return filepath.Join(p.Dir, "source") }
func (p Params) binary() string { return filepath.Join(p.Dir, "build") }

// stamp is the file that holds the digest of the project from which the build folder was configured.
func (p Params) stamp() string { return filepath.Join(p.Dir, "digest") }

func (p Params) isConfigured() bool {
	digest, _ := os.ReadFile(p.stamp())
	return string(digest) == p.Digest
}

// Make builds as much of the project as it can. An error is a fault of the rig.
func Make(ctx context.Context, p Params) (Build, error) {
	for _, tool := range []string{"cmake", "ctest", "make"} {
		if _, err := exec.LookPath(tool); err != nil {
			return Build{}, fmt.Errorf("a CMake project needs %s: run `sudo apt-get install cmake make binutils`", tool)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, buildDeadline)
	defer cancel()
	unlock, err := cache.Lock(ctx, p.Dir)
	if err != nil {
		return Build{}, err
	}
	defer unlock()
	if message, err := p.configure(ctx); message != "" || err != nil {
		return Build{NotConfigured: message}, err
	}
	targets, err := p.readTargets()
	if err != nil {
		return Build{}, err
	}
	failure, err := p.compile(ctx, targets)
	if err != nil {
		return Build{}, err
	}
	build := Build{Targets: slices.Sorted(maps.Keys(targets.byName))}
	if build.Tests, err = p.listTests(ctx); err != nil {
		return Build{}, err
	}
	if len(p.Targets) > 0 {
		build.Tests = p.testsOfTargets(build.Tests, targets)
	}
	if failure != "" {
		build.Errors = p.tidy(failure)
		build.blame(targets, p.errorsByTarget(failure))
	}
	return build, nil
}

// Reserve keeps other cells and other runs out of a build, since tests write into its folders.
func Reserve(ctx context.Context, p Params) (release func(), err error) {
	release, err = cache.Lock(ctx, p.Dir)
	if err == nil && !p.isConfigured() {
		release()
		return nil, fmt.Errorf("another run has built %s from other files meanwhile", p.Project.Dir)
	}
	return release, err
}

// compile builds the targets, and returns the build's output if any of them failed.
func (p Params) compile(ctx context.Context, targets graph) (failure string, err error) {
	args := []string{"--build", p.binary(), "--parallel", strconv.Itoa(p.Jobs)}
	wanted := targets.existing(p.Targets)
	if len(wanted) > 0 {
		args = slices.Concat(args, []string{"--target"}, wanted)
	} else if len(p.Targets) > 0 {
		return "", nil
	}
	// -k lets the other targets build, and -O keeps the messages of each together.
	output, failed, err := p.run(ctx, "cmake", append(args, "--", "-k", "-O")...)
	if !failed {
		return "", err
	}
	if err := program.MachineFaultIn(output); err != nil {
		// A file that was cut short would pass for up to date.
		return "", errors.Join(err, os.RemoveAll(p.Dir))
	}
	if strings.Contains(output, "Process terminated due to timeout") {
		return "", fmt.Errorf("a step of the build took too long, perhaps on a busy machine: %.2000s", p.tidy(output))
	}
	return output, nil
}

// testsOfTargets returns the tests that use the wanted targets and no others, with their fixtures.
func (p Params) testsOfTargets(tests []Test, targets graph) []Test {
	built := targets.withDependencies(p.Targets)
	return Choose(tests, func(test Test) bool {
		used, _ := targets.usedBy(test)
		return len(used) > 0 && !slices.ContainsFunc(used, func(name string) bool { return !slices.Contains(built, name) })
	})
}

// blame gives each test whose program is not there the errors of its own target, or else of one that it depends on.
func (b *Build) blame(targets graph, errorsOf map[string]string) {
	for i, test := range b.Tests {
		_, absent := targets.usedBy(test)
		for _, name := range targets.withDependencies(absent) {
			b.Tests[i].NotBuilt = cmp.Or(b.Tests[i].NotBuilt, errorsOf[name])
		}
		// The helpers that add a stand-in do not all name it after its target.
		if test.StandsIn && len(targets.existing(absent)) == 0 {
			b.Tests[i].NotBuilt = b.Errors
		}
	}
}

// configure brings the copy and the build folder up to date, and returns CMake's message if it refuses the project.
func (p Params) configure(ctx context.Context) (message string, err error) {
	if p.isConfigured() {
		return "", nil
	}
	err = errors.Join(os.RemoveAll(p.stamp()), p.Project.Mirror(p.source()), p.removeLinked(), p.askForTargets())
	if err != nil {
		return "", fmt.Errorf("copying the project: %w", err)
	}
	if copied, err := (folder.Folder{Dir: p.source()}).Digest(); err == nil && copied != p.Digest {
		if now, _ := p.Project.Digest(); now != p.Digest {
			return "", fmt.Errorf("the files in %s have changed since the run began", p.Project.Dir)
		}
	}
	args := slices.Concat([]string{"-S", p.source(), "-B", p.binary(), "-G", "Unix Makefiles", "--no-warn-unused-cli"}, p.Flags)
	output, failed, err := p.run(ctx, "cmake", args...)
	if err != nil {
		return "", err
	}
	if failed {
		// CMake would remember what it did not find.
		return p.tidy(output), errors.Join(program.MachineFaultIn(output), os.RemoveAll(p.binary()))
	}
	return "", os.WriteFile(p.stamp(), []byte(p.Digest), 0o600)
}

// removeLinked removes the programs and libraries of an earlier build, and keeps its
// objects. A target that no longer builds would otherwise be tested as it was.
func (p Params) removeLinked() error {
	err := filepath.WalkDir(p.binary(), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "CMakeFiles":
			return fs.SkipDir
		case entry.Type().IsRegular() && isELF(path):
			return os.Remove(path)
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func isELF(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	magic, _ := io.ReadAll(io.LimitReader(file, 4))
	return string(magic) == "\x7fELF"
}

// run returns what a tool printed, and whether it ended with a status other than 0.
func (p Params) run(ctx context.Context, tool string, args ...string) (output string, failed bool, err error) {
	command := child.Command(ctx, tool, args...)
	command.Env = append(slices.Clone(p.Env), "LC_ALL=C")
	var printed bytes.Buffer
	command.Stdout = &printed
	command.Stderr = &printed
	err = command.Run()
	if exit, ended := errors.AsType[*exec.ExitError](err); ended && exit.Exited() && ctx.Err() == nil {
		return printed.String(), true, nil
	}
	if err != nil {
		return "", false, fmt.Errorf("%s did not finish: %w", tool, errors.Join(err, ctx.Err()))
	}
	return printed.String(), false, nil
}
