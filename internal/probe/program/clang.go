package program

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/text"
)

// Clang is a release's own compiler, unpacked from Debian's packages. It runs in place: with no chroot and no root,
// and nothing is written beside it.
type Clang struct {
	// Sysroot holds the compiler, and the headers and libraries that a program is built against.
	Sysroot string
	// Libraries holds the dynamic loader and the libraries that the compiler needs.
	Libraries string
}

// tools are the programs that clang may start by name.
var tools = []string{"lld", "ld.lld", "clang-offload-bundler", "clang-linker-wrapper", "llvm-offload-binary", "clang"}

// Build is as for a Toolchain.
func (c Clang) Build(ctx context.Context, source wire.Build) (wire.Built, error) {
	return inFolder(ctx, source, c.setUp)
}

// find returns the first path in the sysroot that matches one of the patterns.
func (c Clang) find(patterns ...string) (string, error) {
	for _, pattern := range patterns {
		if names, _ := fs.Glob(os.DirFS(c.Sysroot), pattern); len(names) > 0 {
			return filepath.Join(c.Sysroot, names[0]), nil
		}
	}
	return "", fmt.Errorf("the compiler in %s has no %s", c.Sysroot, patterns[0])
}

func (c Clang) setUp(b *build) error {
	clang, clangErr := c.find("usr/lib/llvm-*/bin/clang")
	header, headerErr := c.find("usr/lib/llvm-*/lib/clang/*/include/stddef.h")
	bitcode, bitcodeErr := c.find("usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode", "usr/lib/*/amdgcn/bitcode")
	if err := errors.Join(clangErr, headerErr, bitcodeErr); err != nil {
		return err
	}
	llvm := filepath.Dir(filepath.Dir(clang))
	bin, hip := filepath.Join(b.dir, "tools"), filepath.Join(b.dir, "hip")
	// clang 15 looks for HIP's version only in bin/.hipVersion, which Debian does not have.
	err := errors.Join(
		os.MkdirAll(filepath.Join(hip, "bin"), 0o700),
		os.Symlink(filepath.Join(c.Sysroot, "usr/share/hip/version"), filepath.Join(hip, "bin/.hipVersion")),
		os.Symlink(filepath.Join(c.Sysroot, "usr/include"), filepath.Join(hip, "include")),
		os.Mkdir(bin, 0o700))
	for _, tool := range tools {
		err = errors.Join(err, c.writeLauncher(filepath.Join(bin, tool), llvm, tool))
	}
	// The bundler insists on finding this, and uses it only for -fgpu-rdc. The host's saves a download of 20 MB.
	objcopy := []string{"/usr/bin/env", "PATH=" + os.Getenv("PATH"), "objcopy"}
	err = errors.Join(err, writeScript(filepath.Join(bin, "llvm-objcopy"), objcopy...))
	// Without -no-canonical-prefixes, clang would take the loader for itself.
	driver := filepath.Join(bin, "clang++")
	b.compiler = filepath.Join(bin, "compile")
	err = errors.Join(err, c.writeLauncher(driver, llvm, "clang"), writeScript(b.compiler, driver,
		"-no-canonical-prefixes", "-B"+bin, "--sysroot="+c.Sysroot, "-resource-dir", filepath.Dir(filepath.Dir(header)),
		"--rocm-path="+filepath.Join(c.Sysroot, "usr"), "--hip-path="+hip, "--hip-device-lib-path="+bitcode,
		"-fno-crash-diagnostics", "-Wno-unused-command-line-argument"))

	b.env = []string{"PATH=" + bin}
	b.genco = "--cuda-device-only"
	b.compileFlags, b.hipFlags = c.flagsOfHIPCC(b.source.Flags)
	b.linkFlags = []string{"-fuse-ld=lld", "-L" + filepath.Join(llvm, "lib"), "-lrt"}
	if openMP, err := c.find("usr/lib/llvm-*/lib/libomp.so.5", "usr/lib/*/libomp.so.5"); err == nil {
		b.libraries = map[string]string{path.Base(openMP): openMP}
	}
	return err
}

// writeLauncher writes a script that starts one of LLVM's programs under the right loader, and under the script's
// own name, by which clang starts itself again and lld chooses what kind of linker it is.
func (c Clang) writeLauncher(script, llvm, tool string) error {
	own := filepath.Join(c.Sysroot, "usr/lib/x86_64-linux-gnu")
	return writeScript(script,
		filepath.Join(c.Libraries, "ld-linux-x86-64.so.2"),
		"--library-path", strings.Join([]string{c.Libraries, own, filepath.Join(llvm, "lib")}, ":"),
		"--argv0", script, filepath.Join(llvm, "bin", tool))
}

// writeScript writes a script that runs a command with the script's arguments after the given ones.
func writeScript(script string, words ...string) error {
	for i, word := range words {
		words[i] = text.Quote(word)
	}
	return proc.WriteProgram(script, []byte("#!/bin/sh\nexec "+strings.Join(words, " ")+` "$@"`+"\n"))
}

// flagsOfHIPCC returns what the release's hipcc adds to the given flags: for every file, and for HIP code besides.
func (c Clang) flagsOfHIPCC(given []string) (all, hip []string) {
	// A later -O wins over this one.
	all = []string{"-O3"}
	// The hipcc that is written in Perl has every device function inlined, unless it is told not to optimise.
	script, _ := os.ReadFile(filepath.Join(c.Sysroot, "usr/bin/hipcc.pl"))
	if strings.Contains(string(script), "my $funcSupp = 0;") && !slices.Contains(given, "-O0") {
		hip = []string{"-mllvm", "-amdgpu-early-inline-all=true", "-mllvm", "-amdgpu-function-calls=false"}
	}
	return all, hip
}
