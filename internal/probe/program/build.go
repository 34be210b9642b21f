// Package program compiles a C or C++ reproducer against one release's headers
// into a program that the supervisor can follow call by call.
package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/system/child"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
	"github.com/hipmatrix/hipmatrix/results"
)

const (
	buildDeadline = 5 * time.Minute
	maxMessage    = 8 << 10
)

// HostCompiler returns the C++ compiler on the search path, or "".
func HostCompiler() string {
	for _, name := range []string{"g++", "c++", "clang++"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// CompilesKernels reports whether the compiler is hipcc, whose output depends on the GPU's arch.
func CompilesKernels(compiler string) bool { return filepath.Base(compiler) == "hipcc" }

// Toolchain is a compiler and the folder that holds one release's hip/ headers.
type Toolchain struct {
	Compiler, Include string
}

// Build compiles and links. An error is a fault of the rig; what the release or
// the source is to blame for comes back as a refusal.
func (t Toolchain) Build(ctx context.Context, source wire.Build) (wire.Built, error) {
	ctx, cancel := context.WithTimeout(ctx, buildDeadline)
	defer cancel()
	dir, err := os.MkdirTemp("", "hipmatrix-build-")
	if err != nil {
		return wire.Built{}, err
	}
	defer os.RemoveAll(dir)
	// "./" keeps a name that starts with '-' or '@' from being read as an option.
	file := "./source/" + filepath.Base(source.Name)
	err = errors.Join(
		os.Mkdir(filepath.Join(dir, "source"), 0o700), os.WriteFile(filepath.Join(dir, file), []byte(source.Source), 0o600),
		// Only hip/ goes before the system's headers: the release's folder may hold another C library's.
		os.Mkdir(filepath.Join(dir, "include"), 0o700), os.Symlink(filepath.Join(t.Include, "hip"), filepath.Join(dir, "include/hip")))
	if err != nil {
		return wire.Built{}, err
	}
	lacksKernels := !CompilesKernels(t.Compiler) && hasDeviceCode(source.Source)
	if message, err := t.run(ctx, dir, append(t.compileFlags(source), "-c", file, "-o", "program.o")...); err != nil {
		if lacksKernels {
			return needsHIPCC(), nil
		}
		return refusal("it does not compile", message, err)
	}
	functions, err := hipFunctions(filepath.Join(dir, "program.o"))
	if err != nil {
		return wire.Built{}, err
	}
	if lacksKernels && usesDeviceCode(functions) {
		return needsHIPCC(), nil
	}
	if err := os.WriteFile(filepath.Join(dir, "shim.c"), shim(functions), 0o600); err != nil {
		return wire.Built{}, err
	}
	if message, err := t.run(ctx, dir, "-x", "c", "-fPIC", "-c", "shim.c", "-o", "shim.o"); err != nil {
		return wire.Built{}, fmt.Errorf("compiling the call tracer: %w: %s", err, message)
	}
	if message, err := t.run(ctx, dir, "program.o", "shim.o", "-o", "program", "-Wl,--wrap=main,--wrap=exit,--wrap=_exit,--wrap=_Exit,--wrap=quick_exit", "-Wl,--disable-new-dtags,-rpath,$ORIGIN/"+systemLink, "-pthread", "-ldl", "-lm"); err != nil {
		return refusal("it does not link", message, err)
	}
	binary, err := os.ReadFile(filepath.Join(dir, "program"))
	return wire.Built{Binary: binary}, err
}

func (t Toolchain) compileFlags(source wire.Build) []string {
	flags := []string{"-D__HIP_PLATFORM_AMD__", "-isystem", "include", "-idirafter", t.Include, "-pthread", "-fPIC"}
	switch {
	case filepath.Ext(source.Name) == ".c":
		// C would guess an undeclared function's types, and the program might crash for that alone. -w would undo this.
		return append(flags, "-x", "c", "-Wno-unused-result", "-Werror=implicit-function-declaration")
	case CompilesKernels(t.Compiler):
		return append(flags, "-x", "hip", "-w", "-std=gnu++17", "--offload-arch="+source.Arch)
	}
	return append(flags, "-x", "c++", "-w", "-std=gnu++2a")
}

func (t Toolchain) run(ctx context.Context, dir string, args ...string) (string, error) {
	command := child.Command(ctx, t.Compiler, args...)
	command.Dir = dir
	command.Env = append(os.Environ(), "LC_ALL=C", "TMPDIR="+dir, "HIP_PLATFORM=amd")
	output, err := command.CombinedOutput()
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	return strings.ReplaceAll(string(output[:min(len(output), maxMessage)]), "./source/", ""), err
}

var (
	complaint = lazyregexp.New(`(?m)^.*(error: |undefined reference|undefined symbol).*$`)
	// A header outside hip/ is absent from the machine, not from the release.
	absentHeader = lazyregexp.New(`fatal error: '?([^:'\n]+)(: No such file|' file not found)`)
	brokenTool   = lazyregexp.New(`No space left|signal terminated|internal compiler error|out of memory|cannot execute|cannot find (-l|crt)|unrecognized command.line option|invalid target ID|cannot find ROCm device library`)
)

// refusal tells a source that the release rejects from a compiler that could not do its work.
func refusal(what, message string, err error) (wire.Built, error) {
	first := complaint().FindString(message)
	header := absentHeader().FindStringSubmatch(message)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case header != nil && !strings.HasPrefix(header[1], "hip/"):
		return wire.Built{}, fmt.Errorf("the reproducer includes %s, which is not there: it must be one file that needs only HIP and the standard library", header[1])
	case !exited || !exit.Exited() || first == "" || brokenTool().MatchString(message):
		return wire.Built{}, fmt.Errorf("the compiler failed (%w): %s", err, message)
	}
	return wire.Built{Refusal: &results.Finding{Outcome: results.Missing, Reason: what + ": " + first, Output: message}}, nil
}

func needsHIPCC() wire.Built {
	return wire.Built{Refusal: &results.Finding{Outcome: results.Skip, Reason: "the reproducer has its own kernel or device variable, and this runtime comes without hipcc"}}
}
