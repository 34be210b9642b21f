package results_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/results"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line overrides.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "40", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

const (
	frozenJournal = "testdata/format1/journal.jsonl"
	frozenArchive = "testdata/format1/archive.tar.gz"
	frozenID      = "20260101-020000-aaaaaa"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantError(t tester, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

func equal[T any](t tester, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func readFile(t tester, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func writeFile(t tester, path, text string) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func load(t tester, store results.Store, runs ...string) *results.Matrix {
	t.Helper()
	matrix, err := store.Load(runs...)
	check(t, err)
	return matrix
}

func merge(t tester, store results.Store, from ...string) results.MergeReport {
	t.Helper()
	report, err := store.Merge(from...)
	check(t, err)
	return report
}

// frozenAs returns the frozen journal under another id.
func frozenAs(t tester, id string) string {
	t.Helper()
	return strings.Replace(readFile(t, frozenJournal), frozenID, id, 1)
}

func minute(n int) time.Time { return time.Date(2026, time.March, 1, 0, n, 0, 0, time.UTC) }

func virtualCell(release string) results.Cell {
	return results.Cell{ROCm: release, Build: results.BuildDebian, GPU: "virtual:gfx90a", Arch: "gfx90a", Device: results.Virtual, Driver: results.DriverVirtual, Runtime: results.HIP}
}
