package reports_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/reports"
	"github.com/hipmatrix/hipmatrix/results"
)

const goodNightly, badNightly = "10.1.0a20260822", "10.1.0a20260823"

func windowsCell(release string) results.Cell {
	cell := on(release, gpu("gfx1102", "gfx1102", results.Physical, "adrenalin 32.0.12011.1036"))
	cell.OS, cell.Build = results.Windows, results.BuildAMD
	return cell
}

func wineCell(release string) results.Cell {
	record := results.CellRecord{Cell: on(release, virtual90a)}
	record.FileUnderWine("10.0")
	return record.Cell
}

// everyAxis has an older patch release, two nightlies, hardware on Windows, and Wine.
func everyAxis() *results.Matrix {
	cases := append(sampleCases()[2:3], sampleCases()[4:]...)
	cells := []results.Cell{windowsCell("6.1.2"), windowsCell("6.4.2"), wineCell("6.4.3")}
	for _, release := range []string{"5.2.3", "6.4.2", "6.4.3", "7.2.0", "7.2.4", goodNightly, badNightly} {
		cells = append(cells, on(release, virtual90a))
	}
	run := journal(0, cases, cells, func(id string, cell results.Cell) results.Finding {
		switch {
		case id == "async/zero-size" && (cell.ROCm == "5.2.3" || cell.OS == results.Windows && cell.ROCm != "6.4.3"):
			return fail
		case id == "stream/destroy" && cell.ROCm == badNightly:
			return hang
		case id == "memory/malloc" && cell.ROCm == "6.1.2":
			return fail
		}
		return pass
	})
	for i, cell := range run.Cells {
		if results.IsNightly(cell.ROCm) {
			run.Cells[i].SHA256 = strings.Repeat(cell.ROCm[len(cell.ROCm)-2:], 32)
		}
		if cell.Driver == results.DriverWine {
			run.Cells[i].Wine = "10.0"
		}
	}
	for i, result := range run.Results {
		run.Results[i].Identity = run.Cells[slices.Index(cells, result.Cell)].Identity
	}
	return fold(run)
}

func TestTheSiteWarnsOfANightlyAndNamesEachSystem(t *testing.T) {
	files := readSite(t, writeSite(t, everyAxis()))
	for name, wanted := range map[string][]string{
		"index.html":                {"a prerelease breaks it", "#if !defined(_WIN32) && HIP_VERSION >= 60443484"},
		"cases/stream/destroy.html": {"the newest nightly, " + badNightly + ", breaks this gate", "not Windows under Wine"},
		"cases/memory/malloc.html":  {"fail 6.1.2 on gfx1102 (Windows"},
		"releases/index.html":       {"HIP version on Windows", "6.1.2 60140252"},
		"releases/" + badNightly + ".html": {
			"sets the bound of no gate", strings.Repeat("23", 32), "Stops holding from " + goodNightly + " to " + badNightly,
		},
	} {
		t.Run(name, func(t *testing.T) { expect(t, words(files[name]), wanted...) })
	}
}

func TestWineIsShownNeitherAsHardwareNorAsWindows(t *testing.T) {
	m := everyAxis().Filter(func(string) bool { return true }, func(c results.Cell) bool { return c == wineCell("6.4.3") })
	files := readSite(t, writeSite(t, m))
	expect(t, files["index.html"], "All results are virtual", `data-label="Wine"`, "Wine: 6.4.3 and later")
	expect(t, files["badges/memory/malloc.svg"], "Wine: 6.4.3 and later · virtual")
	for _, name := range []string{"cases/memory/malloc.html", "features/device-memory.html"} {
		expect(t, files[name], `<span class="tag">Wine</span>`)
		if strings.Contains(strings.ToLower(files[name]), "on windows") {
			t.Errorf("%s speaks of Windows", name)
		}
	}
	wantPhrases(t, "the table", render(t, m, reports.Text), "no evidence about Windows")
}

func TestOnlyNeighboursHaveAPage(t *testing.T) {
	pairs := slices.DeleteFunc(slices.Sorted(maps.Keys(readSite(t, writeSite(t, everyAxis())))), func(name string) bool {
		return !strings.Contains(name, "-to-")
	})
	var want []string
	for _, pair := range [][2]string{
		{goodNightly, badNightly}, {"5.2.3", "6.1.2"}, {"6.1.2", "6.4.2"}, {"6.4.2", "6.4.3"},
		{"6.4.3", "7.2.0"}, {"7.2.0", "7.2.4"}, {"7.2.4", goodNightly},
	} {
		want = append(want, fmt.Sprintf("releases/%s-to-%s.html", pair[0], pair[1]))
	}
	if diff := cmp.Diff(want, pairs); diff != "" {
		t.Error(diff)
	}
}

