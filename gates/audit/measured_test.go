package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/audit"
	"github.com/hipmatrix/hipmatrix/gates/internal/fixture"
	"github.com/hipmatrix/hipmatrix/results"
)

var quickSet = []string{"5.2.3", "5.7.1", "6.4.3", "7.2.4"}

func measured() audit.Params {
	cells := []string{"7.2.4 fail case=pool/small arch=gfx1101"}
	for id, outcomes := range map[string]string{
		"async/destroy": "hang pass pass pass", "async/null": "fail fail fail pass", "stream/stale": "pass pass pass crash",
		"pool/small": "pass pass pass pass", "host/func": "missing pass pass pass",
	} {
		for i, outcome := range strings.Fields(outcomes) {
			symbols := "hipFree,hipFreeAsync" + strings.Repeat(",hipLaunchHostFunc", min(i, 1))
			cells = append(cells, fmt.Sprintf("%s %s case=%s symbols=%s", quickSet[i], outcome, id, symbols))
		}
	}
	return audit.Params{Matrix: fixture.Matrix([]results.Case{
		{ID: "async/destroy", Functions: []string{"hipFreeAsync"}}, {ID: "async/null", Functions: []string{"hipFreeAsync"}},
		{ID: "stream/stale", Functions: []string{"hipStreamQuery"}}, {ID: "host/func", Functions: []string{"hipLaunchHostFunc"}},
	}, cells...)}
}

func TestGuardedCalls(t *testing.T) {
	p := measured()
	expectAll(t, p, map[string]string{
		"defined(A) && VER >= 50200000\nCHECK(hipLaunchHostFunc(s, f, 0));":    "missing-function: defined(A) && VER >= 50731921",
		"VER < 50200000\n#else\nreturn hipLaunchHostFunc(s, f, 0);":            "missing-function: !(VER >= 50731921)",
		"MAJOR == 5\nhipLaunchHostFunc(s, f, 0);":                              "missing-function: (MAJOR == 5) && (VER >= 50731921)",
		"VER >= 50400000\nhipLaunchHostFunc(s, f, 0);":                         "",
		"VER >= 50400000\n#if VER < 70000000\nhipLaunchHostFunc(s, f, 0);":     "",
		"VER < 50400000\nhipError_t hipLaunchHostFunc(void) { return 1; }":     "",
		"VER < 50400000\n#define hipLaunchHostFunc(s, f, d) mine(s)":           "",
		"VER < 50400000\n// hipLaunchHostFunc()\n#endif\nhipLaunchHostFunc();": "",
		"VER >= 50200000\nhipNeverExported();":                                 "",
		"VER >= 50200000\nhipFreeAsync(p, s);\n#else\nhipFree(p);":             "broken: VER >= 50731921",
		"VER >= 50200000\nhipFreeAsync(p, s);\n#else\nhipFreeAsync(p, 0);":     "", // the gate is about something else
		"VER >= 70000000\nhipStreamQuery(s);":                                  "", // and no other gate would help
		"VER >= 60000000\nhipLaunchHostFunc();\n#else\nfallback();":            "stale-workaround: VER >= 50731921",
		"VER >= 60000000\nhipLaunchHostFunc(); hipUntested();\n#else\nf();":    "",
		"VER >= 60000000\nhipLaunchHostFunc();":                                "",
	})
	if c := expect(t, "a.c", "#if HIP_VERSION >= 50300000\nhipFreeAsync(p, s);", p); len(c.Notes) != 1 || !strings.HasSuffix(c.Notes[0], ": async/null") {
		t.Errorf("a failing corner should be a note: %q", c.Notes)
	}
	p.Oldest = "5.7"
	expect(t, "a.c", "#if HIP_VERSION < 70000000\nhipLaunchHostFunc();", p)
}

