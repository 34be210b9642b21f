package bundle

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

// Compiler returns the release's own clang, from the cache if it is there. It is linked into a sysroot at the places
// where Debian has its own, so that one piece of code builds programs with either.
func (b Bundle) Compiler(ctx context.Context) (debianroot.Compiler, error) {
	described, err := b.ensure(ctx)
	if err != nil {
		return debianroot.Compiler{}, err
	}
	entry := filepath.Join(b.Entry, "compiler")
	sysroot := filepath.Join(entry, "sysroot")
	compiler := debianroot.Compiler{
		Sysroot: sysroot, Libraries: filepath.Join(sysroot, debianroot.LibraryDir),
		ID: fmt.Sprintf("amd-%.16s", described.SHA256),
	}
	return compiler, cache.Fill(ctx, entry, func(scratch string) error { return b.buildCompiler(ctx, described, scratch) })
}

func (b Bundle) buildCompiler(ctx context.Context, described description, entry string) error {
	folder, _, err := b.stage(ctx, Compiler, described.SHA256, entry)
	if err != nil {
		return err
	}
	in := installationIn(folder, described.Prefix)
	libraries := newLibraries(in)
	for _, name := range slices.Sorted(maps.Keys(in.files)) {
		if compilerTool().MatchString(name) {
			libraries.keepFile(name)
		}
	}
	libraries.keepMatching(openMPLibrary())
	s := sysroot{dir: filepath.Join(entry, "sysroot"), runtime: b.prefix(), tools: filepath.Join(entry, "rocm")}
	if err := errors.Join(in.moveTo(s.tools), os.RemoveAll(folder.Dir)); err != nil {
		return err
	}
	links, err := s.links()
	if err != nil {
		return fmt.Errorf("%s: %w", b.Origin, err)
	}
	params := b.baseParams(slices.Concat(described.Needs, libraries.systemVersions()), "the headers of C and C++")
	if err := debianroot.ExtractSysroot(ctx, params, s.dir); err != nil {
		return err
	}
	for name, target := range links {
		if err := link(target, filepath.Join(s.dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// sysroot is a folder of Debian's packages, and the two installations that are linked into it.
type sysroot struct {
	dir, runtime, tools string
}

// find returns the first path below one of the installations that matches one of the patterns, or "".
func (s sysroot) find(patterns ...string) string {
	for _, pattern := range patterns {
		for _, dir := range []string{s.runtime, s.tools} {
			if names, _ := fs.Glob(os.DirFS(dir), pattern); len(names) > 0 {
				return filepath.Join(dir, names[0])
			}
		}
	}
	return ""
}

// links returns the targets of the sysroot's links, by their names.
func (s sysroot) links() (map[string]string, error) {
	// In a wheel, "clang" is a launcher that would not find the compiler when it is started through a loader.
	clang := s.find("lib/llvm/bin/clang-[0-9]*", "llvm/bin/clang-[0-9]*", "lib/llvm/bin/clang", "llvm/bin/clang")
	bitcode := s.find("amdgcn", "lib/llvm/amdgcn", "lib/llvm/lib/clang/*/lib/amdgcn", "llvm/lib/clang/*/lib/amdgcn")
	switch {
	case clang == "":
		return nil, errors.New("it holds no compiler: there is no llvm/bin/clang in it")
	case bitcode == "":
		return nil, errors.New("it holds no device libraries: there is no amdgcn/bitcode in it")
	}
	bin := filepath.Dir(clang)
	const llvm = "usr/lib/llvm-amd/"
	links := map[string]string{
		llvm + "bin/clang":               clang,
		llvm + "bin/clang++":             clang,
		llvm + "bin/ld.lld":              filepath.Join(bin, "lld"),
		llvm + "lib":                     filepath.Join(filepath.Dir(bin), "lib"),
		llvm + "amdgcn":                  bitcode,
		"usr/include/hip":                s.find("include/hip", "hip/include/hip"),
		"usr/include/hsa":                s.find("include/hsa", "hsa/include/hsa"),
		"usr/share/hip/version":          s.find("share/hip/version", "bin/.hipVersion", "hip/bin/.hipVersion"),
		"usr/bin/hipcc.pl":               s.find("bin/hipcc.pl", "hip/bin/hipcc.pl"),
		debianroot.LibraryDir + "/cmake": s.find("lib/cmake"),
	}
	linkAll(links, llvm+"bin", bin)
	for _, dir := range []string{s.runtime, s.tools} {
		for _, folder := range searchedFolders {
			linkAll(links, debianroot.LibraryDir, filepath.Join(dir, folder))
		}
	}
	maps.DeleteFunc(links, func(_, target string) bool { return target == "" })
	return links, nil
}

// linkAll adds a link in folder for each file in dir whose name is still free.
func linkAll(links map[string]string, folder, dir string) {
	entries, _ := os.ReadDir(dir) // An installation need not have the folder.
	for _, entry := range entries {
		if name := folder + "/" + entry.Name(); !entry.IsDir() && links[name] == "" {
			links[name] = filepath.Join(dir, entry.Name())
		}
	}
}
