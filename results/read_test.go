package results_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/results"
)

func parse(text string) (*results.Journal, error) {
	return results.ReadJournal("j.jsonl", strings.NewReader(text))
}

func TestAJournalTornAtAnyByteKeepsEveryFinishedResult(t *testing.T) {
	text := readFile(t, frozenJournal)
	for size := range len(text) + 1 {
		// A record is finished with its last brace, before the line feed.
		finished := text[:strings.LastIndex(text[:min(size+1, len(text))], "\n")+1]
		torn := text[:size]
		if size%2 == 1 {
			torn += strings.Repeat("\x00", 9) // as some file systems leave it after a power cut
		}
		journal, err := parse(torn)
		switch {
		case finished == "" && errors.Is(err, results.ErrEmptyJournal):
		case err != nil:
			t.Fatalf("cut at %d: %v", size, err)
		case len(journal.Results) != strings.Count(finished, `{"result":`), (journal.End != nil) != (finished == text):
			t.Fatalf("cut at %d: %d results and the end %v", size, len(journal.Results), journal.End)
		}
	}
}

func TestAJournalReadsTheSameAsEditorsSaveIt(t *testing.T) {
	text := readFile(t, frozenJournal)
	want, err := parse(text)
	check(t, err)
	for name, variant := range map[string]string{
		"byte-order mark":   "\ufeff" + text,
		"CRLF":              strings.ReplaceAll(text, "\n", "\r\n"),
		"blank lines":       "\n" + strings.ReplaceAll(text, "\n", " \n\n\t"),
		"no last line feed": strings.TrimSpace(text),
		"a later field":     strings.ReplaceAll(text, `"outcome"`, `"watts":3,"outcome"`),
		"a later record":    strings.Replace(text, `{"launch"`, `{"weather":{}}`+"\n"+`{"launch"`, 1),
	} {
		t.Run(name, func(t *testing.T) {
			got, err := parse(variant)
			check(t, err)
			equal(t, want, got)
		})
	}
}

func TestAResultWithoutATimeHasThatOfItsJournal(t *testing.T) {
	journal, err := parse(strings.Replace(readFile(t, frozenJournal), `,"time":"2026-01-01T02:00:02Z"`, "", 1))
	check(t, err)
	equal(t, journal.Started, journal.Results[1].Time)
}

func TestDamageIsNamedWithItsLine(t *testing.T) {
	text := readFile(t, frozenJournal)
	with := func(old, replacement string) string { return strings.Replace(text, old, replacement, 1) }
	for _, test := range []struct{ text, want string }{
		{with(`"format":1`, `"format":3`), ":1: the journal has format 3"},
		{`{"format":7,"journal":"of another shape"}`, ":1: the journal has format 7"},
		{`{"level":"info"}`, ":1: not a hipmatrix journal"},
		{`{"level":"in`, ":1: not a journal record"},
		{"hello", ":1: not a journal record"},
		{"{\n  \"format\": 1\n}\n", ":1: not a journal record: a journal has one whole JSON object on each line"},
		{"\xff\xfe{\x00", ":1: the file is UTF-16"},
		{strings.ReplaceAll(text, "\n", "\r"), ":1: the lines end in CR alone"},
		{with(frozenID, "../escape"), `:1: "../escape" cannot name a run`},
		{with(`"case":"sample/stream",`, ""), ":4: a case without an id"},
		{with(`"rocm":"6.4.3"`, `"rocm":6.4`), "rocm cannot be a JSON number"},
		{with(`"rocm":"6.4.3"`, `"rocm":"v6.4"`), `:5: the cell's release "v6.4" is not of the form X.Y.Z`},
		{with(`"physical"`, `"Physical"`), ":5: unknown kind of device"},
		{with(`"runtime":"hip"`, `"runtime":"sycl"`), ":5: unknown runtime"},
		{with(`"sample/copy"}}`, `"sample/`), ":6: not a journal record"},
		{with(`"outcome":"pass"`, `"outcome":"ok"`), `:8: unknown outcome "ok"`},
		{with(`"cell":1,`, `"cell":9,`), ":11: a result for case"},
		{with(`{"launch":`, `{"end":{},"launch":`), ":6: more than one record on a line"},
		{with("}}\n"+`{"end"`, `}}{"end"`), ":17: not a journal record"}, // not torn: it holds a result
		{text + text, ":19: a second header"},
		{text + strings.Repeat("[", 20_000), ":19: not a journal record"},
		{text + strings.Repeat("x", results.MaxLine+1), ":19: the line is longer than 4 MiB"},
	} {
		_, err := parse(test.text)
		wantError(t, err, "j.jsonl:", test.want)
	}
}

