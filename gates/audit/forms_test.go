package audit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/gates/audit"
)

// examine audits one file.
func examine(t testing.TB, name, text string, p audit.Params) []audit.Condition {
	t.Helper()
	p.Paths = []string{filepath.Join(t.TempDir(), name)}
	if err := os.WriteFile(p.Paths[0], []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	report, err := audit.Run(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return report.Conditions
}

// only audits a file with one condition.
func only(t *testing.T, name, text string, p audit.Params) audit.Condition {
	t.Helper()
	conditions := examine(t, name, text, p)
	if len(conditions) != 1 {
		t.Fatalf("want one condition in\n%s\ngot %+v", text, conditions)
	}
	return conditions[0]
}

// pattern gives a digit for each of a few releases: 1 if the condition is true there.
func pattern(c audit.Condition) string {
	digits := ""
	for _, release := range []string{"5.2.3", "5.7.1", "6.0.0", "6.4.1", "6.4.3", "7.2.4", "10.0.0"} {
		digits += map[bool]string{true: "1", false: "0"}[slices.Contains(c.TrueOn, release)]
	}
	return digits
}

const torchTuple = `tuple(int(x) for x in torch.version.hip.split(".")[:2])`

func TestSpellings(t *testing.T) {
	for name, forms := range map[string]map[string]string{
		"a.cpp": {
			"#if HIP_VERSION >= 50'300'000":                                                        "0111111",
			"  #  if 60443484UL <= HIP_VERSION // why":                                             "0000111",
			"#if HIP_VERSION >= 50700000 && /* not */ HIP_VERSION < 6e7 - 0":                       "unparsed",
			"#if HIP_VERSION >= 50700000 && /* a\nb */ HIP_VERSION < 60400000":                     "0110000",
			"#if HIP_VERSION_MAJOR > 6 || \\\n (HIP_VERSION_MAJOR == 6 && HIP_VERSION_MINOR >= 4)": "0001111",
			"#if defined HIP_VERSION and not (HIP_VERSION_MAJOR == 6)":                             "1100011",
			"#if !defined(HIP_VERSION) || HIP_VERSION < 60000000":                                  "1100000",
			"#if HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= 604":                               "0001111",
			"#if HIP_VERSION / 100000 == 604":                                                      "0001100",
			"#if defined(USE_ROCM) && ROCM_VERSION >= 60402 || CUDA_VERSION >= 11020":              "0000111",
			"#if ROCM_VERSION_MAJOR >= 10":                                                         "0000001",
			"#if GOOGLE_CUDA || TF_ROCM_VERSION < 60000":                                           "1100000",
			"#if TORCH_HIP_VERSION < 702":                                                          "1111100",
			"#if __has_include(<a/b.h>) && CUPY_HIP_VERSION >= 402":                                "1111111",
			"#if BOOST_LANG_HIP >= BOOST_VERSION_NUMBER(5, 3, 0)":                                  "0111111",
			"#if PETSC_PKG_HIP_VERSION_GE(6, 4, 2)":                                                "0000111",
			"#define NEEDED 60400000\n#if HIP_VERSION >= NEEDED":                                   "0001111",
			"#ifdef A\n#elif HIP_VERSION_MAJOR == 7":                                               "0000011",
			"#define HAS_IT (HIP_VERSION >= 60000000)":                                             "0011111",
			"#define HAS_IT(x) HIP_VERSION >= 60000000":                                            "0011111",
			"if (ready && (HIP_VERSION_MAJOR < 6)) f(a < b);":                                      "1100000",
			"static_assert(HIP_VERSION_MAJOR >= 6, \"old\");":                                      "0011111",
			"CHECK(hipRuntimeGetVersion(&v));\nreturn v < 60000000 ? 1 : 2;":                       "1100000",
			"#if MY_HIP_VERSION > 3":                                                               "unparsed",
			"#if HIP_VERSION >= ELSEWHERE":                                                         "unparsed",
			"#if (HIP_VERSION >= 6":                                                                "unparsed",
			"#if HIP_VERSION >= ":                                                                  "unparsed",
			"#if HIP_VERSION / 0 > 1":                                                              "unparsed",
			"#if A ? B && HIP_VERSION_MAJOR > 5 : 0":                                               "unparsed",
			"#if 5 < HIP_VERSION_MAJOR < 7":                                                        "unparsed",
			"#if !HIP_VERSION_MAJOR == 6":                                                          "unparsed",
			"#if A & HIP_VERSION_MAJOR == 6":                                                       "unparsed",
		},
		"CMakeLists.txt": {
			"if(hip_VERSION VERSION_LESS 6.1)":                                                         "1110000",
			"IF (${hip_VERSION} VERSION_GREATER_EQUAL \"6.4.43484\")":                                  "0000111",
			"if(A)\nelseif(NOT \"${HIP_VERSION}\" # old\n VERSION_LESS 6 AND (B OR C))":                "0011111",
			"if(hip_VERSION_MAJOR EQUAL 5 OR hip_VERSION_MAJOR EQUAL 7 AND hip_VERSION_MINOR EQUAL 2)": "1000010",
			"if(\"${hip_VERSION_MAJOR}.${hip_VERSION_MINOR}\" VERSION_EQUAL 6.4)":                      "0001100",
			"if(DEFINED ROCM_VERSION AND ROCM_VERSION VERSION_GREATER 6.4.1)":                          "0000111",
			"if(ROCM_VERSION VERSION_GREATER_EQUAL \"60402\")":                                         "0000111",
			"set(OLDEST 6.0)\nif(MY_HIP_VERSION VERSION_LESS ${OLDEST})":                               "1100000",
			"if(${hip_version_string} VERSION_GREATER_EQUAL \"6.1.33591\")":                            "0001111",
			"if(hip_VERSION LESS 6.1)":                                                                 "unparsed",
			"if(hip_VERSION MATCHES \"^6\")":                                                           "unparsed",
		},
		"a.py": {
			"if " + torchTuple + " >= (6, 4):":                                                                                 "0001111",
			"if torch.version.hip is not None and " + torchTuple + " > (6, 4):":                                                "0000011",
			"ok = (5, 7) <= tuple(map(int, torch.version.hip.split('-')[0].split('.'))) < (6, 4)":                              "0110000",
			"v = " + torchTuple + "\n@skipIf(\n    v < (6,), reason='old')":                                                    "1100000",
			"v = " + torchTuple + "\nx = a if v[0] == 6 else b":                                                                "0011100",
			"if not int(torch.version.hip.split('.')[0]) >= 6:":                                                                "1100000",
			"if version.parse(torch.version.hip.split('-')[0]) >= version.parse('6.4'):":                                       "0001111",
			"s = str(torch.version.hip)\ns = s.split('-')[0]\nv = tuple(int(x) for x in s.split('.'))\nf(v=1)\nif v < (6, 0):": "1100000",
			"major, minor = map(int, torch.version.hip.split('.')[:2])\nif (major, minor) >= (6, 4):":                          "0001111",
			"a, b = (int(x) for x in torch.version.hip.split('.')[:2])\nif a == 6 and b > 0:":                                  "0001100",
			"v = float('.'.join(torch.version.hip.split('.')[:2]))\nif v >= 6.2:":                                              "unparsed",
			"IF 0 < CUPY_HIP_VERSION < 60000000:":                                                                              "1100000",
			"if torch.version.hip.startswith('6.'):":                                                                           "unparsed",
			"if mine(torch.version.hip, 2) > (6, 0):":                                                                          "unparsed",
		},
		"a.jl": {
			`if HIP.runtime_version() > v"6-"`:                                "0011111",
			"x = a' * b\nAMDGPU.HIP.runtime_version() ≥ v\"6.4\" && return 1": "0001111",
			"v = HIP.runtime_version()\nif v\"5.7\" ≤ v <\n v\"6.4\"\nend":    "0110000",
			"v = HIP.runtime_version()\nv.major > 6 ? a : b":                  "0000011",
			"@static if !(HIP.runtime_version().major == 6)":                  "1100011",
		},
	} {
		for text, want := range forms {
			c := only(t, name, text+"\n", audit.Params{})
			got := pattern(c)
			if c.Unparsed != "" {
				got = "unparsed"
			}
			if got != want || len(c.Findings) > 0 {
				t.Errorf("%s\n\tgot %s %s %v, want %s", text, got, c.Unparsed, c.Findings, want)
			}
		}
	}
}

func TestWhatIsNoCondition(t *testing.T) {
	for name, text := range map[string]string{
		"a.hip": `#if defined(HIP_VERSION) && HIP_VERSION > 0
#ifndef HIP_VERSION
// #if HIP_VERSION > 1 \
#if HIP_VERSION > 2
/* #if HIP_VERSION > 3 */
auto s = R"x(
#if HIP_VERSION > 4 )" )x";
out << "HIP_VERSION > 5" << HIP_VERSION << '"' << static_cast<int>(HIP_VERSION_MAJOR);
#if 0
#if HIP_VERSION > 6
#endif
#endif
hipRuntimeGetVersion(&v); cudaRuntimeGetVersion(&v); if (v < 11020) {}
`,
		"a.cmake": "#[=[\nif(hip_VERSION VERSION_LESS 1)\n]=]\nmessage(\"\nif(hip_VERSION VERSION_LESS 2)\")\nif(NOT DEFINED hip_VERSION OR hip_VERSION STREQUAL \"\")\n",
		"a.py":    "'''\nif torch.version.hip > '1':\n'''\nif torch.version.hip is None or torch.version.hip != None or n > 2: print(torch.version.hip)\nv = torch.version.hip\nv = 3\nv > 2\n",
		"a.jl":    "#= #= =#\nHIP.runtime_version() > v\"1\" =#\nCUDA.runtime_version() > v\"11\"\nprintln(HIP.runtime_version())\n",
	} {
		if conditions := examine(t, name, text, audit.Params{}); len(conditions) > 0 {
			t.Errorf("%s: %+v", name, conditions)
		}
	}
}

func TestAnUnknownBuildNumberIsNotGuessed(t *testing.T) {
	c := only(t, "a.c", "#if HIP_VERSION == 50422804\n", audit.Params{})
	if got := fmt.Sprint(c.TrueOn, c.MaybeOn); got != "[] [5.4.2 5.4.3]" || len(c.Findings) > 0 {
		t.Errorf("got %+v", c)
	}
}

// expect checks the findings of a file's last condition, each given as "kind: replacement".
func expect(t *testing.T, name, text string, p audit.Params, want ...string) audit.Condition {
	t.Helper()
	conditions := examine(t, name, text+"\n", p)
	if len(conditions) == 0 {
		t.Fatalf("no condition in %s", text)
	}
	c := conditions[len(conditions)-1]
	var got []string
	for _, finding := range c.Findings {
		got = append(got, fmt.Sprintf("%s: %s", finding.Kind, finding.Replacement))
	}
	if !slices.Equal(got, want) || c.Unparsed != "" {
		t.Errorf("%s\n\tgot  %q %s\n\twant %q\n\t%+v", text, got, c.Unparsed, want, c.Findings)
	}
	return c
}

var shorthand = strings.NewReplacer("MAJOR", "HIP_VERSION_MAJOR", "MINOR", "HIP_VERSION_MINOR", "VER ", "HIP_VERSION ")

// expectAll checks pairs of a C condition and its finding, if any.
func expectAll(t *testing.T, p audit.Params, pairs map[string]string) {
	t.Helper()
	for condition, finding := range pairs {
		expect(t, "a.c", "#if "+shorthand.Replace(condition), p, slices.DeleteFunc([]string{shorthand.Replace(finding)}, func(s string) bool { return s == "" })...)
	}
}

func TestLogic(t *testing.T) {
	expectAll(t, audit.Params{}, map[string]string{
		"VER >= 60000000 && VER < 50000000":                               "never-true: 0",
		"defined(A) || (MAJOR == 5 && MAJOR == 6)":                        "never-true: defined(A)",
		"MAJOR != 5 || MAJOR != 6":                                        "never-matters: 1",
		"defined(A) && VER >= 50000000 && VER >= 60000000":                "never-matters: defined(A) && VER >= 60000000",
		"MAJOR > 5 || MAJOR > 5":                                          "never-matters: MAJOR > 5",
		"(MAJOR > 5) || ((MAJOR > 5) && (MINOR >= 5))":                    "never-matters: (MAJOR > 5) || ((MAJOR == 5) && (MINOR >= 5))",
		"VER >= 50000000\n#elif VER >= 60000000":                          "never-true: 0",
		"MAJOR < 6\n#if defined(A) && MAJOR == 7":                         "never-true: 0",
		"MAJOR < 6\n#elif MAJOR >= 6 && MAJOR < 7":                        "",
		"defined(A) && MAJOR < 6\n#elif MAJOR < 6":                        "",
		"MAJOR < 6\n#endif\n#if MAJOR == 7":                               "",
		"MAJOR != 5 || (MAJOR == 5 && MINOR > 6)":                         "",
		"MAJOR > 6 || (MAJOR == 6 && MINOR >= 0)":                         "",
		"MAJOR > 5 || (MAJOR >= 5 && MINOR >= 3)":                         "",
		"defined(MAJOR) && defined(MAJOR) && defined(MINOR) && MAJOR > 5": "",
		"VER >= 60000000 || ROCM_VERSION >= 60000":                        "",
		"VER >= 60500000 && VER < 60600000":                               "", // never released, and not impossible
		"VER >= 90000000":                                                 "",
		"VER < 306":                                                       "",
		"MAJOR == 5 && MAJOR == 6 // hipmatrix: ignore":                   "",
	})
}

func TestOldest(t *testing.T) {
	p := audit.Params{Oldest: " rocm-6.2"}
	expectAll(t, p, map[string]string{
		"defined(MAJOR) && MAJOR < 6":                      "dead: 0",
		"defined(MAJOR) && MAJOR >= 6":                     "dead: defined(MAJOR)",
		"MAJOR == 5 || (MAJOR == 6 && MINOR == 2)":         "dead: (MAJOR == 6 && MINOR == 2)",
		"!(defined(A) && (MAJOR == 5 || VER >= 70000000))": "dead: !(defined(A) && VER >= 70000000)",
		"ROCM_VERSION >= 60200":                            "dead: defined(ROCM_VERSION)",
		"defined(USE_HIP) && MAJOR >= 6":                   "dead: defined(USE_HIP)",
		"CUDA || VER >= 50000000 && VER < 70000000":        "dead: CUDA || (defined(HIP_VERSION) && VER < 70000000)",
		"MAJOR != 5":                                     "dead: 1",
		"ROCM_VERSION >= 60201":                          "",
		"VER >= 60241134":                                "",
		"MAJOR < 6\n#error too old":                      "",
		"MAJOR >= 6\nint a;\n#else\n#error too old":      "",
		"MAJOR < 6\n#ifdef A\n#error not with A\n#endif": "dead: !(defined(MAJOR))",
	})
	expect(t, "a.cmake", "if(hip_VERSION VERSION_LESS 6.2)\n message(FATAL_ERROR old)", p)
	expect(t, "a.cmake", "if(A AND hip_VERSION VERSION_GREATER 6.1)\n message(new)", p, "dead: A AND DEFINED hip_VERSION")
	expect(t, "a.pyx", "IF CUPY_HIP_VERSION >= 310:", p, "dead: CUPY_HIP_VERSION > 0")
	expect(t, "a.py", "assert "+torchTuple+" >= (6, 2)", p)
	expect(t, "a.py", "if (6, 0) <= "+torchTuple+" < (7, 0):", p, "dead: "+torchTuple+" < (7, 0)")
	expect(t, "a.jl", `HIP.runtime_version() ≥ v"6" || error("old")`, p)
}

func TestEncodings(t *testing.T) {
	expectAll(t, audit.Params{}, map[string]string{
		"defined(A) && VER >= 60400001": "wrong-encoding: defined(A) && VER >= 60443483",
		"60400001 > VER ":               "wrong-encoding: VER < 60443483",
		"VER >= 60402":                  "wrong-encoding: VER >= 60443484",
		"VER >= 60400":                  "wrong-encoding: VER >= 60400000",
		"VER > 604":                     "wrong-encoding: VER >= 60500000",
		"VER >= 6":                      "wrong-encoding: VER >= 60000000",
		"VER >= 6020000":                "wrong-encoding: VER >= 60200000",
		"VER <= 50700000":               "wrong-encoding: VER < 50800000",
		"A || VER == 60200000":          "wrong-encoding: A || (VER >= 60200000 && VER < 60300000)",
		"VER >= 100000000":              "wrong-encoding: VER >= 71500000",
		"MAJOR >= 10":                   "wrong-encoding: VER >= 71500000",
		"VER >= 70000002":               "wrong-encoding: ",
		"ROCM_VERSION >= 60200000":      "wrong-encoding: ROCM_VERSION >= 60200",
		"ROCM_VERSION < 602":            "wrong-encoding: ROCM_VERSION < 60200",
		"TORCH_HIP_VERSION >= 60200":    "wrong-encoding: TORCH_HIP_VERSION >= 602",
		"TORCH_HIP_VERSION < 641 // fixed in ROCm 6.4.1":  "wrong-encoding: VER < 60443483",
		"MAJOR == 6 && HIP_VERSION_PATCH >= 2":            "wrong-encoding: MAJOR == 6 && ROCM_VERSION_PATCH >= 2",
		"BOOST_LANG_HIP >= BOOST_VERSION_NUMBER(5, 6, 1)": "wrong-encoding: VER >= 50631062",
		"VER > 60200000":  "",
		"VER <= 60299999": "",
	})
	c := expect(t, "a.c", "#if HIP_VERSION >= 50700001", audit.Params{}, "wrong-encoding: HIP_VERSION >= 50731921")
	if !strings.Contains(c.Findings[0].Message, "no HIP version tells it from 5.7.0") {
		t.Errorf("the message hides that 5.7.0 is admitted too: %s", c.Findings[0].Message)
	}
	expect(t, "a.cmake", "if(hip_VERSION VERSION_LESS 6.4.1)", audit.Params{}, "wrong-encoding: hip_VERSION VERSION_LESS 6.4.43483")
	expect(t, "a.cmake", "if(hip_VERSION VERSION_LESS 60200000)", audit.Params{}, "wrong-encoding: hip_VERSION VERSION_LESS 6.2")
	expect(t, "a.jl", `HIP.runtime_version() >= v"6.4.1"`, audit.Params{}, `wrong-encoding: HIP.runtime_version() >= v"6.4.43483"`)
	expect(t, "a.py", `if torch.version.hip >= "7.2":`, audit.Params{}, `wrong-encoding: tuple(map(int, torch.version.hip.split(".")[:2])) >= (7, 2)`)
}