func TestTies(t *testing.T) {
	p := measured()
	expectAll(t, p, map[string]string{
		"VER >= 50200000 // hipmatrix: async/null":                                "broken: VER >= 70253211",
		"VER >= 70000000 /* hipmatrix: async/null */":                             "",
		"VER < 70000000 // hipmatrix: async/null":                                 "",
		"VER < 60000000 // hipmatrix: async/null":                                 "broken: !(VER >= 70253211)",
		"A && MAJOR < 6 // hipmatrix: async/destroy":                              "stale-workaround: A && !(VER >= 50731921)",
		"MAJOR >= 7 // hipmatrix: async/destroy, host/func":                       "stale-workaround: VER >= 50731921",
		"MAJOR >= 5 // hipmatrix: stream/stale":                                   "broken: VER >= 50221153 && VER <= 60443484",
		"MAJOR >= 7 // hipmatrix: stream/stale":                                   "",
		"MAJOR >= 5 // hipmatrix: pool/small":                                     "broken: ",
		"MAJOR >= 5 // hipmatrix: symbol:hipLaunchHostFunc\nhipLaunchHostFunc();": "broken: VER >= 50731921",
	})
	const gate = "#if HIP_VERSION >= 50200000"
	expect(t, "a.c", "// hipmatrix: async/null\n"+strings.Repeat("// more\n", 9)+gate, p, "broken: HIP_VERSION >= 70253211")
	expect(t, "a.c", "// hipmatrix: async/null\n"+strings.Repeat("int far;\n", 9)+gate, p)
	expect(t, "a.c", "#if HIP_VERSION >= 70000000 // hipmatrix: async/null\n#endif\n"+gate, p)
	expect(t, "a.cmake", "# hipmatrix: async/null\nif(A AND hip_VERSION VERSION_GREATER 5)", p, "broken: A AND hip_VERSION VERSION_GREATER_EQUAL 7.2.53211")
	if c := expect(t, "a.c", gate+" // hipmatrix: async/nul", p); len(c.Notes) != 1 || !strings.Contains(c.Notes[0], `did you mean "async/null"`) {
		t.Errorf("a misspelt case should be a note: %q", c.Notes)
	}
}

// Whatever `gate` prints, an audit reads back with the same meaning, and finds nothing in.
func TestGatesPassTheirOwnAudit(t *testing.T) {
	releases := []string{"5.2.3", "5.7.1", "6.4.1", "6.4.3", "7.2.4"}
	files := map[gates.Language]string{gates.C: "a.h", gates.CRuntime: "a.c", gates.CMake: "a.cmake", gates.Python: "a.py", gates.Julia: "a.jl"}
	for outcomes := 1; outcomes < 1<<len(releases); outcomes++ {
		var cells []string
		for i, release := range releases {
			cells = append(cells, release+[]string{" fail", " pass"}[outcomes>>i&1])
		}
		m := fixture.Matrix(nil, cells...)
		gate, err := gates.Derive(m, gates.Question{Cases: []string{"a/x"}})
		if err != nil {
			t.Fatal(err)
		}
		for lang, name := range files {
			c := only(t, name, gate.Code(lang), audit.Params{Matrix: m})
			if len(c.Findings)+len(c.Notes) > 0 || c.Unparsed != "" {
				t.Fatalf("%+v in\n%s", c, gate.Code(lang))
			}
			for _, version := range gates.Versions(m) {
				if coarse := lang == gates.CMake && version.HIP.Major() < 6; !coarse && slices.Contains(c.TrueOn, version.ROCm) != gate.Admits(version) {
					t.Fatalf("on %s, the audit misreads\n%s", version.ROCm, gate.Code(lang))
				}
			}
			if c := only(t, name, gate.Code(lang), audit.Params{}); len(c.Notes) != 1 {
				t.Fatalf("the comment does not tie the condition to its case:\n%s", gate.Code(lang))
			}
		}
	}
}

func TestACrashThatComesBackIsOnlyANote(t *testing.T) {
	var cells []string
	for i, outcome := range []string{"crash", "pass", "crash", "crash"} {
		cells = append(cells, fmt.Sprintf("%s %s case=capture/corner", quickSet[i], outcome))
	}
	corner := results.Case{ID: "capture/corner", Functions: []string{"hipMallocAsync"}}
	p := audit.Params{Matrix: fixture.Matrix([]results.Case{corner}, cells...)}
	c := expect(t, "a.c", "#if HIP_VERSION >= 50200000\nhipMallocAsync(&p, 1, s);", p)
	if len(c.Notes) != 1 || !strings.HasSuffix(c.Notes[0], ": capture/corner") {
		t.Errorf("notes: %q", c.Notes)
	}
}