func TestZeroBytesInTheMiddleAreNeverPassedOver(t *testing.T) {
	text := readFile(t, frozenJournal)
	lines := strings.SplitAfter(text, "\n")
	start := 0
	for _, line := range lines[:len(lines)-2] {
		end := start + len(line)
		// The line alone, with its own line feed, with the one before it, and its second half.
		for _, span := range [][2]int{{start, end - 1}, {start, end}, {max(start-1, 0), end - 1}, {(start + end) / 2, end - 1}} {
			_, err := parse(text[:span[0]] + strings.Repeat("\x00", span[1]-span[0]) + text[span[1]:])
			wantError(t, err, "j.jsonl:", "zero bytes")
		}
		start = end
	}
}

// keepsAll fails if decoding a journal drops or alters a field.
func keepsAll(t *testing.T, text string) {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	check(t, results.ScanJournal("frozen", strings.NewReader(text), func(record results.Record) error {
		encoded, err := json.Marshal(record)
		var want, got map[string]any
		check(t, errors.Join(err, json.Unmarshal([]byte(lines[0]), &want), json.Unmarshal(encoded, &got)))
		if cell, isCell := want["cell"].(map[string]any); isCell {
			cell["os"] = "linux" // A cell that names no system is Linux's.
		}
		equal(t, want, got)
		lines = lines[1:]
		return nil
	}))
	equal(t, 0, len(lines))
}

func TestFilesOfFormat1OpenWhole(t *testing.T) {
	for _, path := range []string{frozenJournal, frozenArchive} {
		t.Run(filepath.Base(path), func(t *testing.T) {
			store := results.Store{Dir: t.TempDir()}
			merge(t, store, path)
			keepsAll(t, readFile(t, store.Path(frozenID)))
			var got []string
			for _, result := range load(t, store).Results {
				got = append(got, result.String())
			}
			equal(t, []string{
				"sample/copy in 6.4.3 (amd) on gfx90a with amdgpu-dkms 6.12.12, variant xnack: failed, then crashed in exit",
				"sample/copy in 7.2.4 (debian) on virtual:gfx1101+vmm-fails: flaky",
				"sample/copy in CUDA on sm_90: unsupported",
				"sample/free in 6.4.3 (amd) on gfx90a with amdgpu-dkms 6.12.12, variant xnack: pass",
				"sample/free in 7.2.4 (debian) on virtual:gfx1101+vmm-fails: fail",
				"sample/free in CUDA on sm_90: skip",
				"sample/stream in 6.4.3 (amd) on gfx90a with amdgpu-dkms 6.12.12, variant xnack: hang in hipStreamDestroy",
				"sample/stream in 7.2.4 (debian) on virtual:gfx1101+vmm-fails: missing",
				"sample/stream in CUDA on sm_90: error",
			}, got)
		})
	}
}

func FuzzReadJournal(f *testing.F) {
	lines := strings.SplitAfter(readFile(f, frozenJournal), "\n")
	f.Add([]byte(strings.Join(lines, "")))
	f.Add([]byte(lines[0] + lines[2] + lines[9] + lines[11] + lines[17]))
	f.Add([]byte("\ufeff" + lines[0] + "\r\n" + lines[1][:40]))
	f.Fuzz(func(t *testing.T, text []byte) {
		journal, err := results.ReadJournal("fuzz", bytes.NewReader(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "fuzz:") {
				t.Fatalf("the error names no place: %v", err)
			}
			return
		}
		check(t, results.CheckID(journal.ID))
		var fold results.Fold
		fold.Add(journal)
		matrix := fold.Matrix()
		places := map[results.Key]bool{}
		for _, result := range journal.Results {
			places[result.Key()] = true
		}
		equal(t, len(places), len(matrix.Results))
		_, err = json.Marshal(matrix)
		check(t, err)
	})
}
