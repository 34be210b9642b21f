package gates_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/internal/fixture"
	"github.com/hipmatrix/hipmatrix/internal/prog/wrongbytes"
	"github.com/hipmatrix/hipmatrix/results"
)

func ask(t *testing.T, m *results.Matrix, q gates.Question, corners ...string) gates.Answer {
	t.Helper()
	if q.Cases == nil {
		q.Cases = []string{"a/x"}
	}
	answer, err := gates.Ask(m, gates.Topic{Name: "thing", Title: "The thing", Core: q.Cases, Corners: corners}, q)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestAnAnswerGivesTheGateAndTheCaveatsInsideIt(t *testing.T) {
	const old = " driver=+kfd-1.14 kfd=1.14"
	definitions := []results.Case{
		{ID: "a/x", Workaround: "a/plain"}, {ID: "a/wrong", Claim: "It is right", Workaround: "a/plain"},
		{ID: "a/dies", Workaround: "a/untested"}, {ID: "a/untested"},
	}
	m := fixture.Matrix(definitions,
		"5.2.3 hang call=hipFree", "5.3.0 hang call=hipFree", "5.7.1 pass", "6.4.3 pass", "7.2.4 pass kfd=1.17", "7.2.4 fail"+old,
		"5.2.3 crash case=a/outside", "5.7.1 pass case=a/outside",
		"5.2.3 fail case=a/wrong", "5.7.1 fail case=a/wrong", "6.4.3 fail case=a/wrong", "7.2.4 fail case=a/wrong",
		"5.7.1 crash case=a/dies", "5.7.1 pass case=a/dies arch=gfx1101", "7.2.4 fail case=a/late",
		"6.4.3 pass case=a/plain", "7.2.4 pass case=a/plain"+old)
	answer := ask(t, m, gates.Question{}, "a/outside", "a/wrong", "a/dies", "a/late")

	var got []string
	for _, caveat := range answer.Caveats {
		got = append(got, fmt.Sprint(caveat.Case, caveat.Releases, caveat.Workaround))
	}
	if diff := cmp.Diff([]string{"a/dies[5.7.1]", "a/wrong[5.7.1 6.4.3]a/plain"}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	code := strings.Join(strings.Fields(strings.ReplaceAll(answer.Code(gates.C), " * ", " ")), " ")
	for _, phrase := range []string{
		"hipmatrix: a/x The thing: yes from 5.7.1 to 6.4.3; on 7.2.4 it depends on the driver. 2 caveats inside the gate.",
		"No on 5.2.3 and 5.3.0: hang in hipFree (a/x).",
		"On 7.2.4, a/x fails with the driver's interface KFD 1.14 (Linux 6.5 to 6.8), and passes with 1.17 (Linux 6.12). Workaround:",
		"- 5.7.1, some GPUs or drivers: a/dies (crash)", "- 5.7.1, 6.4.3, 7.2.4: a/wrong (fail). Do not count on: It is right.",
		"- 7.2.4: a/late", "#if HIP_VERSION >= 50731921 && HIP_VERSION <= 60443484 #define HIPMATRIX_THING 1",
	} {
		if !strings.Contains(code, phrase) {
			t.Errorf("no %q in:\n%s", phrase, answer.Code(gates.C))
		}
	}
	if full := answer.FullCode(gates.C); !strings.Contains(full, "Assumed to pass") || !strings.Contains(full, "ROCm 5.7.1 on virtual:gfx90a: crash") {
		t.Errorf("the whole evidence is:\n%s", full)
	}
}

func TestAnAnswerWithManyCaveatsStaysShort(t *testing.T) {
	cells, corners := []string{"7.2.4 pass"}, []string{}
	for i := range 40 {
		corners = append(corners, fmt.Sprint("a/corner", i))
		cells = append(cells, "7.2.4 fail case="+corners[i])
	}
	answer := ask(t, fixture.Matrix(nil, cells...), gates.Question{}, corners...)
	if code := answer.Code(gates.C); strings.Count(code, "\n") > 26 || !strings.Contains(code, "and 28 more") || len(answer.Caveats) != 40 {
		t.Errorf("%d caveats in:\n%s", len(answer.Caveats), code)
	}
}

func TestAnAnswerIsNeverTrueOnAFailureOfItsCore(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 3))
	for range 500 {
		cells, q := randomCells(random), randomQuestion(random)
		m := fixture.Matrix(nil, cells...)
		answer := ask(t, m, q, []string{"a/x", "a/y"}[len(q.Cases):]...)
		text := answer.Code(gates.C) + answer.FullCode(gates.C)
		for _, failure := range seenToFail(m, q) {
			if answer.Admits(gates.Version{HIP: gates.HIPVersion(failure.HIPVersion)}) {
				t.Fatalf("true on %s\n%s\n%s", failure, strings.Join(cells, "\n"), text)
			}
		}
	}
}

func TestWrongBytesAreGraverThanOtherFailures(t *testing.T) {
	m := fixture.Matrix(nil, "6.4.3 pass", "7.2.4 pass",
		"7.2.4 fail case=a/status", "6.4.3 fail case=a/bytes", "6.4.3 crash case=a/dies")
	m.Of("a/bytes")[0].Reason = wrongbytes.Reason("p")
	var got []string
	for _, caveat := range ask(t, m, gates.Question{}, "a/status", "a/bytes", "a/dies").AllCaveats() {
		got = append(got, caveat.Case+": "+caveat.Failure)
	}
	if diff := cmp.Diff([]string{"a/dies: crash", "a/bytes: wrong bytes", "a/status: fail"}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
