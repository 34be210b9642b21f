package shipped_test

import (
	"slices"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/cases"
	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/internal/features"
	"github.com/hipmatrix/hipmatrix/internal/store/shipped"
	"github.com/hipmatrix/hipmatrix/results"
)

func load(t *testing.T) *results.Matrix {
	t.Helper()
	m, err := shipped.Matrix()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestTheShippedResultsAreCurrent(t *testing.T) {
	m := load(t)
	var changed []string
	for _, c := range cases.All() {
		if measured, _ := m.Case(c.ID); measured.Hash != c.Hash || len(m.Of(c.ID)) != len(m.Cells) {
			changed = append(changed, c.ID)
		}
	}
	former := slices.ContainsFunc(m.Results, func(r results.Result) bool { return r.Model == results.FormerModel })
	if len(changed) > 0 || len(m.Cases) != len(cases.All()) || former {
		t.Fatalf("run scripts/ship-results: %d cases were measured and %d exist; these changed: %v; of the former model: %v",
			len(m.Cases), len(cases.All()), changed, former)
	}
	if !m.Runs[0].Complete || slices.ContainsFunc(m.Results, func(r results.Result) bool { return r.Outcome == results.Error }) {
		t.Error("the shipped run is incomplete")
	}
	answers := features.Answers(m, gates.Question{})
	if len(answers) != len(features.All()) {
		t.Errorf("only %d of %d features have all their core cases", len(answers), len(features.All()))
	}
	for _, c := range m.Cases {
		if !slices.ContainsFunc(features.All(), func(f features.Feature) bool { return f.Has(c) }) {
			t.Errorf("%s belongs to no feature", c.ID)
		}
	}
}

// scripts/quickstart measures one arch, and the manual gives this as the reason why that is enough.
func TestEveryArchThatAReleaseAcceptsGivesTheSameVerdicts(t *testing.T) {
	type place struct{ id, release, driver string }
	first := map[place]results.Result{}
	for _, r := range load(t).Results {
		if r.Outcome == results.Unsupported {
			continue
		}
		at := place{r.Case, r.ROCm, r.Driver}
		other, isKnown := first[at]
		if !isKnown {
			first[at] = r
		} else if !r.SameAs(other.Finding) {
			t.Errorf("%s on %s: %s on %s, but %s on %s; give the quickstart both archs",
				r.Case, r.ROCm, r.Summary(), r.GPU, other.Summary(), other.GPU)
		}
	}
}

func TestTheAgeIsToldInDays(t *testing.T) {
	m := &results.Matrix{Runs: []results.RunSummary{{Started: time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)}}}
	got := shipped.Describe(m, time.Date(2026, time.March, 31, 13, 0, 0, 0, time.UTC))
	if want := "the results shipped with hipmatrix, measured on 2026-03-01 (30 days ago)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOwnResultsReplaceTheShippedOnesOfTheirRelease(t *testing.T) {
	spare := load(t)
	definition, _ := spare.Case("memory/malloc")
	cell := results.Cell{ROCm: "6.4.3", GPU: "gfx942", Device: results.Physical, Runtime: results.HIP}
	for hash, outdated := range map[string]bool{definition.Hash: false, "edited": true} {
		own := &results.Matrix{
			Cases:   []results.Case{{ID: definition.ID, Hash: hash}},
			Cells:   []results.CellState{{Cell: cell}},
			Results: []results.Result{{Case: definition.ID, Cell: cell, CaseHash: hash}},
		}
		filled, taken := shipped.Fill(own, spare, []string{definition.ID, definition.ID, "no/such"})
		if taken == 0 || len(filled.Results) != taken+1 || len(filled.Cases) != 1 || len(own.Results) != 1 {
			t.Fatalf("took %d, giving %d results of %d cases", taken, len(filled.Results), len(filled.Cases))
		}
		for _, r := range filled.Results {
			if isOwn := r.Cell == cell; isOwn != (r.ROCm == "6.4.3") || !isOwn && r.Outdated != outdated {
				t.Errorf("with the hash %s: %s, outdated %v", hash, r, r.Outdated)
			}
		}
	}
}
