package results_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/internal/store/baseline"
	"github.com/hipmatrix/hipmatrix/reports"
	"github.com/hipmatrix/hipmatrix/results"
)

// released holds files that the first release wrote; its README says how.
const released = "testdata/format1/measured/"

var releasedStore = results.Store{Dir: released + "store"}

func shown(t *testing.T, store results.Store, format reports.Format) []byte {
	var text bytes.Buffer
	check(t, reports.Write(&text, load(t, store), format))
	return text.Bytes()
}

// showsRows fails unless the store shows the rows in the file, with every key and value. A row may have gained keys.
func showsRows(t *testing.T, store results.Store, file string) {
	var got []map[string]any
	check(t, json.Unmarshal(shown(t, store, reports.JSON), &got))
	lines := strings.Split(strings.TrimSpace(readFile(t, released+file)), "\n")
	equal(t, len(lines), len(got))
	for i, line := range lines {
		var want map[string]any
		check(t, json.Unmarshal([]byte(line), &want))
		maps.DeleteFunc(got[i], func(key string, _ any) bool { return want[key] == nil })
		equal(t, want, got[i])
	}
}

func TestAReleasedStoreShowsTheSameRows(t *testing.T) {
	showsRows(t, releasedStore, "store-rows.jsonl")

	want, err := csv.NewReader(strings.NewReader(readFile(t, released+"store-rows.csv"))).ReadAll()
	check(t, err)
	got, err := csv.NewReader(bytes.NewReader(shown(t, releasedStore, reports.CSV))).ReadAll()
	check(t, err)
	for i := range got {
		got[i] = got[i][:len(want[0])] // new columns come last
	}
	equal(t, want, got)

	headers, err := releasedStore.Headers()
	check(t, err)
	equal(t, 2, len(headers))
	for _, header := range headers {
		keepsAll(t, readFile(t, releasedStore.Path(header.ID)))
	}
}

func TestAReleasedArchiveShowsTheSameRowsAndJoinsItsStore(t *testing.T) {
	store := results.Store{Dir: t.TempDir()}
	equal(t, results.MergeReport{Added: 2}, merge(t, store, released+"archive.tar.gz"))
	showsRows(t, store, "archive-rows.jsonl")
	equal(t, results.MergeReport{Updated: 2}, merge(t, store, releasedStore.Dir))
	showsRows(t, store, "store-rows.jsonl")
}

func TestAReleasedBaselineExpectsItsStore(t *testing.T) {
	expected, err := baseline.Read(released + "baseline.toml")
	check(t, err)
	equal(t, baseline.Counts{Cases: 5, Cells: 4, Failures: 3}, expected.Count())
	comparison := expected.Judge(load(t, releasedStore, "first"), true)
	equal(t, 20, comparison.Compared)
	equal(t, []baseline.Difference{}, comparison.Differences)
	equal(t, false, comparison.Incomplete())
	equal(t, readFile(t, released+"baseline.toml"), string(baseline.From(load(t, releasedStore)).Text()))
}

func TestAReleasedStoreGivesTheSameGates(t *testing.T) {
	m := load(t, releasedStore)
	for _, name := range []string{"async/zero-size", "try/reproducer", "symbol:hipLaunchHostFunc"} {
		gate, err := gates.Derive(m, gates.Question{Cases: []string{name}})
		check(t, err)
		equal(t, "HIP_VERSION >= 70253211", gate.Condition(gates.C))
	}
	tried, _ := m.Case("try/reproducer")
	equal(t, []string{"accepted"}, tried.Expect)
	equal(t, true, strings.Contains(tried.Reproducer, "hipMallocAsync(&memory, 0, stream)"))
}
