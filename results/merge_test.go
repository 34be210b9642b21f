package results_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/hipmatrix/hipmatrix/internal/store/export"
	"github.com/hipmatrix/hipmatrix/results"
)

// contents returns the text of each journal, and fails on anything that a merge left behind.
func contents(t tester, store results.Store) map[string]string {
	t.Helper()
	top, err := os.ReadDir(store.Dir)
	check(t, err)
	for _, entry := range top {
		if entry.Name() != "journals" && entry.Name() != ".merge.lock" {
			t.Fatalf("%s was left in the store", entry.Name())
		}
	}
	paths, err := filepath.Glob(store.Path("*"))
	check(t, err)
	texts := map[string]string{}
	for _, path := range paths {
		texts[strings.TrimSuffix(filepath.Base(path), ".jsonl")] = readFile(t, path)
	}
	return texts
}

// drawJournal returns a journal whose times, cells and cases often collide with those of others.
func drawJournal(t *rapid.T, id string) string {
	started := rapid.IntRange(0, 2).Draw(t, "started")
	records := []results.Record{
		{Format: results.Format, Header: &results.Header{ID: id, Run: fmt.Sprint("run", started), Started: minute(started), Host: rapid.SampledFrom([]string{"north", "south"}).Draw(t, "host")}},
		{Case: &results.Case{ID: "a/b", Hash: rapid.SampledFrom([]string{"1", "2"}).Draw(t, "hash")}},
		{Cell: &results.CellRecord{N: 0, Cell: virtualCell("5.7.1"), Identity: results.Identity{Library: "/home/alice/libamdhip64.so"}}},
		{Cell: &results.CellRecord{N: 1, Cell: virtualCell("6.4.3")}},
	}
	for range rapid.IntRange(0, 5).Draw(t, "results") {
		records = append(records, results.Record{Entry: &results.Entry{Cell: rapid.IntRange(0, 1).Draw(t, "cell"), Case: "a/b", Finding: results.Finding{
			Outcome: rapid.SampledFrom(results.Outcomes()).Draw(t, "outcome"), Output: "alice was here", Time: minute(started + rapid.IntRange(0, 2).Draw(t, "time")),
		}}})
	}
	var text bytes.Buffer
	for _, record := range records {
		check(t, json.NewEncoder(&text).Encode(record))
	}
	return text.String()
}

// drawSource returns a store that holds each journal as far as it had grown, or an export of such a store.
func drawSource(t *rapid.T, dir string, journals map[string]string, ids []string) string {
	store := results.Store{Dir: dir}
	for _, id := range ids {
		text := journals[id]
		writeFile(t, store.Path(id), text[:len(text)*rapid.IntRange(0, 16).Draw(t, "grown")/16])
	}
	if !rapid.Bool().Draw(t, "exported") {
		return dir
	}
	var packed strings.Builder
	report, err := export.Write(&packed, export.Params{Store: store, KeepLogs: rapid.Bool().Draw(t, "logs"), KeepHosts: rapid.Bool().Draw(t, "hosts")})
	check(t, err)
	if report.Journals == 0 {
		return dir
	}
	return writeFile(t, dir+".tar.gz", packed.String())
}

func TestMergingIgnoresOrderGroupingAndRepetition(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		check(t, err)
		at := func(name string) results.Store { return results.Store{Dir: filepath.Join(dir, name)} }
		ids, journals := []string{"x", "y", "z"}, map[string]string{}
		for _, id := range ids {
			journals[id] = drawJournal(t, id)
			writeFile(t, at("originals").Path(id), journals[id])
		}
		var sources []string
		for i := range rapid.IntRange(2, 4).Draw(t, "sources") {
			sources = append(sources, drawSource(t, at(fmt.Sprint(i)).Dir, journals, ids))
		}
		one, other, between := at("one"), at("other"), at("between")
		merge(t, one, sources...)
		shuffled := rapid.Permutation(slices.Concat(sources, sources[:1])).Draw(t, "order")
		merge(t, between, shuffled[:2]...)
		merge(t, other, append(shuffled[2:], between.Dir)...)
		equal(t, contents(t, one), contents(t, other))
		equal(t, load(t, one), load(t, other))

		again := merge(t, one, append(sources, one.Dir)...)
		equal(t, 0, again.Added+again.Updated)

		// The originals outrank every copy, whichever comes first.
		merge(t, other, at("originals").Dir)
		merge(t, at("originals"), one.Dir)
		equal(t, journals, contents(t, other))
		equal(t, journals, contents(t, at("originals")))
	})
}

