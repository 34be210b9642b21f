package debianroot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

// compilerRecipe changes whenever a compiler unpacked by an earlier release would no longer do.
const compilerRecipe = 1

// The folders in a compiler's cache entry. The second is there only if the root's own libraries would not do.
const (
	sysrootFolder   = "sysroot"
	librariesFolder = "libraries"
)

// Compiler is the clang that Debian pairs with a root's runtime. It runs in place.
type Compiler struct {
	// Sysroot holds clang, hipcc, and the headers and libraries that a program is built against.
	Sysroot string
	// Libraries is the folder of the dynamic loader and the libraries that clang itself needs.
	Libraries string
	// ID changes with the version of any of its packages, and with the root.
	ID string
}

var (
	// compilerPackage picks, from all that hipcc depends on, what compiling needs beyond a root. That is a third.
	compilerPackage = regexp.MustCompile(`^(hipcc|(clang|clang-tools|lld)-\d+|libclang-cpp\d+|libclang-common-\d+-dev|` +
		`rocm-device-libs(-\d+)?|lib(stdc\+\+|gcc|omp)-\d+-dev|libomp5(-\d+)?|libc6-dev|linux-libc-dev)(t64)?$`)
	linkerPackage = regexp.MustCompile(`^lld-(\d+)$`)
)

// EnsureCompiler returns the compiler for a root that Ensure gave, from the cache if it is there.
func EnsureCompiler(ctx context.Context, p Params, root Root) (Compiler, error) {
	name := fmt.Sprintf("%s-%s-%s-r%d", p.Release, strings.Join(p.Suites, "-"), root.ID, compilerRecipe)
	entry := filepath.Join(p.Cache, "compilers", name)
	err := cache.Fill(ctx, entry, func(scratch string) error { return unpackCompiler(ctx, p, root, scratch) })
	if err != nil {
		return Compiler{}, err
	}
	compiler := Compiler{Sysroot: filepath.Join(entry, sysrootFolder), Libraries: root.Libraries()}
	if own := filepath.Join(entry, librariesFolder, LibraryDir); exists(own) {
		compiler.Libraries = own
	}
	packages, err := os.ReadFile(filepath.Join(entry, "packages"))
	compiler.ID = fmt.Sprintf("%s-%.8x", root.ID, sha256.Sum256(packages))
	return compiler, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func unpackCompiler(ctx context.Context, p Params, root Root, entry string) error {
	archive, err := openArchive(ctx, p, filepath.Join(entry, "apt"))
	if err != nil {
		return err
	}
	defer os.RemoveAll(archive.dir)
	wanted, tools, err := chooseCompiler(ctx, archive)
	if err != nil {
		return err
	}
	sysroot := filepath.Join(entry, sysrootFolder)
	if err := archive.unpack(ctx, wanted, sysroot); err != nil {
		return err
	}
	// A suite moves on, and today's clang may not run with the LLVM and the C library of a root from last month.
	current, err := archive.resolve(ctx, rootPackages...)
	if err != nil {
		return err
	}
	if fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(current, "\n")))) != root.ID {
		if err := unpackLibraries(ctx, archive, tools, wanted, filepath.Join(entry, librariesFolder)); err != nil {
			return err
		}
	}
	if err := linkRoot(root.Dir, sysroot); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(entry, "packages"), []byte(strings.Join(wanted, "\n")), 0o644)
}

// chooseCompiler returns the files to download, and the names of the packages whose libraries clang and lld load.
func chooseCompiler(ctx context.Context, archive archive) (files, tools []string, err error) {
	if files, err = archive.resolve(ctx, "hipcc"); err != nil {
		return nil, nil, err
	}
	for _, file := range files {
		if match := linkerPackage.FindStringSubmatch(packageOf(file)); match != nil {
			version := match[1]
			files, err = archive.resolve(ctx, "hipcc", "libomp-"+version+"-dev")
			files = slices.DeleteFunc(files, func(file string) bool { return !compilerPackage.MatchString(packageOf(file)) })
			return files, []string{"lld-" + version, "libclang-cpp" + version}, err
		}
	}
	return nil, nil, errors.New("this suite's hipcc depends on no lld-N, so hipmatrix does not know which compiler it uses")
}

// unpackLibraries unpacks what the tools depend on, less the files that are unpacked already.
func unpackLibraries(ctx context.Context, archive archive, tools, unpacked []string, dir string) error {
	files, err := archive.resolve(ctx, tools...)
	if err != nil {
		return err
	}
	return archive.unpack(ctx, slices.DeleteFunc(files, func(file string) bool { return slices.Contains(unpacked, file) }), dir)
}

// linkRoot makes the root's headers and libraries appear in the sysroot, so that programs are built against the very
// files that they will run with. The links are relative, so the cache can move.
func linkRoot(root, sysroot string) error {
	names := []string{"usr/include/hip", "usr/include/hsa", "usr/share/hip"}
	libraries, err := os.ReadDir(filepath.Join(root, LibraryDir))
	if err != nil {
		return err
	}
	for _, library := range libraries {
		names = append(names, filepath.Join(LibraryDir, library.Name()))
	}
	for _, name := range names {
		link := filepath.Join(sysroot, name)
		target, err := filepath.Rel(filepath.Dir(link), filepath.Join(root, name))
		if err == nil {
			err = os.Symlink(target, link)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return linkLoader(sysroot)
}

// linkLoader puts the loader at the path by which the C library's linker script names it. Debian's link is absolute.
func linkLoader(sysroot string) error {
	loader := filepath.Join(sysroot, "usr/lib64/ld-linux-x86-64.so.2")
	return errors.Join(os.MkdirAll(filepath.Dir(loader), 0o755), os.RemoveAll(loader),
		os.Symlink("../lib/x86_64-linux-gnu/ld-linux-x86-64.so.2", loader))
}
