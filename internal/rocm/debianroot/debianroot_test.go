package debianroot_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
)

func TestRootsHaveOneLayout(t *testing.T) {
	for _, runtime := range testrig.Runtimes(t) {
		for _, path := range []string{runtime.Library(), runtime.Loader(), filepath.Join(runtime.Include(), "hip/hip_runtime.h")} {
			resolved, err := filepath.EvalSymlinks(path)
			root, _ := filepath.EvalSymlinks(runtime.Dir)
			if err != nil || !strings.HasPrefix(resolved, root) {
				t.Errorf("%s: %s leads to %q (%v), want a file in the root", runtime.Release, path, resolved, err)
			}
		}
	}
}

func TestAnEmptyMirrorGivesTheCauseAndLeavesNoEntry(t *testing.T) {
	testrig.Need(t, "mmdebstrap")
	cache := t.TempDir()
	_, err := debianroot.Ensure(t.Context(), debianroot.Params{Cache: cache, Release: "5.2.3", Suites: []string{"bookworm"}, Mirror: "file://" + t.TempDir()})
	if err == nil || !strings.Contains(err.Error(), "E: ") || !strings.Contains(err.Error(), "`mirror`") {
		t.Errorf("error = %v, want apt's complaint and the remedy", err)
	}
	entries, _ := os.ReadDir(filepath.Join(cache, "debian"))
	for _, entry := range entries {
		if entry.IsDir() {
			t.Errorf("%s was left in the cache", entry.Name())
		}
	}
}
