package audit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/cases"
	"github.com/hipmatrix/hipmatrix/gates/audit"
	"github.com/hipmatrix/hipmatrix/gates/internal/fixture"
	"github.com/hipmatrix/hipmatrix/results"
)

func TestFunctionsThatAreNamedAndNotCalled(t *testing.T) {
	const missing = "missing-function: VER >= 50731921"
	expectAll(t, measured(), map[string]string{
		"MAJOR >= 5\nBIND(mine, hipLaunchHostFunc)":                                             missing,
		"MAJOR >= 5\n#define gpuLaunchHostFunc hipLaunchHostFunc":                               missing,
		"MAJOR >= 5\nauto *f = &::hipLaunchHostFunc;":                                           missing,
		"MAJOR >= 5\n#define BIND(a, f) auto a = f\nBIND(mine, hipLaunchHostFunc)":              missing,
		"MAJOR >= 5\n#define LOAD(h, f) f##_p = dlsym(h, #f)\nLOAD(g(1, 2), hipLaunchHostFunc)": "",
		"MAJOR >= 5\n#define OVERLOAD(f) hipError_t f() {}\nOVERLOAD(hipLaunchHostFunc)":        "",
		"MAJOR >= 5\nBIND(mine, hipFreeAsync)":                                                  "broken: VER >= 50731921",
		"MAJOR >= 5\nf = dlsym(h, \"hipLaunchHostFunc\");":                                      "",
		"MAJOR >= 5\ntable.hipLaunchHostFunc = mine::hipLaunchHostFunc;":                        "",
		"MAJOR >= 5\nhipError_t (*hipLaunchHostFunc)(void);":                                    "",
		"MAJOR >= 5\n#ifdef HAVE_HOST_FUNC\nBIND(hipLaunchHostFunc)\n#endif":                    "",
	})
}

func TestEnumeratorsAndFieldsThatAReleaseLacks(t *testing.T) {
	const always = " pass symbols=hipFree declared=hipFree,hipAttribute_t,hipAttribute_t.device"
	p := audit.Params{Matrix: fixture.Matrix(nil, "5.2.3"+always, "5.7.1"+always+",hipAttribute_t.type,hipMemoryTypeUnregistered")}
	const missing = "missing-name: VER >= 50731921"
	expectAll(t, p, map[string]string{
		"MAJOR >= 5\nreturn kind == hipMemoryTypeUnregistered;":                               missing,
		"MAJOR >= 5\nswitch (kind) { case hipMemoryTypeUnregistered: break; }":                missing,
		"MAJOR >= 5\nint f(const hipAttribute_t *a) { return a->type; }":                      missing,
		"MAJOR >= 5\n#else\n#endif\nhipAttribute_t a;\n#if MAJOR > 4\nf(a.type);":             missing,
		"MAJOR >= 6\nint f(hipAttribute_t a) { return a.type; }":                              "",
		"MAJOR >= 5\nint f(hipAttribute_t a) { return a.device + b.a.type; }":                 "",
		"MAJOR >= 5\nvoid f(hipAttribute_t a); int g(Mine a) { return a.type; }":              "",
		"MAJOR >= 5\nconst int hipMemoryTypeUnregistered = 0;\nf(hipMemoryTypeUnregistered);": "",
	})
	p.Oldest = "5.2"
	c := expect(t, "a.c", "hipAttribute_t a;\nf(a.type);", p, "missing-name: HIP_VERSION >= 50731921")
	if c.Unguarded != "hipAttribute_t.type" || c.Line != 2 {
		t.Errorf("got %+v", c)
	}
}

func TestUsesWithoutACondition(t *testing.T) {
	p := measured()
	p.Oldest = "5.2"
	const call = "int f() { return hipLaunchHostFunc(s, g, 0); }"
	for text, line := range map[string]int{
		call + "\n" + call: 1,
		"#ifndef A_H\n#define A_H\n#if MY_USE_HIP\n" + call:     4,
		"#ifdef __CUDACC__\n#else\nBIND(hipLaunchHostFunc)":     3,
		"#ifdef HAVE_IT\n#endif\n#define F hipLaunchHostFunc()": 3,
		"#ifdef HAVE_HOST_FUNC\n#ifdef USE_HIP\n" + call:        0,
		"#if !HAVE_HOST_FUNC\n#else\n" + call:                   0,
		"#define gpuLaunchHostFunc hipLaunchHostFunc":           0,
		call + " // hipmatrix: ignore":                          0,
		"#if 0\n" + call:                                        0,
		"hipFree(p); hipNeverExported();":                       0,
	} {
		want := "[]"
		if line > 0 {
			want = fmt.Sprintf("[%d hipLaunchHostFunc missing-function HIP_VERSION >= 50731921]", line)
		}
		var got []string
		for _, c := range examine(t, "a.cpp", text, p) {
			got = append(got, fmt.Sprint(c.Line, " ", c.Unguarded, " ", c.Findings[0].Kind, " ", c.Findings[0].Replacement))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s\n\tgot %s, want %s", text, got, want)
		}
	}
	for _, p.Oldest = range []string{"", "5.7"} {
		if conditions := examine(t, "a.cpp", call, p); len(conditions) > 0 {
			t.Errorf("with the oldest release %q: %+v", p.Oldest, conditions)
		}
	}
}

