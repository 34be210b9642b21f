// Package source gets runtimes onto this machine's file system: Debian's builds,
// installations at a path, and images as files for Apptainer. Images in a
// container engine are the container executor's business.
package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/internal/system/child"
)

// Runtime is a runtime that is at hand.
type Runtime struct {
	// ID changes whenever the runtime's content does.
	ID string
	// Release is set if the source itself tells which it is.
	Release string
	// Prefix is the installation on this machine's file system, if it has one.
	Prefix string
	// Env holds the search paths that set-up lines left.
	Env []string
	// SIF is the image as a file for Apptainer.
	SIF string
	// Image and ImageID name the image, in an engine or as SIF.
	Image, ImageID string
}

const fetchFirst = "for a node without network, `hipmatrix fetch --executor local` fills the cache from another machine"

// Fetcher fills the cache.
type Fetcher struct {
	Cache, Mirror string
}

// Fetch returns the runtime, and uses the network only if it is not in the cache.
func (f Fetcher) Fetch(ctx context.Context, r config.Runtime, task *progress.Task) (Runtime, error) {
	switch {
	case r.Image != "":
		return f.sif(ctx, r, task)
	case r.Path != "":
		return installed(ctx, r)
	}
	root, err := debianroot.Ensure(ctx, debianroot.Params{Cache: f.Cache, Release: r.Release, Suites: r.Debian, Mirror: f.Mirror, Progress: task.Report})
	if err != nil {
		return Runtime{}, fmt.Errorf("%w; %s", err, fetchFirst)
	}
	return Runtime{ID: root.ID, Release: rocm.ReleaseIn(root.Version), Prefix: root.Dir}, nil
}

// Downloads reports whether the runtime comes from the network into the cache.
func Downloads(r config.Runtime) bool { return r.Path == "" && !r.IsSIF() }

func installed(ctx context.Context, r config.Runtime) (Runtime, error) {
	runtime, lookup := Runtime{}, os.LookupEnv
	if len(r.Setup) > 0 {
		variables, err := setUp(ctx, r.Setup)
		if err != nil {
			return Runtime{}, err
		}
		lookup = func(name string) (string, bool) { value, set := variables[name]; return value, set }
		runtime.Env = []string{"PATH=" + variables["PATH"], "LD_LIBRARY_PATH=" + variables["LD_LIBRARY_PATH"]}
	}
	var err error
	if runtime.Prefix, err = expand(r.Path, lookup); err != nil {
		return Runtime{}, err
	}
	tree, err := rocm.Find(runtime.Prefix)
	if err != nil {
		return Runtime{}, err
	}
	runtime.ID, err = rocm.HashFile(tree.Library)
	return runtime, err
}

// expand fills in the variables of a path that starts with one. In any other, '$' is part of a name.
func expand(path string, lookup func(string) (string, bool)) (expanded string, err error) {
	if !strings.HasPrefix(path, "$") {
		return path, nil
	}
	expanded = os.Expand(path, func(name string) string {
		value, _ := lookup(name)
		if value == "" {
			err = fmt.Errorf("%s needs $%s, which is not set: export it (`setup` may, for a `path`), or write the whole path", path, name)
		}
		return value
	})
	if err != nil {
		return "", err
	}
	return filepath.Abs(expanded) // cases run in another folder
}

// setUp runs lines in a login shell, where clusters define `module`, and returns the environment that they leave.
func setUp(ctx context.Context, lines []string) (map[string]string, error) {
	const marker = "\x00hipmatrix\x00" // whatever a profile prints comes before it
	var script strings.Builder
	script.WriteString("set -a\n") // a variable counts without `export`
	for _, line := range lines {
		script.WriteString("{\n" + line + "\n} || exit\n")
	}
	command := child.Command(ctx, "bash", "-l", "-c", script.String()+`printf '\0hipmatrix\0'; /usr/bin/env -0`)
	var complaint bytes.Buffer
	command.Stderr = &complaint
	output, err := command.Output()
	_, dump, complete := strings.Cut(string(output), marker)
	if err == nil && !complete {
		err = errors.New("they ended the shell")
	}
	if err != nil {
		return nil, fmt.Errorf("the `setup` lines %q failed (%w): %.500s", lines, err, strings.TrimSpace(complaint.String()))
	}
	variables := map[string]string{}
	for setting := range strings.SplitSeq(dump, "\x00") {
		name, value, _ := strings.Cut(setting, "=")
		variables[name] = value
	}
	return variables, nil
}

// Apptainer returns the program that runs image files.
func Apptainer() (string, error) {
	for _, name := range []string{"apptainer", "singularity"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("an image needs a container engine (with --executor container) or Apptainer: install one, or use a debian or path source")
}

func (f Fetcher) sif(ctx context.Context, r config.Runtime, task *progress.Task) (Runtime, error) {
	apptainer, err := Apptainer()
	if err != nil {
		return Runtime{}, err
	}
	file, err := expand(r.Image, os.LookupEnv)
	if err != nil {
		return Runtime{}, err
	}
	if !r.IsSIF() {
		entry := filepath.Join(f.Cache, "sif", fmt.Sprintf("%s-%.6x", r.Release, sha256.Sum256([]byte(r.Image))))
		file = filepath.Join(entry, "image.sif")
		err := cache.Fill(ctx, entry, func(scratch string) error {
			task.Report("pulling "+r.Image+" with Apptainer", 0, 1)
			// Without its own cache, Apptainer leaves the home quota alone.
			pull := child.Command(ctx, apptainer, "--silent", "pull", "--disable-cache", filepath.Join(scratch, "image.sif"), "docker://"+r.Image)
			if output, err := pull.CombinedOutput(); err != nil {
				return fmt.Errorf("pulling %s (%w): %.500s", r.Image, err, bytes.TrimSpace(output))
			}
			return nil
		})
		if err != nil {
			return Runtime{}, fmt.Errorf("%w; %s", err, fetchFirst)
		}
	}
	info, err := os.Stat(file)
	if err != nil {
		return Runtime{}, fmt.Errorf("%w: correct `image` in matrix.toml", err)
	}
	id := fmt.Sprintf("sif:%d-%d", info.Size(), info.ModTime().Unix()) // hashing gigabytes on a shared file system would take minutes
	return Runtime{ID: id, SIF: file, Image: r.Image, ImageID: id}, nil
}
