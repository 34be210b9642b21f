package reports_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hipmatrix/hipmatrix/internal/dev/synthetic"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

// tab is a page in Chromium. Any message on its console fails the test.
type tab struct {
	*testing.T
	ctx  context.Context
	site string // the address of the site's top
}

func TestInChromium(t *testing.T) {
	testrig.Slow(t)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testrig.Need(t, "chromium")), chromedp.NoSandbox)
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	defer stop()
	browser, closeBrowser := chromedp.NewContext(allocator)
	defer closeBrowser()
	if err := chromedp.Do(browser, chromedp.Navigate("about:blank")); err != nil {
		t.Fatal(err)
	}
	site := fileURL(writeSite(t, sample()))
	for name, test := range map[string]func(tab){
		"filters": testFilters, "details": testDetails, "copy": testCopy, "keyboard": testKeyboard, "other forms": testOtherForms,
		"features": testFeatures, "upgrade": testUpgrade,
		"folds": testFolds, "systems": testSystems, "any two releases": testAnyTwoReleases,
		"every page": testEveryPage, "no scripts": testWithoutScripts, "served": testServed, "hostile": testHostile, "large": testLarge,
	} {
		t.Run(name, func(t *testing.T) { inTab(t, browser, site, test) })
	}
}

func inTab(t *testing.T, browser context.Context, site string, test func(tab)) {
	ctx, closeTab := chromedp.NewContext(browser)
	var console sync.WaitGroup
	defer console.Wait()
	defer closeTab()
	p := tab{t, ctx, site}
	p.do(chromedp.EmulateViewport(1280, 900))
	messages := chromedp.Console(ctx)
	console.Go(func() {
		for message, err := range messages {
			if err == nil {
				t.Errorf("on the console: %v (%s)", message, message.URL)
			}
		}
	})
	var cancel context.CancelFunc
	p.ctx, cancel = context.WithTimeout(ctx, 10*time.Minute) // only so that a fault names its step
	defer cancel()
	test(p)
}

func fileURL(dir string) string {
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(dir) + "/"}).String()
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

func (p tab) open(page string) {
	p.Helper()
	p.do(chromedp.Navigate("about:blank"), chromedp.Navigate(p.site+page))
}

func (p tab) click(selector string) {
	p.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p tab) eval(expression string) string {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		p.Fatalf("%s: %v", expression, err)
	}
	return value
}

// await waits until an expression has a value.
func (p tab) await(expression, want string) {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		got, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")")) // fails during a navigation
		if err == nil && got == want {
			return
		}
		if time.Now().After(deadline) {
			p.Fatalf("%s\n got %q (%v)\nwant %q", expression, got, err, want)
		}
	}
}

// visible is an expression that lists a property of the visible elements that match a selector.
func visible(selector, property string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.%s).join('|')", selector, property)
}

var shownCases = visible("tr[data-case]", "dataset.case")

func tilesOf(id string) string { return visible(`tr[data-case="`+id+`"] .tile`, "title") }

func testFilters(p tab) {
	for query, want := range map[string]string{
		"":                              "async/malloc|async/refused|async/zero-size|stream/destroy|managed/zero-size|memory/malloc",
		"q=HIPMALLOCASYNC()+bytes":      "async/zero-size|managed/zero-size",
		"q=OutOfMemory":                 "async/malloc",
		"outcome=hang&outcome=crash":    "async/refused|stream/destroy",
		"evidence=provisional":          "async/malloc",
		"evidence=stale":                "managed/zero-size|memory/malloc",
		"differences=only&arch=gfx90a":  "async/refused|async/zero-size|stream/destroy",
		"differences=only&rocm=7.2":     "async/malloc",
		"differences=only&arch=gfx9999": "",
	} {
		p.open("index.html?" + query)
		p.await(shownCases, want)
	}

	p.open("index.html")
	p.await(tilesOf("async/malloc"), "pass, virtual|pass, physical|mixed, physical, provisional")
	p.click("details:has([name=driver]) summary")
	p.click(`[name=driver][value="in-tree 6.8.0"]`)
	p.do(chromedp.SendKeys(chromedp.CSS("[name=q]"), "pool"))
	p.await("location.search", "?q=pool&driver=in-tree+6.8.0")
	p.do(chromedp.Reload())
	p.await(tilesOf("async/malloc"), "not run|pass, physical|fail, physical")
	p.await(visible(".tally", "innerText"), "0/0 hold|1/1 hold|0/1 hold")
	p.click(`[data-case="async/malloc"] a.pass`)
	p.await(visible(".siblings [aria-pressed=true]", "lastChild.data"), "gfx1100 (in-tree 6.8.0)")
	p.click("[data-control=close]")
	p.click("[type=reset]")
	p.await("location.search + location.hash + document.getElementById('shown').textContent", "6 cases")
	agreesWithTheGenerator(p)
}

