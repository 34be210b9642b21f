//go:build linux

package virtualgpu

import (
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

const realHeaders = `
#include <stdbool.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/amd_hsa_signal.h>
`

var (
	constantPattern  = regexp.MustCompile(`(?m)^  (\w+) = `)
	structurePattern = regexp.MustCompile(`typedef struct \{([^}]*)\} (\w+);`)
	memberPattern    = regexp.MustCompile(`(\w+)(?:\[\d+\])?;`)
	wordPattern      = regexp.MustCompile(`\w+`)
	commentPattern   = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*`)
)

// declaredFacts returns a C expression for each constant, size and offset that the model declares.
func declaredFacts(t *testing.T) []string {
	var facts []string
	for _, match := range constantPattern.FindAllStringSubmatch(readFile(t, sourceDir+"/abi_constants.h"), -1) {
		facts = append(facts, match[1])
	}
	for _, structure := range structurePattern.FindAllStringSubmatch(readFile(t, sourceDir+"/abi.h"), -1) {
		name := structure[2]
		if name != "hsa_amd_pointer_info_t" { // It grows, and carries its own size.
			facts = append(facts, "sizeof("+name+")")
		}
		for _, member := range memberPattern.FindAllStringSubmatch(structure[1], -1) {
			if !strings.HasPrefix(member[1], "padding") {
				facts = append(facts, fmt.Sprintf("offsetof(%s, %s)", name, member[1]), fmt.Sprintf("sizeof(((%s *)0)->%s)", name, member[1]))
			}
		}
	}
	return facts
}

// evaluate returns the value of each expression under the given headers.
func evaluate(t *testing.T, headers, includeDir string, facts []string) map[string]string {
	t.Helper()
	source := headers + "\n#include <stdio.h>\nint main(void) {\n"
	for _, fact := range facts {
		source += fmt.Sprintf("printf(\"%%ld\\n\", (long)%s);\n", fact)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "facts.c"), []byte(source+"}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	cc(t, ".", []string{"-I", includeDir, "-o", filepath.Join(dir, "facts"), filepath.Join(dir, "facts.c")})
	output, err := exec.CommandContext(t.Context(), filepath.Join(dir, "facts")).Output()
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]string{}
	for i, value := range strings.Fields(string(output)) {
		values[facts[i]] = value
	}
	return values
}

// namedIn drops the facts that use a name which a release's headers do not have yet.
func namedIn(t *testing.T, release testrig.Runtime, facts []string) []string {
	known := map[string]bool{"sizeof": true, "offsetof": true}
	for _, header := range []string{"hsa.h", "hsa_ext_amd.h", "hsa_ext_image.h", "amd_hsa_signal.h", "amd_hsa_queue.h"} {
		code := commentPattern.ReplaceAllString(readFile(t, filepath.Join(release.Include(), "hsa", header)), "")
		for _, word := range wordPattern.FindAllString(code, -1) {
			known[word] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(facts), func(fact string) bool {
		return slices.ContainsFunc(wordPattern.FindAllString(fact, -1), func(word string) bool { return !known[word] })
	})
}

func TestDeclarationsMatchEveryReleasesHeaders(t *testing.T) {
	t.Parallel()
	facts := declaredFacts(t)
	declared := evaluate(t, `#include "abi.h"`, sourceDir, facts)
	unconfirmed := maps.Clone(declared)
	for _, release := range testrig.Runtimes(t) {
		for fact, value := range evaluate(t, realHeaders, release.Include(), namedIn(t, release, facts)) {
			if declared[fact] != value {
				t.Errorf("%s is %s, and %s in %s", fact, declared[fact], value, release.Release)
			}
			delete(unconfirmed, fact)
		}
	}
	if len(declared) < 300 || len(unconfirmed) > 0 {
		t.Errorf("of %d facts, no release has %v", len(declared), unconfirmed)
	}
}

func TestPrototypesMatchTheHeaders(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(sourceDir)); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "abi.h"), []byte(realHeaders), 0o644); err != nil {
		t.Fatal(err)
	}
	cc(t, dir, []string{"-fsyntax-only", "-isystem", newest(t).Include()}, glob(t, dir+"/*.c"))
}

func openELF(t *testing.T, path string) *elf.File {
	t.Helper()
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func exportedFunctions(t *testing.T, path string) []elf.Symbol {
	t.Helper()
	symbols, err := openELF(t, path).DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(symbols, func(symbol elf.Symbol) bool {
		return symbol.Section == elf.SHN_UNDEF || elf.ST_TYPE(symbol.Info) != elf.STT_FUNC
	})
}

func TestExportsAllOfROCrAndNothingElse(t *testing.T) {
	t.Parallel()
	exported := map[string]bool{}
	for _, symbol := range exportedFunctions(t, shippedLibrary(t)) {
		exported[symbol.Name] = true
		if !strings.HasPrefix(symbol.Name, "hsa_") || symbol.Version != "ROCR_1" {
			t.Errorf("exports %s@%s", symbol.Name, symbol.Version)
		}
	}
	for _, release := range testrig.Runtimes(t) {
		for _, symbol := range exportedFunctions(t, filepath.Join(release.Libraries(), "libhsa-runtime64.so.1")) {
			if !exported[symbol.Name] {
				t.Errorf("lacks %s, which comes with %s", symbol.Name, release.Release)
			}
		}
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
	testrig.Need(t, "mmdebstrap")
	root := debianroot.Root{Dir: filepath.Join(testrig.Cache(t), "virtualgpu-test", "bullseye")}
	err := cache.Fill(t.Context(), root.Dir, func(scratch string) error {
		return debianroot.Extract(t.Context(), debianroot.Params{Suites: []string{"bullseye"}}, []string{"coreutils"}, scratch)
	})
	if err != nil {
		t.Fatal(err)
	}
	library, visitor := shippedLibrary(t), filepath.Join(t.TempDir(), "visitor.so")
	cc(t, ".", strict, []string{"-shared", "-fPIC", "-isystem", newest(t).Include(), "-o", visitor, "testdata/visitor.c", library})
	command := exec.CommandContext(deadline(t), root.Loader(), "--library-path", filepath.Dir(library)+":"+root.Libraries(),
		"--preload", visitor, filepath.Join(root.Dir, "bin", "true"))
	got, stderr := finish(t, command, gfx90a())
	expect(t, ending{Output: "ran a queue on glibc 2.31"}, got, stderr)
}
