package results_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/hipmatrix/hipmatrix/internal/dev/synthetic"
	"github.com/hipmatrix/hipmatrix/results"
)

func TestConcurrentWritersLoseNothing(t *testing.T) {
	const runs, cases = 3, 40
	store := results.Store{Dir: filepath.Join(t.TempDir(), "résultats du soir")}
	var group errgroup.Group
	for run := range runs {
		id := results.NewID(minute(0))
		journal, err := store.Create(results.Header{ID: id, Run: id, Started: minute(0)})
		check(t, err)
		defer journal.Close()
		check(t, journal.Append(results.Record{Cell: &results.CellRecord{Cell: virtualCell(fmt.Sprintf("6.%d.0", run))}}))
		for n := range cases {
			group.Go(func() error {
				id := fmt.Sprint("a/", n)
				finding := results.Finding{Outcome: results.Pass, Output: strings.Repeat("line\n", 2000), Time: minute(1)}
				return errors.Join(journal.Append(results.Record{Case: &results.Case{ID: id}}), journal.Append(results.Record{Entry: &results.Entry{Case: id, Finding: finding}}))
			})
		}
	}
	check(t, group.Wait())
	equal(t, runs*cases, len(load(t, store).Results)) // before any journal is closed
}

func TestAWriterNeverSpoilsTheStore(t *testing.T) {
	store := results.Store{Dir: t.TempDir()}
	header := results.Header{ID: "one", Run: "one", Started: minute(0)}
	journal, err := store.Create(header)
	check(t, err)
	wantError(t, journal.Append(results.Record{Case: &results.Case{ID: "a/b", Claim: strings.Repeat("x", results.MaxLine)}}), "too long")
	wantError(t, journal.Append(results.Record{Cell: &results.CellRecord{Cell: virtualCell("6.4")}}), "X.Y.Z")
	check(t, journal.Append(results.Record{Case: &results.Case{ID: "a/c"}}))
	check(t, journal.Close())
	wantError(t, journal.Append(results.Record{End: &results.End{}}), "writing the journal")
	if _, err = store.Create(header); !errors.Is(err, os.ErrExist) {
		t.Errorf("creating the journal again: %v", err)
	}
	_, err = store.Create(results.Header{ID: "../one", Run: "one"})
	wantError(t, err, "cannot name")
	equal(t, []results.Case{{ID: "a/c"}}, load(t, store).Cases)
}

func TestLoadFoldsInTheOrderOfTime(t *testing.T) {
	store := results.Store{Dir: t.TempDir()}
	check(t, synthetic.Write(store, synthetic.Params{Nights: 11, Releases: 2, GPUs: 1, Cases: 5, Seed: 1}))
	writeFile(t, store.Path("0-first-by-name"), frozenAs(t, "0-first-by-name"))
	headers, err := store.Headers()
	check(t, err)
	equal(t, "0-first-by-name", headers[11].ID)
	var journals []*results.Journal
	for _, header := range headers {
		journal, err := store.Read(header.ID)
		check(t, err)
		journals = append(journals, journal)
	}
	equal(t, fold(journals...), load(t, store))
	equal(t, fold(journals[2], journals[7]), load(t, store, headers[7].Run, headers[2].Run))
}

func TestOnlyHarmlessFilesArePassedOver(t *testing.T) {
	store := results.Store{Dir: t.TempDir()}
	if _, err := store.Load(); !errors.Is(err, results.ErrNoStore) {
		t.Errorf("an empty folder: %v", err)
	}
	_, err := results.Store{Dir: frozenArchive}.Load()
	wantError(t, err, "hipmatrix merge")
	writeFile(t, store.Path("good"), frozenAs(t, "good"))
	writeFile(t, store.Path("empty"), "")
	writeFile(t, store.Path("torn"), `{"format":1,"jour`)
	writeFile(t, store.Path("._good"), "from macOS")
	writeFile(t, store.Path("good")+"~", "from an editor")
	equal(t, 9, len(load(t, store).Results))
	for _, text := range []string{"notes", frozenAs(t, "good"), strings.Replace(frozenAs(t, "other"), `"hang"`, "hang", 1)} {
		writeFile(t, store.Path("other"), text)
		_, err := store.Load()
		wantError(t, err, store.Path("other"), "out of the store")
	}
}

func BenchmarkLoad(b *testing.B) {
	store := results.Store{Dir: b.TempDir()}
	check(b, synthetic.Write(store, synthetic.Params{Nights: 12, Releases: 8, GPUs: 4, Cases: 100, Seed: 1}))
	b.ReportAllocs()
	for b.Loop() {
		load(b, store)
	}
}
