package audit_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/audit"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const text = "#if HIP_VERSION_MAJOR > 6 || \\\n\tHIP_VERSION_MAJOR < 6\n#endif // é\n#if HIP_VERSION_MAJOR == 6"
	wide := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune(text)) {
		wide += string([]byte{byte(unit), byte(unit >> 8)})
	}
	for name, variant := range map[string]string{
		"mark.h": "\ufeff" + text, "crlf.H": strings.ReplaceAll(text, "\n", "\r\n"), "cr.h.in": strings.ReplaceAll(text, "\n", "\r"),
		"wide é.cu": wide, "latin-1.c": strings.ReplaceAll(text, "é", "\xe9"), "trailing.c": strings.ReplaceAll(text, "\\\n", "\\ \n"),
	} {
		got := ""
		for _, c := range examine(t, name, variant, audit.Params{}) {
			got += fmt.Sprintf("%d:%s ", c.Line, pattern(c))
		}
		if got != "1:1100011 4:0011100 " {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestWalk(t *testing.T) {
	root := filepath.Join(t.TempDir(), "my projéct [1]")
	for _, name := range []string{"src/a, b.cpp", ".git/old.c", "README.md"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("#if HIP_VERSION > 60200\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{root + "/loop": root, root + "/dangling.c": "nowhere", root + "-link": root} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	for _, paths := range [][]string{{root, root + "/src/", root + "/src/a, b.cpp"}, {root + "-link"}} {
		report, err := audit.Run(t.Context(), audit.Params{Paths: paths})
		if err != nil || report.Files != 1 || report.Findings() != 1 {
			t.Fatalf("%q: %+v, %v", paths, report, err)
		}
		var annotations strings.Builder
		if err := report.WriteGitHub(&annotations); err != nil || strings.Count(annotations.String(), "\n") != 1 || !strings.Contains(annotations.String(), "/src/a%2C b.cpp,line=1,") {
			t.Errorf("%s, %v", &annotations, err)
		}
	}
	for path, want := range map[string]string{root + "/absent": "no such file", t.TempDir(): "there are no C", os.DevNull: "neither a file nor a folder"} {
		if _, err := audit.Run(t.Context(), audit.Params{Paths: []string{path}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", path, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	const test = "HIP_VERSION_MAJOR > 5"
	for _, limit := range []struct{ name, text, want string }{
		{"deep.c", "#if " + strings.Repeat("(", 100) + test + strings.Repeat(")", 100), "nests more than 64"},
		{"not.c", "#if " + strings.Repeat("!", 100) + "(" + test + ")", "nests more than 64"},
		{"long.c", "#if " + strings.Repeat(test+" || ", 50_000) + "0", "more than 1000 tokens"},
		{"long.py", "if " + strings.Repeat("CUPY_HIP_VERSION > 5 or ", 50_000) + "0:", "more than 1000 tokens"},
		{"many.c", strings.Repeat("#if "+test+" ?\n", 50_000), "more than 2000 conditions"},
		{"knot.py", strings.Repeat(strings.Repeat("f(", 60)+strings.Repeat("torch.version.hip,", 200)+strings.Repeat(")", 60)+"\n", 500), "rest of the file was not read"},
		{"big.c", strings.Repeat(" ", 8<<20) + "\n", "larger than 8 MiB"},
		{"notes.txt", "#if " + test, "name does not say"},
	} {
		conditions := examine(t, limit.name, limit.text, audit.Params{})
		if !slices.ContainsFunc(conditions, func(c audit.Condition) bool { return strings.Contains(c.Unparsed, limit.want) }) {
			t.Errorf("%s: none of %d conditions says %q", limit.name, len(conditions), limit.want)
		}
	}
}

func randomCondition(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	switch operator := pick(" < ", " <= ", " > ", " >= ", " == ", " != "); {
	case depth > 0 && random.IntN(4) > 0:
		return fmt.Sprintf(pick("%s", "(%s)", "(%s)", "!(%s)"), randomCondition(random, depth-1)+pick(" && ", " || ")+randomCondition(random, depth-1))
	case random.IntN(8) == 0:
		return pick("defined(A)", "!defined A", "B")
	default:
		return pick("HIP_VERSION_MAJOR"+operator+pick("5", "6", "7"), pick("0", "2", "4")+operator+"HIP_VERSION_MINOR",
			"HIP_VERSION"+operator+pick("50731921", "60443483", "70253211"), "HIP_VERSION / 100000 % 100 + 1"+operator+"3")
	}
}

// The preprocessor is the judge of where a condition is true, and of whether a simpler one means the same.
func TestAgainstThePreprocessor(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 4))
	file := ""
	for range 150 {
		file += "#if " + randomCondition(random, 3) + "\n#endif\n"
	}
	const oldest = "6.0.0"
	conditions := examine(t, "a.c", file, audit.Params{Oldest: oldest})
	var program strings.Builder
	replaced := 0
	for i, version := range slices.DeleteFunc(gates.Versions(nil), func(v gates.Version) bool { return v.BuildUnknown }) {
		fmt.Fprintf(&program, "#define HIP_VERSION %d\n#define HIP_VERSION_MAJOR %d\n#define HIP_VERSION_MINOR %d\n#define B %d\n%s\n",
			version.HIP, version.HIP.Major(), version.HIP.Minor(), i&1, []string{"#define A", ""}[i>>1&1])
		for _, c := range conditions {
			if !strings.Contains(c.Text, "defined") && !strings.Contains(c.Text, "B") {
				fmt.Fprintf(&program, "#if !!(%s) != %d\nmisread on %s: %[1]q\n#endif\n", c.Text, map[bool]int{true: 1}[slices.Contains(c.TrueOn, version.ROCm)], version.ROCm)
			}
			for _, finding := range c.Findings {
				if !strings.Contains(finding.Message, "probably meant") && (finding.Kind != audit.Dead || results.CompareReleases(version.ROCm, oldest) >= 0) {
					fmt.Fprintf(&program, "#if !(%s) != !(%s)\ndiffer on %s: %[1]q %[2]q\n#endif\n", c.Text, finding.Replacement, version.ROCm)
					replaced++
				}
			}
		}
		program.WriteString("#undef HIP_VERSION\n#undef HIP_VERSION_MAJOR\n#undef HIP_VERSION_MINOR\n#undef A\n#undef B\n")
	}
	preprocessor := exec.CommandContext(t.Context(), testrig.Need(t, "cc"), "-E", "-P", "-")
	preprocessor.Stdin = strings.NewReader(program.String())
	if output, err := preprocessor.CombinedOutput(); err != nil || strings.TrimSpace(string(output)) != "" || replaced < 1000 {
		t.Errorf("%v after %d replacements:\n%.2000s", err, replaced, output)
	}
}

// FuzzAudit takes odd text through every check.
func FuzzAudit(f *testing.F) {
	names := []string{"a.c", "a.cmake", "a.py", "a.jl"}
	for i, seed := range []string{
		"// hipmatrix: async/null\n#if defined(A) && (HIP_VERSION_MAJOR * 100 + 1 >= 602 || HIP_VERSION == BOOST_VERSION_NUMBER(5, 7, 1))\nhipFreeAsync(R\"(\n)\");\n#elif PETSC_PKG_HIP_VERSION_GE(5,2,0)\n#error\n#endif",
		"set(A 6.1) #[[ ]]\nif(NOT ${hip_VERSION} VERSION_LESS \"${A}\" OR ROCM_VERSION_MAJOR EQUAL 6)",
		"v = " + torchTuple + "\nif not (6, 1) <= v[:2] < (7, 0, 1) or f(torch.version.hip, 1) >= '6': raise",
		"v = HIP.runtime_version() #= =#\n!(v ≥ v\"6-\") && v.minor' == 2 || error()",
	} {
		f.Add(uint8(i), seed)
	}
	p := measured()
	p.Oldest = "5.7"
	f.Fuzz(func(t *testing.T, language uint8, text string) {
		for _, c := range examine(t, names[int(language)%len(names)], text, p) {
			if c.Line < 1 || c.Line > len(text)+1 || c.TrueOn == nil || c.Findings == nil || c.Unparsed != "" && len(c.TrueOn)+len(c.Findings) > 0 {
				t.Errorf("malformed: %+v", c)
			}
		}
	})
}

// FuzzOldest checks the parser of releases: what it accepts survives being written out and read again.
func FuzzOldest(f *testing.F) {
	for _, seed := range []string{"7.2", " v7.2.4 ", "ROCm-6.4.3", "7.14", "6", "7.2.4.1", "999.999.999", "٧.٢"} {
		f.Add(seed)
	}
	path := filepath.Join(f.TempDir(), "a.c")
	if err := os.WriteFile(path, nil, 0o644); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		release, malformed := results.ParseRelease(text)
		if again, err := results.ParseRelease(release.String()); malformed == nil && (err != nil || !release.Covers(again)) {
			t.Errorf("%q reads as %v, and that as %v, %v", text, release, again, err)
		}
		known := malformed == nil && slices.ContainsFunc(gates.Versions(nil), func(v gates.Version) bool {
			other, _ := results.ParseRelease(v.ROCm)
			return release.Covers(other)
		})
		if _, err := audit.Run(t.Context(), audit.Params{Paths: []string{path}, Oldest: text}); (err == nil) != (known || text == "") {
			t.Errorf("%q: %v", text, err)
		}
	})
}
