// Package program compiles a C, C++ or HIP reproducer against one release's headers
// into a program that the supervisor can follow call by call.
package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/system/child"
	"github.com/hipmatrix/hipmatrix/results"
)

const (
	buildDeadline = 5 * time.Minute
	// sourceDir holds the user's files. "./" keeps a name that starts with '-' or '@' from being read as an option.
	sourceDir = "./source/"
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
	return inFolder(ctx, source, func(b *build) error {
		b.compiler = t.Compiler
		b.env = append(os.Environ(), "HIP_PLATFORM=amd")
		b.compileFlags = []string{"-isystem", "include", "-idirafter", t.Include}
		if CompilesKernels(t.Compiler) {
			b.genco = "--genco"
		}
		// Only hip/ goes before the system's headers: the release's folder may hold another C library's.
		include := filepath.Join(b.dir, "include")
		return errors.Join(
			os.Mkdir(include, 0o700),
			os.Symlink(filepath.Join(t.Include, "hip"), filepath.Join(include, "hip")))
	})
}

// build is one program being built, in a folder of its own.
type build struct {
	source wire.Build
	dir    string

	compiler string
	env      []string
	// These go before the user's flags: to each compilation, to those of HIP code besides, and to the link.
	compileFlags, hipFlags, linkFlags []string
	// genco is the flag that makes a code object. It is empty if the compiler knows no device code.
	genco string
	// libraries are those that the program needs beside it if it links with them: their paths, by soname.
	libraries map[string]string
	// forWindows means that the compiler makes programs for Windows.
	forWindows bool
}

// inFolder builds the source with the compiler that setUp describes.
func inFolder(ctx context.Context, source wire.Build, setUp func(*build) error) (wire.Built, error) {
	ctx, cancel := context.WithTimeout(ctx, buildDeadline)
	defer cancel()
	dir, err := os.MkdirTemp("", "hipmatrix-build-")
	if err != nil {
		return wire.Built{}, fmt.Errorf("making a folder to compile in: %w", err)
	}
	defer os.RemoveAll(dir)
	b := &build{source: source, dir: dir}
	if err := errors.Join(WriteFiles(filepath.Join(dir, sourceDir), contents(filesOf(source))), setUp(b)); err != nil {
		return wire.Built{}, fmt.Errorf("preparing to compile: %w", err)
	}
	built, err := b.all(ctx)
	if failure, failed := errors.AsType[*failure](err); failed {
		return failure.explain()
	}
	return built, err
}

func contents(files []results.File) map[string][]byte {
	byName := map[string][]byte{}
	for _, file := range files {
		byName[file.Name] = file.Content()
	}
	return byName
}

func (b *build) all(ctx context.Context) (wire.Built, error) {
	built := wire.Built{Files: contents(b.source.With)}
	lacksKernels := b.genco == "" && hasDeviceCode(b.source)
	var objects []string
	for i, file := range filesOf(b.source) {
		if i > 0 && !isCompiled(b.source, file) {
			continue
		}
		object := fmt.Sprintf("%d.o", i)
		var err error
		switch module := moduleName(b.source, file); {
		case module == "":
			objects = append(objects, object)
			err = b.compile(ctx, file, object, "-c")
		case b.genco == "":
			return needsHIPCC(), nil
		default:
			if err = b.compile(ctx, file, object, b.genco); err == nil {
				built.Files[module], err = os.ReadFile(filepath.Join(b.dir, object))
			}
		}
		if err != nil && lacksKernels {
			return needsHIPCC(), nil
		}
		if err != nil {
			return wire.Built{}, err
		}
	}
	list, link := hipFunctions, b.link
	if b.forWindows {
		list, link = windowsFunctions, b.linkForWindows
	}
	functions, err := list(b.dir, objects)
	if err != nil {
		return wire.Built{}, err
	}
	if lacksKernels && usesDeviceCode(functions) {
		return needsHIPCC(), nil
	}
	if built.Binary, err = link(ctx, objects, functions); err != nil {
		return wire.Built{}, err
	}
	if b.forWindows {
		return built, nil
	}
	return built, addLibraries(built, b.libraries)
}

