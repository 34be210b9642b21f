package reports_test

import (
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/mattn/go-runewidth"

	"github.com/hipmatrix/hipmatrix/reports"
	"github.com/hipmatrix/hipmatrix/results"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var formats = []reports.Format{reports.Text, reports.JSON, reports.Markdown, reports.CSV, reports.JUnit}

func TestGoldenFiles(t *testing.T) {
	var many []results.Cell
	for minor := range 20 {
		many = append(many, on(fmt.Sprintf("6.%d.0", minor), virtual90a))
	}
	wide := fold(journal(0, sampleCases(), many, func(id string, cell results.Cell) results.Finding {
		switch {
		case id == "stream/destroy" && results.CompareReleases(cell.ROCm, "6.11.0") < 0:
			return hang
		case id == "async/malloc" && cell.ROCm == "6.7.0":
			return results.Finding{}
		}
		return pass
	}))
	oneCell := sample().Filter(func(string) bool { return true }, func(c results.Cell) bool { return c == on("7.2.4", inTree) })
	for name, got := range map[string]string{
		"matrix.txt":   render(t, sample(), reports.Text),
		"one-case.txt": render(t, only(sample(), "async/malloc"), reports.Text),
		"ranges.txt":   render(t, wide, reports.Text),
		"matrix.md":    render(t, sample(), reports.Markdown),
		"one-cell.csv": render(t, oneCell, reports.CSV),
		"one-cell.xml": render(t, oneCell, reports.JUnit),
		"outputs.txt":  outputs(t, only(sample(), "async/refused")),
	} {
		path := filepath.Join("testdata", name)
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(readFile(t, path), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func readFile(t testing.TB, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// randomMatrix has names of any length and results of any kind, with gaps.
func randomMatrix(random *rand.Rand) *results.Matrix {
	words := []string{"a", "hipMallocAsync", "宽字符", " ", "-", strings.Repeat("w", 30)}
	text := func() string {
		var b strings.Builder
		for range 1 + random.IntN(8) {
			b.WriteString(words[random.IntN(len(words))])
		}
		return b.String()
	}
	var cases []results.Case
	for i := range 1 + random.IntN(6) {
		cases = append(cases, define(fmt.Sprint(text(), "/", i), text()))
	}
	var cells []results.Cell
	count := 1 + random.IntN(1+random.IntN(45))
	for range 1 + random.IntN(3) {
		cell := gpu(text(), "gfx90a", []results.Device{results.Virtual, results.Physical}[random.IntN(2)], text())
		for n := range count {
			cells = append(cells, on(fmt.Sprintf("%d.%d.0", 5+n/7, n%7*3), cell))
		}
	}
	outcomes := append(results.Outcomes(), "")
	return fold(journal(0, cases, cells, func(string, results.Cell) results.Finding {
		return results.Finding{Outcome: outcomes[random.IntN(len(outcomes))], Provisional: random.IntN(2) == 0, Call: text(), Reason: text()}
	}))
}

func TestTextFitsOneHundredColumns(t *testing.T) {
	random, widths := rand.New(rand.NewPCG(1, 1)), runewidth.Condition{}
	for range 100 {
		for line := range strings.Lines(render(t, randomMatrix(random), reports.Text)) {
			if widths.StringWidth(strings.TrimSuffix(line, "\n")) > 100 {
				t.Fatalf("too wide:\n%s", line)
			}
		}
	}
}

func TestAGPUThatWasNotRunSharesNoLineWithOneThatPassed(t *testing.T) {
	m := fold(journal(0, sampleCases(), []results.Cell{on("7.2.4", virtual90a), on("7.2.4", virtual1101)}, func(id string, cell results.Cell) results.Finding {
		if id == "async/malloc" && cell.Arch == "gfx1101" {
			return results.Finding{}
		}
		return pass
	}))
	got := strings.Join(strings.Fields(render(t, m, reports.Text)), " ")
	if !strings.Contains(got, "async/malloc virtual:gfx90a pass virtual:gfx1101 - async/refused pass") {
		t.Error(got)
	}
}

func TestAFailureOfTheRigIsExplainedOnce(t *testing.T) {
	m := fold(journal(0, sampleCases(), []results.Cell{on("7.2.4", virtual90a)}, always(results.Finding{Outcome: results.Error, Reason: "no daemon"})))
	if got := render(t, m, reports.Text); strings.Count(got, "no daemon") != 1 || !strings.Contains(got, "7.2.4, 6 results: error: no daemon") {
		t.Error(got)
	}
}

func TestNoControlCharacterGetsThrough(t *testing.T) {
	for _, m := range []*results.Matrix{hostile(), only(hostile(), attack)} {
		texts := []string{outputs(t, m)}
		for _, format := range formats {
			texts = append(texts, render(t, m, format))
		}
		for _, text := range texts {
			at := strings.IndexFunc(text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) })
			if at >= 0 || !utf8.ValidString(text) || !strings.Contains(text, "onerror") {
				t.Errorf("at %d of %.300q", at, text)
			}
		}
	}
}

func TestJSONKeepsEveryResultAndIsNeverNull(t *testing.T) {
	m := sample()
	m.Results[0].Output = "\x1b[1m\u009b\u202e\x7f<é>"
	var got []results.Result
	if err := json.Unmarshal([]byte(render(t, m, reports.JSON)), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(m.Results, got); diff != "" {
		t.Error(diff)
	}
	if got := render(t, &results.Matrix{}, reports.JSON); got != "[]\n" {
		t.Errorf("an empty matrix gives %q", got)
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	for _, reason := range []string{"=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1", "\x1b[0m=1"} {
		m := fold(journal(0, sampleCases()[:1], []results.Cell{on("7.2.4", virtual90a)}, always(results.Finding{Outcome: results.Fail, Reason: reason})))
		records, err := csv.NewReader(strings.NewReader(render(t, m, reports.CSV))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		if got := records[1][slices.Index(records[0], "reason")]; got[0] != '\'' {
			t.Errorf("%q became %q", reason, got)
		}
	}
}

func TestMarkdownKeepsItsColumnsAndMakesNoMarkup(t *testing.T) {
	for line := range strings.Lines(render(t, hostile(), reports.Markdown)) {
		if bars := strings.Count(line, "|") - strings.Count(line, `\|`); line[0] == '|' && (bars < 3 || bars > 5) {
			t.Errorf("%d bars in %q", bars, line)
		}
		for i, piece := range strings.Split(line, "``") {
			if inCode := i%2 == 1; !inCode && strings.Contains(piece, "<") {
				t.Errorf("markup outside a code span in %q", line)
			}
		}
	}
}

func TestJUnitMapsEachOutcome(t *testing.T) {
	want := map[results.Outcome][3]int{
		results.Pass: {}, results.Fail: {1}, results.Crash: {1}, results.Hang: {1}, results.Missing: {1}, results.Flaky: {1},
		results.Error: {0, 1}, results.Skip: {0, 0, 1}, results.Unsupported: {0, 0, 1},
	}
	for _, outcome := range results.Outcomes() {
		m := fold(journal(0, sampleCases()[:1], []results.Cell{on("7.2.4", virtual90a)}, always(results.Finding{Outcome: outcome, Reason: attack})))
		var report struct {
			Failures []string `xml:"testsuite>testcase>failure"`
			Errors   []string `xml:"testsuite>testcase>error"`
			Skipped  []string `xml:"testsuite>testcase>skipped"`
		}
		if err := xml.Unmarshal([]byte(render(t, m, reports.JUnit)), &report); err != nil {
			t.Fatal(err)
		}
		if got := [3]int{len(report.Failures), len(report.Errors), len(report.Skipped)}; got != want[outcome] {
			t.Errorf("%s: failures, errors and skipped are %v, want %v", outcome, got, want[outcome])
		}
	}
}

func TestWriteReportsAClosedPipeAndAnUnknownFormat(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	for _, format := range formats {
		for _, m := range []*results.Matrix{sample(), {}} {
			if err := reports.Write(writer, m, format); !errors.Is(err, io.ErrClosedPipe) {
				t.Errorf("%s: %v", format, err)
			}
		}
	}
	if err := reports.Write(io.Discard, sample(), "yaml"); err == nil || !strings.Contains(err.Error(), `"yaml"`) {
		t.Errorf("an unknown format: %v", err)
	}
}
