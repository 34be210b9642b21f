package gates

import (
	"math/bits"
	"slices"

	"github.com/hipmatrix/hipmatrix/results"
)

// axes is a set of the things that a difference may follow, one bit for each of axisNames.
type axes uint

var axisNames = []string{"rocm", "arch", "driver"}

const allAxes axes = 1<<3 - 1

func (a axes) names() []string {
	names := []string{}
	for i, name := range axisNames {
		if a&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// follows returns the axes that the subjects' results follow, and the groups of
// those that only ever changed together.
func follows(subjects []subject) (names []string, confounded [][]string) {
	var followed axes
	var groups []axes
	for _, s := range subjects {
		for _, set := range s.leastDifferences() {
			followed |= set
			if bits.OnesCount(uint(set)) > 1 && !slices.Contains(groups, set) {
				groups = append(groups, set)
				confounded = append(confounded, set.names())
			}
		}
	}
	return followed.names(), confounded
}

// leastDifferences returns the smallest sets of axes in which some pass differs
// from some failure. A set of one is a controlled comparison.
func (s subject) leastDifferences() []axes {
	var least []axes
	for set := axes(1); set <= allAxes; set++ { // a subset comes before its supersets
		explained := slices.ContainsFunc(least, func(smaller axes) bool { return set&smaller == smaller })
		if !explained && s.differsWithin(set) {
			least = append(least, set)
		}
	}
	return least
}

// differsWithin reports whether a pass and a failure agree in every axis outside set.
func (s subject) differsWithin(set axes) bool {
	rest := func(result *results.Result) [3]string {
		place := [3]string{result.ROCm, result.Arch, result.Driver}
		for i := range place {
			if set&(1<<i) != 0 {
				place[i] = ""
			}
		}
		return place
	}
	failing := map[[3]string]bool{}
	for _, r := range s.rulings {
		for _, failure := range r.failures {
			failing[rest(failure)] = true
		}
	}
	for _, r := range s.rulings {
		if len(failing) > 0 && slices.ContainsFunc(r.passes, func(pass *results.Result) bool { return failing[rest(pass)] }) {
			return true
		}
	}
	return false
}
