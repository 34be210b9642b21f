package wine

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/text"
)

// Compiler is a script that compiles and links C for Windows with Microsoft's ABI. It uses the newest
// release's clang, and Wine's headers and libraries. It takes hipcc's arguments, and -shared for a DLL.
type Compiler struct {
	Script string
	t      testing.TB
}

// NewCompiler installs what the cache lacks. The folder include, if not empty, holds HIP's headers.
func NewCompiler(t testing.TB, include string) Compiler {
	t.Helper()
	testrig.Slow(t)
	wine, runtimes := install(t), testrig.Runtimes(t)
	newest := runtimes[len(runtimes)-1]
	params := debianroot.Params{Cache: testrig.Cache(t), Release: newest.Release, Suites: []string{"sid", "experimental"}}
	clang, err := debianroot.EnsureCompiler(t.Context(), params, newest.Root)
	if err != nil {
		t.Fatal(err)
	}
	llvm, _ := fs.Glob(os.DirFS(clang.Sysroot), "usr/lib/llvm-*/bin/clang")
	if len(llvm) == 0 {
		t.Fatalf("%s has no clang", clang.Sysroot)
	}
	words := []string{
		"env", "-u", "LD_PRELOAD", "-u", "LD_LIBRARY_PATH",
		"LLVM=" + filepath.Join(clang.Sysroot, filepath.Dir(filepath.Dir(llvm[0]))),
		"SYSROOT=" + clang.Sysroot, "LIBRARIES=" + clang.Libraries, "HIP_HEADERS=" + include,
		"WINE_HEADERS=" + wine.include(), "WINE_LIBRARIES=" + wine.windowsLibraries(), "bash", source("hipcc.sh"),
	}
	compiler := Compiler{Script: filepath.Join(t.TempDir(), "hipcc"), t: t}
	if err := os.WriteFile(compiler.Script, fmt.Appendf(nil, "exec %s \"$@\"\n", quoted(words)), 0o644); err != nil {
		t.Fatal(err)
	}
	return compiler
}

// quoted joins words into a command for the shell.
func quoted(words []string) string {
	var command []string
	for _, word := range words {
		command = append(command, text.Quote(word))
	}
	return strings.Join(command, " ")
}

// Run runs the compiler, and returns what it printed.
func (c Compiler) Run(args ...string) string {
	c.t.Helper()
	command := exec.CommandContext(c.t.Context(), "sh", append([]string{c.Script}, args...)...)
	command.Dir = filepath.Dir(c.Script)
	output, err := command.CombinedOutput()
	if err != nil {
		c.t.Fatalf("compiling for Windows with %q: %v\n%.5000s", args, err, output)
	}
	return string(output)
}

// Build makes a program or a DLL of a file in testdata, and returns its path.
func (c Compiler) Build(file, name string, flags ...string) string {
	c.t.Helper()
	c.Run(append(flags, "-c", source(file), "-o", name+".o")...)
	if filepath.Ext(name) == ".dll" {
		c.Run("-shared", name+".o", "-o", name)
	} else {
		c.Run(name+".o", "-o", name)
	}
	return filepath.Join(filepath.Dir(c.Script), name)
}

// InstallHIPCC gives an installation on the machine HIP's headers, and a hipcc.exe that runs the compiler.
func (m *Machine) InstallHIPCC(runtime testrig.Runtime, prefix string) {
	m.t.Helper()
	compiler := NewCompiler(m.t, runtime.Include())
	m.Copy(compiler.Build("hipcc.c", "hipcc.exe", fmt.Sprintf("-DSCRIPT=%q", compiler.Script)), prefix+`\bin\hipcc.exe`)
	m.Copy(m.winegcc("shell.c", "@ stdcall run_on_linux(str)\n", ""), prefix+`\bin\shell.dll`)
	m.must(os.Symlink(runtime.Include(), m.Path(prefix+`\include`)))
}
