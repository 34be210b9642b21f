package gates_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/internal/fixture"
	"github.com/hipmatrix/hipmatrix/results"
)

func derive(t *testing.T, m *results.Matrix, q gates.Question) gates.Gate {
	t.Helper()
	if q.Cases == nil {
		q.Cases = []string{"a/x"}
	}
	gate, err := gates.Derive(m, q)
	if err != nil {
		t.Fatal(err)
	}
	return gate
}

// prose returns a gate's comment on one line.
func prose(gate gates.Gate) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(gate.Code(gates.Python), "#", "")), " ")
}

func TestScenarios(t *testing.T) {
	both := gates.Question{Cases: []string{"a/x", "a/y"}}
	for _, test := range []struct {
		name, cells string
		question    gates.Question
		condition   string // with V for HIP_VERSION
		follows     string
		says        []string
	}{
		{name: "fixed", cells: "5.2.3 fail; 5.7.1 pass; 7.2.4 pass", condition: "V >= 50731921", follows: "rocm",
			says: []string{"left out: 5.3.0 to 5.6.1 To settle: hipmatrix bisect a/x", "untested: 5.7.0, 6.0.0 to 7.2.3, 7.14.0 to 10.1.0",
				"newer than any tested are assumed to pass", "cannot leave out 5.7.0", "Rests on a virtual GPU"}},
		{name: "always held", cells: "5.2.3 pass; 7.2.4 pass", condition: "V >= 50221153"},
		{name: "never held", cells: "5.2.3 fail; 7.2.4 fail", says: []string{"holds on no measured release"}},
		{name: "regressed", cells: "5.2.3 pass; 6.4.3 pass; 7.2.4 crash call=exit", condition: "V >= 50221153 && V <= 60443484", follows: "rocm",
			says: []string{"ROCm 7.2.4: crash in exit", "assumed to fail"}},
		{name: "broken twice", cells: "5.2.3 hang; 5.7.1 pass; 6.0.0 missing; 6.1.0 pass; 6.4.3 pass; 7.0.0 flaky; 10.0.0 pass",
			condition: "V == 50731921 || (V >= 60140091 && V <= 60443484) || V >= 71526333", follows: "rocm"},
		{name: "no evidence is no failure", cells: "5.2.3 pass; 5.7.1 skip; 6.4.3 unsupported; 7.2.4 pass", condition: "V >= 50221153"},
		{name: "no evidence is no pass", cells: "5.2.3 skip; 6.4.3 error; 7.2.4 unsupported", says: []string{"hipmatrix run --case a/x", "a/x gave no evidence"}},
		{name: "CUDA is no evidence", cells: "6.4.3 pass; 0 fail cuda hip=13000", condition: "V >= 60443484"},
		{name: "CUDA alone", cells: "0 pass cuda hip=13000"},
		{name: "shared HIP version", cells: "5.7.0 fail; 5.7.1 pass; 6.0.0 pass", condition: "V >= 60032830", follows: "rocm",
			says: []string{"cannot tell ROCm 5.7.1, which passes, from 5.7.0"}},
		{name: "only a shared HIP version", cells: "7.2.1 pass; 7.2.4 fail", follows: "rocm", says: []string{"cannot tell ROCm 7.2.1 from a failing release"}},
		{name: "a measurement overrides the table", cells: "6.4.3 fail; 7.2.4 pass hip=70299001", condition: "V >= 70299001", follows: "rocm"},
		{name: "a failing release is closed under AMD's number too", cells: "6.4.2 pass; 6.4.3 fail hip=60400001; 7.0.0 pass", condition: "V >= 70051831", follows: "rocm"},
		{name: "a failure without any HIP version", cells: "6.4.3 pass; 9.9.9 fail", follows: "rocm"},

		{name: "by arch", cells: "6.4.3 pass; 7.2.4 pass; 7.2.4 fail arch=gfx1101", follows: "arch", says: []string{"depends on the arch, so check at run time"}},
		{name: "a crash cannot be checked at run time", cells: "7.2.4 pass; 7.2.4 crash arch=gfx1101", follows: "arch", says: []string{"so avoid the behaviour"}},
		{name: "by driver", cells: "6.4.3 pass driver=old; 7.2.4 fail driver=old; 7.2.4 pass driver=dkms", follows: "rocm driver", says: []string{"depends on the driver"}},
		{name: "arch or driver", cells: "7.2.4 fail driver=old arch=gfx1101; 7.2.4 pass driver=dkms", follows: "arch driver", says: []string{"cannot tell arch and driver apart"}},
		{name: "release or driver", cells: "6.4.3 fail driver=old; 7.2.4 pass driver=dkms", condition: "V >= 70253211", follows: "rocm driver",
			says: []string{"cannot tell rocm and driver apart"}},
		{name: "a failing GPU that was not measured again", cells: "5.7.1 fail; 6.4.3 fail arch=gfx1101; 7.2.4 pass", condition: "V >= 70253211", follows: "rocm",
			says: []string{"is no pass on 6.4.3 (debian) on virtual:gfx1101."}},
		{name: "an unselected release still closes", cells: "5.7.1 pass; 6.4.3 pass; 7.2.4 pass; 7.2.4 fail arch=gfx1101",
			question: gates.Question{Releases: []string{"6.4.3"}}, condition: "V == 60443484", follows: "arch"},

		{name: "hardware overrules a virtual failure", cells: "7.2.4 fail; 7.2.4 fail arch=gfx1101; 7.2.4 pass driver=dkms", condition: "V >= 70253211",
			says: []string{"Results disagree for a/x on 7.2.4: pass (debian build, gfx90a with dkms) counts"}},
		{name: "but not another arch's own", cells: "7.2.4 pass; 7.2.4 fail arch=gfx1101; 7.2.4 pass driver=dkms", follows: "arch"},
		{name: "hardware overrules a virtual pass", cells: "6.4.3 pass; 7.2.4 pass provisional; 7.2.4 fail driver=dkms arch=gfx1101", condition: "V == 60443484",
			follows: "rocm arch driver", says: []string{"Results disagree"}},
		{name: "AMD's pass overrules Debian's failure", cells: "7.2.4 fail; 7.2.4 pass build=amd", condition: "V >= 70253211", says: []string{"Results disagree"}},
		{name: "but not on another driver", cells: "7.2.4 fail driver=old; 7.2.4 pass build=amd driver=dkms", follows: "driver"},
		{name: "AMD's failure overrules Debian's pass, on hardware too", cells: "7.2.4 fail build=amd; 7.2.4 pass driver=dkms; 7.2.4 pass", says: []string{"holds on no measured release"}},
		{name: "equal builds", cells: "6.4.3 pass; 7.2.4 pass; 7.2.4 fail build=conda", condition: "V == 60443484", follows: "rocm", says: []string{"Results disagree"}},

		{name: "a profile that was not selected", cells: "7.2.4 pass; 7.2.4 fail driver=+vmm-fails", condition: "V >= 70253211", says: []string{"Not counted: a/x does not pass on 7.2.4"}},
		{name: "a selected profile", cells: "7.2.4 pass; 7.2.4 fail driver=+vmm-fails", question: gates.Question{Profiles: true}, follows: "driver"},
		{name: "hardware does not refute a what-if", cells: "7.2.4 pass driver=dkms; 7.2.4 fail driver=+vmm-fails", question: gates.Question{Profiles: true}, follows: "driver"},
		{name: "a variant's failure closes", cells: "6.4.3 pass; 7.2.4 pass driver=dkms; 7.2.4 fail variant=legacy", condition: "V == 60443484", follows: "rocm",
			says: []string{"fail under variant legacy"}},
		{name: "a question about a variant", cells: "6.4.3 fail variant=v; 7.2.4 pass variant=v", question: gates.Question{Variant: "v"}, condition: "V >= 70253211", follows: "rocm"},
		{name: "a variant's pass opens nothing", cells: "6.4.3 pass variant=v; 7.2.4 fail; 7.2.4 pass variant=v", says: []string{"Workaround: a/x passes on 7.2.4 (debian) on virtual:gfx90a, variant v"}},
		{name: "an outdated pass opens nothing", cells: "5.7.1 pass outdated; 6.4.3 pass", condition: "V >= 60443484", says: []string{"a/x has changed since some results on 5.7.1"}},
		{name: "an outdated failure closes", cells: "6.4.3 pass; 7.2.4 pass; 7.2.4 fail outdated arch=gfx1101", condition: "V == 60443484", follows: "rocm arch"},

		{name: "two cases", cells: "5.2.3 fail; 5.7.1 pass; 6.4.3 pass; 7.2.4 pass; 5.7.1 pass case=a/y; 6.4.3 pass case=a/y; 7.2.4 fail case=a/y",
			question: both, condition: "V >= 50731921 && V <= 60443484", follows: "rocm"},
		{name: "a bound needs every case", cells: "5.7.1 pass; 7.2.4 pass; 7.2.4 pass case=a/y", question: both, condition: "V >= 70253211",
			says: []string{"ROCm 5.7.1: a/y: no current result"}},
		{name: "one failure is enough", cells: "5.7.1 pass; 5.7.1 pass case=a/y; 6.4.3 fail case=a/y; 7.2.4 pass; 7.2.4 pass case=a/y",
			question: both, condition: "V == 50731921 || V >= 70253211", follows: "rocm"},
		{name: "a symbol", cells: "5.2.3 pass symbols=hipFree; 5.7.1 error symbols=hipFree,hipNew; 6.4.3 pass; 7.2.4 fail arch=gfx1101 symbols=hipNew",
			question: gates.Question{Cases: []string{"symbol:hipNew"}}, condition: "V >= 50731921", follows: "rocm", says: []string{"ROCm 5.2.3: missing"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			gate := derive(t, fixture.Matrix(nil, strings.Split(test.cells, ";")...), test.question)
			if got := strings.ReplaceAll(gate.Condition(gates.C), "HIP_VERSION", "V"); got != test.condition || gate.Sound != (got != "") {
				t.Errorf("condition %q, sound %v; want %q", got, gate.Sound, test.condition)
			}
			if got := strings.Join(gate.Follows, " "); got != test.follows || gate.Follows == nil {
				t.Errorf("follows %#v, want %q", gate.Follows, test.follows)
			}
			for _, phrase := range test.says {
				if !strings.Contains(prose(gate), phrase) {
					t.Errorf("the comment lacks %q:\n%s", phrase, gate.Code(gates.Python))
				}
			}
		})
	}
}

