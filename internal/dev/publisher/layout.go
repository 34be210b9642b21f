// Package publisher serves Debian's real builds of ROCm on loopback, packed and listed as AMD publishes its own.
//
// The names and layouts of tarballs and wheels, and the forms of their indexes, follow build_tarballs.py,
// py_packaging.py, index_generation_s3_tar.py and manage_structured.py in ROCm/TheRock. Those of the apt repositories
// follow the addresses and package lists in public build scripts.
package publisher

import (
	"debug/elf"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
)

// Member is a file or a link in an archive. A file has either a Source on this machine or Text.
type Member struct {
	Name, Source, Text, Link string
}

// Layout is a way to arrange an installation.
type Layout string

// The layouts.
const (
	// Classic is /opt/rocm up to 7.2. It takes libnuma, libdrm and the like from the system.
	Classic Layout = "classic"
	// TheRock brings those along, in lib/rocm_sysdeps/lib.
	TheRock Layout = "therock"
)

// Build is one of Debian's runtimes as AMD might have packed it.
type Build struct {
	testrig.Runtime
	Layout Layout
	// WithCompiler adds Debian's clang and device libraries.
	WithCompiler bool
}

// Unneeded is a library in every build that no case loads.
const Unneeded = "lib/librocblas.so.4"

var (
	rocmLibrary   = regexp.MustCompile(`^lib(amdhip64|hiprtc|hiprtc-builtins|hsa-runtime64|hsakmt|amd_comgr)\.so\.\d+$`)
	llvmLibrary   = regexp.MustCompile(`^lib(LLVM|clang)`)
	systemLibrary = regexp.MustCompile(`^(lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|atomic)|ld-linux-x86-64)\.so`)
	baseLibrary   = regexp.MustCompile(`^lib(numa|drm|drm_amdgpu|elf|tinfo|z|zstd)\.so`)
)

// tree collects the members of an installation.
type tree struct {
	Build
	t       testing.TB
	members []Member
	// folders are searched for libraries, and seen holds the sonames that have been.
	folders []string
	seen    map[string]bool
}

// Members returns the installation's files, by their names below its prefix.
func (b Build) Members(t testing.TB) []Member {
	t.Helper()
	tr := &tree{Build: b, t: t, folders: []string{b.Libraries()}, seen: map[string]bool{}}
	tr.members = []Member{{Name: Unneeded, Text: "not needed"}, {Name: "share/doc/hip/README.md", Text: "not needed"}}
	for _, library := range tr.glob(b.Libraries(), "lib*") {
		if name := filepath.Base(library); rocmLibrary.MatchString(name) {
			tr.addLibrary(name)
		}
	}
	for _, folder := range []string{"include/hip", "include/hsa", "share/hip"} {
		tr.addFolder(folder, filepath.Join(b.Dir, "usr", folder))
	}
	if b.WithCompiler {
		tr.addCompiler()
	}
	return tr.members
}

func (tr *tree) check(err error) {
	tr.t.Helper()
	if err != nil {
		tr.t.Fatal(err)
	}
}

func (tr *tree) glob(dir, pattern string) []string {
	names, err := fs.Glob(os.DirFS(dir), pattern)
	tr.check(err)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

func (tr *tree) llvmFolder() string {
	if tr.Layout == TheRock {
		return "lib/llvm"
	}
	return "llvm"
}

// folderOf returns where the layout keeps a library, or "" if it leaves it to the system.
func (tr *tree) folderOf(soname string) string {
	switch {
	case systemLibrary.MatchString(soname) || tr.Layout == Classic && baseLibrary.MatchString(soname):
		return ""
	case llvmLibrary.MatchString(soname):
		return tr.llvmFolder() + "/lib"
	case tr.Layout == TheRock && !rocmLibrary.MatchString(soname):
		return "lib/rocm_sysdeps/lib"
	}
	return "lib"
}

// addLibrary adds a library, the link that has its soname, and all that it needs.
func (tr *tree) addLibrary(soname string) {
	folder := tr.folderOf(soname)
	if folder == "" || tr.seen[soname] {
		return
	}
	tr.seen[soname] = true
	for _, dir := range tr.folders {
		file, err := filepath.EvalSymlinks(filepath.Join(dir, soname))
		if err != nil {
			continue
		}
		if filepath.Base(file) != soname {
			tr.members = append(tr.members, Member{Name: folder + "/" + soname, Link: filepath.Base(file)})
		}
		tr.addELF(folder+"/"+filepath.Base(file), file)
		return
	}
	tr.t.Fatalf("no %s in %q", soname, tr.folders)
}

func (tr *tree) addELF(name, source string) {
	tr.members = append(tr.members, Member{Name: name, Source: source})
	file, err := elf.Open(source)
	tr.check(err)
	defer file.Close()
	needed, err := file.ImportedLibraries()
	tr.check(err)
	for _, soname := range needed {
		tr.addLibrary(soname)
	}
}

func (tr *tree) addFolder(name, source string) {
	tr.check(fs.WalkDir(os.DirFS(source), ".", func(below string, _ fs.DirEntry, err error) error {
		file := filepath.Join(source, below)
		if info, statErr := os.Stat(file); err == nil && statErr == nil && info.Mode().IsRegular() {
			tr.members = append(tr.members, Member{Name: path.Join(name, below), Source: file})
		}
		return err
	}))
}

func (tr *tree) addCompiler() {
	params := debianroot.Params{Cache: testrig.Cache(tr.t), Release: tr.Release, Suites: tr.Suites}
	compiler, err := debianroot.EnsureCompiler(tr.t.Context(), params, tr.Root)
	tr.check(err)
	llvm := filepath.Dir(filepath.Dir(tr.glob(compiler.Sysroot, "usr/lib/llvm-*/bin/clang")[0]))
	tr.folders = append(tr.folders, llvm+"/lib", filepath.Join(compiler.Sysroot, debianroot.LibraryDir))
	bin := tr.llvmFolder() + "/bin/"
	for _, tool := range []string{"clang", "lld", "clang-offload-bundler", "clang-linker-wrapper"} {
		tr.addELF(bin+tool, filepath.Join(llvm, "bin", tool))
	}
	tr.members = append(tr.members, Member{Name: bin + "clang++", Link: "clang"}, Member{Name: bin + "ld.lld", Link: "lld"})
	headers := filepath.Dir(tr.glob(llvm, "lib/clang/*/include/stddef.h")[0])
	tr.addFolder(tr.llvmFolder()+headers[len(llvm):], headers)
	bitcode := append(tr.glob(llvm, "lib/clang/*/amdgcn"), tr.glob(compiler.Sysroot, "usr/lib/*/amdgcn")...)[0]
	if tr.Layout == TheRock {
		tr.addFolder("lib/llvm/amdgcn", bitcode)
		tr.members = append(tr.members, Member{Name: "amdgcn", Link: "lib/llvm/amdgcn"}, Member{Name: "llvm", Link: "lib/llvm"})
	} else {
		tr.addFolder("amdgcn", bitcode)
	}
	for _, script := range tr.glob(compiler.Sysroot, "usr/bin/hipcc.pl") {
		tr.members = append(tr.members, Member{Name: "bin/hipcc.pl", Source: script})
	}
}
