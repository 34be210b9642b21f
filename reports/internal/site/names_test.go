package site

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

func TestAShellReadsTheRerunCommandBack(t *testing.T) {
	const odd = `it's "$HOME"; \ * ` + "`true`"
	hip := results.Cell{ROCm: "7.2.4", Build: results.BuildDebian, GPU: "virtual:gfx1101+vmm-fails", Runtime: results.HIP}
	amd := results.Cell{ROCm: "7.2.4", Build: results.BuildAMD, GPU: odd, Runtime: results.HIP, Variant: odd}
	for _, test := range []struct {
		result results.Result
		want   []string
	}{
		{results.Result{Case: "a/b", Cell: hip}, []string{"run", "--case", "a/b", "--rocm", "7.2.4", "--gpu", hip.GPU}},
		{results.Result{Case: odd, Cell: amd}, []string{"run", "--case", odd, "--set", "nightly", "--rocm", "7.2.4", "--gpu", odd, "--variant", odd}},
		{results.Result{Case: "try/bug", Cell: hip}, []string{"try", "./-bug.cpp", "--expect", odd, "--reject", "two  spaces", "--timeout", "5s", "--rocm", "7.2.4", "--gpu", hip.GPU}},
		{results.Result{Case: "a/b", Cell: results.Cell{GPU: "cuda", Runtime: results.CUDA}}, []string{"run", "--case", "a/b", "--gpu", "cuda"}},
	} {
		definition := results.Case{ID: test.result.Case, Source: "-bug.cpp", Expect: []string{odd}, Reject: []string{"two  spaces"}, Timeout: "5s"}
		script := `hipmatrix() { printf '%s\n' "$@"; }; ` + rerunCommand(&test.result, definition)
		output, err := exec.CommandContext(t.Context(), testrig.Need(t, "sh"), "-c", script).Output()
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(test.want, strings.Split(strings.TrimSpace(string(output)), "\n")); diff != "" {
			t.Error(diff)
		}
	}
}