// agreesWithTheGenerator checks that the script, with no filter, draws the grid that the page came with.
func agreesWithTheGenerator(p tab) {
	const grid = `[...document.getElementById("matrix").rows].filter(row => row.checkVisibility())
		.map(row => row.textContent.trim() + [...row.querySelectorAll(".tile")].map(t => t.className + t.title + t.href)).join("\n")`
	p.open("index.html")
	generated := p.eval(grid)
	p.eval(`document.getElementById("filters").dispatchEvent(new Event("input"))`)
	for i, drawn := range strings.Split(p.eval(grid), "\n") {
		if want := strings.Split(generated, "\n")[i]; drawn != want {
			p.Fatalf("the script draws\n%s\nwhere the page had\n%s", drawn, want)
		}
	}
}

func testDetails(p tab) {
	p.open("index.html")
	p.await("hipmatrix.cases.size", "0")
	p.click(`[data-case="stream/destroy"] a.hang`)
	p.await(visible(".culprit", "textContent"), "hipStreamDestroy(0x2)hung here")
	expect(p.T, p.eval(visible(".panel", "innerText")), "2 × hang", "waiting", "amdgpu: ring timeout", "hash-5.2.3", "50221153", "2025-03-04 02:00:00 UTC",
		"hipmatrix run --case stream/destroy --rocm 5.2.3 --gpu virtual:gfx90a")

	p.open(strings.TrimPrefix(p.eval("location"), p.site))
	p.await(visible(".finding b", "textContent"), "hang in hipStreamDestroy")
	p.click("[data-control=newer]")
	p.await(visible(".panel h2 span, .finding b", "textContent"), "ROCm 6.4.3|pass")

	p.open("cases/async/refused.html#7.2.4")
	p.await(visible(".finding b, .culprit", "textContent"), "failed, then crashed in exit (SIGABRT)|exit()crashed here")
	p.open("cases/async/zero-size.html")
	p.click(".by-gpu a.fail")
	p.await(visible(".versus pre, .culprit b", "textContent"), "hipErrorInvalidValue|hipSuccess|hipMallocAsync")
	p.open("cases/memory/malloc.html")
	p.click(".by-gpu a.stale")
	p.await(visible(".finding .quiet", "textContent"), "Stale: a later attempt on 2025-03-04 gave no evidence: error, the GPU is wedged.")
	p.open("cases/memory/malloc.html")
	p.click(".reference a")
	p.await(visible(".panel h2 span", "textContent"), "CUDA reference")
	p.open("cases/memory/malloc.html#9.9.9")
	p.await(visible(".panel h2", "textContent"), "This site has no such result.")
}

// pasted clicks a copy button and pastes into a new text field.
func (p tab) pasted(button, want string) {
	p.Helper()
	p.click(button)
	p.await(visible(button, "textContent"), "Copied")
	p.eval(`document.body.appendChild(document.createElement("textarea")).focus()`)
	p.do(chromedp.KeyEvent("v", chromedp.KeyModifiers(kb.ModifierCtrl)))
	p.await("document.activeElement.value", want)
}

func testCopy(p tab) {
	p.open("index.html")
	p.pasted(`[data-case="async/zero-size"] .copy`, "#if HIP_VERSION >= 60443484")

	p.open("cases/async/zero-size.html")
	p.click("label:has([value=go])")
	p.do(chromedp.Reload())
	p.eval(`Object.defineProperty(navigator, "clipboard", {value: undefined})`) // as on plain HTTP
	p.pasted("label:has(:checked) + .pane .condition .copy", "hipVersion >= 60443484")
}

func testKeyboard(p tab) {
	const focus = `document.activeElement.getAttribute("href")`
	p.open("index.html")
	// chromedp types a key even if the page prevents that.
	p.do(chromedp.KeyEvent("/" + kb.Backspace + "async/"))
	p.await(shownCases, "async/malloc|async/refused|async/zero-size")
	p.do(chromedp.Focus(chromedp.CSS(`[data-case="async/malloc"] a`)), chromedp.KeyEvent(kb.Tab+kb.ArrowRight+kb.ArrowDown))
	p.await(focus, "cases/async/refused.html#6.4.3")
	p.do(chromedp.KeyEvent(kb.Enter))
	p.await(visible(".panel h2 span", "textContent"), "ROCm 6.4.3")
	p.do(chromedp.KeyEvent(kb.ArrowRight))
	p.await(visible(".panel h2 span", "textContent"), "ROCm 7.2.4")
	p.do(chromedp.KeyEvent(kb.Escape))
	p.await("location.hash + "+focus, "cases/async/refused.html#6.4.3")
}

func testOtherForms(p tab) {
	p.open("releases/index.html")
	p.eval(`document.querySelector("[name=from]").value = "5.2.3"`)
	p.click("#compare button")
	p.await(visible("h1", "textContent"), "From ROCm 5.2.3 to 7.2.4")
	p.open("functions.html?q=GETID")
	p.await(visible("[data-name]", "dataset.name"), "hipStreamGetId")
}

const overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth"

