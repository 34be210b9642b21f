// Package cmake configures and builds a user's CMake project, and lists its tests.
package cmake

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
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

const (
	buildDeadline = 6 * time.Hour
	maxMessage    = 8 << 10
)

// Params describe one build.
type Params struct {
	Project folder.Folder
	// Digest is the project's.
	Digest string
	// Dir is kept between builds. It takes a copy of the project, and the build folder.
	Dir string
	// Flags go to the cmake that configures.
	Flags []string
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
}

func (p Params) source() string { return filepath.Join(p.Dir, "source") }
func (p Params) binary() string { return filepath.Join(p.Dir, "build") }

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
	var build Build
	// -k lets the other targets build, and -O keeps the messages of each together.
	output, failed, err := p.run(ctx, "cmake", "--build", p.binary(), "--parallel", strconv.Itoa(p.Jobs), "--", "-k", "-O")
	if err != nil {
		return Build{}, err
	}
	if failed {
		if err := program.RigFaultIn(output); err != nil {
			// A file that was cut short would pass for up to date.
			return Build{}, errors.Join(err, os.RemoveAll(p.Dir))
		}
		build.Errors = p.tidy(output)
	}
	build.Tests, err = p.listTests(ctx, failed)
	return build, err
}

// configure brings the copy and the build folder up to date, and returns CMake's message if it refuses the project.
func (p Params) configure(ctx context.Context) (message string, err error) {
	stamp := filepath.Join(p.Dir, "configured")
	if digest, _ := os.ReadFile(stamp); string(digest) == p.Digest {
		return "", nil
	}
	if err := errors.Join(os.RemoveAll(stamp), p.Project.Mirror(p.source()), p.removeLinked()); err != nil {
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
	return "", os.WriteFile(stamp, []byte(p.Digest), 0o600)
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

// tidy leaves of a tool's output what begins with its first error, without the lines of progress and our folders.
func (p Params) tidy(output string) string {
	var kept strings.Builder
	for line := range strings.Lines(strings.NewReplacer(p.source()+"/", "", p.binary(), "BUILD").Replace(output)) {
		isProgress := strings.HasPrefix(line, "-- ") || strings.HasPrefix(line, "[") || strings.HasPrefix(line, "See also")
		if !isProgress && (kept.Len() > 0 || strings.Contains(strings.ToLower(line), "error")) {
			kept.WriteString(line)
		}
	}
	message := strings.TrimSpace(kept.String())
	if message == "" {
		message = "it failed, and printed no error: " + output[max(0, len(output)-maxMessage/2):]
	}
	return strings.ToValidUTF8(message[:min(len(message), maxMessage)], "")
}
