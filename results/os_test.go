package results_test

import (
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/results"
)

// writeCell writes a journal with one result, and returns its text.
func writeCell(t *testing.T, store results.Store, id string, cell results.CellRecord, outcome results.Outcome) string {
	journal, err := store.Create(results.Header{ID: id, Run: id, Started: minute(len(id))})
	check(t, err)
	check(t, journal.Append(results.Record{Case: &results.Case{ID: "a/x"}}))
	check(t, journal.Append(results.Record{Cell: &cell}))
	check(t, journal.Append(results.Record{Entry: &results.Entry{Case: "a/x", Finding: results.Finding{Outcome: outcome}}}))
	check(t, journal.Close())
	return readFile(t, store.Path(id))
}

func linuxCell() results.CellRecord {
	return results.CellRecord{Cell: results.Cell{
		ROCm: "6.4.2", Build: "amd", GPU: "gfx1102", Arch: "gfx1102", Device: results.Physical, Runtime: results.HIP,
	}}
}

func TestAWindowsResultStandsBesideThatOfLinux(t *testing.T) {
	onLinux, onWindows := results.Store{Dir: t.TempDir()}, results.Store{Dir: t.TempDir()}
	cell := linuxCell()
	writeCell(t, onLinux, "old", cell, results.Fail)
	cell.OS = results.Windows
	writeCell(t, onWindows, "newer", cell, results.Pass)
	merge(t, onLinux, onWindows.Dir)

	var got []string
	for _, result := range load(t, onLinux).Results {
		got = append(got, result.OS.String()+" "+result.Summary())
	}
	equal(t, []string{"linux fail", "windows pass"}, got)
}

// The first release refuses a journal in which any line has a format above 1.
func TestOnlyCellsThatTheFirstReleaseWouldMisreadHaveFormat2(t *testing.T) {
	store := results.Store{Dir: t.TempDir()}
	plain, windows, nightly := linuxCell(), linuxCell(), linuxCell()
	windows.OS = results.Windows
	nightly.ROCm = "10.1.0a20260823"
	for id, cell := range map[string]results.CellRecord{"plain": plain, "windows": windows, "nightly": nightly} {
		equal(t, id != "plain", strings.Contains(writeCell(t, store, id, cell, results.Pass), `{"format":2,"cell":`))
	}
	equal(t, 3, len(load(t, store).Results))
}

func TestWineIsNeverHardware(t *testing.T) {
	cell := linuxCell()
	cell.FileUnderWine("10.0")
	text := writeCell(t, results.Store{Dir: t.TempDir()}, "wine", cell, results.Pass)
	equal(t, true, cell.Profiled())

	_, err := parse(strings.Replace(text, `"device":"virtual"`, `"device":"physical"`, 1))
	wantError(t, err, "j.jsonl:3:", "under Wine cannot be a physical GPU")
	_, err = parse(strings.Replace(text, `"os":"windows"`, `"os":"haiku"`, 1))
	wantError(t, err, "j.jsonl:3:", `unknown operating system "haiku"`)
}
