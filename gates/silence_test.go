package gates_test

import (
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/internal/fixture"
	"github.com/hipmatrix/hipmatrix/results"
)

// scenario is a matrix in the fixture's words, with the gate that it must give.
type scenario struct {
	name, cells string
	question    gates.Question
	condition   string // with V for HIP_VERSION
	says, omits []string
}

func (s scenario) check(t *testing.T) {
	definitions := []results.Case{{ID: "a/x", Workaround: "a/y"}}
	gate := derive(t, fixture.Matrix(definitions, strings.Split(s.cells, ";")...), s.question)
	if got := strings.ReplaceAll(gate.Condition(gates.C), "HIP_VERSION", "V"); got != s.condition {
		t.Errorf("condition %q, want %q", got, s.condition)
	}
	for _, phrase := range s.says {
		if !strings.Contains(prose(gate), phrase) {
			t.Errorf("the comment lacks %q:\n%s", phrase, gate.Code(gates.Python))
		}
	}
	for _, phrase := range s.omits {
		if strings.Contains(prose(gate), phrase) {
			t.Errorf("the comment says %q:\n%s", phrase, gate.Code(gates.Python))
		}
	}
}

func TestAReleaseThatWasTriedIsNeverCalledUntested(t *testing.T) {
	rtc := gates.Question{Cases: []string{"symbol:hiprtcVersion"}}
	for _, s := range []scenario{
		{name: "an error on the newest", cells: "6.4.3 pass; 7.2.4 error reason=killed", condition: "V == 60443484",
			says:  []string{"ROCm 7.2.4: error (killed), so left out", "are left out, as the newest is", "To settle"},
			omits: []string{"to 10."}},
		{name: "an error between passes", cells: "5.7.1 pass; 6.4.3 error; 7.2.4 pass", condition: "V == 50731921 || V >= 70253211"},
		{name: "an error of one case", cells: "6.4.3 pass; 6.4.3 pass case=a/y; 7.2.4 pass; 7.2.4 error case=a/y",
			question: gates.Question{Cases: []string{"a/x", "a/y"}}, condition: "V == 60443484"},
		{name: "an error outside the question", cells: "6.4.3 pass; 7.2.4 error",
			question: gates.Question{Releases: []string{"6.4.3"}}, condition: "V == 60443484"},
		{name: "an error on an unknown release", cells: "6.4.3 pass; 7.2.4 pass; 99.0.0 error", condition: "V >= 60443484 && V <= 70253211"},
		{name: "an error after an outdated pass", cells: "6.4.3 pass; 7.2.4 pass outdated; 7.2.4 error", condition: "V == 60443484"},
		{name: "an error beside a pass", cells: "7.2.4 pass; 7.2.4 error arch=gfx1101", condition: "V >= 70253211",
			says: []string{"gave no evidence there on virtual:gfx1101: error"}},
		{name: "an error under a profile", cells: "6.4.3 pass; 7.2.4 error driver=+slow", condition: "V >= 60443484"},
		{name: "an error with a pass's HIP version", cells: "7.2.1 error; 7.2.4 pass", says: []string{"tried in vain"}},
		{name: "a crash before an edit", cells: "6.4.3 pass; 7.2.4 crash call=hipFree outdated; 7.2.4 skip", condition: "V == 60443484",
			says: []string{"ROCm 7.2.4: skip after crash in hipFree under an earlier definition"}},
		{name: "a skip", cells: "6.4.3 pass; 7.2.4 skip reason=busy", condition: "V >= 60443484",
			says: []string{"untested: 6.4.2, 6.4.4 to 7.2.3, 7.", "though tried without evidence: 7.2.4: skip (busy)"}},
		{name: "no queue", cells: "6.4.3 unsupported driver=in-tree reason=no-queue; 7.2.4 pass driver=in-tree", condition: "V >= 70253211",
			says: []string{"nothing runs in 6.4.3 (debian) on gfx90a with in-tree: no-queue"}},
		{name: "a library that was not read", cells: "5.2.3 pass symbols=hipFree,hiprtcVersion; 7.2.4 pass symbols=hipFree",
			question: rtc, condition: "V >= 50221153", says: []string{"lacks libhiprtc"}, omits: []string{"missing"}},
		{name: "C++ names that were not read", cells: "5.2.3 pass symbols=hipFree; 6.4.3 pass symbols=hipExtModuleLaunchKernel",
			question: gates.Question{Cases: []string{"symbol:hipExtModuleLaunchKernel"}}, condition: "V >= 60443484", omits: []string{"missing"}},
		{name: "a library that was read", cells: "5.2.3 pass symbols=hiprtcVersion; 7.2.4 pass symbols=hipFree,hiprtcOther",
			question: rtc, condition: "V == 50221153"},
	} {
		t.Run(s.name, s.check)
	}
}

func TestDriversAndModelsOfTheVirtualGPU(t *testing.T) {
	const old = " driver=+kfd-1.14 kfd=1.14"
	for _, s := range []scenario{
		{name: "an old interface", cells: "7.2.4 pass kfd=1.17; 7.2.4 fail" + old + "; 7.2.4 pass case=a/y" + old,
			says: []string{
				"depends on the driver, so use the tested workaround", "Workaround: a/y", "the failure of a/x follows the driver",
				"fails with the kernel interface KFD 1.14 (Linux 6.5 to 6.8), and passes with 1.17 (Linux 6.12)",
			}},
		{name: "and another arch", cells: "7.2.4 pass kfd=1.17 arch=gfx1101; 7.2.4 fail" + old, says: []string{"may follow the driver"}},
		{name: "one interface", cells: "7.2.4 pass kfd=1.17; 7.2.4 fail kfd=1.17 arch=gfx1101", omits: []string{"KFD"}},
		{name: "hardware with a newer interface", cells: "7.2.4 pass driver=dkms kfd=1.18; 7.2.4 fail" + old,
			says: []string{"follows the driver", "passes with 1.18."}},
		{name: "hardware with the same interface", cells: "7.2.4 pass driver=in-tree kfd=1.14; 7.2.4 fail" + old, condition: "V >= 70253211"},
		{name: "the former model's failure, then a skip", cells: "6.4.3 pass; 7.2.4 fail model=rocr; 7.2.4 skip", condition: "V >= 60443484",
			omits: []string{"former"}},
		{name: "the former model's pass on another arch", cells: "6.4.3 pass model=rocr; 7.2.4 pass model=rocr arch=gfx1101; 7.2.4 fail",
			condition: "V == 60443484", says: []string{"Results of a/x on 6.4.3 come from the former virtual GPU"}},
	} {
		t.Run(s.name, s.check)
	}
}