func testFolds(p tab) {
	const newestPatches, nightlies = "5.2.3|6.1.2|6.4.2|6.4.3|7.2.4", goodNightly + "|" + badNightly
	p.site = fileURL(writeSite(p, everyAxis()))
	for page, table := range map[string]string{"index.html": "#matrix", "cases/stream/destroy.html": ".by-gpu"} {
		columns := visible(table+" thead a", "textContent")
		p.open(page)
		p.await(columns, newestPatches)
		p.click("[name=show][value=nightlies]")
		p.await(columns+" + location.search", newestPatches+"|"+nightlies+"?show=nightlies")
		p.do(chromedp.Reload())
		p.click(table + " a.hang")
		p.await(visible(".finding b", "textContent"), "hang in hipStreamDestroy")
		expect(p.T, p.eval(visible(".panel", "textContent")), badNightly, strings.Repeat("23", 32))
		p.open(page + "?show=patches")
		p.await(columns, "5.2.3|6.1.2|6.4.2|6.4.3|7.2.0|7.2.4")
	}

	// An address that names a folded release shows it.
	p.open("index.html?rocm=" + badNightly)
	p.await(tilesOf("stream/destroy"), "hang, virtual")
	p.open("cases/stream/destroy.html#" + badNightly)
	p.await(visible(".by-gpu thead a", "textContent"), newestPatches+"|"+nightlies)
	agreesWithTheGenerator(p)
}

func testSystems(p tab) {
	p.site = fileURL(writeSite(p, everyAxis()))
	bands := visible(".feature .band", "dataset.os")
	p.open("index.html?rocm=6.4.2")
	p.await(tilesOf("async/zero-size"), "mixed, virtual")
	p.await(tilesOf("memory/malloc"), "pass, virtual") // Hardware on Windows confirms nothing about Linux.
	p.await(bands, "linux|windows")
	p.click("details:has([name=os]) summary")
	p.click("[name=os][value=windows]")
	p.await(tilesOf("async/zero-size")+" + location.search", "fail, physical?rocm=6.4.2&os=windows")
	p.await(bands, "windows")
	p.open("index.html?rocm=6.4.2&os=linux")
	p.await(tilesOf("async/zero-size"), "pass, virtual")

	p.open("index.html?rocm=6.4.3&os=windows")
	p.click(`[data-case="async/zero-size"] a.pass.profile`)
	p.await(visible(".finding b", "textContent"), "pass")
	expect(p.T, p.eval(visible(".panel", "textContent")), "no evidence about Windows", "Wine 10.0")
}

func testAnyTwoReleases(p tab) {
	const comparison = `[...document.querySelectorAll("main .figures, main section")]
		.map(part => part.innerText + [...part.querySelectorAll(".tile")].map(t => t.className + t.title + t.href))
		.join("\n")`
	p.open("releases/compare.html?from=5.2.3&to=7.2.4")
	p.await(visible(".figures b", "textContent"), "1|2|0|3")
	p.await(visible("#bad code, #exports li", "textContent"), "async/refused|hiprtcVersion|hipStreamGetId|hiprtcOther")
	p.open("releases/compare.html?from=5.2.3&to=7.2.4#uses=hipStreamDestroy")
	p.await(visible("tr[data-uses] code", "textContent"), "stream/destroy")
	p.open("releases/compare.html?from=5.2.3&to=9.9.9")
	p.await(visible("#comparison", "textContent"), "This site has no results for ROCm 9.9.9.")

	// The script draws what the generator writes, for each pair that has a page.
	for _, m := range []*results.Matrix{sample(), everyAxis()} {
		dir := writeSite(p, m)
		p.site = fileURL(dir)
		for name := range readSite(p, dir) {
			pair := strings.TrimSuffix(strings.TrimPrefix(name, "releases/"), ".html")
			if from, to, isPair := strings.Cut(pair, "-to-"); isPair {
				p.open(name)
				written := p.eval(comparison)
				p.open("releases/compare.html?from=" + from + "&to=" + to)
				p.await(comparison, written)
			}
		}
	}
}
