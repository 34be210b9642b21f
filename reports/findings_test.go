package reports_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/reports"
	"github.com/hipmatrix/hipmatrix/results"
)

const noQueue = "the release cannot create a queue: amdgpu: ctx save area size too small"

// unusual is a night on which two hosts disagree, a release cannot use a GPU, and the former virtual GPU took part.
func unusual() *results.Matrix {
	cells := []results.Cell{on("5.2.3", inTree), on("7.2.4", inTree)}
	measure := func(malloc results.Finding) func(string, results.Cell) results.Finding {
		return func(id string, cell results.Cell) results.Finding {
			switch {
			case cell.ROCm == "5.2.3":
				return results.Finding{Outcome: results.Unsupported, Reason: noQueue}
			case id == "async/malloc":
				return malloc
			}
			return pass
		}
	}
	north, south := journal(0, sampleCases(), cells, measure(fail)), journal(0, sampleCases(), cells, measure(pass))
	north.Host, south.Host = "north", "south"
	for _, j := range []*results.Journal{north, south} {
		j.Cells[1].Symbols = []string{"hipFree", "hipStreamGetId"} // without libhiprtc
	}
	former := journal(0, sampleCases(), []results.Cell{on("6.4.3", virtual90a)}, always(pass))
	former.Cells[0].Model = results.FormerModel
	for i := range former.Results {
		former.Results[i].Model = results.FormerModel
	}
	return fold(north, south, former)
}

func wantPhrases(t *testing.T, name, text string, phrases ...string) {
	t.Helper()
	text = strings.Join(strings.Fields(text), " ")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%s lacks %q:\n%.3000s", name, phrase, text)
		}
	}
}

func TestEveryFormatTellsWhatAMarkCannot(t *testing.T) {
	const dispute = "fail on north, pass on south"
	for format, phrases := range map[reports.Format][]string{
		reports.Text:     {dispute, "5.3.0 under ROCm 5.2.3", "(KFD): 1.14 on gfx1100", "former virtual GPU"},
		reports.Markdown: {dispute, "5.3.0 under ROCm 5.2.3", "(KFD): 1.14 on gfx1100", "former virtual GPU"},
		reports.CSV:      {dispute, ",rocr,kfd,model", ",5.3.0,1.14,", ",1.17,rocr,"},
		reports.JUnit:    {dispute, `name="rocr" value="5.3.0"`, `name="kfd" value="1.14"`, `name="model" value="rocr"`},
		reports.JSON:     {`"host": "north"`, `"rocr": "5.3.0"`, `"kfd": "1.14"`, `"model": "rocr"`},
	} {
		wantPhrases(t, string(format), render(t, unusual(), format), append(phrases, noQueue)...)
	}
}

func TestTheSiteTellsWhatATileCannot(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "site")
	if err := reports.WriteSite(t.Context(), reports.SiteParams{Matrix: unusual(), Dir: dir}); err != nil {
		t.Fatal(err)
	}
	for page, phrases := range map[string][]string{
		"cases/async/malloc.html":      {"hosts disagree: fail on north, pass on south", noQueue, "former virtual GPU", "(KFD): 1.14 on"},
		"releases/5.2.3.html":          {"It ran on ROCr 5.3.0", noQueue},
		"releases/6.4.3-to-7.2.4.html": {"hipStreamGetId"},
		"functions.html":               {"not read"},
	} {
		html, err := os.ReadFile(filepath.Join(dir, page))
		if err != nil {
			t.Fatal(err)
		}
		wantPhrases(t, page, string(html), phrases...)
		if strings.Contains(string(html), `id="removed"`) {
			t.Errorf("%s says that a function of libhiprtc was removed", page)
		}
	}
}
