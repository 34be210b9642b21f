package gates_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/internal/fixture"
)

func TestAPrereleaseWarnsAndSetsNoBound(t *testing.T) {
	for _, c := range []struct {
		cells, condition, phrase string
		warnings                 int
	}{
		{
			"7.2.4 pass; 10.1.0a20260821 pass; 10.1.0a20260822 fail; 10.1.0a20260823 hang; 10.1.0a20260824 error",
			"HIP_VERSION >= 70253211", "Warning: the newest nightly, 10.1.0a20260823, breaks this gate (hang). " +
				"The condition stays as it is, since a prerelease sets no bound. " +
				"The last to pass is 10.1.0a20260821, and the first seen to fail is 10.1.0a20260822.", 1,
		},
		{
			"7.2.4 pass; 10.1.0a20260823 fail hip=70253211",
			"HIP_VERSION >= 70253211", "breaks this gate", 1,
		},
		{
			"7.2.4 pass; 10.1.0a20260822 fail; 10.1.0a20260823 pass",
			"HIP_VERSION >= 70253211", "the newest nightly, 10.1.0a20260823, passes", 0,
		},
		{
			"7.2.4 pass; 10.1.0rc1 fail; 10.2.0a20260901 pass",
			"HIP_VERSION >= 70253211", "the newest release candidate, 10.1.0rc1, breaks", 1,
		},
		{"7.2.4 pass; 10.0.0a20260501 fail; 10.0.0 pass", "HIP_VERSION >= 70253211", "Passes: 7.2.4, 10.0.0", 0},
		{"6.4.3 pass; 7.2.4 fail; 10.1.0a20260823 fail", "HIP_VERSION == 60443484", "does not pass (fail)", 0},
		{"7.2.4 fail; 10.1.0a20260823 pass", "", "it holds on no measured release", 0},
		{"10.1.0a20260823 pass", "", "only prereleases were measured", 0},
	} {
		gate := derive(t, fixture.Matrix(nil, strings.Split(c.cells, "; ")...), gates.Question{})
		if got := gate.Condition(gates.C); got != c.condition || len(gate.EarlyWarnings) != c.warnings {
			t.Errorf("%s gives %q, with the warnings %q", c.cells, got, gate.EarlyWarnings)
		}
		says(t, gate.Code(gates.C), c.phrase)
	}
}

func TestAnAnswerWarnsOfANightly(t *testing.T) {
	m := fixture.Matrix(nil, "7.2.4 pass", "7.2.4 pass case=a/corner",
		"10.1.0a20260823 fail", "10.1.0a20260823 crash case=a/corner")
	topic := gates.Topic{Name: "x", Title: "X", Core: []string{"a/x"}, Corners: []string{"a/corner"}}
	answer, err := gates.Ask(m, topic, gates.Question{})
	if err != nil || len(answer.Caveats) > 0 {
		t.Fatal(answer.Caveats, err)
	}
	says(t, answer.Code(gates.C), "X: yes from 7.2.4 on.", "breaks this gate (fail)", "breaks a/corner (crash)")
}

func TestBisectionFindsTheFirstBadOfTwentyNightlies(t *testing.T) {
	var nightlies []string
	for day := range 20 {
		nightlies = append(nightlies, fmt.Sprintf("10.1.0a202608%02d", day+1))
	}
	for _, known := range [][]string{{"7.2.4 skip"}, {"7.2.4 pass"}, {"7.2.4 fail"}, {"5.2.3 fail", "5.7.1 pass"}} {
		for firstBad := 1; firstBad < len(nightlies); firstBad++ {
			cells, candidates := slices.Clone(known), slices.Clone(nightlies)
			gate := derive(t, fixture.Matrix(nil, cells...), gates.Question{})
			for next, more := gate.Next(candidates); more; next, more = gate.Next(candidates) {
				outcome := map[bool]string{true: " pass", false: " fail"}[slices.Index(nightlies, next) < firstBad]
				cells = append(cells, next+outcome)
				gate = derive(t, fixture.Matrix(nil, cells...), gates.Question{})
			}
			boundaries := gate.Boundaries()
			last := boundaries[len(boundaries)-1]
			if last.Before.ROCm != nightlies[firstBad-1] || last.After.ROCm != nightlies[firstBad] || len(cells)-len(known) > 7 {
				t.Errorf("nightly %d is the first bad one, and %q gives %+v", firstBad, cells, last)
			}
		}
	}
}
