package gates_test

import (
	"fmt"
	"go/format"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/internal/fixture"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/results"
)

// hostile would end or continue a comment in some language.
const hostile = "ends */ int x; /*/ \\\n#error ??/\n]] =# #= #[[ \r\x00\u202e\xff \"\"\" */* \\"

// trial is a gate named after the case t/N, with the HIP versions on which it must be false.
type trial struct {
	gates.Gate
	failing []gates.HIPVersion
}

func trials(t *testing.T) []trial {
	random := rand.New(rand.NewPCG(6, 3))
	var all []trial
	for len(all) < 60 {
		id := fmt.Sprintf("t/%d", len(all))
		cells := randomCells(random)
		for i := range cells {
			cells[i] += " case=" + id
		}
		m, q := fixture.Matrix([]results.Case{{ID: id, Claim: hostile, Source: hostile}}, cells...), gates.Question{Cases: []string{id}}
		if next := (trial{Gate: derive(t, m, q)}); next.Condition(gates.CMake) != "" {
			for _, failure := range seenToFail(m, q) {
				next.failing = append(next.failing, gates.HIPVersion(failure.HIPVersion))
			}
			all = append(all, next)
		}
	}
	return all
}

// run writes a file, runs a command in its folder, and returns the output.
func run(t *testing.T, file, content string, command ...string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, file), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	process := exec.CommandContext(t.Context(), testrig.Need(t, command[0]), command[1:]...)
	process.Dir = dir
	output, err := process.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%.3000s", command, err, output)
	}
	return string(output)
}

const strictC = "cc -std=c99 -pedantic -Wall -Wextra -Wundef -Werror"

// interpreter says how to make a language print 1 or 0 for each gate under each version.
type interpreter struct {
	file, command string
	head, middle  string // before and after the gates' code; middle is unused if the code is repeated
	tail          string
	repeat        bool // the code must come again after each change of version
	version       func(gates.HIPVersion) string
	print         string // takes the gate's number
}

var interpreters = map[gates.Language]interpreter{
	gates.C: {
		file: "gate.c", command: strictC + " -E -P gate.c", repeat: true, print: "HIPMATRIX_T_%[1]d\n#undef HIPMATRIX_T_%[1]d\n",
		version: func(v gates.HIPVersion) string { return fmt.Sprintf("#undef HIP_VERSION\n#define HIP_VERSION %d\n", v) },
	},
	gates.CRuntime: {
		file: "gate.c", command: strictC + " gate.c && ./a.out", print: "printf(\"%%d\\n\", hipmatrix_t_%d());\n",
		head:    "#include <stdio.h>\nenum { hipSuccess };\nstatic int loaded;\nstatic int hipRuntimeGetVersion(int *v) { *v = loaded; return hipSuccess; }\n",
		middle:  "int main(void) {\n",
		tail:    "}\n",
		version: func(v gates.HIPVersion) string { return fmt.Sprintf("loaded = %d;\n", v) },
	},
	gates.CMake: {
		file: "gate.cmake", command: "cmake -Werror=dev -P gate.cmake", repeat: true, print: "if(HIPMATRIX_T_%d)\nmessage(1)\nelse()\nmessage(0)\nendif()\n",
		version: func(v gates.HIPVersion) string { return "set(hip_VERSION " + v.Dotted() + ")\n" },
	},
	gates.Python: {
		file: "gate.py", command: "python3 gate.py", repeat: true, print: "print(int(HIPMATRIX_T_%d))\n",
		head: "import types\ntorch = types.SimpleNamespace(version=types.SimpleNamespace())\n",
		version: func(v gates.HIPVersion) string {
			return "torch.version.hip = '" + v.Dotted() + []string{"", "-1a2b3c"}[v%2] + "'\n"
		},
	},
	gates.Go: {
		file: "gate.go", command: "go run gate.go", print: "show(hipmatrixT%d)\n",
		head:    "package main\nvar loaded int\nfunc show(gate func(int) bool) { if gate(loaded) { println(1) } else { println(0) } }\n",
		middle:  "func main() {\n",
		tail:    "}\n",
		version: func(v gates.HIPVersion) string { return fmt.Sprintf("loaded = %d\n", v) },
	},
	gates.Julia: {
		file: "gate.jl", command: "--startup-file=no --compile=min -O0 gate.jl", print: "println(Int(hipmatrix_t_%d()))\n",
		head:    "module HIP\nconst loaded = Ref(v\"0\")\nruntime_version() = loaded[]\nend\n",
		version: func(v gates.HIPVersion) string { return "HIP.loaded[] = v\"" + v.Dotted() + "\"\n" },
	},
}

func TestRealToolsAgreeWithTheGate(t *testing.T) {
	all := trials(t)
	var versions []gates.HIPVersion
	for _, version := range gates.Versions(nil) {
		versions = append(versions, version.HIP)
	}
	versions = append(slices.Compact(versions), 60443485, 80000000)
	for _, lang := range gates.Languages() {
		t.Run(string(lang), func(t *testing.T) {
			t.Parallel()
			in := interpreters[lang]
			if lang == gates.Julia {
				in.command = julia(t) + " " + in.command
			} else {
				testrig.Need(t, strings.Fields(in.command)[0])
			}
			var code, prints, program strings.Builder
			for i, trial := range all {
				code.WriteString(trial.Code(lang))
				fmt.Fprintf(&prints, in.print, i)
			}
			program.WriteString(in.head + map[bool]string{false: code.String() + in.middle}[in.repeat])
			for _, version := range versions {
				program.WriteString(in.version(version) + map[bool]string{true: code.String()}[in.repeat] + prints.String())
			}
			answers := strings.Fields(run(t, in.file, program.String()+in.tail, "sh", "-c", in.command))
			if len(answers) != len(versions)*len(all) {
				t.Fatalf("%d answers, want %d", len(answers), len(versions)*len(all))
			}
			for i, answer := range answers {
				version, trial := versions[i/len(all)], all[i%len(all)]
				coarse := lang == gates.CMake && version.Major() < 6 // where CMake's gate goes by major and minor
				if answer == "1" && slices.Contains(trial.failing, version) || !coarse && (answer == "1") != trial.Admits(gates.Version{HIP: version}) && trial.exact(lang) {
					t.Fatalf("%s on HIP %s:\n%s", answer, version.Dotted(), trial.Code(lang))
				}
			}
		})
	}
}

