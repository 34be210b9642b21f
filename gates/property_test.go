package gates_test

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/internal/fixture"
	"github.com/hipmatrix/hipmatrix/results"
)

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

// randomCells invents results for two cases. Each trait is off in most matrices, so that many have a sound gate.
func randomCells(random *rand.Rand) []string {
	var traits []string
	for _, trait := range []string{"arch=gfx1101", "build=amd", "build=conda", "driver=dkms", "driver=old", "driver=+slow", "variant=v", "outdated", "cuda", "provisional"} {
		if random.IntN(4) == 0 {
			traits = append(traits, trait)
		}
	}
	cells := []string{"4.5.0 error", "4.5.0 error case=a/y"}
	for range 1 + random.IntN(8) {
		release := pick(random, "5.2.0", "5.2.3", "5.6.0", "5.6.1", "5.7.0", "5.7.1", "6.2.1", "6.2.4", "6.4.1", "6.4.3", "7.1.0", "7.2.0", "7.2.1", "7.2.4", "7.14.0", "10.0.0")
		usual := pick(random, "pass", "pass", "pass", "fail")
		for range 1 + random.IntN(5) {
			cell := release + " " + usual
			if random.IntN(6) == 0 {
				cell = release + " " + string(results.Outcomes()[random.IntN(len(results.Outcomes()))])
			}
			for _, trait := range traits {
				cell += pick(random, "", " "+trait)
			}
			cells = append(cells, cell+pick(random, "", " case=a/y"))
		}
	}
	return cells
}

// seenToFail returns the failures that must close a gate: all but those which a pass on
// hardware or in AMD's build may overrule. It knows nothing of how Derive weighs them.
func seenToFail(m *results.Matrix, q gates.Question) []results.Result {
	counts := func(r results.Result) bool {
		return slices.Contains(q.Cases, r.Case) && r.Runtime == results.HIP && r.Outcome.IsEvidence() && (q.Profiles || !r.Profiled())
	}
	return slices.DeleteFunc(slices.Clone(m.Results), func(failure results.Result) bool {
		return !counts(failure) || failure.Outcome == results.Pass || failure.Variant == "" && slices.ContainsFunc(m.Of(failure.Case), func(r results.Result) bool {
			better := r.Device == results.Physical && failure.Device == results.Virtual || r.Build == results.BuildAMD && failure.Build != results.BuildAMD
			return better && counts(r) && r.ROCm == failure.ROCm && r.Outcome == results.Pass && !r.Outdated && r.Variant == ""
		})
	})
}

func randomQuestion(random *rand.Rand) gates.Question {
	q := gates.Question{Cases: []string{"a/x", "a/y"}[:1+random.IntN(2)], Profiles: random.IntN(2) == 0}
	if random.IntN(5) == 0 {
		q.Releases = []string{"5.7.1", "6.2.4", "6.4.3", "7.2.0"}
	}
	return q
}

func TestAGateIsNeverTrueOnAFailure(t *testing.T) {
	random, sound := rand.New(rand.NewPCG(6, 1)), 0
	const rounds = 2000
	for range rounds {
		cells, q := randomCells(random), randomQuestion(random)
		m := fixture.Matrix(nil, cells...)
		gate := derive(t, m, q)
		fail := func(format string, args ...any) {
			t.Fatalf("%s\n%+v\n%s\n%s", fmt.Sprintf(format, args...), q, strings.Join(cells, "\n"), gate.Code(gates.C))
		}
		for _, failure := range seenToFail(m, q) {
			if gate.Admits(gates.Version{HIP: gates.HIPVersion(failure.HIPVersion)}) {
				fail("true on %s", failure)
			}
		}
		for _, r := range m.Results {
			counts := slices.Contains(q.Cases, r.Case) && r.Runtime == results.HIP && (q.Profiles || !r.Profiled())
			if counts && r.Outcome == results.Error && slices.Contains(gate.Assumed, r.ROCm) && len(q.Cases) == 1 && q.Releases == nil {
				fail("assumed to pass in spite of %s", r)
			}
		}
		for _, interval := range gate.Intervals {
			for _, bound := range []gates.Version{interval.From, interval.To} {
				for _, id := range q.Cases {
					if !slices.ContainsFunc(m.Of(id), func(r results.Result) bool {
						return r.HIPVersion == int(bound.HIP) && r.Runtime == results.HIP && r.Outcome == results.Pass && !r.Outdated && r.Variant == ""
					}) {
						fail("the bound %s is no measured pass of %s", bound.ROCm, id)
					}
				}
			}
		}
		for _, version := range gates.Versions(m) {
			holds := slices.ContainsFunc(gate.Evidence, func(e gates.Evidence) bool { return e.ROCm == version.ROCm && e.Verdict == gates.Holds })
			if gate.Admits(version) && !holds && !slices.Contains(gate.Assumed, version.ROCm) {
				fail("%s is admitted, and neither passes nor is listed as assumed", version.ROCm)
			}
			if gate.Sound && holds && !gate.Admits(version) && !strings.Contains(prose(gate), "cannot tell ROCm "+version.ROCm) {
				fail("%s passes, and is left out without a word", version.ROCm)
			}
		}
		if gate.Sound {
			sound++
		}
	}
	if sound < rounds/3 || sound > rounds*9/10 {
		t.Errorf("%d of %d gates were sound, so one kind is hardly tested", sound, rounds)
	}
}

func TestBisectFindsEachBoundaryInFewRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 2))
	var releases []string
	for _, version := range gates.Versions(nil) {
		releases = append(releases, version.ROCm)
	}
	for round := range 400 {
		// The truth flips at up to three places. Every other round, some releases give no evidence.
		truth, outcome, flips, silent := map[string]string{}, pick(random, "pass", "fail"), random.Perm(len(releases))[:random.IntN(4)], 0
		for i, release := range releases {
			if slices.Contains(flips, i) {
				outcome = map[string]string{"pass": "fail", "fail": "pass"}[outcome]
			}
			if truth[release] = outcome; round%2 == 1 && random.IntN(5) == 0 {
				truth[release] = pick(random, "unsupported", "error")
			}
		}
		cells := []string{"4.5.0 error arch=other"}
		for _, i := range random.Perm(len(releases))[:random.IntN(5)] {
			cells = append(cells, releases[i]+" "+truth[releases[i]])
		}
		candidates, runs := slices.Clone(releases), 0
		random.Shuffle(len(candidates), func(i, j int) { candidates[i], candidates[j] = candidates[j], candidates[i] })
		gate := derive(t, fixture.Matrix(nil, cells...), gates.Question{})
		for next, more := gate.Next(candidates); more; next, more = gate.Next(candidates) {
			if runs++; !results.Outcome(truth[next]).IsEvidence() {
				silent++
			}
			candidates = slices.DeleteFunc(candidates, func(release string) bool { return release == next })
			cells = append(cells, next+" "+truth[next])
			gate = derive(t, fixture.Matrix(nil, cells...), gates.Question{})
		}
		telling := slices.DeleteFunc(slices.Clone(releases), func(release string) bool { return !results.Outcome(truth[release]).IsEvidence() })
		boundaries := gate.Boundaries()
		for _, boundary := range boundaries {
			if slices.ContainsFunc(telling, boundary.Spans) {
				t.Fatalf("stopped between %s and %s after %q", boundary.Before.ROCm, boundary.After.ROCm, cells)
			}
		}
		if len(boundaries) == 0 && truth[telling[0]] != truth[telling[len(telling)-1]] {
			t.Fatalf("found no boundary although the ends differ, after %q", cells)
		}
		if most := 2 + silent + len(boundaries)*bits.Len(uint(len(releases))); runs > most {
			t.Fatalf("%d runs, want at most %d: %q", runs, most, cells)
		}
	}
}

func TestBisectStaysInsideAKnownBoundary(t *testing.T) {
	gate := derive(t, fixture.Matrix(nil, "5.2.3 fail", "5.7.1 pass"), gates.Question{})
	if next, _ := gate.Next([]string{"10.1.0", "5.3.3", "5.4.2", "5.5.1", "4.5.0"}); next != "5.4.2" {
		t.Errorf("chose %q, want the middle one, 5.4.2", next)
	}
	if next, more := gate.Next([]string{"10.1.0", "5.7.1", "4.5.0"}); more {
		t.Errorf("chose %s, which would move no boundary", next)
	}
}
