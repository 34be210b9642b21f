package job

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/internal/probe/attach"
	"github.com/hipmatrix/hipmatrix/internal/probe/program"
	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

// workshop is a cell's release as the host's tools see it.
type workshop struct {
	// prefix is the folder that stands for /opt/rocm. It is empty for a case that builds nothing.
	prefix string
	// env puts the release first on every path, and attaches each process to its runtime.
	env []string
}

// buildsThings reports whether a hosted case needs the release's compiler.
func buildsThings(hosted *config.Hosted) bool {
	return hosted.Kind == config.Project || hosted.Kind == config.Command
}

// Environment returns the variables under which a hosted case runs in a cell, apart from those of its GPU.
func Environment(ctx context.Context, cell Cell, hosted *config.Hosted) ([]string, error) {
	w, err := (&builds{}).workshop(ctx, cell, hosted)
	return w.env, err
}

func (b *builds) workshop(ctx context.Context, cell Cell, hosted *config.Hosted) (workshop, error) {
	key := fmt.Sprint(cell.Provided.ID, cell.Arch, hosted.Kind, hosted.Argv, hosted.Packages)
	return b.workshops.get(key, func() (workshop, error) { return b.setUpWorkshop(ctx, cell, hosted) })
}

func (b *builds) setUpWorkshop(ctx context.Context, cell Cell, hosted *config.Hosted) (workshop, error) {
	cacheDir, err := cache.Dir()
	if err != nil {
		return workshop{}, err
	}
	var attached attach.Params
	if attached.Tree, err = rocm.Find(cell.Provided.Prefix); err != nil {
		return workshop{}, err
	}
	if attached.Library, err = attach.Library(ctx, cacheDir, program.HostCompiler()); err != nil {
		return workshop{}, err
	}
	if attached.Packages, err = fetchPackages(ctx, cell.Rig.Config, cell.Runtime, cell.Provided, hosted, cell.Rig.Notify); err != nil {
		return workshop{}, err
	}
	if hosted.Kind == config.Binary {
		attached.Program = hosted.Argv[0]
	}
	var w workshop
	if w.env, err = attach.Variables(attached); err != nil {
		return workshop{}, err
	}
	switch {
	case !buildsThings(hosted):
	case !cell.Runtime.IsUnpacked():
		w.prefix = attached.Tree.Prefix
	default:
		if w.prefix, err = b.sdk(ctx, cell, cacheDir); err != nil {
			return workshop{}, err
		}
	}
	w.env = append(w.env, searchPaths(cell, w.prefix, attached.Packages)...)
	return w, nil
}

// searchPaths returns the variables that put a release, and then its further packages, before the host's.
func searchPaths(cell Cell, prefix, packages string) []string {
	hostPath := os.Getenv("PATH")
	for _, setting := range cell.Provided.Env {
		if value, isPath := strings.CutPrefix(setting, "PATH="); isPath {
			hostPath = value
		}
	}
	// The home folder is the user's, since Python and Julia keep their packages there.
	env := []string{"HOME=" + os.Getenv("HOME"), "LANG=C.UTF-8", "PYTHONDONTWRITEBYTECODE=1", "PYTHONUNBUFFERED=1"}
	if prefix == "" {
		return append(env, "PATH="+hostPath)
	}
	prefixes := []string{prefix}
	if packages != "" {
		prefixes = append(prefixes, filepath.Join(packages, "usr"))
	}
	below := func(folders ...string) string {
		var paths []string
		for _, prefix := range prefixes {
			for _, folder := range folders {
				paths = append(paths, filepath.Join(prefix, folder))
			}
		}
		return strings.Join(paths, ":")
	}
	if clang := filepath.Join(prefix, "llvm/bin/clang"); isFile(clang) {
		env = append(env, "CC="+clang, "CXX="+clang+"++", "HIPCXX="+clang+"++")
	}
	return append(env,
		"PATH="+below("bin")+":"+hostPath, "CMAKE_PREFIX_PATH="+below("."),
		"C_INCLUDE_PATH="+below("include"), "CPLUS_INCLUDE_PATH="+below("include"),
		"LIBRARY_PATH="+below("lib", "lib/x86_64-linux-gnu"),
		"ROCM_PATH="+prefix, "HIP_PATH="+prefix, "HIP_PLATFORM=amd",
		program.ArchVariable+"="+cell.Arch, "HCC_AMDGPU_TARGET="+cell.Arch)
}

func isFile(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// sdk returns a folder like /opt/rocm for a runtime that hipmatrix has unpacked.
func (b *builds) sdk(ctx context.Context, cell Cell, cacheDir string) (string, error) {
	compiler := b.compiler(ctx, cell)
	if compiler.err != nil {
		return "", compiler.err
	}
	// Its scripts hold absolute paths, so a cache that has moved gets another.
	key := sha256.Sum256(fmt.Appendf(nil, "%q", []string{compiler.ID, compiler.Sysroot, program.SDKRecipe()}))
	dir := filepath.Join(cacheDir, "sdk", fmt.Sprintf("%s-%.6x", cell.Runtime.Release, key))
	clang := program.Clang{Sysroot: compiler.Sysroot, Libraries: compiler.Libraries}
	root := debianroot.Root{Dir: cell.Provided.Prefix}
	if cell.Runtime.IsBundle() {
		root.Dir = compiler.Sysroot // It has the loader and the runtime's libraries in one folder.
	}
	return dir, cache.Fill(ctx, dir, func(scratch string) error { return clang.WriteSDK(scratch, dir, root.Libraries()) })
}

// lacksFor says why a cell cannot run a hosted case, or returns "".
func lacksFor(cell Cell, hosted *config.Hosted) string {
	switch {
	case !cell.NeedsROCm():
		return "scripts, projects and commands run against HIP, not CUDA"
	case cell.Provided.Prefix == "":
		return "scripts, projects and commands need the host's tools, and so any source but an image"
	case len(hosted.Packages) > 0 && len(cell.Runtime.Debian) == 0:
		return "packages can be added only to Debian's builds"
	}
	return ""
}

// withEnv returns the workshop's variables, followed by those that override them.
func (w workshop) withEnv(more ...[]string) []string {
	return slices.Concat(append([][]string{w.env}, more...)...)
}
