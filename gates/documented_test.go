package gates_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/internal/fixture"
	"github.com/hipmatrix/hipmatrix/results"
)

// onQuickSet invents results from lines of a case and its outcomes on the four releases. "-" is no result.
func onQuickSet(definitions []results.Case, rows ...string) (*results.Matrix, []string) {
	var lines, ids []string
	for _, row := range rows {
		words := strings.Fields(row)
		ids = append(ids, words[0])
		for i, release := range []string{"5.2.3", "5.7.1", "6.4.3", "7.2.4"} {
			if words[i+1] != "-" {
				lines = append(lines, fmt.Sprintf("%s %s case=%s", release, words[i+1], words[0]))
			}
		}
	}
	return fixture.Matrix(definitions, lines...), ids
}

func bothGates(t *testing.T, m *results.Matrix, ids []string) (measured, documented gates.Gate) {
	t.Helper()
	measured, err := gates.Derive(m, gates.Question{Cases: ids})
	if err != nil {
		t.Fatal(err)
	}
	documented, err = gates.Derive(m, gates.Question{Cases: ids, Documented: true})
	if err != nil {
		t.Fatal(err)
	}
	return measured, documented
}

// unwrapped returns a gate's comment and code on one line.
func unwrapped(g gates.Gate) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(g.Code(gates.C), "\n *", " ")), " ")
}

func TestDocumentedGates(t *testing.T) {
	for _, test := range []struct {
		name                 string
		rows                 []string
		measured, documented string // the conditions, with V for HIP_VERSION
		says, documentedSays string
	}{
		{"an earlier fix", []string{"async/zero-size fail pass pass pass"}, "V >= 50731921", "V >= 50631061",
			"Documented, not measured: fixed in 5.6.0.", "Admitted only because of the documents: 5.6.0 to 5.6.1"},
		{"a window between passes", []string{"graph/captured-memset pass pass pass pass"},
			"V >= 50221153", "(V >= 50221153 && V <= 60499999) || V >= 70125424",
			"admits ROCm 7.0.0 to 7.0.2, untested, where graph/captured-memset is reported broken",
			"Left out only because of the documents: 7.0.0 to 7.0.2"},
		{"a window over a failure", []string{"copy/2d-default-kind pass fail pass pass"},
			"V == 50221153 || V >= 60443484", "(V >= 50221153 && V <= 50530202) || V >= 60140091", "", ""},
		{"a fix that may share its version with the break", []string{"graph/host-function missing pass pass pass"},
			"V >= 50731921", "(V >= 50422801 && V <= 60499999) || V >= 70125424", "admits ROCm 7.0.0 to 7.0.1,", ""},
		{"a failing release with the version of a pass", []string{"pointer/managed fail pass pass pass"},
			"V >= 50731921", "V >= 50731921", "admits ROCm 5.7.0, untested", "cannot tell that from a measured pass"},
		{"a contradicted fix", []string{"async/zero-size fail fail pass pass"}, "V >= 60443484", "V >= 60443484",
			"Conflict: async/zero-size is documented as fixed in 5.6.0. It does not pass on 5.7.1",
			"Holds from ROCm 6.4.3 on."},
		{"an undocumented regression", []string{"async/zero-size fail pass pass fail"},
			"V >= 50731921 && V <= 60443484", "V >= 50631061 && V <= 60443484", "",
			"assumed to fail, as the newest did"},
		{"a break after the last measurement", []string{"stream/query-destroyed pass pass pass -"},
			"V >= 50221153", "V >= 50221153 && V <= 60499999", "is reported broken",
			"as the documents have them failing"},
		{"no measured pass", []string{"async/zero-size fail - - -"}, "", "V >= 50631061", "", "as documented"},
		{"no evidence at all", []string{"managed/prefetch-heap skip skip skip skip"},
			"", "V >= 50731921 && V <= 60140092", "", ""},
		{"the later of two fixes",
			[]string{"async/zero-size fail pass pass pass", "pointer/malloc fail fail pass pass"},
			"V >= 60443484", "V >= 60032830", "pointer/malloc fixed in 6.0.0.", ""},
		{"beside a case that always passes", []string{"async/zero-size fail pass pass pass", "a/x pass pass pass pass"},
			"V >= 50731921", "V >= 50631061", "", ""},
		{"beside an undocumented fix", []string{"async/zero-size fail pass pass pass", "a/x fail pass pass pass"},
			"V >= 50731921", "V >= 50731921", "", ""},
		{"a user's case that cites a report", []string{"try/mine pass pass pass pass"},
			"V >= 50221153", "(V >= 50221153 && V <= 60499999) || V >= 70125424",
			"where try/mine is reported broken", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			mine := results.Case{ID: "try/mine", Reproducer: "// pytorch/pytorch#197017"}
			m, ids := onQuickSet([]results.Case{mine}, test.rows...)
			measured, documented := bothGates(t, m, ids)
			check := func(g gates.Gate, condition, says string) {
				if got := strings.ReplaceAll(g.Condition(gates.C), "HIP_VERSION", "V"); got != condition {
					t.Errorf("the condition is %q, want %q", got, condition)
				}
				if !strings.Contains(unwrapped(g), says) {
					t.Errorf("the comment lacks %q:\n%s", says, g.Code(gates.C))
				}
			}
			check(measured, test.measured, test.says)
			check(documented, test.documented, test.documentedSays)
		})
	}
}

