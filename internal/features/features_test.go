package features_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/cases"
	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/internal/features"
	"github.com/hipmatrix/hipmatrix/results"
)

func TestEachNameMeansOneThing(t *testing.T) {
	m := &results.Matrix{Cases: cases.All()}
	names := features.Names(m.Cases)
	for i, name := range names {
		if topic, found := features.Find(name, m); !found || topic.Name != name || slices.Index(names, name) != i {
			t.Errorf("%s is listed twice, or gives %q", name, topic.Name)
		}
	}
	for _, c := range m.Cases {
		if topic, found := features.Find(c.Area(), m); found {
			t.Errorf("the area %s is also the name of %s", c.Area(), topic.Name)
		}
	}
}

func TestFind(t *testing.T) {
	inventory := func(release string, symbols ...string) results.CellState {
		return results.CellState{
			Cell:      results.Cell{ROCm: release, Runtime: results.HIP},
			Inventory: results.Inventory{Symbols: symbols},
		}
	}
	m := &results.Matrix{
		Cases: []results.Case{
			{ID: "capture/beside", Functions: []string{"hipMallocAsync"}},
			{ID: "stream/busy", Functions: []string{"hipStreamDestroy"}},
			{ID: "stream/id", Functions: []string{"hipStreamGetId"}},
			{ID: "stream/new", Functions: []string{"hipStreamNew"}},
			{ID: "try/mine", Functions: []string{"hipMallocAsync"}},
		},
		Cells: []results.CellState{inventory("6.4.3", "hipFreeAsync"), inventory("7.2.4", "hipFreeAsync", "hipStreamGetId")},
	}
	for name, want := range map[string][]string{
		" Stream-ordered ALLOCATION": {"capture/beside"},
		"HIPFREEASYNC()":             {"capture/beside"},
		"streams_and_events":         {"stream/busy", "stream/id", "stream/new"},
		"hipStreamGetId":             {"stream/id", "symbol:hipStreamGetId"},
		"hipstreamnew":               {"stream/new"},
	} {
		topic, _ := features.Find(name, m)
		got := topic.Corners
		if last := topic.Core[len(topic.Core)-1]; last == gates.SymbolPrefix+topic.Name {
			got = append(got, last)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: -want +got:\n%s", name, diff)
		}
	}
}
