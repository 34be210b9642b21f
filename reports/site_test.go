package reports_test

import (
	"encoding/json"
	"encoding/xml"
	"html"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hipmatrix/hipmatrix/reports"
	"github.com/hipmatrix/hipmatrix/results"
)

func writeSite(t testing.TB, m *results.Matrix) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "a site")
	if err := reports.WriteSite(t.Context(), reports.SiteParams{Dir: dir, Matrix: m}); err != nil {
		t.Fatal(err)
	}
	return dir
}

// readSite returns the content of every file, by its name with slashes.
func readSite(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = readFile(t, dir, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func forEachSite(t *testing.T, check func(t *testing.T, files map[string]string)) {
	for name, m := range map[string]*results.Matrix{
		"featured": featured(), "every axis": everyAxis(),
		"sample": sample(), "hostile": hostile(), "one case": only(sample(), "stream/destroy"), "empty": {}, "only cells": {Cells: sample().Cells},
	} {
		t.Run(name, func(t *testing.T) { check(t, readSite(t, writeSite(t, m))) })
	}
}

var (
	tag       = regexp.MustCompile(`<[^>]*>`)
	reference = regexp.MustCompile(`<(\w+)[^<>]* (?:href|src)="([^"]*)"`)
)

// words returns what a page says, on one line.
func words(page string) string {
	page = strings.NewReplacer("<small>.", ".", "</span>/", "/").Replace(page)
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(page, " "))), " ")
}

func expect(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%.3000s", want, text)
		}
	}
}

func TestNoLinkIsBrokenAndNothingLoadsFromOutside(t *testing.T) {
	forEachSite(t, func(t *testing.T, files map[string]string) {
		for name, content := range files {
			if path.Ext(name) != ".html" && name != "feed.xml" {
				continue
			}
			for _, match := range reference.FindAllStringSubmatch(content, -1) {
				link, err := url.Parse(html.UnescapeString(match[2]))
				if err != nil {
					t.Fatal(err)
				}
				if link.Scheme == "https" && match[1] == "a" {
					continue
				}
				target := name
				if link.Path != "" {
					target = path.Join(path.Dir(name), link.Path)
				}
				page, exists := files[target]
				if !exists || link.Scheme+link.Host != "" || link.Fragment != "" && !strings.Contains(page, ` id="`+link.Fragment+`"`) {
					t.Errorf("%s links to %s", name, match[2])
				}
			}
		}
	})
}

