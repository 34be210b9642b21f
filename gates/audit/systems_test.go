package audit_test

import (
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/audit"
	"github.com/hipmatrix/hipmatrix/gates/internal/fixture"
)

func onBothSystems() audit.Params {
	return audit.Params{Matrix: fixture.Matrix(nil,
		"5.2.3 fail", "5.7.1 pass", "7.2.4 pass", "6.1.2 fail windows", "6.4.2 pass windows", "10.1.0a20260823 fail")}
}

func TestAGateThatTestsTheSystemPassesItsOwnAudit(t *testing.T) {
	p := onBothSystems()
	gate, err := gates.Derive(p.Matrix, gates.Question{Cases: []string{"a/x"}})
	if err != nil {
		t.Fatal(err)
	}
	for file, language := range map[string]gates.Language{
		"a.c": gates.C, "a.cmake": gates.CMake, "a.py": gates.Python, "a.jl": gates.Julia,
	} {
		c := expect(t, file, gate.Code(language), p)
		if len(c.TrueOn) == 0 || !strings.HasPrefix(c.TrueOn[0], "5.7.") || len(c.Notes) > 0 {
			t.Errorf("%s: true on %v, with the notes %q", file, c.TrueOn, c.Notes)
		}
	}
}

func TestAConditionIsHeldToEachSystem(t *testing.T) {
	const (
		tie       = "// hipmatrix: a/x\n"
		onLinux   = "(!defined(_WIN32) && HIP_VERSION >= 50731921)"
		onWindows = "(defined(_WIN32) && HIP_VERSION >= 60450101)"
	)
	p := onBothSystems()
	c := expect(t, "a.c", tie+"#if HIP_VERSION >= 50731921", p, "broken: "+onLinux+" || "+onWindows)
	if !strings.HasPrefix(c.Findings[0].Message, "on Windows, ") {
		t.Errorf("the message is %q", c.Findings[0].Message)
	}
	expect(t, "a.c", tie+"#if "+onLinux+" || (defined(_WIN32) && HIP_VERSION >= 60000000)", p,
		"broken: "+onLinux+" || "+onWindows)
	expect(t, "a.c", tie+"#if "+onLinux, p)
	expect(t, "a.c", "#ifndef _WIN32\n"+tie+"#if HIP_VERSION >= 50731921", p)
	expect(t, "a.c", "#ifdef _WIN32\n#else\n"+tie+"#if HIP_VERSION >= 50731921", p)
	expect(t, "a.c", "#if defined(_WIN32)\n"+tie+"#if HIP_VERSION >= 60000000", p, "broken: HIP_VERSION >= 60450101")

	// Results for Linux alone say nothing against the clause for Windows.
	p.Matrix = fixture.Matrix(nil, "5.2.3 fail", "5.7.1 pass")
	expect(t, "a.c", tie+"#if (!defined(_WIN32) && HIP_VERSION >= 50200000) || "+onWindows, p,
		"broken: "+onLinux+" || "+onWindows)
}