func TestAStandInInAnotherFileCounts(t *testing.T) {
	p := measured()
	p.Oldest, p.Paths = "5.2", []string{t.TempDir()}
	for name, text := range map[string]string{
		"a.cpp": "int f() { return hipLaunchHostFunc(s, g, 0); }",
		"z.h":   "#if HIP_VERSION < 50400000\ninline hipError_t hipLaunchHostFunc(...) { return 1; }\n#endif",
	} {
		if err := os.WriteFile(filepath.Join(p.Paths[0], name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if report, err := audit.Run(t.Context(), p); err != nil || report.Findings() > 0 {
		t.Errorf("got %+v and %v", report.Conditions, err)
	}
}

func TestAnEverydayCallDrawsNoNoteAboutARareFeature(t *testing.T) {
	pool := results.Case{ID: "a/x", Functions: []string{"hipFree"}, Reproducer: "hipMallocAsync(&p, 8, s); hipFree(p);"}
	p := audit.Params{Matrix: fixture.Matrix([]results.Case{pool}, "5.7.1 pass", "7.2.4 fail")}
	const frees = "#if HIP_VERSION_MAJOR >= 5\nvoid drop(void *p) { hipFree(p); }\n#endif\n"
	if c := only(t, "a.c", frees, p); len(c.Notes) > 0 {
		t.Errorf("a plain hipFree draws %q", c.Notes)
	}
	if c := only(t, "a.c", frees+"void get() { CHECK(hipMallocAsync(&p, 8, s)); }", p); len(c.Notes) != 1 {
		t.Errorf("beside hipMallocAsync it draws %q, want the case", c.Notes)
	}
}

func TestNoReplacementWhereTheFeatureMayBeEitherBranch(t *testing.T) {
	clears := results.Case{ID: "a/x", Functions: []string{"hipMemsetAsync"}}
	p := audit.Params{Matrix: fixture.Matrix([]results.Case{clears}, "5.7.1 pass", "6.4.3 pass", "7.2.4 pass")}
	const tie, memsetFirst = " // hipmatrix: a/x\n", "hipMemsetAsync(p, 0, n, s);\n#else\nkernel();"
	expectAll(t, p, map[string]string{
		"!defined(USE_ROCM) || ROCM_VERSION < 70000" + tie + memsetFirst: "stale-workaround: ",
		"MAJOR < 7" + tie + "a();\n#else\nb();":                          "stale-workaround: ",
		"MAJOR >= 7" + tie + "a();\n#else\nb();":                         "stale-workaround: ",
		"MAJOR >= 7" + tie + memsetFirst:                                 "stale-workaround: VER >= 50731921",
	})
	c := only(t, "a.c", "#if ROCM_VERSION < 70000"+tie+memsetFirst, p)
	if message := c.Findings[0].Message; !strings.Contains(message, "is kept on ROCm 7.2.4,") {
		t.Errorf("the finding takes the kernel for the feature: %s", message)
	}

	// The results say that the guarded code is the workaround, and its calls say that it is the feature.
	p.Matrix = fixture.Matrix([]results.Case{clears}, "5.2.3 fail", "5.7.1 pass", "7.2.4 pass")
	expectAll(t, p, map[string]string{"MAJOR < 7" + tie + memsetFirst: "stale-workaround: "})
}

func TestACautiousGateWithoutAWorkaroundIsNoFinding(t *testing.T) {
	const code = "#if HIP_VERSION_MAJOR >= 6 // hipmatrix: symbol:hiprtcVersion\nint v() { return hiprtcVersion(a, b); }\n#endif"
	// The first release of hipmatrix did not see the functions that had moved to libhiprtc.
	for _, newest := range []string{"hipFree", "hipFree,hiprtcVersion"} {
		m := fixture.Matrix(nil, "5.7.1 pass symbols=hipFree,hiprtcVersion", "6.4.3 pass symbols=hipFree,hiprtcVersion",
			"7.2.4 pass symbols="+newest)
		expect(t, "a.c", code, audit.Params{Matrix: m})
	}
}

func TestATieIsHeldToDocumentedChanges(t *testing.T) {
	// AMD's changelog has async/zero-size fixed in 5.6.0, between the two measured releases.
	all := cases.All()
	zeroSize := all[slices.IndexFunc(all, func(c results.Case) bool { return c.ID == "async/zero-size" })]
	zeroSize.Hash = ""
	definitions := []results.Case{zeroSize}
	p := audit.Params{Matrix: fixture.Matrix(definitions, "5.2.3 fail case=async/zero-size", "5.7.1 pass case=async/zero-size")}
	const tie = " // hipmatrix: async/zero-size"
	expectAll(t, p, map[string]string{
		"VER >= 50600000" + tie: "",
		"VER >= 50300000" + tie: "broken: VER >= 50631061",
		"VER < 50300000" + tie:  "broken: !(VER >= 50631061)",
	})
	message := only(t, "a.c", "#if HIP_VERSION >= 50300000"+tie, p).Findings[0].Message
	if !strings.Contains(message, "documented as broken on ROCm 5.3.0 to 5.5.1, where it was not measured: fixed in 5.6.0 (https://") {
		t.Errorf("the finding says: %s", message)
	}
	p.Oldest = "5.6"
	if c := only(t, "a.c", "#if HIP_VERSION < 70000000 && HIP_VERSION >= 50300000"+tie, p); slices.ContainsFunc(c.Findings,
		func(f audit.Finding) bool { return f.Kind == audit.Broken }) {
		t.Errorf("releases that the project does not support are held against it: %+v", c.Findings)
	}
}