func testEveryPage(p tab) {
	p.do(chromedp.EmulateViewport(360, 800))
	backgrounds := map[string]bool{}
	for _, scheme := range []string{"light", "dark"} {
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
		if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, media); err != nil {
			p.Fatal(err)
		}
		for _, page := range []string{"index", "changes", "functions", "releases/index", "releases/7.2.4", "releases/compare", "cases/stream/destroy"} {
			p.open(page + ".html")
			if wider := p.eval(overflow); wider != "0" {
				p.Errorf("%s is %s pixels wider than a phone", page, wider)
			}
		}
		backgrounds[p.eval("getComputedStyle(document.body).backgroundColor")] = true
	}
	shapes := strings.Split(p.eval(`[...document.querySelectorAll(".legend section:first-child .tile")].map(e => getComputedStyle(e, "::before").maskImage).join("|")`), "|")
	if slices.Sort(shapes); len(backgrounds) != 2 || len(slices.Compact(shapes)) != len(results.Outcomes())+2 {
		p.Errorf("backgrounds %v, shapes %q", backgrounds, shapes)
	}
	p.site = fileURL(writeSite(p, &results.Matrix{}))
	p.open("index.html")
	p.await(visible("main h2", "textContent"), "No results yet")
}

func testWithoutScripts(p tab) {
	if _, err := chromedp.Call(p.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		p.Fatal(err)
	}
	p.open("index.html")
	p.await("typeof hipmatrix + "+visible("input, button", "tagName"), "undefined")
	p.await(visible(`[data-case="stream/destroy"] .tile`, "innerText"), "hang|pass|pass")
	p.click(`[data-case="stream/destroy"] a.hang`)
	p.await(visible(":target, .condition code", "textContent"), "5.2.3|HIP_VERSION >= 60443484")
	p.click("label:has([value=go])")
	p.await(visible(".condition code", "textContent"), "hipVersion >= 60443484")
}

func testServed(p tab) {
	server := httptest.NewServer(http.StripPrefix("/project", http.FileServer(http.Dir(writeSite(p, sample())))))
	defer server.Close()
	p.site = server.URL + "/project/"
	p.open("?outcome=hang#stream/destroy/5.2.3")
	p.await(shownCases+"+' '+"+visible(".finding b", "textContent"), "stream/destroy hang in hipStreamDestroy")
	p.open("cases/stream/destroy.html")
	p.await("[...document.images].every(image => image.naturalWidth > 0)", "true")
}

func testHostile(p tab) {
	const planted = `document.querySelectorAll("[onerror], [onload], svg, img[src=x], script:not([src]), a:not([href^='https:'])[href*=':']:not([href*='?'])").length`
	dir := writeSite(p, hostile())
	p.site = fileURL(dir)
	check := func(page, selector string) {
		p.Helper()
		text := p.eval(visible(selector, "textContent"))
		if !strings.Contains(text, `"'><img src=x onerror=alert(1)>`) || strings.ContainsAny(text, "\x1b\u202e") || p.eval(planted) != "0" || p.eval(overflow) != "0" {
			p.Errorf("%s does not keep foreign text as text within its width: %.300q", page, text)
		}
	}
	for name := range readSite(p, dir) {
		if strings.HasPrefix(name, "cases/") {
			p.open(name + "#5.2.3")
			p.await("document.querySelectorAll('.culprit').length", "1")
			check(name, "main")
			check(name, ".panel")
		} else if path.Ext(name) == ".html" && name != "releases/index.html" && name != "upgrade.html" && !strings.HasPrefix(name, "features/") {
			p.open(name)
			p.await("document.querySelectorAll('#comparison:empty').length", "0")
			check(name, "main")
		}
	}
	p.open("index.html?" + url.Values{"q": {"onerror"}, "arch": {attack}}.Encode())
	check("a filtered overview", "#filters")
}

func testLarge(p tab) {
	store := results.Store{Dir: p.TempDir()}
	if err := synthetic.Write(store, synthetic.Params{Seed: 1, Nights: 1, Releases: 45, GPUs: 8, Cases: 100}); err != nil {
		p.Fatal(err)
	}
	// The command writes this site, which is too slow under the race detector.
	dir := p.TempDir()
	report := exec.CommandContext(p.ctx, filepath.Join(testrig.Binaries(p), "hipmatrix"), "report", "--store", store.Dir, "--out", dir)
	if output, err := report.CombinedOutput(); err != nil {
		p.Fatalf("%v\n%s", err, output)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	p.site = server.URL + "/"
	p.do(chromedp.EmulateViewport(1440, 900))
	agreesWithTheGenerator(p)

	const loaded = `performance.getEntries().reduce((sum, entry) => sum + (entry.decodedBodySize ?? 0), 0)`
	p.Logf("the overview loads %s bytes", p.eval(loaded))
	p.await(loaded+" > 100e3 && "+loaded+" < 1e6", "true")
	const tiles = `document.querySelectorAll("#matrix .tile").length`
	p.await(tiles, "1500") // Each minor release has three patches.
	p.click("[name=show][value=patches]")
	p.await(tiles, "4500")
	p.await(`document.querySelector(".scroll").scrollWidth - document.querySelector(".scroll").clientWidth`, "0")
	p.click("#matrix a.tile")
	p.await(`document.querySelectorAll(".siblings button").length + " of " + hipmatrix.cases.size`, "8 of 1")
}
