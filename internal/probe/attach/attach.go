// Package attach binds programs that hipmatrix did not link to a cell: scripts, built programs, and all that a command
// starts. A small library, which the dynamic loader puts into each process, leads it to the cell's runtime and traces
// its HIP calls. LD_LIBRARY_PATH would not do, because a Debian root's libraries would break the host's own tools.
package attach

import (
	"cmp"
	"context"
	"crypto/sha256"
	"debug/elf"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/internal/system/child"
)

//go:embed library/attach.c
var source string

const (
	// EventPathVariable names a path at which each process can open the supervisor's pipe for events.
	EventPathVariable = "HIPMATRIX_EVENT_PATH"
	// EventFD is where the library puts that pipe. Shells and their scripts use the low numbers themselves.
	EventFD = 900
)

// Preload returns the variables that load the virtual GPU into a process and its descendants, even into those that
// set LD_PRELOAD for a library of their own. For a physical GPU, the library is "".
func Preload(library string) []string {
	return []string{"LD_PRELOAD=" + library, "HIPMATRIX_PRELOAD=" + library}
}

// Library returns the path of the library, which the compiler builds into the cache once.
func Library(ctx context.Context, cacheDir, compiler string) (string, error) {
	const name = "libhipmatrix-attach.so"
	entry := filepath.Join(cacheDir, "attach", fmt.Sprintf("%.8x", sha256.Sum256([]byte(source))))
	err := cache.Fill(ctx, entry, func(scratch string) error {
		if compiler == "" {
			return errors.New("following a program's HIP calls needs a compiler once: run `sudo apt-get install g++`")
		}
		command := child.Command(ctx, compiler, "-x", "c", "-", "-o", filepath.Join(scratch, name), "-O1", "-shared", "-fPIC",
			"-nostdlib", "-ffreestanding", "-fno-stack-protector", "-fvisibility=hidden", "-Wl,-z,defs")
		command.Stdin = strings.NewReader(source)
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("compiling the call tracer (%w): %.1000s", err, output)
		}
		return nil
	})
	return filepath.Join(entry, name), err
}

// Params say what the processes are attached to.
type Params struct {
	Library string
	Tree    rocm.Tree
	// Packages is a folder of further packages for a Debian root, or "".
	Packages string
	// Program is a built program that is known to need the runtime, or "".
	Program string
}

// Variables returns the environment that attaches a process and its descendants.
//
// A Debian root's runtime needs a C library at least as new as the root's. If the host's is older, the library moves a
// process to the root's loader when it starts: one that links with the runtime, an interpreter, and the Program.
// Programs of the Packages always move.
func Variables(p Params) ([]string, error) {
	dirs := p.Tree.Dirs
	variables := []string{"LD_AUDIT=" + p.Library}
	if p.Packages != "" {
		dirs = slices.Concat(dirs, []string{filepath.Join(p.Packages, "usr/lib/x86_64-linux-gnu"), filepath.Join(p.Packages, "usr/lib")})
		variables = append(variables, "HIPMATRIX_PACKAGES="+p.Packages+"/")
	}
	if p.Program != "" {
		variables = append(variables, "HIPMATRIX_PROGRAM="+p.Program)
	}
	if strings.Contains(p.Library+p.Packages, ":") {
		return nil, fmt.Errorf("the loader cannot use %s: set HIPMATRIX_CACHE to a path without ':'", p.Library)
	}
	variables = append(variables, "HIPMATRIX_LIBRARY_DIRS="+strings.Join(dirs, ":"))
	if p.Tree.Loader == "" {
		return variables, nil
	}
	variables = append(variables, "HIPMATRIX_LOADER="+p.Tree.Loader)
	hostLoader, hostErr := filepath.EvalSymlinks("/lib64/ld-linux-x86-64.so.2")
	host, libraryErr := glibcBeside(hostLoader)
	root, rootErr := glibcBeside(p.Tree.Loader)
	if err := cmp.Or(hostErr, libraryErr, rootErr); err != nil {
		return nil, fmt.Errorf("comparing the host's C library with the runtime's: %w", err)
	}
	if root > host {
		variables = append(variables, "HIPMATRIX_ROOT_IS_NEWER=1")
	}
	return variables, nil
}

// glibcBeside returns the N of the newest version GLIBC_2.N that the C library beside a loader defines.
func glibcBeside(loader string) (int, error) {
	file, err := elf.Open(filepath.Join(filepath.Dir(loader), "libc.so.6"))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	versions, err := file.DynamicVersions()
	newest := 0
	for _, version := range versions {
		var minor int
		if _, err := fmt.Sscanf(version.Name, "GLIBC_2.%d", &minor); err == nil {
			newest = max(newest, minor)
		}
	}
	return newest, err
}