func TestWhatAGateRestsOn(t *testing.T) {
	for cells, want := range map[string][2]bool{ // virtual, provisional
		"7.2.4 pass":                                     {true, false},
		"6.4.3 pass; 7.2.4 pass provisional":             {true, true},
		"6.4.3 fail provisional; 7.2.4 pass driver=dkms": {true, true},
		"7.2.4 pass provisional; 7.2.4 pass driver=dkms": {false, false},
	} {
		gate := derive(t, fixture.Matrix(nil, strings.Split(cells, ";")...), gates.Question{})
		if got := [2]bool{gate.Virtual, gate.Provisional}; got != want {
			t.Errorf("%s: virtual and provisional are %v, want %v", cells, got, want)
		}
		for _, lang := range gates.Languages() {
			code := gate.Code(lang)
			if got := [2]bool{strings.Contains(code, "Rests on a virtual GPU"), strings.Contains(code, "needs hardware to confirm")}; got != want {
				t.Errorf("%s: the code does not tell what it rests on:\n%s", cells, code)
			}
		}
	}
}

func TestOnlyATestedWorkaroundIsOffered(t *testing.T) {
	definitions := []results.Case{{ID: "a/x", Workaround: "a/y"}}
	cells := []string{"7.2.4 pass", "7.2.4 fail arch=gfx1101", "6.4.3 fail arch=gfx1101", "7.2.4 pass case=a/y"}
	if gate := derive(t, fixture.Matrix(definitions, cells...), gates.Question{}); len(gate.Workarounds) > 0 {
		t.Errorf("offers %q, which never ran where the case fails", gate.Workarounds)
	}
	gate := derive(t, fixture.Matrix(definitions, append(cells, "7.2.4 pass case=a/y arch=gfx1101")...), gates.Question{})
	want := []string{"a/y (The claim of a/y) passes where a/x fails, but was not seen to on 6.4.3 (debian) on virtual:gfx1101."}
	if diff := cmp.Diff(want, gate.Workarounds); diff != "" || !strings.Contains(gate.Summary(), "use the tested workaround") {
		t.Errorf("%s\n%s", gate.Summary(), diff)
	}
}

