package cmake

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/pattern"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/system/child"
)

// Test is one test that ctest knows.
type Test struct {
	Name string
	// Argv is empty if the test's program was not built.
	Argv    []string
	Dir     string
	Env     []string
	Timeout time.Duration
	Judge   wire.Judge
	// Skip says why the test cannot run, if it cannot.
	Skip string
}

// listing is what `ctest --show-only=json-v1` prints.
type listing struct {
	Tests []struct {
		Name       string
		Command    []string
		Properties []struct {
			Name  string
			Value json.RawMessage
		}
	}
}

// listTests asks ctest for the tests, in the order in which it would run them.
func (p Params) listTests(ctx context.Context, buildFailed bool) ([]Test, error) {
	command := child.Command(ctx, "ctest", "--show-only=json-v1")
	command.Dir = p.binary()
	command.Env = p.Env
	printed, err := command.Output()
	var listed listing
	if err == nil {
		err = json.Unmarshal(printed, &listed)
	}
	if err != nil {
		return nil, fmt.Errorf("ctest did not list the tests: %w", err)
	}
	var tests []Test
	for _, entry := range listed.Tests {
		if len(entry.Command) == 0 && strings.Contains(entry.Name, "_NOT_BUILT") {
			continue // it stands for the tests that a program would have listed
		}
		test := Test{Name: entry.Name, Argv: entry.Command, Dir: p.binary()}
		for _, property := range entry.Properties {
			if err := test.set(property.Name, property.Value); err != nil {
				test.Skip = fmt.Sprintf("hipmatrix cannot follow the test's %s: %s", property.Name, err)
			}
		}
		if buildFailed && slices.ContainsFunc(test.Argv, p.isAbsentProduct) {
			test.Argv = nil
		}
		tests = append(tests, test)
	}
	return tests, nil
}

// isAbsentProduct reports whether a word names a program that should be in the build folder, as when a script is
// given the program to run. A file that the test will write usually has an extension, and a program has none.
func (p Params) isAbsentProduct(word string) bool {
	_, err := os.Stat(word)
	return err != nil && strings.HasPrefix(word, p.binary()+"/") && slices.Contains([]string{"", ".so"}, filepath.Ext(word))
}

// set takes one of the test's properties.
func (t *Test) set(name string, value json.RawMessage) error {
	switch name {
	case "WORKING_DIRECTORY":
		return json.Unmarshal(value, &t.Dir)
	case "ENVIRONMENT":
		return json.Unmarshal(value, &t.Env)
	case "SKIP_RETURN_CODE":
		return json.Unmarshal(value, &t.Judge.SkipStatus)
	case "WILL_FAIL":
		return json.Unmarshal(value, &t.Judge.WillFail)
	case "PASS_REGULAR_EXPRESSION":
		return readExpressions(value, &t.Judge.PassOn)
	case "FAIL_REGULAR_EXPRESSION":
		return readExpressions(value, &t.Judge.Reject)
	case "SKIP_REGULAR_EXPRESSION":
		return readExpressions(value, &t.Judge.SkipOn)
	case "TIMEOUT":
		var seconds float64
		err := json.Unmarshal(value, &seconds)
		t.Timeout = time.Duration(seconds * float64(time.Second))
		return err
	case "DISABLED":
		t.Skip = "the project has disabled this test"
	case "ENVIRONMENT_MODIFICATION":
		t.Skip = "hipmatrix does not follow the test's ENVIRONMENT_MODIFICATION"
	}
	return nil
}

// readExpressions reads CMake's expressions, in which a dot matches a line break, and ^ and $ only the output's ends.
func readExpressions(value json.RawMessage, patterns *[]string) error {
	var expressions []string
	if err := json.Unmarshal(value, &expressions); err != nil {
		return err
	}
	for _, expression := range expressions {
		regex, err := pattern.Regex("(?s-m)" + expression)
		if err != nil {
			return err
		}
		*patterns = append(*patterns, regex)
	}
	return nil
}
