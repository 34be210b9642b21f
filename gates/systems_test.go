package gates_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/internal/fixture"
	"github.com/hipmatrix/hipmatrix/results"
)

// says fails unless the text has each phrase, wherever a comment's lines are broken.
func says(t *testing.T, text string, phrases ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(strings.ReplaceAll(text, "\n *", " ")), " ")
	for _, phrase := range phrases {
		if !strings.Contains(flat, phrase) {
			t.Errorf("no %q in\n%s", phrase, text)
		}
	}
}

func TestAGateTestsTheSystemOnlyWhereItMust(t *testing.T) {
	const linux = "HIP_VERSION >= 50731921"
	for _, c := range []struct{ windows, condition, phrase string }{
		{"", linux, "Rests on Linux only."},
		{"6.2.4 skip windows", linux, "Rests on Linux only."},
		{"6.4.3 fail wine", linux, "On Wine: Not counted: a/x does not pass"},
		{"6.2.4 pass windows", linux, "Rests on Linux and Windows, and one condition suits both."},
		{"6.1.2 fail windows", "!defined(_WIN32) && " + linux, "On Windows: No version condition is sound"},
		{
			"6.2.4 pass windows; 6.2.4 fail windows driver=older",
			"!defined(_WIN32) && " + linux, "on ROCm 6.2.4 the result depends on the driver",
		},
		{
			"5.7.1 fail windows; 6.4.2 pass windows",
			"(!defined(_WIN32) && " + linux + ") || (defined(_WIN32) && HIP_VERSION >= 60450101)",
			"Follows: rocm",
		},
	} {
		cells := []string{"5.2.3 fail", "5.7.1 pass", "7.2.4 pass"}
		if c.windows != "" {
			cells = append(cells, strings.Split(c.windows, "; ")...)
		}
		gate := derive(t, fixture.Matrix(nil, cells...), gates.Question{})
		if got := gate.Condition(gates.C); got != c.condition {
			t.Errorf("with %q the condition is %s", c.windows, got)
		}
		says(t, gate.Code(gates.C), c.phrase)
	}
}

func TestHardwareOnWindowsOverrulesNothingOnLinux(t *testing.T) {
	gate := derive(t, fixture.Matrix(nil, "6.4.2 fail", "6.4.2 pass windows build=amd"), gates.Question{})
	if got := gate.Condition(gates.C); got != "defined(_WIN32) && HIP_VERSION >= 60450101" || !gate.Sound {
		t.Errorf("the condition is %s", got)
	}
	if !slices.Equal(gate.Follows, []string{"os"}) || !slices.Equal(gate.Systems, results.Systems()) {
		t.Errorf("it follows %v and rests on %v", gate.Follows, gate.Systems)
	}
}

func TestWineIsNotCalledWindows(t *testing.T) {
	m := fixture.Matrix(nil, "6.4.3 pass wine hip=60443484 symbols=hipFree")
	if gate := derive(t, m, gates.Question{}); gate.Sound {
		t.Errorf("unasked, Wine gives\n%s", gate.Code(gates.C))
	}
	says(t, derive(t, m, gates.Question{Profiles: true}).Code(gates.C),
		"On Wine: Holds", "Rests on Wine (not Windows itself) only.")
	if _, err := gates.Derive(m, gates.Question{Cases: []string{"symbol:hipFree"}}); err == nil {
		t.Error("the exports of a bridge count as those of the HIP SDK")
	}
}

func TestAnAnswerHasTheCaveatsOfEachSystem(t *testing.T) {
	m := fixture.Matrix(nil, "6.4.3 pass", "6.4.3 pass case=a/corner",
		"6.1.2 fail windows", "6.2.4 pass windows", "6.2.4 hang windows case=a/corner")
	topic := gates.Topic{Name: "x", Title: "X", Core: []string{"a/x"}, Corners: []string{"a/corner"}}
	answer, err := gates.Ask(m, topic, gates.Question{})
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range []string{answer.Code(gates.C), answer.FullCode(gates.C)} {
		says(t, code, "on Linux, yes from 6.4.3 on; on Windows, yes from 6.2.4 on", "6.2.4 on Windows: a/corner (hang)",
			"(defined(_WIN32) && HIP_VERSION >= 60241512)")
	}
}