func TestUnknownNames(t *testing.T) {
	m := fixture.Matrix(nil, "7.2.4 pass case=async/zero-size symbols=hipLaunchHostFunc")
	for name, want := range map[string]string{
		"async/zero-sise":          `did you mean "async/zero-size"`,
		"symbol:hipLaunchHostFunk": `did you mean "hipLaunchHostFunc"`,
		"symbol:":                  "no measured release exports",
	} {
		if _, err := gates.Derive(m, gates.Question{Cases: []string{name}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", name, err, want)
		}
	}
}

func TestVersions(t *testing.T) {
	table := gates.Versions(nil)
	if !slices.IsSortedFunc(table, func(a, b gates.Version) int { return int(a.HIP - b.HIP) }) {
		t.Error("the table's HIP versions fall somewhere")
	}
	m := fixture.Matrix(nil, "6.4.3 pass build=amd hip=60443999", "6.4.3 pass hip=60400001", "7.0.2 pass hip=70051832", "11.0.0 pass hip=80012345", "7.2.4 error hip=0")
	got := map[string]gates.Version{}
	for _, version := range gates.Versions(m) {
		got[version.ROCm] = version
	}
	for _, want := range []gates.Version{
		{ROCm: "6.4.3", HIP: 60443999, Measured: true},
		{ROCm: "6.4.4", HIP: 60443484, BuildUnknown: true},
		{ROCm: "7.0.2", HIP: 70051832, Measured: true},
		{ROCm: "7.2.4", HIP: 70253211},
		{ROCm: "10.0.0", HIP: 71526333},
		{ROCm: "11.0.0", HIP: 80012345, Measured: true},
	} {
		if got[want.ROCm] != want {
			t.Errorf("got %+v, want %+v", got[want.ROCm], want)
		}
	}
}