func needsHIPCC() wire.Built {
	const reason = "the reproducer has its own kernel or device variable, and this runtime comes without hipcc"
	return wire.Built{Refusal: &results.Finding{Outcome: results.Skip, Reason: reason}}
}

// compile makes an object or a code object of one file.
func (b *build) compile(ctx context.Context, file results.File, object, kind string) error {
	flags := append([]string{"-D__HIP_PLATFORM_AMD__"}, b.compileFlags...)
	if !b.forWindows {
		flags = slices.Insert(flags, 1, "-pthread", "-fPIC")
	}
	for _, other := range filesOf(b.source) {
		if include := "-I" + sourceDir + path.Dir(other.Name); !slices.Contains(flags, include) {
			flags = append(flags, include)
		}
	}
	given := userFlags(b.source)
	switch {
	case path.Ext(file.Name) == ".c":
		// C would guess an undeclared function's types, and the program might crash for that alone. -w would undo this.
		flags = append(flags, "-x", "c", "-Wno-unused-result", "-Werror=implicit-function-declaration")
		given = slices.DeleteFunc(given, func(flag string) bool { return cxxStandard().MatchString(flag) })
	case b.genco != "":
		flags = append(flags, "-x", "hip", "-w", "-std=gnu++17", "--offload-arch="+b.source.Arch)
		flags = append(flags, b.hipFlags...)
	default:
		flags = append(flags, "-x", "c++", "-w", "-std=gnu++2a")
		given = slices.DeleteFunc(given, func(flag string) bool { return deviceFlag().MatchString(flag) })
	}
	return b.run(ctx, compiling, slices.Concat(flags, given, []string{kind, sourceDir + file.Name, "-o", object}))
}

// link joins the objects and a call tracer for their functions, and returns the program.
func (b *build) link(ctx context.Context, objects []string, functions []function) ([]byte, error) {
	if err := os.WriteFile(filepath.Join(b.dir, "shim.c"), shim(functions), 0o600); err != nil {
		return nil, err
	}
	if err := b.run(ctx, tracing, []string{"-x", "c", "-fPIC", "-c", "shim.c", "-o", "shim.o"}); err != nil {
		return nil, err
	}
	given := userFlags(b.source)
	if b.genco == "" {
		given = slices.DeleteFunc(given, func(flag string) bool { return deviceFlag().MatchString(flag) })
	} else if slices.Contains(given, "-fgpu-rdc") { // the device code is linked only now
		given = append(given, "--hip-link", "--offload-arch="+b.source.Arch)
	}
	own := []string{
		"shim.o", "-o", "program", "-Wl,--wrap=main,--wrap=exit,--wrap=_exit,--wrap=_Exit,--wrap=quick_exit",
		"-Wl,--as-needed,--disable-new-dtags,-rpath,$ORIGIN:$ORIGIN/" + systemLink,
	}
	flags := slices.Concat(objects, own, b.linkFlags, given, []string{"-pthread", "-ldl", "-lm"})
	if err := b.run(ctx, linking, flags); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(b.dir, "program"))
}

// run runs the compiler. Its error is a *failure.
func (b *build) run(ctx context.Context, stage stage, args []string) error {
	command := child.Command(ctx, b.compiler, args...)
	command.Dir = b.dir
	command.Env = append(slices.Clone(b.env), "LC_ALL=C", "TMPDIR="+b.dir)
	output, err := command.CombinedOutput()
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	exit, ended := errors.AsType[*exec.ExitError](err)
	if b.forWindows {
		output = []byte(strings.NewReplacer("\r\n", "\n", `\`, "/").Replace(string(output)))
	}
	message := strings.NewReplacer(sourceDir+"./", "", sourceDir, "").Replace(string(output))
	return &failure{stage: stage, message: message, cause: err, exited: ended && exit.Exited()}
}
