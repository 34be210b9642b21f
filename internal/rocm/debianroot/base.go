package debianroot

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

// baseRecipe changes whenever a base unpacked by an earlier release would no longer do.
const baseRecipe = 1

// baseLibraries are the packages that AMD's builds of HIP, ROCr and comgr expect of a system.
func baseLibraries(suite string) []string {
	common := []string{"libstdc++6", "libatomic1", "libnuma1", "libdrm-amdgpu1", "libtinfo6", "libzstd1", "zlib1g"}
	if suite == "bookworm" {
		return append(common, "libelf1", "libtinfo5") // The oldest releases were built against ncurses 5.
	}
	return append(common, "libelf1t64")
}

// EnsureBase returns a root with no ROCm in it, but with the system's libraries that AMD's builds need, and its
// entry in the cache. p.Release only names that entry.
func EnsureBase(ctx context.Context, p Params) (root Root, entry string, err error) {
	entry = filepath.Join(p.Cache, "base", fmt.Sprintf("%s-r%d", p.Release, baseRecipe))
	err = cache.Fill(ctx, entry, func(scratch string) error {
		return build(ctx, p, baseLibraries(p.Suites[0]), scratch)
	})
	if err != nil {
		return Root{}, "", err
	}
	root, err = read(entry)
	return root, entry, err
}

// ExtractSysroot fills dir with what a clang from elsewhere needs to run, and to build programs for the base of the same
// suite: its libraries, and the headers of C and C++.
func ExtractSysroot(ctx context.Context, p Params, dir string) error {
	archive, err := openArchive(ctx, p, dir+".apt")
	if err != nil {
		return err
	}
	defer os.RemoveAll(archive.dir)
	files, err := archive.resolve(ctx, "g++")
	if err != nil {
		return err
	}
	wanted := baseLibraries(p.Suites[0])
	if p.Suites[0] != "sid" {
		wanted = append(wanted, "libxml2") // AMD's lld links with the version that later suites have dropped.
	}
	for _, file := range files {
		if name := packageOf(file); strings.HasPrefix(name, "libstdc++-") {
			wanted = append(wanted, name)
		}
	}
	if files, err = archive.resolve(ctx, wanted...); err != nil {
		return err
	}
	if err := archive.unpack(ctx, slices.DeleteFunc(files, isSanitizer), dir); err != nil {
		return err
	}
	return linkLoader(dir)
}

// isSanitizer reports whether a package is one of GCC's large libraries that only -fsanitize would use.
func isSanitizer(file string) bool {
	return strings.HasSuffix(strings.TrimRight(packageOf(file), "0123456789"), "san")
}
