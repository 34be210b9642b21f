package documented_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/cases"
	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/rocm/documented"
	"github.com/hipmatrix/hipmatrix/results"
)

func TestRowsNameRealCasesAndReleases(t *testing.T) {
	suite, versions := cases.All(), gates.Versions(nil)
	for id, changes := range documented.Table() {
		if !slices.ContainsFunc(suite, func(c results.Case) bool { return c.ID == id }) {
			t.Errorf("there is no case %s", id)
		}
		for _, change := range changes {
			if !slices.ContainsFunc(versions, func(v gates.Version) bool { return v.ROCm == change.Release }) {
				t.Errorf("%s: releases.csv has no release %s", id, change.Release)
			}
		}
	}
	// A workaround often cites the same report as the case that it works around.
	for _, c := range suite {
		if documented.Table()[c.ID] == nil && documented.For(c) != nil {
			t.Errorf("%s would get the changes of another case, whose report it cites", c.ID)
		}
	}
}

// A new conflict is more likely a wrong row than a wrong document, so each one is listed here.
func TestConflictsWithTheExpectedResults(t *testing.T) {
	expected, err := os.ReadFile(filepath.Join(testrig.Repository(), "cases", "testdata", "virtual-gfx90a.txt"))
	if err != nil {
		t.Fatal(err)
	}
	var releases, conflicts []string
	for line := range strings.Lines(string(expected)) {
		columns := strings.Split(strings.TrimSpace(line), " | ")
		if releases == nil {
			releases = columns[1:]
		}
		var measured []documented.Measurement
		for i, summary := range columns[1:] {
			if summary != string(results.Skip) && summary != string(results.Unsupported) {
				passes := summary == string(results.Pass)
				measured = append(measured, documented.Measurement{Release: releases[i], Passes: passes})
			}
		}
		for _, change := range documented.Compare(documented.Table()[strings.TrimSpace(columns[0])], measured).Changes {
			if change.Conflict != "" {
				conflicts = append(conflicts, change.Case+" "+change.Change+" in "+change.Release)
			}
		}
	}
	want := []string{"async/churn broken in 6.3.3", "capture/legacy-stream fixed in 7.1.0"}
	if diff := cmp.Diff(want, conflicts); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
