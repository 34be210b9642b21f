//go:build linux

package virtualgpu

import (
	"debug/elf"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
)

func openELF(t *testing.T, path string) *elf.File {
	t.Helper()
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

// fileUses returns, for each C file, the files whose symbols it uses.
func fileUses(t *testing.T) map[string][]string {
	t.Helper()
	dir := filepath.Dir(libraryWith(t, "-O0"))
	definedIn, needs := map[string]string{}, map[string][]string{}
	for _, source := range sourceFiles(".c") {
		file := strings.TrimPrefix(source, sourceDir+"/")
		symbols, err := openELF(t, filepath.Join(dir, strings.TrimSuffix(file, ".c")+".o")).Symbols()
		if err != nil {
			t.Fatal(err)
		}
		for _, symbol := range symbols {
			name := symbol.Name // One that has a version, as in dlsym@GLIBC_2.2.5, is the C library's.
			if symbol.Section == elf.SHN_UNDEF {
				needs[file] = append(needs[file], name)
			} else if elf.ST_BIND(symbol.Info) == elf.STB_GLOBAL {
				definedIn[name] = file
			}
		}
	}
	uses := map[string][]string{}
	for file, names := range needs {
		for _, name := range names {
			if other, isOurs := definedIn[name]; isOurs && !slices.Contains(uses[file], other) {
				uses[file] = append(uses[file], other)
			}
		}
	}
	return uses
}

// circleFrom returns a path that comes back to one of its own files, or nil. It adds files on no circle to cleared.
func circleFrom(uses map[string][]string, path []string, cleared map[string]bool) []string {
	last := path[len(path)-1]
	if slices.Index(path, last) < len(path)-1 {
		return path
	}
	if cleared[last] {
		return nil
	}
	for _, next := range uses[last] {
		if circle := circleFrom(uses, append(slices.Clone(path), next), cleared); circle != nil {
			return circle
		}
	}
	cleared[last] = true
	return nil
}

func TestFilesFormLayersWithNoCircle(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	layers := []string{"core", "isa", "queue", "memo", "driver"}
	height := func(file string) int {
		layer, _, _ := strings.Cut(file, "/")
		return slices.Index(layers, layer)
	}
	uses, cleared := fileUses(t), map[string]bool{}
	if !slices.Contains(uses["driver/kfd.c"], "core/events.c") {
		t.Fatalf("the uses were not found: %v", uses)
	}
	for _, file := range slices.Sorted(maps.Keys(uses)) {
		for _, used := range uses[file] {
			if height(used) > height(file) || strings.HasPrefix(used, "driver/wrap_") && file != "driver/wrap_dlsym.c" {
				t.Errorf("%s uses %s", file, used)
			}
		}
		if circle := circleFrom(uses, []string{file}, cleared); circle != nil {
			t.Fatalf("these files use each other: %s", strings.Join(circle, " -> "))
		}
	}
}

func TestExportsItsWrappersAndNothingElse(t *testing.T) {
	t.Parallel()
	var exported []string
	wrappers := []string{"dlsym"} // It is written in assembly.
	wrapperPattern := regexp.MustCompile(`(?m)^(?:WRAPPER|ALSO_WRAPS)\([^,]+, (\w+)`)
	for _, file := range glob(t, sourceDir+"/driver/wrap_*.c") {
		for _, match := range wrapperPattern.FindAllStringSubmatch(readFile(t, file), -1) {
			wrappers = append(wrappers, match[1])
		}
	}
	symbols, err := openELF(t, shippedLibrary(t)).DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	for _, symbol := range symbols {
		if symbol.Section != elf.SHN_UNDEF {
			exported = append(exported, symbol.Name)
		}
	}
	slices.Sort(wrappers)
	slices.Sort(exported)
	if diff := cmp.Diff(wrappers, exported); diff != "" {
		t.Errorf("exports (-wrappers +exported):\n%s", diff)
	}
}

func TestNeedsNothingNewerThanGlibc231(t *testing.T) {
	t.Parallel()
	library := openELF(t, shippedLibrary(t))
	imports, err := library.ImportedSymbols()
	if err != nil || len(imports) == 0 {
		t.Fatalf("%d imports: %v", len(imports), err)
	}
	for _, symbol := range imports {
		var minor int
		if _, err := fmt.Sscanf(symbol.Version, "GLIBC_2.%d", &minor); err != nil || minor > 31 {
			t.Errorf("needs %s@%s", symbol.Name, symbol.Version)
		}
		// From glibc 2.38 on, the headers turn these into __isoc23_ functions.
		if strings.Contains(symbol.Name, "strto") || strings.Contains(symbol.Name, "scanf") || strings.HasPrefix(symbol.Name, "ato") {
			t.Errorf("needs %s", symbol.Name)
		}
	}
	if needed, err := library.ImportedLibraries(); err != nil || !slices.Contains(needed, "libpthread.so.0") {
		t.Errorf("needs %v, without libpthread.so.0: %v", needed, err)
	}
}

// Debian 11 has glibc 2.31, as ROCm 5.2's image does.
func TestRunsOnGlibc231(t *testing.T) {
	t.Parallel()
	root := debianroot.Root{Dir: testrig.Unpacked(t, "bullseye", "coreutils")}
	library, visitor := shippedLibrary(t), filepath.Join(t.TempDir(), "visitor.so")
	cc(t, ".", strict, []string{"-shared", "-fPIC", "-o", visitor, "testdata/visitor.c", "testdata/driver/helpers.c"})
	command := exec.CommandContext(deadline(t), root.Loader(), "--library-path", filepath.Dir(library)+":"+root.Libraries(),
		"--preload", visitor, filepath.Join(root.Dir, "bin", "true"))
	got, stderr := finish(t, command, gfx90a())
	expect(t, ending{Output: "ran a queue on glibc 2.31"}, got, stderr)
}