func randomWindowsCells(random *rand.Rand) []string {
	var cells []string
	for _, release := range []string{"5.7.1", "6.1.2", "6.2.4", "6.4.2", "7.1.1"} {
		if outcome := []string{"", "", "pass", "pass", "fail"}[random.IntN(5)]; outcome != "" {
			cells = append(cells, release+" "+outcome+" windows")
		}
	}
	return cells
}

func TestWindowsAndNightliesLeaveTheGateOfLinuxAsItIs(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 1))
	for range 200 {
		cells := randomCells(random)
		alone := derive(t, fixture.Matrix(nil, cells...), gates.Question{})
		nightly := []string{"6.4.0a20250101 fail", "7.2.4rc1 crash", "10.1.0a20260823 pass"}[random.IntN(3)]
		cells = append(append(cells, nightly), randomWindowsCells(random)...)
		beside := derive(t, fixture.Matrix(nil, cells...), gates.Question{}).On(results.Linux)
		if diff := cmp.Diff(alone.Evidence, beside.Evidence) + cmp.Diff(alone.Intervals, beside.Intervals); diff != "" {
			t.Fatalf("%q:\n%s", cells, diff)
		}
	}
}

// pretendWindows holds, by language, what makes a program believe that it is on Windows.
var pretendWindows = map[gates.Language]string{
	gates.C: "#define _WIN32 1\n", gates.CRuntime: "#define _WIN32 1\n", gates.CMake: "set(WIN32 1)\n",
	gates.Python: "import sys\nsys.platform = 'win32'\n", gates.Julia: "module Sys\niswindows() = true\nend\n",
}

func TestRealToolsAgreeWithTheGateOfEachSystem(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	var all []gates.Gate
	for len(all) < 12 {
		cells := randomWindowsCells(random)
		for _, release := range []string{"6.1.0", "6.3.3", "6.4.3", "7.2.4"} {
			cells = append(cells, release+[]string{" pass", " fail"}[random.IntN(2)])
		}
		id := fmt.Sprint("t/", len(all))
		for i := range cells {
			cells[i] += " case=" + id
		}
		gate := derive(t, fixture.Matrix(nil, cells...), gates.Question{Cases: []string{id}})
		if strings.Contains(gate.Condition(gates.C), "_WIN32") && gate.Condition(gates.CMake) != "" {
			all = append(all, gate)
		}
	}
	for _, lang := range gates.Languages() {
		t.Run(string(lang), func(t *testing.T) {
			for _, system := range results.Systems() {
				checkOnSystem(t, all, lang, system)
			}
		})
	}
}

func checkOnSystem(t *testing.T, all []gates.Gate, lang gates.Language, system results.OS) {
	const goImport = "import \"runtime\"\n"
	in := interpreters[lang]
	var code, prints string
	for i, gate := range all {
		code += strings.TrimPrefix(gate.Code(lang), goImport)
		prints += fmt.Sprintf(in.print, i)
	}
	program := in.head
	switch {
	case lang == gates.Go && system == results.Windows:
		program += "var runtime = struct{ GOOS string }{\"windows\"}\n"
	case lang == gates.Go:
		program = strings.Replace(program, "\n", "\n"+goImport, 1)
	case system == results.Windows:
		program += pretendWindows[lang]
	}
	if lang == gates.Julia {
		in.command = julia(t) + " " + in.command
	}
	if !in.repeat {
		program, code = program+code+in.middle, ""
	}
	var want []string
	for _, version := range gates.VersionsOn(system, nil) {
		if version.BuildUnknown || version.HIP.Major() < 6 { // CMake's version is coarser there.
			continue
		}
		program += in.version(version.HIP) + code + prints
		for _, gate := range all {
			want = append(want, map[bool]string{true: "1", false: "0"}[gate.On(system).Admits(version)])
		}
	}
	if got := strings.Fields(run(t, in.file, program+in.tail, "sh", "-c", in.command)); !slices.Equal(got, want) {
		t.Errorf("on %s it gives\n%s\nwant\n%s", system, got, want)
	}
}