// julia returns the shell command that starts Julia: the host's, or else Debian 11's, the last that Debian packaged.
func julia(t *testing.T) string {
	if _, err := exec.LookPath("julia"); err == nil {
		return "julia"
	}
	testrig.Need(t, "mmdebstrap")
	root := filepath.Join(testrig.Cache(t), "test", "julia-bullseye")
	if err := cache.Fill(t.Context(), root, func(scratch string) error {
		return debianroot.Extract(t.Context(), debianroot.Params{Suites: []string{"bullseye"}}, []string{"julia"}, scratch)
	}); err != nil {
		t.Fatal(err)
	}
	// The host's libraries come first, since its C library goes with its loader.
	return fmt.Sprintf("LD_LIBRARY_PATH='/%[2]s:%[1]s/%[2]s' '%[1]s/usr/bin/julia'", root, debianroot.LibraryDir)
}

// exact reports whether the language can express every bound of the gate.
func (tr trial) exact(lang gates.Language) bool {
	return !strings.Contains(tr.Code(lang), "hip_VERSION cannot tell")
}

func TestPythonWithoutROCm(t *testing.T) {
	gate := derive(t, fixture.Matrix(nil, "5.7.1 pass", "6.4.3 fail", "7.2.4 pass"), gates.Question{})
	program := interpreters[gates.Python].head + "torch.version.hip = None\nprint(" + gate.Condition(gates.Python) + ")\n"
	if got := run(t, "gate.py", program, "python3", "gate.py"); got != "False\n" {
		t.Errorf("got %q", got)
	}
}

func TestGoIsFormatted(t *testing.T) {
	gate := derive(t, fixture.Matrix([]results.Case{{ID: "a/x", Claim: strings.Repeat("long words ", 30)}}, "5.2.3 fail", "5.7.1 pass", "6.4.3 fail", "7.2.4 pass"), gates.Question{})
	source := "package p\n\n" + gate.Code(gates.Go)
	if formatted, err := format.Source([]byte(source)); err != nil || string(formatted) != source {
		t.Errorf("gofmt (%v) would make\n%s\nof\n%s", err, formatted, source)
	}
}

// Debian's 5.x packages tell CMake x.y.0, and not the build number that their headers have.
func TestRealHeadersAndPackages(t *testing.T) {
	runtimes := testrig.Runtimes(t)
	var all []gates.Gate
	for pattern := range 1 << len(runtimes) {
		id := fmt.Sprintf("t/%d", pattern)
		var cells []string
		for i, runtime := range runtimes {
			cells = append(cells, runtime.Release+[]string{" fail", " pass"}[pattern>>i&1]+" case="+id)
		}
		all = append(all, derive(t, fixture.Matrix(nil, cells...), gates.Question{Cases: []string{id}}))
	}
	for i, runtime := range runtimes {
		packages, err := filepath.Glob(filepath.Join(runtime.Libraries(), "cmake", "hip", "hip-config-version.cmake"))
		if err != nil || len(packages) != 1 {
			t.Fatalf("%s has no CMake package: %v", runtime.Release, err)
		}
		c, cmake, want := gates.Header(all), fmt.Sprintf("include(%q)\nset(hip_VERSION ${PACKAGE_VERSION})\n", packages[0]), ""
		for pattern, gate := range all {
			c += fmt.Sprintf("HIPMATRIX_T_%d\n", pattern)
			cmake += gate.Code(gates.CMake) + fmt.Sprintf(interpreters[gates.CMake].print, pattern)
			want += fmt.Sprint(pattern >> i & 1)
		}
		for tool, output := range map[string]string{
			"cc":    run(t, "gate.c", c, append(strings.Fields(strictC), "-E", "-P", "-I", runtime.Include(), "gate.c")...),
			"cmake": run(t, "gate.cmake", cmake, "cmake", "-P", "gate.cmake"),
		} {
			if got := strings.Join(strings.Fields(output), ""); got != want {
				t.Errorf("%s with %s: %s, want %s", tool, runtime.Release, got, want)
			}
		}
	}
}

func TestCMakeCannotSplitAnOldSeries(t *testing.T) {
	gate := derive(t, fixture.Matrix(nil, "5.6.0 fail", "5.6.1 pass"), gates.Question{})
	if code := gate.Code(gates.CMake); !gate.Sound || gate.Condition(gates.CMake) != "" || !strings.Contains(code, "hip_VERSION cannot tell ROCm 5.6.1") {
		t.Errorf("got\n%s", code)
	}
}

func TestHeaderNamesDiffer(t *testing.T) {
	var all []gates.Gate
	for _, id := range []string{"a/b-c", "a-b/c", "a/b_c/é"} {
		all = append(all, derive(t, fixture.Matrix(nil, "7.2.4 pass case="+id), gates.Question{Cases: []string{id}}))
	}
	names := regexp.MustCompile(`#define (\w+) 1`).FindAllString(gates.Header(all), -1)
	if slices.Sort(names); len(slices.Compact(names)) != len(all) {
		t.Errorf("the macros are %q", names)
	}
}
