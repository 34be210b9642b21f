//go:build linux

package virtualgpu

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

const kernelFolder = "testdata/kernels"

// kernelPrograms builds the scenarios of testdata/kernels for each release, when a subtest first wants them.
type kernelPrograms map[string]func() hipProgram

func newKernelPrograms(t *testing.T) kernelPrograms {
	t.Helper()
	testrig.Slow(t)
	library := shippedLibrary(t)
	programs := kernelPrograms{}
	for _, release := range testrig.Runtimes(t) {
		path, home := filepath.Join(t.TempDir(), "kernels"), t.TempDir()
		arguments := []string{
			"-o", path, "-rdynamic", "-D__HIP_PLATFORM_AMD__", "-isystem", release.Include(), "testdata/scenario.c",
		}
		libraries := []string{"-Wl,--allow-shlib-undefined", release.Library(), "-lm"}
		if compiler := filepath.Join(release.Libraries(), "libhiprtc.so"); fileExists(compiler) {
			libraries = append(libraries, compiler)
		}
		sources := glob(t, kernelFolder+"/*.c")
		programs[release.Release] = sync.OnceValue(func() hipProgram {
			cc(t, ".", arguments, sources, strict, libraries)
			return hipProgram{release, path, library, home}
		})
	}
	return programs
}

// A kernelBuild says which files of testdata/kernels a release compiles into one code object, and how.
type kernelBuild struct {
	release, arch string
	files         string // their names without .hip, separated by spaces
	options       string
	seed          uint64 // of the function that random.hip runs
}

func (b kernelBuild) String() string {
	return strings.TrimSpace(b.release + " " + b.arch + " " + b.options)
}

// A codeObject is a finished build, and the program that launches its kernels.
type codeObject struct {
	kernelBuild
	program hipProgram
	env     []string
}

func (p kernelPrograms) compile(t *testing.T, build kernelBuild) codeObject {
	t.Helper()
	dir := t.TempDir()
	folder, err := filepath.Abs(kernelFolder)
	if err != nil {
		t.Fatal(err)
	}
	code := codeObject{build, p[build.release](), []string{"KERNELS_CODE=" + filepath.Join(dir, "code")}}
	var source strings.Builder
	for _, name := range strings.Fields("rig " + build.files) {
		fmt.Fprintf(&source, "#include \"%s.hip\"\n", name)
		if name == "random" {
			code.env = append(code.env, "KERNELS_ON_HOST="+generateFunction(t, dir, folder, build.seed))
		}
	}
	generation := build.arch[len("gfx") : len(build.arch)-2]
	options := slices.Concat(
		[]string{"-I" + folder, "-I" + dir, "-DGENERATION=" + generation, "-ffp-contract=off", "-O3", "-w"},
		strings.Fields(build.options))
	got, stderr := code.run(t, "compile", nil, "KERNELS_SOURCE="+source.String(),
		"KERNELS_OPTIONS="+strings.Join(options, "\n"))
	if got.Status != "" {
		t.Fatalf("compiling: %+v\n%s", got, stderr)
	}
	return code
}

// generateFunction writes a random function into dir, and returns the path of a library that runs it on the host.
func generateFunction(t *testing.T, dir, includes string, seed uint64) string {
	t.Helper()
	const statements = 200
	for name, text := range map[string]string{
		"generated.h": randomFunction(seed, statements),
		"host.c": `#include "generated.h"
			const char source[] = ` + strconv.Quote(filepath.Join(dir, "generated.h")) + `;
			const int sizes[] = {INPUTS, OUTPUTS};
			void on_host(const u64 *in, u64 *out) { generated(in, out); }`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	cc(t, dir, []string{"-shared", "-fPIC", "-w", "-I" + includes, "-o", "host.so", "host.c", "-lm"})
	return filepath.Join(dir, "host.so")
}

func (c codeObject) run(t *testing.T, scenarios string, profiles []string, env ...string) (ending, string) {
	t.Helper()
	return c.program.run(t, Spec{Arch: c.arch, Profiles: profiles}, scenarios, slices.Concat(c.env, env)...)
}

// A kernelTest is a run of scenarios, and how it ends.
type kernelTest struct {
	scenarios string
	profiles  []string
	want      ending
	mayRemark bool // Whether its kernels use inexact instructions is up to the compiler.
}

// outcome runs a test, and returns its ending in the form in which it is compared.
func (c codeObject) outcome(t *testing.T, test kernelTest) (ending, string) {
	t.Helper()
	got, stderr := c.run(t, test.scenarios, test.profiles)
	got = got.without(refusedDebugger) // Some releases try to dump the GPU's core.
	if fault := provisional(raisedFault); slices.Contains(got.Notes, fault[0]) {
		got.Notes = fault // ROCr goes on to ask the driver about the address.
	}
	if test.mayRemark {
		got.Notes = slices.DeleteFunc(got.Notes, func(note string) bool { return strings.HasPrefix(note, "inexact: ") })
	}
	if len(got.Notes) == 0 {
		got.Notes = nil
	}
	// ROCr prints what it knows about a failure before the program can.
	if test.want.Status == aborted {
		got.Output = ""
	} else if strings.HasPrefix(test.want.Output, "hipError") {
		got.Output = got.Output[strings.LastIndexAny(got.Output, " \n")+1:]
	}
	return got, stderr
}

// A kernelSuite is a code object and the tests that run on it.
type kernelSuite struct {
	build kernelBuild
	tests []kernelTest
}

func runKernelSuites(t *testing.T, suites []kernelSuite) {
	t.Helper()
	programs := newKernelPrograms(t)
	for _, suite := range suites {
		t.Run(suite.build.String(), func(t *testing.T) {
			t.Parallel()
			code := programs.compile(t, suite.build)
			for _, test := range suite.tests {
				t.Run(strings.Fields(test.scenarios)[0], func(t *testing.T) {
					got, stderr := code.outcome(t, test)
					expect(t, test.want, got, stderr)
				})
			}
		})
	}
}
