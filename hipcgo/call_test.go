//go:build cgo && linux

package hipcgo_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/hipcgo"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

// open builds and loads a runtime that reports a version, and returns it with its record.
func open(t *testing.T, runtime results.Runtime, version string) (*hipcgo.Library, *[]results.Call) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "libruntime.so")
	build := exec.CommandContext(t.Context(), testrig.Need(t, "cc"), "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC",
		"-Wl,-Bsymbolic", "-DVERSION="+version, "-o", path, "testdata/runtime.c")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var record []results.Call
	library, err := hipcgo.Open(runtime, path, func(call results.Call) { record = append(record, call) })
	if err != nil {
		t.Fatal(err)
	}
	if library.Path() != path {
		t.Errorf("loaded %s, want %s", library.Path(), path)
	}
	record = nil
	return library, &record
}

func TestCallsFollowTheReleasesABI(t *testing.T) {
	for _, test := range []struct {
		version, memoryType string
		properties          int64
	}{
		{"50221153", "hipMemoryTypeDevice", 2301}, // 5.2 has the location first and the type last
		{"50322061", "hipMemoryTypeDevice", 10230},
		{"60032830", "hipMemoryTypeHost", 10230},
	} {
		library, record := open(t, results.HIP, test.version)
		if _, err := library.Call("hipPointerGetAttributes", &hipcgo.Variable{Name: "a", Type: "hipPointerAttribute_t"}, hipcgo.StackAddress{}); err != nil {
			t.Fatal(err)
		}
		announced := results.Call{Name: "hipPointerGetAttributes", Args: "&a, &local"}
		returned := announced
		returned.Status = "hipSuccess"
		returned.Out = "a.type = " + test.memoryType + ", a.device = 1, a.devicePointer = 0x0, a.hostPointer = 0x0"
		if diff := cmp.Diff([]results.Call{announced, returned}, *record); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.version, diff)
		}

		digits := &hipcgo.Variable{Name: "digits", Type: "uint64_t"}
		properties := &hipcgo.Variable{Name: "p", Type: "hipMemAllocationProp", Fields: map[string]int64{"type": 1, "location.type": 2, "location.id": 3}}
		status, err := library.Call("hipMemCreate", digits, hipcgo.Word{}, properties)
		if err != nil || status.String() != "hipErrorInvalidValue" || digits.Fields[""] != test.properties {
			t.Errorf("%s: got %v, %v and the words %d, want %d", test.version, status, err, digits.Fields[""], test.properties)
		}
	}
}

func TestCUDAAnswersToHIPsNames(t *testing.T) {
	library, record := open(t, results.CUDA, "13000")
	status, err := library.Call("hipHostFree", hipcgo.Word{Value: 8})
	if err != nil || status.String() != "status 12345" || (*record)[0].Name != "cudaFreeHost" {
		t.Errorf("got %v, %v and the record %v", status, err, *record)
	}
	if value, _ := library.Constant("hipDeviceAttributeWarpSize"); value != 10 {
		t.Errorf("hipDeviceAttributeWarpSize is %d, want CUDA's 10", value)
	}
}

func TestBadCallsAreNotMade(t *testing.T) {
	library, record := open(t, results.HIP, "60443484")
	if _, err := library.Call("hipNothing"); !errors.Is(err, hipcgo.ErrMissing) {
		t.Errorf("an absent function: got %v", err)
	}
	for want, arguments := range map[string][]hipcgo.Argument{
		`unknown type "long double"`: {&hipcgo.Variable{Name: "v", Type: "long double"}},
		`no field "colour"`:          {&hipcgo.Variable{Name: "v", Type: "hipMemPoolProps", Fields: map[string]int64{"colour": 1}}},
		"more than 14 arguments":     make([]hipcgo.Argument, 15),
	} {
		if _, err := library.Call("hipMemCreate", arguments...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if len(*record) > 0 {
		t.Errorf("recorded %v", *record)
	}
}

func TestOpenRefusesOtherLibraries(t *testing.T) {
	_, err := hipcgo.Open(results.HIP, "libm.so.6", func(results.Call) {})
	if !errors.Is(err, hipcgo.ErrMissing) || !strings.Contains(err.Error(), "libm.so.6 is not a hip runtime") {
		t.Errorf("got %v", err)
	}
}

func TestSymbolsAgreeWithNM(t *testing.T) {
	for _, runtime := range testrig.Runtimes(t) {
		listing, err := exec.CommandContext(t.Context(), testrig.Need(t, "nm"), "-D", "--demangle", "--defined-only", "--without-symbol-versions", runtime.Library()).Output()
		if err != nil {
			t.Fatal(err)
		}
		want := map[string]bool{}
		for line := range strings.Lines(string(listing)) {
			fields := strings.Fields(line)
			name, _, _ := strings.Cut(fields[2], "(")
			if strings.ContainsAny(fields[1], "TW") && strings.HasPrefix(name, "hip") && !strings.Contains(name, "::") {
				want[name] = true
			}
		}
		symbols, err := hipcgo.Symbols(runtime.Library())
		got := map[string]bool{}
		for _, symbol := range symbols {
			got[symbol] = true
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" || len(symbols) != len(want) || !got["hipMalloc"] {
			t.Errorf("%s: %v, %d symbols (-nm +got):\n%s", runtime.Release, err, len(symbols), diff)
		}
	}
}

// hiprtc left libamdhip64 in 7.0, and the others had only C++ names in some releases of HIP 5.
func TestFunctionsCountWhereverAReleaseKeepsThem(t *testing.T) {
	for _, runtime := range testrig.Runtimes(t) {
		functions, err := hipcgo.Functions(runtime.Library())
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"hipMalloc", "hiprtcCreateProgram", "hipExtModuleLaunchKernel", "hipCreateSurfaceObject"} {
			if _, found := slices.BinarySearch(functions, name); !found {
				t.Errorf("%s seems to lack %s", runtime.Release, name)
			}
		}
	}
}

func TestAnAbsentCompilerIsNoMissingFunction(t *testing.T) {
	library, _ := open(t, results.HIP, "70253211")
	if err := library.Require("hiprtcCreateProgram"); !errors.Is(err, hipcgo.ErrNoCompiler) {
		t.Errorf("got %v", err)
	}
}
