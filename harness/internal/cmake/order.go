package cmake

import "slices"

// inOrder moves each test behind those that it depends on. ctest counts the edges to and from fixtures among these.
func inOrder(tests []Test) []Test {
	waiting := map[string]Test{}
	for _, test := range tests {
		waiting[test.Name] = test
	}
	var ordered []Test
	var place func(name string)
	place = func(name string) {
		test, waits := waiting[name]
		if !waits {
			return
		}
		delete(waiting, name)
		for _, earlier := range test.depends {
			place(earlier)
		}
		ordered = append(ordered, test)
	}
	for _, test := range tests {
		place(test.Name)
	}
	return ordered
}

// Choose returns the wanted tests together with those that set up or clean up their fixtures, as ctest does.
// They keep their order.
func Choose(tests []Test, wanted func(Test) bool) []Test {
	chosen := map[string]bool{}
	var required []string
	isRequired := func(fixture string) bool { return slices.Contains(required, fixture) }
	for grown := true; grown; {
		grown = false
		for _, test := range tests {
			if !chosen[test.Name] && (wanted(test) || slices.ContainsFunc(test.servedFixtures, isRequired)) {
				chosen[test.Name] = true
				required = append(required, test.requiredFixtures...)
				grown = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(tests), func(test Test) bool { return !chosen[test.Name] })
}

// TestsOfAny returns the tests that any of the builds has, each from a build that made its program if one did.
// A stand-in is among them only if no build made its program, since the program's own tests otherwise take its place.
func TestsOfAny(builds []Build) []Test {
	var tests []Test
	places := map[string]int{}
	counts := map[string]int{}
	configured := 0
	for _, build := range builds {
		if build.NotConfigured == "" {
			configured++
		}
		for _, test := range build.Tests {
			if counts[test.Name]++; counts[test.Name] == 1 {
				places[test.Name] = len(tests)
				tests = append(tests, test)
			} else if test.NotBuilt == "" && !test.NotFound {
				tests[places[test.Name]] = test
			}
		}
	}
	return inOrder(slices.DeleteFunc(tests, func(test Test) bool { return test.StandsIn && counts[test.Name] < configured }))
}
