package export

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/internal/dev/synthetic"
	"github.com/hipmatrix/hipmatrix/results"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var gfx90a = results.Cell{ROCm: "6.4.3", Build: "amd", GPU: "gfx90a", Arch: "gfx90a", Device: results.Physical, Driver: "in-tree", Runtime: results.HIP}

func write(t *testing.T, store results.Store, header results.Header, records ...results.Record) {
	journal, err := store.Create(header)
	check(t, err)
	for _, record := range records {
		check(t, journal.Append(record))
	}
	check(t, journal.Close())
}

// send exports, and returns all that is in the archive, and what its receiver sees.
func send(t *testing.T, p Params) (string, *results.Matrix, Report) {
	var packed bytes.Buffer
	report, err := Write(&packed, p)
	path, received := filepath.Join(t.TempDir(), "sent"), results.Store{Dir: t.TempDir()}
	check(t, errors.Join(err, os.WriteFile(path, packed.Bytes(), 0o644)))
	unpacked, err := gzip.NewReader(&packed)
	check(t, err)
	text, err := io.ReadAll(unpacked)
	check(t, err)
	_, err = received.Merge(path)
	check(t, err)
	matrix, err := received.Load()
	check(t, err)
	return string(text), matrix, report
}

// fill puts text in every string below value, so that no field escapes the test.
func fill(value reflect.Value, text string) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(text)
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), text)
	case reflect.Map:
		key, element := reflect.New(value.Type().Key()).Elem(), reflect.New(value.Type().Elem()).Elem()
		fill(key, text)
		fill(element, text)
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(key, element)
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), text)
	case reflect.Struct:
		for _, field := range value.Fields() {
			if field.CanSet() {
				fill(field, text)
			}
		}
	}
}

func TestNoFieldCarriesAPrivateWord(t *testing.T) {
	for _, private := range []string{"zelda", "/home/zelda/work", "zelda@example.org", "TOKEN=zelda", "https://zelda:pw@github.com/x"} {
		var all struct {
			Header results.Header
			Case   results.Case
			Cell   results.CellRecord
			Entry  results.Entry
		}
		fill(reflect.ValueOf(&all).Elem(), private)
		all.Header.ID, all.Header.Run, all.Header.Host = "j", "r", "zelda"
		all.Case.ID, all.Case.Hash, all.Case.Workaround, all.Cell.Cell, all.Entry.Case, all.Entry.Outcome = "a/b", "1", "", gfx90a, "a/b", results.Error
		all.Cell.Device = results.Virtual // It names a version of Wine.
		store := results.Store{Dir: t.TempDir()}
		write(t, store, all.Header, results.Record{Case: &all.Case}, results.Record{Cell: &all.Cell}, results.Record{Entry: &all.Entry})
		for _, logs := range []bool{false, true} {
			if text, matrix, _ := send(t, Params{Store: store, KeepLogs: logs}); strings.Contains(text, "zelda") || len(matrix.Results) != 1 {
				t.Errorf("with %q everywhere, the archive holds\n%s", private, strings.ReplaceAll(text, "\x00", ""))
			}
		}
	}
}