func TestALongerExportAddsToTheOriginalAndTakesNothingFromIt(t *testing.T) {
	store := results.Store{Dir: t.TempDir()}
	begun := strings.Join(strings.SplitAfter(readFile(t, frozenJournal), "\n")[:7], "")
	writeFile(t, store.Path(frozenID), begun)
	equal(t, results.MergeReport{Updated: 1}, merge(t, store, frozenArchive))
	equal(t, begun, readFile(t, store.Path(frozenID))[:len(begun)])
	equal(t, 9, len(load(t, store).Results))
}

func TestACopyThatComesBackLeavesTheWriterItsFile(t *testing.T) {
	here, there := results.Store{Dir: t.TempDir()}, results.Store{Dir: t.TempDir()}
	journal, err := here.Create(results.Header{ID: "live", Run: "live", Started: minute(0)})
	check(t, err)
	defer journal.Close()
	equal(t, results.MergeReport{Added: 1}, merge(t, there, here.Dir))
	respaced := writeFile(t, filepath.Join(t.TempDir(), "copy"), strings.NewReplacer(`":`, `": `, "\n", "\r\n").Replace(readFile(t, here.Path("live"))))
	equal(t, results.MergeReport{Unchanged: 3}, merge(t, here, there.Dir, here.Dir, respaced))
	check(t, journal.Append(results.Record{End: &results.End{Complete: true}}))
	equal(t, results.MergeReport{Updated: 1}, merge(t, there, here.Dir))
	equal(t, true, load(t, there).Runs[0].Complete)
}

func TestARefusedFileCostsNoOther(t *testing.T) {
	from, store := results.Store{Dir: t.TempDir()}, results.Store{Dir: t.TempDir()}
	mine := frozenAs(t, "mine")
	writeFile(t, store.Path("mine"), mine)
	writeFile(t, filepath.Join(store.Dir, ".merging-abandoned", "x"), "of a merge that was killed")
	later := strings.ReplaceAll(frozenAs(t, "good"), `"outcome"`, `"watts":3,"outcome"`)
	writeFile(t, from.Path("good (1)"), later)
	writeFile(t, from.Path("empty"), "")
	writeFile(t, from.Path("foreign"), `{"level":"info"}`)
	writeFile(t, from.Path("newer"), `{"format":3}`)
	writeFile(t, from.Path("forged"), strings.Replace(mine, `"hang"`, `"pass"`, 1))
	writeFile(t, from.Path("forged-export"), strings.Replace(strings.ReplaceAll(mine, "}\n", `,"exported":true}`+"\n"), `"hang"`, `"pass"`, 1))
	check(t, os.Truncate(writeFile(t, from.Path("huge"), ""), 257<<20))
	check(t, os.Symlink(store.Path("mine"), from.Path("link")))
	report, err := store.Merge(from.Dir, filepath.Join(from.Dir, "typo"), t.TempDir())
	wantError(t, err, "foreign.jsonl:1: not a hipmatrix journal", "newer.jsonl:1: the journal has format 3", "forged.jsonl: it has the id of",
		"forged-export.jsonl: it has the id of", "record 9 differs", "huge.jsonl: the journal is larger than 256 MiB", "link.jsonl: a link",
		"typo: no such store", "no hipmatrix store")
	equal(t, results.MergeReport{Added: 1, Empty: 1}, report)
	equal(t, map[string]string{"mine": mine, "good": later}, contents(t, store))
}

func TestAnArchiveCutAtAnyPointIsRefusedWhole(t *testing.T) {
	store, text := results.Store{Dir: t.TempDir()}, readFile(t, frozenArchive)
	for size := len(text) - 1; size > 0; size -= 1 + (len(text)-size)/8 {
		report, err := store.Merge(writeFile(t, filepath.Join(t.TempDir(), "cut.tar.gz"), text[:size]))
		wantError(t, err, "cut.tar.gz")
		equal(t, results.MergeReport{}, report)
		equal(t, 0, len(contents(t, store)))
	}
}

func TestConcurrentMergesKeepTheLongestCopy(t *testing.T) {
	store, text := results.Store{Dir: t.TempDir()}, readFile(t, frozenJournal)
	var group errgroup.Group
	for part := 8; part > 0; part-- {
		source := writeFile(t, filepath.Join(t.TempDir(), "part"), text[:len(text)*part/8])
		group.Go(func() error {
			_, err := store.Merge(source)
			return err
		})
	}
	check(t, group.Wait())
	equal(t, map[string]string{frozenID: text}, contents(t, store))
}
