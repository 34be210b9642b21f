package reports_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hipmatrix/hipmatrix/internal/store/shipped"
	"github.com/hipmatrix/hipmatrix/reports"
	"github.com/hipmatrix/hipmatrix/results"
)

// featured has the core cases of three features, a corner case, and a case of the user's own.
func featured() *results.Matrix {
	zeroSize := define("managed/zero-size", "Managed memory of 0 bytes succeeds", "hipMallocManaged")
	zeroSize.Workaround = "memory/malloc"
	cases := []results.Case{
		define("managed/shared", "Managed memory is shared", "hipMallocManaged"), zeroSize,
		define("memory/malloc", "hipMalloc works", "hipMalloc"),
		define("mine/bug", "My program works"),
		define("stream/host-function", "A host function runs", "hipLaunchHostFunc"),
	}
	cells := []results.Cell{on("5.2.3", withDKMS), on("6.4.3", withDKMS), on("7.2.4", withDKMS), on("7.2.4", inTree)}
	return fold(journal(0, cases, cells, func(id string, cell results.Cell) results.Finding {
		switch {
		case id == "stream/host-function" && cell.ROCm == "5.2.3":
			return results.Finding{Outcome: results.Missing}
		case id == "managed/shared" && cell == on("7.2.4", inTree), id == zeroSize.ID && cell.ROCm == "6.4.3", id == "mine/bug":
			return fail
		case id == "memory/malloc" && cell == on("7.2.4", inTree):
			return results.Finding{Outcome: results.Error, Reason: "the GPU is wedged"}
		}
		return pass
	}))
}

func summary(t *testing.T, m *results.Matrix) string {
	t.Helper()
	var text strings.Builder
	if err := reports.WriteSummary(&text, m, " --store mine"); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestTheSummaryHasALineForEachFeatureAndHidesNothing(t *testing.T) {
	wantPhrases(t, "the summary", summary(t, featured()),
		"managed-memory yes from 5.2.3 to 6.4.3; on 7.2.4 it depends on the driver; 1 caveat",
		"host-functions yes from 6.4.3 on", "fail somewhere: mine/bug", "the GPU is wedged",
		"Next: hipmatrix gate hipMallocManaged --store mine", "hipmatrix show --store mine")
	if own := only(featured(), "mine/bug"); summary(t, own) != render(t, own, reports.Text) {
		t.Errorf("without a feature, the summary is not the matrix:\n%s", summary(t, own))
	}
}

func TestTheSummaryOfTheQuickSetFitsAScreen(t *testing.T) {
	m, err := shipped.Matrix()
	if err != nil {
		t.Fatal(err)
	}
	if text := summary(t, m); strings.Count(text, "\n") > 28 {
		t.Errorf("the summary has over 28 lines:\n%s", text)
	}
}

func TestAFeaturesPageGivesTheGateTheCaveatsAndTheCases(t *testing.T) {
	files := readSite(t, writeSite(t, featured()))
	expect(t, words(files["features/managed-memory.html"]),
		"HIP_VERSION >= 50221153 && HIP_VERSION <= 60443484", "KFD 1.14 (Linux 6.5 to 6.8)",
		"6.4.3 managed/zero-size Do not count on: Managed memory of 0 bytes succeeds. Workaround: hipMalloc works",
		"Core cases, which decide Case 5.2.3 6.4.3 7.2.4 managed/shared")
	expect(t, files["index.html"], `title="5.2: no, measured for 5.2.3"`, `title="6.4: yes, with caveats, measured for 6.4.3"`,
		`title="7.2: depends on GPU or driver, measured for 7.2.4"`, `: unknown"`,
		`title="5.3: no, documented for 5.3.0`, `title="5.4: yes, documented for 5.4.0`)
	expect(t, words(files["cases/stream/host-function.html"]), "Documented not measured", "5.4.0: fixed")
	expect(t, words(files["cases/managed/zero-size.html"]), "Part of Managed memory")
}

func testFeatures(p tab) {
	p.site = fileURL(writeSite(p, featured()))
	shownFeatures := visible(".feature", "firstChild.textContent")
	p.open("index.html")
	p.await(shownFeatures, "Managed memory|Device memory|Host functions")
	p.do(chromedp.SendKeys(chromedp.CSS("[name=q]"), "hipMalloc"))
	p.await(shownFeatures+" + location.search", "Managed memory|Device memory?q=hipMalloc")
	p.await(shownCases, "managed/shared|managed/zero-size|mine/bug|memory/malloc")
	p.do(chromedp.KeyEvent(kb.Enter))
	p.await(visible("h1", "textContent"), "Device memory")

	// The addresses of the grid still work.
	p.open("index.html?outcome=missing#stream/host-function/5.2.3")
	p.await(shownCases+" + ' ' + "+visible(".finding b", "textContent"), "stream/host-function missing")

	p.do(chromedp.EmulateViewport(360, 800))
	for _, page := range []string{"index", "features/managed-memory", "upgrade"} {
		p.open(page + ".html")
		p.await(overflow, "0")
	}
}

func testUpgrade(p tab) {
	p.site = fileURL(writeSite(p, featured()))
	moves := visible("tr[data-uses] code", "textContent")
	p.open("upgrade.html")
	p.eval(`Object.assign(document.querySelector("[name=from]"), {value: "5.2.3"}), document.querySelector("[name=to]").value = "6.4.3"`)
	p.do(chromedp.SendKeys(chromedp.CSS("[name=uses]"), "hiplaunchhostfunc(stream), cudaFree"))
	p.click("#compare button")
	p.await(moves+" + location.hash", "stream/host-function#uses=hiplaunchhostfunc")
	p.await(visible(".figures b", "textContent"), "0|1|0")
	p.do(chromedp.SendKeys(chromedp.CSS("[name=uses]"), " hipMallocManaged"))
	p.await(moves, "managed/zero-size|stream/host-function")
}

func TestABandSaysWhatNeedsHardwareToConfirm(t *testing.T) {
	m := featured()
	for i, result := range m.Results {
		m.Results[i].Provisional = result.Case == "stream/host-function" && result.ROCm == "6.4.3"
	}
	index := readSite(t, writeSite(t, m))["index.html"]
	expect(t, index, `title="6.4: yes, measured for 6.4.3; provisional"`, `title="7.2: yes, measured for 7.2.4"`)
}