func TestWhatLooksPrivateIsRemoved(t *testing.T) {
	s := newScrubber(nil, []string{"ada", "node", "node17", "José", "correct horse"})
	for text, want := range map[string]string{
		"ADA's job on node17, ada_2, josé":           "X's job on X, X_2, X",
		"xcorrect horsex":                            "xXx",
		"open /home/Jane Doe/my work/a.c: denied":    "open X denied",
		`cc -I/scratch/u12/inc ~/a.c ../b/c.c`:       "cc -IX X X",
		`in C:\Users\bob\a.dll and \\nas\share`:      "in X and X",
		"PATH=/opt/site/bin:/usr/bin":                "PATH=X",
		"pull https://bob:pw@reg:5000/v2 failed":     "pull X failed",
		"bob@login3 or gpu7.hpc.example.edu":         "X or X",
		"gpu7.physik.uni-x.de":                       "X",
		"dial 10.1.2.3:2375, [fd00::17]:22":          "dial X:2375, [X]:22",
		"link aa:bb:cc:00:11:22":                     "link X",
		`DB_PASSWORD=hunter2 "api_key": "a b"`:       `DB_PASSWORD=X "api_key": X`,
		"Authorization: Basic Ym9i --token abc":      "Authorization: X --token X",
		"USER=bob HOSTNAME=gpu7":                     "USER=X HOSTNAME=X",
		"ghp_" + strings.Repeat("a", 36):             "X",
		"key " + strings.Repeat("a1B2", 8):           "key X",
		"-----BEGIN KEY-----\nab\n-----END KEY-----": "X",
	} {
		if got := strings.ReplaceAll(s.text(text), removed, "X"); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{
		"the adapter has 2 nodes at 0x7fada0001000",
		"hipMemcpy2DToArrayAsync_v6_1_2(0x7f0000001000, 18446744073709551615) = hipErrorInvalidValue",
		"/opt/rocm-6.4.3/lib/libamdhip64.so.6: amd::Memory::addView, hip_memory.cpp:120, /dev/kfd",
		"async/zero-size took 1/2 of 7.1.9.31600000 at 12:30:01 on 0000:c4:00.0",
	} {
		if got := s.text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestWhatTheJournalsGiveAwayIsRemovedEverywhere(t *testing.T) {
	store, cell := results.Store{Dir: t.TempDir()}, gfx90a
	cell.Variant = "bob-test"
	write(t, store, results.Header{ID: "j", Run: "r", Host: "mi210.lab"},
		results.Record{Case: &results.Case{ID: "try/bug", Source: "bug.cpp", Reproducer: "trade secret"}},
		results.Record{Cell: &results.CellRecord{Cell: cell, Identity: results.Identity{
			Library: "/home/bob/rocm/libamdhip64.so.6", Image: "registry/team/rocm:6", Product: "AMD Instinct MI210",
			Environment: []string{"HSA_XNACK=1", "HIP_TOKEN=123456", "LICENCE=opensesame"},
		}}},
		results.Record{Entry: &results.Entry{Case: "try/bug", Finding: results.Finding{Outcome: results.Fail, Reason: "bob said opensesame on mi210", Output: "log"}}})
	_, matrix, report := send(t, Params{Store: store})
	got := matrix.Results[0]
	want := results.Identity{Library: "libamdhip64.so.6", Product: "AMD Instinct MI210", Environment: []string{"HSA_XNACK=1", "HIP_TOKEN=[removed]", "LICENCE=[removed]"}}
	if diff := cmp.Diff(want, got.Identity); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if got.Reason != "[removed] said [removed] on [removed]" || got.Output != "" || matrix.Cases[0].Reproducer != "" {
		t.Errorf("got %+v of %+v", got.Finding, matrix.Cases[0])
	}
	if !slices.Equal(report.Exposed, []string{"bob-test"}) {
		t.Errorf("the report warns of %q", report.Exposed)
	}
}

func TestAHostKeepsItsPseudonymFromExportToExport(t *testing.T) {
	store := results.Store{Dir: t.TempDir()}
	for i, host := range []string{"north", "south", "north"} {
		id := string(rune('a' + i))
		write(t, store, results.Header{ID: id, Run: id, Host: host, Started: time.Unix(int64(i), 0)})
	}
	_, all, _ := send(t, Params{Store: store})
	_, last, _ := send(t, Params{Store: store, Runs: []string{"c"}})
	if north, south := all.Runs[0].Hosts[0], all.Runs[1].Hosts[0]; north == south || len(last.Runs) != 1 || last.Runs[0].Hosts[0] != north {
		t.Errorf("got %v, and then %v", all.Runs, last.Runs)
	}
}

func TestAnExportKeepsEveryVerdictAndTrace(t *testing.T) {
	store := results.Store{Dir: t.TempDir()}
	check(t, synthetic.Write(store, synthetic.Params{Seed: 1, Nights: 2, Releases: 3, GPUs: 3, Cases: 12}))
	want, err := store.Load()
	check(t, err)
	_, got, report := send(t, Params{Store: store, KeepLogs: true})
	if report.Journals != 2 || report.Results != 2*len(want.Results) || len(got.Results) != len(want.Results) {
		t.Fatalf("%+v and %d results, of %d", report, len(got.Results), len(want.Results))
	}
	for i, result := range want.Results {
		if diff := cmp.Diff(result.Finding, got.Results[i].Finding); diff != "" || result.Key() != got.Results[i].Key() {
			t.Fatalf("%v became %v:\n%s", result, got.Results[i], diff)
		}
	}
}
