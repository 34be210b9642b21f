package config

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func load(t *testing.T, text string) (*Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), FileName)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestEveryMinorReleaseIsInTheNightlySet(t *testing.T) {
	c, err := Load("")
	if err != nil {
		t.Fatal(err)
	}
	var series []string
	for _, r := range c.Runtimes {
		if r.Sets[0] == "nightly" && r.Build == "amd" && r.Download > 0 {
			series = append(series, r.Release[:strings.LastIndex(r.Release, ".")])
		}
	}
	if got, want := strings.Join(series, " "), "5.2 5.3 5.4 5.5 5.6 5.7 6.0 6.1 6.2 6.3 6.4 7.0 7.1 7.2 7.14 10.0 10.1"; got != want {
		t.Errorf("the nightly set has %s, want %s", got, want)
	}
}

// Both files are frozen. The first uses every key of format 1, and the second is what the first release made of it.
// A later release may add settings, and must give the same value for each of these.
func TestFormat1(t *testing.T) {
	c, err := Load("testdata/format-1.toml")
	if err != nil {
		t.Fatal(err)
	}
	c.Path = "TESTDATA/" + filepath.Base(c.Path)
	for i := range c.Programs {
		c.Programs[i].Place = filepath.ToSlash(c.Programs[i].Place)
	}
	frozen, err := os.ReadFile("testdata/format-1.json")
	if err != nil {
		t.Fatal(err)
	}
	want := &Config{}
	decoder := json.NewDecoder(bytes.NewReader(frozen))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(want); err != nil {
		t.Fatal(err)
	}
	// The file leaves the GPUs of the quick set to hipmatrix.
	builtIn, err := Load("")
	if err != nil {
		t.Fatal(err)
	}
	want.SetGPUs["quick"] = builtIn.SetGPUs["quick"]
	want.Channels = builtIn.Channels // It leaves AMD's addresses to hipmatrix too.
	if diff := cmp.Diff(want, c, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAVirtualGPUMayNameItsDriver(t *testing.T) {
	const name = "virtual:gfx1101+kfd-1.14"
	c, err := load(t, "format = 1\n[set.quick]\ngpus = ['Virtual:gfx1101+KFD-1.14']\n[[gpu]]\nname = '"+name+"'\ndevices = 2")
	if err != nil {
		t.Fatal(err)
	}
	if spec := c.Virtual[name]; c.SetGPUs["quick"][0] != name || spec.KFD() != "1.14" || spec.Devices != 2 {
		t.Errorf("the set has %v, and the GPUs are %v", c.SetGPUs["quick"], c.Virtual)
	}
	_, err = load(t, "format = 1\n[set.quick]\ngpus = ['virtual:gfx1101+kfd-2.0']")
	if err == nil || !strings.Contains(err.Error(), FileName+":3: ") || !strings.Contains(err.Error(), "unknown driver") {
		t.Errorf("a driver that is not modelled gives %v", err)
	}
}

func TestInputAsPeopleTypeIt(t *testing.T) {
	const clean = "format = 1\n[set.quick]\ngpus = [\"virtual:gfx90a\"]\n[[rocm]]\nrelease = \"7.2.0\"\ndebian = \"sid + experimental\"\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	variants := []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", " \t\n  "), string(wide)}
	for from, spellings := range map[string][]string{
		`"7.2.0"`:              {`7.2`, `7.2 # a number`, `"7.2"`, `"v7.2"`, `'rocm-7.2.0'`, `" ROCm 7.2.0 "`},
		`["virtual:gfx90a"]`:   {`"virtual:gfx90a"`, `["Virtual:GFX90A"]`, `[" virtual:gfx90a:xnack- ",]`, "[\n'virtual:gfx90a:sramecc+:xnack-'\n]"},
		`"sid + experimental"`: {`["sid", "experimental"]`, `"Sid+experimental"`, `"experimental"`},
		"release":              {`"release"`},
	} {
		for _, spelling := range spellings {
			variants = append(variants, strings.Replace(clean, from, spelling, 1))
		}
	}
	want, err := load(t, clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range variants {
		got, err := load(t, text)
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		got.Path = want.Path
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q (-clean +got):\n%s", text, diff)
		}
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	const rocm = "format = 1\n[[rocm]]\nrelease = '5.7.1'\ndebian = 'trixie'\n[[rocm]]\n"
	const more = "\n[[rocm]]\nrelease = '9.9'\npath = 'x'\n" // the decoder alone would blame this one
	for text, want := range map[string]string{
		"":                                        ":1: the file does not say its version",
		"\nformat = 2\nnew = 1":                   ":2: the file has format 2",
		"format = 1\nmirorr = 'x'":                `:2: unknown key "mirorr" (did you mean "mirror"?)`,
		"format = 1\n\n[limts]":                   `:3: unknown key "limts" (did you mean "limits"?)`,
		"format = 1\n[limits]\ncall = 'soon'":     `:3: call: "soon" is not a length of time`,
		"format = 1\n[limits]\nmemory = 4":        `:3: memory: "4" is not a size`,
		"format = 1\nlimits = 3":                  `:2: limits must be a table`,
		"format = 1\n[rocm]\nrelease = '7.2'":     ":2: rocm must be an array of tables",
		"format = 1\n[set.nigtly]\ngpus = []":     `:2: no release is in the set "nigtly" (did you mean "nightly"?)`,
		"format = 1\n[set.quick]\ngpus = ['90a']": `:3: gpus: "90a" is not a GPU`,
		"format = 1 1 # x = 7.2.4":                ":1: expected a top-level item to end",
		"format = 1\nmirror = \nx = 1":            ":2: expected value",
		"format = 1\n[[variant]]\nname = 'v'\nenv = { ROCR_VISIBLE_DEVICES = 1 }":                ":4: ROCR_VISIBLE_DEVICES is set by hipmatrix",
		"format = 1\n[[case]]\nid = 'a/b'\nfile = 'absent.c'":                                    ":4: file: open ",
		"format = 1\nx = " + strings.Repeat("[", 100_000):                                        ":2: nested more than 16 deep",
		"format = 1\n" + strings.Repeat("a.", 100_000) + "a = 1":                                 ":2: nested more than 16 deep",
		strings.Repeat("#", 2<<20):                                                               " is larger than 1 MiB",
		"format = 1\nrocm = [\n{release = '7.2', path = 'x'},\n{release = '7.1', pth = 'x'},\n]": `:4: unknown key "pth"`,
		"format = 1\nrocm = [\n{release = 7.10, path = 'x'},\n]":                                 ":3: release = 7.10 is ambiguous",
		rocm + "release = 7.10\npath = 'x'" + more:                                               ":6: release = 7.10 is ambiguous",
		rocm + "release = 7.2.4\npath = 'x'" + more:                                              `:6: write the release in quotes: "7.2.4"`,
		rocm + "release = 'seven'\npath = 'x'" + more:                                            `:6: release: "seven" is not a ROCm release`,
		rocm + "relase = '7.2'\npath = 'x'" + more:                                               `:6: unknown key "relase" (did you mean "release"?)`,
		rocm + "release = '7.2'\npath = 7" + more:                                                ":7: path must be a string",
		rocm + "release = '7.2'\nimage = 'Not An Image'" + more:                                  ":7: image: invalid reference",
		rocm + "release = '7.2'\ndebian = 'sid; true'" + more:                                    ":7: debian must name a suite",
		rocm + "release = '7.2'" + more:                                                          ":5: a [[rocm]] needs exactly one of",
		rocm + "release = '5.7.1'\ndebian = 'forky'" + more:                                      `:6: 5.7.1 with the build "debian" is also on line 2`,
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), FileName+want) {
			t.Errorf("%.100q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	frozen, err := os.ReadFile("testdata/format-1.toml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(frozen))
	f.Add("format = 1\nrocm = [{release = 7.10, path = 'x'}]")
	placed := regexp.MustCompile(`^m(:\d+)?: `)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "file", "#") // or it would read whatever file the fuzzer names
		if _, err := parse("m", text, Config{}); err != nil && !placed.MatchString(err.Error()) {
			t.Errorf("an error without its place: %v", err)
		}
	})
}
