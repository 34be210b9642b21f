//go:build linux

package virtualgpu

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// isRDNA reports whether an arch has waves of both sizes. It uses those of 32 unless the compiler is told otherwise.
func isRDNA(arch string) bool { return strings.HasPrefix(arch, "gfx1") }

func (b kernelBuild) inWavesOf64() kernelBuild {
	if b.release == "5.7.1" { // It would link a device library that is built for waves of 32.
		b.release = "6.4.3"
	}
	b.options = strings.TrimSpace(b.options + " " + wavesOf64)
	return b
}

// TestEachArchInEachWaveSize adds waves of 64 to the suites that TestKernels has for each arch.
func TestEachArchInEachWaveSize(t *testing.T) {
	if os.Getenv("HIPMATRIX_TEST_WAVE_SIZES") == "" {
		t.Skip("scripts/conformance wave-sizes runs this")
	}
	suites := archSuites()
	for _, suite := range archSuites() {
		if isRDNA(suite.build.arch) {
			suite.build = suite.build.inWavesOf64()
			suites = append(suites, suite)
		}
	}
	runKernelSuites(t, suites)
}

// TestManyRandomKernels gives each arch as many further seeds as scripts/conformance asks for.
func TestManyRandomKernels(t *testing.T) {
	seeds, _ := strconv.Atoi(os.Getenv("HIPMATRIX_TEST_KERNEL_SEEDS"))
	if seeds == 0 {
		t.Skip("scripts/conformance random-kernels runs this")
	}
	var suites []kernelSuite
	for _, suite := range archSuites() {
		for round := range uint64(seeds) {
			build := suite.build
			if fault, known := miscompiledRounds[randomRound{build.release, build.arch, round}]; known {
				t.Logf("round %d on %s is left out, because %s", round, build.arch, fault)
				continue
			}
			build.files, build.seed = "random", 1000*build.seed+round
			build.options = []string{"-O3", "-O2", "-O1"}[round%3]
			if round%2 == 1 && isRDNA(build.arch) {
				build = build.inWavesOf64()
			}
			suites = append(suites, kernelSuite{build, []kernelTest{{scenarios: "random", mayRemark: true}}})
		}
	}
	runKernelSuites(t, suites)
	t.Logf("%d random functions", len(suites))
}

type randomRound struct {
	release, arch string
	round         uint64
}

// miscompiledRounds are the random functions whose machine code was read and found wrong. docs/kernels.md has more.
var miscompiledRounds = map[randomRound]string{
	{"5.2.3", "gfx1030", 8}: "clang 15 takes the remainder of a sign-extended number as if it were small",
	{"7.2.4", "gfx1201", 7}: "clang 22 drops the mask from a factor of 24 bits",
}

// A plantedFault replaces a text that occurs once in a file of the interpreter.
type plantedFault struct{ name, file, right, wrong string }

var plantedFaults = []plantedFault{
	{"a scalar sum drops its carry", "scalar.c", "a + b + scc", "a + b"},
	{"a scalar field ignores its sign", "scalar.c", "sign_extended((i64)a >> (b & 31), field_width(b))",
		"a >> (b & 31) & low_bits(field_width(b))"},
	{"saveexec saves the new mask", "scalar.c", "scalar->form == SAVES_EXEC ? b : result", "result"},
	{"a borrow forgets the one before", "integer.c", "(a < b) | (a - b < c)", "a < b"},
	{"a 16-bit shift takes five bits", "integer.c", "b << (a & 15)", "b << (a & 31)"},
	{"a 24-bit product has no sign", "integer.c", "i24(a) * i24(b) + c", "u24(a) * u24(b) + c"},
	{"a fused product is rounded", "float.c", "fmaf(a, b, c)", "a * b + c"},
	{"a fused half is rounded twice", "float.c", "rounded == sum || isnan(sum)", "true"},
	{"2/pi is read one bit off", "float.c", "exponent - 1077 : 0", "exponent - 1076 : 0"},
	{"a NaN converts to the least integer", "convert.c", "if (isnan(value)) return 0;", "if (isnan(value)) return least;"},
	{"an unordered test counts as less or greater", "compare.c", "(a < b) | (a > b)", "a != b"},
	{"a comparison sets the bits of idle lanes", "vector.c", "(vector->inverts ? ~bits : bits) & active",
		"vector->inverts ? ~bits : bits"},
	{"a double's abs is ignored", "vector.c", "(bits[MOST_LANES + lane] & ~cleared)", "bits[MOST_LANES + lane]"},
	{"a double's literal is its low word", "syntax.c", "return bits << 32;", "return bits;"},
	{"DPP shifts across rows", "cross_lane.c", "lane % ROW >= amount ? lane - amount : -1",
		"lane >= amount ? lane - amount : -1"},
	{"a forward permute pulls", "cross_lane.c", `"ds_permute_b32", run_push`, `"ds_permute_b32", run_pull`},
	{"a load into an upper half clears the lower", "memory.c", "(*to & 0xffff) | words[0] << 16", "words[0] << 16"},
	{"distant elements are 32 apart", "memory_decode.c", "64 * access->size", "32 * access->size"},
	{"an atomic decrement does not wrap above its limit", "atomic.c", "old == 0 || old > data", "old == 0"},
	{"a barrier does not wait", "control.c", "wave->state = AT_BARRIER;", "wave->state = RUNNING;"},
}