func TestAnAnswerTellsOfReportsAboutItsCoreAndItsCorners(t *testing.T) {
	m, ids := onQuickSet(nil, "graph/host-function missing pass pass pass", "graph/captured-memset pass pass pass pass")
	answer, err := gates.Ask(m, gates.Topic{Name: "graphs", Core: ids[:1], Corners: ids[1:]}, gates.Question{})
	if err != nil {
		t.Fatal(err)
	}
	warnings := strings.Join(answer.Warnings, " ")
	for _, want := range []string{
		"where graph/host-function is reported broken", "graph/captured-memset on 7.0.0 to 7.0.2.",
	} {
		if !strings.Contains(warnings, want) {
			t.Errorf("%q lacks %q", warnings, want)
		}
	}
}

func TestDocumentedOn(t *testing.T) {
	m, ids := onQuickSet(nil, "graph/host-function missing pass pass pass")
	gate, _ := bothGates(t, m, ids)
	for release, want := range map[string]gates.Verdict{
		"5.2.3": gates.Unknown, "5.3.0": gates.Broken, "5.4.0": gates.Holds, "5.7.1": gates.Unknown,
		"6.0.0": gates.Unknown, "7.0.1": gates.Broken, "7.0.2": gates.Holds,
	} {
		if got, why := gate.DocumentedOn(release); got != want || (len(why) == 0) != (want == gates.Unknown) {
			t.Errorf("%s is %s because of %v, want %s", release, got, why, want)
		}
	}
}

// Whatever was measured, documents change the gate on no measured release, and it admits no documented failure unsaid.
func TestMeasurementsOutrankDocuments(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	ids := []string{
		"async/zero-size", "graph/host-function", "managed/prefetch-heap", "pointer/managed", "async/churn", "a/x",
	}
	for range 300 {
		var lines, asked []string
		for range 1 + random.IntN(2) {
			asked = append(asked, ids[random.IntN(len(ids))])
		}
		for _, version := range gates.Versions(nil) {
			if version.ROCm != "6.4.3" && (version.BuildUnknown || random.IntN(8) > 0) {
				continue
			}
			for _, id := range asked {
				outcome := []string{"pass", "pass", "pass", "fail", "skip", "error"}[random.IntN(6)]
				lines = append(lines, fmt.Sprintf("%s %s case=%s", version.ROCm, outcome, id))
			}
		}
		m := fixture.Matrix(nil, lines...)
		measured, documented := bothGates(t, m, asked)
		for _, version := range gates.Versions(m) {
			decided := slices.ContainsFunc(measured.Evidence, func(e gates.Evidence) bool {
				return e.ROCm == version.ROCm && (e.Verdict != gates.Unknown || e.Closed)
			})
			if decided && documented.Admits(version) != measured.Admits(version) {
				t.Fatalf("%q: the documents decide the measured %s:\n%s", lines, version.ROCm, documented.Code(gates.C))
			}
			verdict, _ := measured.DocumentedOn(version.ROCm)
			for _, g := range []gates.Gate{measured, documented} {
				if verdict == gates.Broken && g.Admits(version) &&
					!strings.Contains(unwrapped(g), "Warning: the condition admits") {
					t.Fatalf("%q: no word of %s:\n%s", lines, version.ROCm, g.Code(gates.C))
				}
			}
		}
	}
}

func TestADocumentedFixPromisesNothingWhereOneDriverFails(t *testing.T) {
	m := fixture.Matrix(nil, "6.4.3 pass case=vmm/reserve", "6.4.3 fail case=vmm/reserve driver=+kfd-1.14")
	gate, _ := bothGates(t, m, []string{"vmm/reserve"})
	if len(gate.Documented) == 0 || !strings.Contains(gate.Documented[0].Conflict, "only with some GPUs or drivers") {
		t.Errorf("documented: %+v, want a fix that holds only in part", gate.Documented)
	}
	if verdict, _ := gate.DocumentedOn("7.0.0"); verdict == gates.Holds {
		t.Error("the document vouches for the next release")
	}
}
