package baseline

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/hipmatrix/hipmatrix/results"
)

type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func frozen(t tester) string {
	text, err := os.ReadFile("testdata/format1.toml")
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(text)
}

func mustParse(t tester, text string) *Baseline {
	t.Helper()
	b, err := parse("b.toml", text)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return b
}

// meaning spells out what a baseline expects in each cell.
func meaning(b *Baseline) []string {
	var lines []string
	for _, c := range b.cells {
		line := fmt.Sprintf("%s, %s, %v:", c, c.Driver, c.hosts)
		for _, id := range b.cases {
			line += " " + b.expected(id, c).String() + ";"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestABaselineOfFormat1OpensWhole(t *testing.T) {
	b := mustParse(t, frozen(t))
	want := []string{
		"6.4.3 (amd) on gfx90a with amdgpu-dkms 6.12.12, variant xnack, amdgpu-dkms 6.12.12, [bench-7 bench-8]: crash in hipMemcpyAsync; missing; hang;",
		"7.2.4 (amd) on gfx90a with amdgpu-dkms 6.12.12, variant xnack, amdgpu-dkms 6.12.12, [bench-7 bench-8]: crash in hipMemcpyAsync; flaky; skip;",
		"5.2.3 (debian) on virtual:gfx1101+vmm-fails, virtual+vmm-fails, [hosted]: unsupported; unsupported; unsupported;",
		"6.4.3 (debian) on virtual:gfx1101+vmm-fails, virtual+vmm-fails, [hosted]: crash in hipMemcpyAsync; missing; pass;",
		"7.2.4 (debian) on virtual:gfx1101+vmm-fails, virtual+vmm-fails, [hosted]: crash in hipMemcpyAsync; fail; unknown;",
	}
	if diff := cmp.Diff(want, meaning(b)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	_, body, _ := strings.Cut(frozen(t), "format = ")
	if got := string(b.Text()); !strings.HasSuffix(got, body) {
		t.Errorf("it is written back as\n%s", got)
	}
}

func TestAnyMatrixSurvivesItsFileAndAgreesWithIt(t *testing.T) {
	endings := []string{"pass", "pass", "fail", "fail", "crash in exit", "hang in a \"b\" in c", "missing", "pass/fail", "unsupported", "unsupported", "skip", "error", ""}
	places := []string{"gfx90a in-tree 6.8", "gfx90a In-Tree 6.8", "gfx90a built on é", "virtual:gfx90a", "virtual:gfx90a+vmm-fails"}
	rapid.Check(t, func(t *rapid.T) {
		n := night{measured("a 7.0.0 gfx942", "pass")}
		for _, release := range []string{"6.4.1", "6.4.10"} {
			for _, place := range rapid.SliceOfDistinct(rapid.SampledFrom(places), rapid.ID).Draw(t, "places") {
				host := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "host")
				if drawn := rapid.SliceOfN(rapid.SampledFrom(endings), 3, 3).Draw(t, "endings"); strings.Join(drawn, "") != "" {
					n = append(n, measured(host+" "+release+" "+place, drawn...))
				}
			}
		}
		matrix := n.matrix()
		written := From(matrix)
		read := mustParse(t, string(written.Text()))
		if diff := cmp.Diff(meaning(written), meaning(read)); diff != "" {
			t.Fatalf("-written +read:\n%s\n%s", diff, written.Text())
		}
		if c := read.Judge(matrix, true); len(c.Differences)+len(c.NewCells)+len(c.ChangedCells) > 0 || c.Incomplete() || slices.ContainsFunc(matrix.Results, read.Differs) {
			t.Fatalf("the matrix differs from its own baseline: %+v", c)
		}
	})
}

func TestABaselineAsPeopleTypeIt(t *testing.T) {
	text := frozen(t)
	for _, variant := range []string{
		"\ufeff" + strings.ReplaceAll(text, "\n", " \r\n"),
		strings.ReplaceAll(text, `"`, "'"),
		strings.ReplaceAll(text, "7.2.4", "rocm-7.2.4"),
		strings.ReplaceAll(text, `"6.4.3, 7.2.4"`, `" v6.4 ,7.2"`),
		strings.ReplaceAll(text, "gfx90a", "GFX90A"),
		strings.ReplaceAll(text, `gpu = "gfx90a"`, `gpu = " gfx90a:sramecc+:xnack- "`),
		strings.NewReplacer(" on ", "  ON ", `"crash in`, `" Crash  IN`, `"sample/free"`, `"sample/free "`).Replace(text),
		strings.ReplaceAll(text, `"Reported upstream"`, `"[[[[[[[[[[ a.b.c.d.e.f.g.h.i.j" # {{{{{{{{{{`),
	} {
		if diff := cmp.Diff(meaning(mustParse(t, text)), meaning(mustParse(t, variant))); diff != "" {
			t.Errorf("%s\n-want +got:\n%s", variant, diff)
		}
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	text := frozen(t)
	with := func(old, replacement string) string { return strings.Replace(text, old, replacement, 1) }
	for _, test := range []struct{ text, want string }{
		{"", ":1: the file does not say its version"},
		{"format = 1", ":1: the baseline needs both cases and cells"},
		{with("format = 1", "format = 3\nnovel = 1"), ":3: the file has format 3"},
		{with("format = 1", `format = "one"`), `:3: format must be a whole number`},
		{with("driver =", "drivr ="), `:13: unknown key "drivr" (did you mean "driver"?)`},
		{with(`["6.4.3", "7.2.4"]`, "[7.10]"), `:16: rocm must be a list of strings, each in quotes`},
		{with(`["6.4.3", "7.2.4"]`, "[7.2.4]"), `:16: write the release in quotes: "7.2.4"`},
		{with(`["6.4.3", "7.2.4"]`, `["seven"]`), `:16: "seven" is not a ROCm release`},
		{with(`["6.4.3", "7.2.4"]`, `[]`), ":11: these cells have no release"},
		{with(`["5.2.3"]`, `["6.4.3"]`), ":22: the cell"},
		{with(`known."sample/free"`, `known."sample/fre"`), `:29: the case "sample/fre" is not in the list of cases (did you mean "sample/free"?)`},
		{with("note =", "notes ="), `:26: unknown key "notes" (did you mean "note"?)`},
		{with(`"6.4.3" = "missing"`, `6.4.3 = "missing"`), `:30: "6" must be part of a line like`},
		{with(`"6.4.3" = "missing"`, `"6.4.2" = "missing"`), `:30: no release matches "6.4.2" (did you mean "6.4.3"?)`},
		{with(`"missing"`, `"mising"`), `:30: "mising" cannot be expected (did you mean "missing"?)`},
		{with(`"missing"`, `"fail in hipFree"`), ":30: only a crash or a hang names a call"},
		{with(`"missing"`, "\"missing\"\n\"v6.4\" = \"fail\""), `:31: another line expects "missing"`},
		{with("on gfx90a xnack", "on gfx90a xnak"), `:31: no table of cells is named "gfx90a xnak" (did you mean "gfx90a xnack"?)`},
		{with(`[known."sample/copy"]`, "<<<<<<< HEAD"), ":25: "},
		{with(`[known."sample/copy"]`, "[known]\n\"sample/copy\" = \"fail\"\n[known.x]"), `:26: "sample/copy" must be a table`},
		{text + "x = " + strings.Repeat("{a=", 50_000), ":38: nested more than 16 deep"},
		{text + strings.Repeat("a.", 50_000) + "a = 1", ":38: nested more than 16 deep"},
	} {
		_, err := parse("b.toml", test.text)
		if err == nil || !strings.HasPrefix(err.Error(), "b.toml:") || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got the error %v, want one with %q", err, test.want)
		}
	}
}

func TestAHugeBaselineIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "b.toml")
	if err := os.WriteFile(path, []byte(frozen(t)+strings.Repeat(" ", maxFile)), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); err == nil || err.Error() != path+" is larger than 1 MiB" {
		t.Errorf("got the error %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(frozen(f))
	f.Fuzz(func(t *testing.T, text string) {
		b, err := parse("b.toml", text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "b.toml:") {
				t.Fatalf("the error names no place: %v", err)
			}
			return
		}
		if c := b.Judge(&results.Matrix{}, true); len(c.VanishedCells) != len(b.cells) {
			t.Fatalf("an empty run misses %d of %d cells", len(c.VanishedCells), len(b.cells))
		}
	})
}
