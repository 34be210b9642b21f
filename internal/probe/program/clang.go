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

// tools are clang and the programs that it may start by name.
var tools = []string{
	"lld", "ld.lld", "clang-offload-bundler", "clang-linker-wrapper", "llvm-offload-binary", "clang", "clang++",
}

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

// libraryDir is where a sysroot has its libraries.
const libraryDir = "usr/lib/x86_64-linux-gnu"

// layout holds the folders of the compiler that change with its version.
type layout struct {
	llvm, resources, bitcode string
}

func (c Clang) layout() (layout, error) {
	clang, clangErr := c.find("usr/lib/llvm-*/bin/clang")
	header, headerErr := c.find("usr/lib/llvm-*/lib/clang/*/include/stddef.h")
	bitcode, bitcodeErr := c.find("usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode", "usr/lib/*/amdgcn/bitcode")
	found := layout{
		llvm:      filepath.Dir(filepath.Dir(clang)),
		resources: filepath.Dir(filepath.Dir(header)),
		bitcode:   bitcode,
	}
	return found, errors.Join(clangErr, headerErr, bitcodeErr)
}

func (c Clang) setUp(b *build) error {
	layout, err := c.layout()
	if err != nil {
		return err
	}
	bin, hip := filepath.Join(b.dir, "tools"), filepath.Join(b.dir, "hip")
	b.compiler = filepath.Join(b.dir, "compile")
	b.env = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
	b.genco = "--cuda-device-only"
	b.compileFlags, b.hipFlags = c.flagsOfHIPCC(b.source.Flags)
	b.linkFlags = []string{
		"-fuse-ld=lld", "-L" + filepath.Join(layout.llvm, "lib"), "-L" + filepath.Join(c.Sysroot, libraryDir), "-lrt",
	}
	if openMP, err := c.find("usr/lib/llvm-*/lib/libomp.so.5", "usr/lib/*/libomp.so.5"); err == nil {
		b.libraries = map[string]string{path.Base(openMP): openMP}
	}
	return errors.Join(
		// clang 15 looks for HIP's version only in bin/.hipVersion, which Debian does not have.
		os.MkdirAll(filepath.Join(hip, "bin"), 0o700),
		os.Symlink(filepath.Join(c.Sysroot, "usr/share/hip/version"), filepath.Join(hip, "bin/.hipVersion")),
		os.Symlink(filepath.Join(c.Sysroot, "usr/include"), filepath.Join(hip, "include")),
		os.Symlink(filepath.Join(c.Sysroot, libraryDir), filepath.Join(hip, "lib")),
		c.writeTools(bin, bin, layout),
		writeScript(b.compiler, append([]string{filepath.Join(bin, "clang++")}, c.driverFlags(bin, hip, layout)...)...))
}

// driverFlags tell clang where its parts are: the folder of writeTools, and one with HIP's bin, include and lib.
func (c Clang) driverFlags(tools, hip string, layout layout) []string {
	return []string{
		"-no-canonical-prefixes", // It would take the loader for itself.
		"-B" + tools, "--sysroot=" + c.Sysroot, "-resource-dir", layout.resources,
		"--rocm-path=" + hip, "--hip-path=" + hip, "--hip-device-lib-path=" + layout.bitcode,
		"-fno-crash-diagnostics", "-Qunused-arguments",
	}
}

// writeTools fills scratch with a launcher for each of the tools. They work once scratch has been moved to dir.
func (c Clang) writeTools(scratch, dir string, layout layout) error {
	objcopy, _ := sdkFiles.ReadFile("sdk/llvm-objcopy") // It is embedded.
	err := errors.Join(os.Mkdir(scratch, 0o755), proc.WriteProgram(filepath.Join(scratch, "llvm-objcopy"), objcopy))
	libraries := []string{c.Libraries, filepath.Join(c.Sysroot, libraryDir), filepath.Join(layout.llvm, "lib")}
	for _, tool := range tools {
		// Under its launcher's name, clang can start itself again, and lld knows what kind of linker it is.
		err = errors.Join(err, writeScript(filepath.Join(scratch, tool),
			filepath.Join(c.Libraries, "ld-linux-x86-64.so.2"), "--library-path", strings.Join(libraries, ":"),
			"--argv0", filepath.Join(dir, tool), filepath.Join(layout.llvm, "bin", tool)))
	}
	return err
}

// writeScript writes a script that runs a command with the script's arguments after the given ones.
func writeScript(script string, words ...string) error {
	for i, word := range words {
		words[i] = text.Quote(word)
	}
	// The virtual GPU and the tracer of a command are of no use to a compiler.
	const start = "#!/bin/sh\nunset LD_PRELOAD LD_AUDIT\nexec "
	return proc.WriteProgram(script, []byte(start+strings.Join(words, " ")+` "$@"`+"\n"))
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