func TestFaultsCanBePlanted(t *testing.T) {
	for _, fault := range plantedFaults {
		if count := strings.Count(readFile(t, filepath.Join(sourceDir, "isa", fault.file)), fault.right); count != 1 {
			t.Errorf("%s: %s has %q %d times", fault.name, fault.file, fault.right, count)
		}
	}
}

// plant builds a library with a fault, from the object files beside a sound one.
func plant(t *testing.T, sound string, fault plantedFault) string {
	t.Helper()
	dir := t.TempDir()
	right := filepath.Join(filepath.Dir(sound), "isa", fault.file)
	source := strings.Replace(readFile(t, right), fault.right, fault.wrong, 1)
	if err := os.WriteFile(filepath.Join(dir, "wrong.c"), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	cc(t, dir, compileFlags, []string{"-iquote", filepath.Dir(right), "-c", "wrong.c"})
	objects := glob(t, filepath.Join(filepath.Dir(sound), "*", "*.o"))
	objects[slices.Index(objects, strings.TrimSuffix(right, ".c")+".o")] = filepath.Join(dir, "wrong.o")
	library := filepath.Join(dir, FileName)
	cc(t, filepath.Dir(sound), []string{"-o", library}, objects, linkFlags)
	return library
}

// firstToFail names the first of a suite's tests that fails on a library, or gives "".
func firstToFail(t *testing.T, code codeObject, tests []kernelTest, library string) string {
	t.Helper()
	code.program.library = library
	for _, test := range tests {
		if got, _ := code.outcome(t, test); !cmp.Equal(got, test.want) {
			return fmt.Sprintf("%s on %s", strings.Fields(test.scenarios)[0], code.kernelBuild)
		}
	}
	return ""
}

// TestPlantedFaultsAreCaught runs suites of TestKernels on one faulty interpreter after another.
func TestPlantedFaultsAreCaught(t *testing.T) {
	if os.Getenv("HIPMATRIX_TEST_PLANT_FAULTS") == "" {
		t.Skip("scripts/conformance planted-faults runs this")
	}
	programs, sound := newKernelPrograms(t), libraryWith(t)
	// A fault that is missed runs them all, so one arch of each generation has to do.
	suites := slices.DeleteFunc(archSuites(), func(suite kernelSuite) bool {
		return !slices.Contains([]string{"gfx90a", "gfx1030", "gfx1100", "gfx1201"}, suite.build.arch)
	})
	var codes []codeObject
	for _, suite := range suites {
		code := programs.compile(t, suite.build)
		if failed := firstToFail(t, code, suite.tests, sound); failed != "" {
			t.Fatalf("%s fails with no fault planted", failed)
		}
		codes = append(codes, code)
	}
	caught := 0
	for _, fault := range plantedFaults {
		library, failed := plant(t, sound, fault), ""
		for i := 0; i < len(suites) && failed == ""; i++ {
			failed = firstToFail(t, codes[i], suites[i].tests, library)
		}
		if failed == "" {
			t.Errorf("missed: %s", fault.name)
			continue
		}
		caught++
		t.Logf("caught: %s, by %s", fault.name, failed)
	}
	t.Logf("The tests caught %d of %d faults.", caught, len(plantedFaults))
}
