package source

import (
	"testing"

	"github.com/hipmatrix/hipmatrix/gates/internal/condition"
	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
)

// FuzzFind checks that no text trips the parsers, and that a condition keeps
// its meaning when each comparison is replaced by its value.
func FuzzFind(f *testing.F) {
	dialects := []lex.Dialect{lex.C, lex.CMake, lex.Python, lex.Julia, lex.Shell, lex.Make}
	for i, seed := range []string{
		"#if !(HIP_VERSION / 100000 % 100 >= 2) || ROCM_VERSION == 0x10 + 1'0u\n#elif PETSC_PKG_HIP_VERSION_GE(5,2,0)\n#endif\nhipRuntimeGetVersion(&v); f(v < 6);",
		"if(NOT (hip_VERSION VERSION_LESS 6.1 OR \"${ROCM_VERSION_MAJOR}\" EQUAL 6) AND hip_VERSION_MINOR LESS 3)",
		"a, b = map(int, torch.version.hip.split('.')[:2])\nif not (6, 1) <= (a, b) < (7, 0) or (v := torch.version.hip) >= '6': pass",
		"v = HIP.runtime_version()\n!(v ≥ v\"6-\") && v.minor == 2",
		"v=$(hipconfig --version | cut -d. -f1)\nif ! [ \"$v\" -ge 6 -a ! $ROCM_VERSION -lt 60200 ] || ((v == 5)); then :; fi",
		"ifneq ($(shell test $(HIP_VERSION_MAJOR) -ge 6; echo $$?),0)\nelse ifeq (1,$(shell expr $(ROCM_VERSION) \\< 602))",
	} {
		f.Add(uint8(i), seed)
	}
	world := condition.World{HIP: condition.Triple{6, 4, 43484}, ROCm: condition.Triple{6, 4, 3}}
	f.Fuzz(func(t *testing.T, dialect uint8, text string) {
		for _, site := range Read(dialects[int(dialect)%len(dialects)], text).Sites {
			if (site.Root == nil) == (site.Err == nil) {
				t.Fatalf("%q has both or neither of a meaning and an error", site.Text)
			}
			if site.Root == nil || site.Root.Has(condition.Other, condition.Present, condition.Absent) {
				continue
			}
			values := map[*condition.Node]condition.Edit{}
			for _, leaf := range site.Root.Leaves(condition.Compare) {
				values[leaf] = condition.Edit{Value: leaf.Holds(world)}
			}
			want := site.Root.Rewrite(map[*condition.Node]condition.Edit{site.Root: {Value: site.Root.Holds(world)}})
			if got := site.Root.Rewrite(values); got != want {
				t.Errorf("%q folds to %s and evaluates to %s", site.Text, got, want)
			}
		}
	})
}