func TestDataFollowsItsSchemaAndXMLIsWellFormed(t *testing.T) {
	forEachSite(t, func(t *testing.T, files map[string]string) {
		compiler := jsonschema.NewCompiler()
		compiler.AssertFormat()
		schema, err := compiler.Compile("internal/site/schema.json")
		if err != nil || files["data/v1/schema.json"] != readFile(t, "internal/site/schema.json") {
			t.Fatalf("the schema: %v", err)
		}
		for name, content := range files {
			var err error
			switch extension := path.Ext(name); {
			case extension == ".svg" || extension == ".xml":
				err = xml.Unmarshal([]byte(content), new(struct{}))
			case extension == ".json" && name != "data/v1/schema.json":
				document, _ := jsonschema.UnmarshalJSON(strings.NewReader(content)) // nil fails the schema
				err = schema.Validate(document)
			}
			if err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}

func TestEachCaseGetsItsOwnPortableFiles(t *testing.T) {
	dir := writeSite(t, hostile())
	portable, pages := regexp.MustCompile(`^[a-z0-9._/-]{1,120}$`), 0
	for name := range readSite(t, filepath.Dir(dir)) {
		inside, found := strings.CutPrefix(name, "a site/")
		if !found || !portable.MatchString(inside) || strings.Contains(inside, "/con/") {
			t.Errorf("the site has the file %q", name)
		}
		if strings.HasPrefix(inside, "cases/") {
			pages++
		}
	}
	if pages != len(hostileIDs) {
		t.Errorf("%d pages for %d cases", pages, len(hostileIDs))
	}
}

func TestEqualMatricesGiveEqualSites(t *testing.T) {
	if diff := cmp.Diff(readSite(t, writeSite(t, sample())), readSite(t, writeSite(t, sample()))); diff != "" {
		t.Error(diff)
	}
}

func TestPagesSayWhatWasMeasured(t *testing.T) {
	files := readSite(t, writeSite(t, sample()))
	for name, wanted := range map[string][]string{
		"index.html": {
			"Last run, 2025-03-04", "pass → hang stream/destroy hang in hipStreamDestroy, 5.2.3 virtual",
			"pass → fail async/malloc 7.2.4 on gfx1100 (in-tree 6.8.0) seen once",
			"A pool allocation succeeds pass pass mixed ? depends on GPU or driver",
			"0 bytes succeeds fail pass pass 6.4.3 and later #if HIP_VERSION >= 60443484",
			"Holds nowhere 1 managed", "0 bytes succeeds fail fail * fail * no measured release",
		},
		"cases/async/malloc.html": {
			"gfx1100 physical in-tree 6.8.0 not run pass fail", "virtual:gfx1101 virtual n/a pass pass ?", "fault profile n/a pass fail",
			"No version condition is sound", "CUDA reference pass sm_90, 2025-03-03", "2025-03-04 pass → fail",
		},
		"cases/managed/zero-size.html": {"2025-03-03. The case has changed since."},
		"cases/stream/destroy.html": {
			"Seen to work wherever the case does not hold. virtual", "int main() { return 1 < 2; }", "https://example.org/stream/destroy", "hip_VERSION",
		},
		"releases/5.2.3-to-6.4.3.html": {
			"0 Stops holding 2 Starts holding 0 Fails in another way 4 Unchanged", "hipDeviceAttributeMemoryPoolsSupported 0 1",
		},
		"releases/6.4.3-to-7.2.4.html": {
			"takes nothing pass crash failed, then crashed in exit", "1 removed hiprtcVersion 2 added hipStreamGetId hiprtcOther",
		},
		"releases/7.2.4.html":        {"2 Stops holding", "Does not hold on 7.2.4"},
		"releases/index.html":        {"6.4.3 60443484 6.4.43484 6.4.3 the library (debian) 6.4.2"},
		"functions.html":             {"hipStreamGetId absent 7.2.4", "hiprtcVersion 5.2.3 to 6.4.3 absent", "In every measured release 1 hipFree"},
		"badges/async/zero-size.svg": {"ROCm 6.4.3 and later · virtual"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, words(files[name]), wanted...) })
	}
	if strings.Contains(files["index.html"], "All results are virtual") {
		t.Error("a site with physical results calls them virtual")
	}
}

func TestASiteWithoutHardwareSaysSoOnEveryPage(t *testing.T) {
	m := sample().Filter(func(string) bool { return true }, func(c results.Cell) bool { return c.Device == results.Virtual || c == cuda })
	files := readSite(t, writeSite(t, m))
	for name, content := range files {
		if path.Ext(name) == ".html" && !strings.Contains(content, "All results are virtual") {
			t.Errorf("%s does not", name)
		}
	}
	expect(t, words(files["index.html"]), "A pool allocation succeeds pass pass pass ?† 5.2.3 and later provisional")
	expect(t, files["badges/async/malloc.svg"], "virtual · provisional")
}

func TestAWorkaroundIsNotCreditedWhereItWasNotSeenToWork(t *testing.T) {
	cells := []results.Cell{on("5.2.3", virtual90a), on("6.4.3", virtual90a)}
	for want, around := range map[string][2]results.Finding{
		"Seen to work in 1 of the 2 cells": {pass, {}},
		"Tried, and it does not work":      {fail, fail},
		"Not yet seen to work":             {{Outcome: results.Skip}, {}},
	} {
		m := fold(journal(0, sampleCases()[4:], cells, func(id string, cell results.Cell) results.Finding {
			if id == "stream/destroy" {
				return hang
			}
			return map[results.Cell]results.Finding{cells[0]: around[0], cells[1]: around[1]}[cell]
		}))
		expect(t, words(readFile(t, writeSite(t, m), "cases/stream/destroy.html")), want)
	}
}

func TestAFailureThatTheSiteLeavesOutStillClosesItsGate(t *testing.T) {
	all, dir := sample(), t.TempDir()
	shown := all.Filter(func(string) bool { return true }, func(c results.Cell) bool { return c.ROCm != "7.2.4" })
	if err := reports.WriteSite(t.Context(), reports.SiteParams{Dir: dir, Matrix: shown, Evidence: all}); err != nil {
		t.Fatal(err)
	}
	var document struct{ Gate struct{ Summary string } }
	if err := json.Unmarshal([]byte(readFile(t, dir, "data/v1/cases/async/refused.json")), &document); err != nil {
		t.Fatal(err)
	}
	expect(t, document.Gate.Summary, "5.2.3 to 6.4.3")
}

func TestTheFeedHasOnlyConfirmedChanges(t *testing.T) {
	var feed struct {
		Entries []struct {
			Title   string `xml:"title"`
			Updated string `xml:"updated"`
		} `xml:"http://www.w3.org/2005/Atom entry"`
	}
	if err := xml.Unmarshal([]byte(readFile(t, writeSite(t, sample()), "feed.xml")), &feed); err != nil || len(feed.Entries) != 1 {
		t.Fatalf("%+v, %v", feed, err)
	}
	expect(t, feed.Entries[0].Updated+" "+feed.Entries[0].Title, "2025-03-04T02:00:00Z stream/destroy: pass → hang in hipStreamDestroy on 5.2.3 (virtual)")
}
