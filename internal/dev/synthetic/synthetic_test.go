package synthetic

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

func load(t *testing.T, p Params) *results.Matrix {
	t.Helper()
	store := results.Store{Dir: t.TempDir()}
	if err := Write(store, p); err != nil {
		t.Fatal(err)
	}
	m, err := store.Load()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAStoreHasTheSizeAskedForAndFewChanges(t *testing.T) {
	m := load(t, Params{Seed: 1, Nights: 10, Releases: 4, GPUs: 9, Cases: 30})
	if len(m.Runs) != 10 || len(m.Releases()) != 4 || len(m.Results) != 4*9*30 {
		t.Errorf("%d runs, %d releases, %d results", len(m.Runs), len(m.Releases()), len(m.Results))
	}
	if len(m.Changes) == 0 || len(m.Changes) > 20 {
		t.Errorf("%d changes, want a few", len(m.Changes))
	}
}

func TestTheSeedDecidesEverything(t *testing.T) {
	p := Params{Seed: 2, Nights: 2, Releases: 2, GPUs: 2, Cases: 10}
	if diff := cmp.Diff(load(t, p), load(t, p)); diff != "" {
		t.Error(diff)
	}
}

func TestNoCommandContainsInventedResults(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "./cmd/...")
	list.Dir = testrig.Repository()
	packages, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(packages), "internal/dev/synthetic") {
		t.Error("a command imports internal/dev/synthetic")
	}
}
