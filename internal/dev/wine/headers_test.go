package wine

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/hipcgo"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/rocm/abi"
	"github.com/hipmatrix/hipmatrix/results"
)

const includes = `#define __HIP_PLATFORM_AMD__
#include <stddef.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
_Static_assert(sizeof(long) == 4 && sizeof(void *) == 8 && _WIN64, "the target is not Windows");
`

var hipName = regexp.MustCompile(`\bhip\w+`)

// The binding has one table of layouts. This compiles each release's headers for Windows, and checks that it holds there.
func TestWinesCLibraryGivesHIPsStructsTheBindingsLayouts(t *testing.T) {
	for _, runtime := range testrig.Runtimes(t) {
		compiler := NewCompiler(t, runtime.Include())
		compile := func(source, mode string) string {
			path := filepath.Join(t.TempDir(), "layouts.c")
			if err := os.WriteFile(path, []byte(includes+source), 0o644); err != nil {
				t.Fatal(err)
			}
			return compiler.Run("-w", mode, path)
		}
		names := slices.Compact(slices.Sorted(slices.Values(hipName.FindAllString(compile("", "-E"), -1))))
		release, _ := results.ParseRelease(runtime.Release)
		conditions := layoutConditions(abi.ABI{Version: release.Major*1e7 + release.Minor*1e5}, names)
		var source strings.Builder
		for _, condition := range conditions {
			fmt.Fprintf(&source, "_Static_assert(%s, %q);\n", condition, runtime.Release)
		}
		compile(source.String(), "-fsyntax-only")
		if !slices.Contains(conditions, "offsetof(hipPointerAttribute_t, hostPointer) == 16") {
			t.Errorf("%s: the structs were not found among %d conditions", runtime.Release, len(conditions))
		}
	}
}

// layoutConditions says in C what the binding assumes of the types and constants among the names.
func layoutConditions(a abi.ABI, names []string) []string {
	conditions := []string{
		fmt.Sprintf("offsetof(hipDeviceProp_t, gcnArchName) == %d", a.ArchOffset()),
		fmt.Sprintf("sizeof(hipIpcMemHandle_t) == %d", abi.HandleSize),
	}
	width := map[abi.Kind]int{abi.Int32: 4, abi.Int64: 8, abi.Address: 8}
	for _, name := range append(names, "size_t", "uint64_t", "unsigned", "unsigned long long", "float") {
		if value, isConstant := a.Constant(name); isConstant {
			conditions = append(conditions, fmt.Sprintf("%s == %d", name, value))
		}
		layout, _ := a.Layout(name)
		for _, field := range layout {
			member := field.Name
			if name == "hipPointerAttribute_t" && member == "type" && a.Version < 6e7 {
				member = "memoryType"
			}
			if member == "" {
				conditions = append(conditions, fmt.Sprintf("sizeof(%s) == %d", name, width[field.Kind]))
				continue
			}
			conditions = append(conditions,
				fmt.Sprintf("offsetof(%s, %s) == %d", name, member, field.Offset),
				fmt.Sprintf("sizeof(((%s *)0)->%s) == %d", name, member, width[field.Kind]))
		}
	}
	return conditions
}

func TestWinesCompilerMakesADLLWhoseExportsAreRead(t *testing.T) {
	t.Parallel()
	library := NewCompiler(t, "").Build("exports.c", "amdhip64_6.dll")
	names, err := hipcgo.Symbols(library)
	if want := []string{"hipExtModuleLaunchKernel", "hipFree"}; err != nil || !slices.Equal(names, want) {
		t.Errorf("it exports %q (%v), want %q", names, err, want)
	}
}
