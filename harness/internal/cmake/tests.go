package cmake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/pattern"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/system/child"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

// standInMark is in the name of the test that stands for those that a program would have listed, had it been built.
// The helpers of GoogleTest and Catch2 put the target's name before it.
const standInMark = "_NOT_BUILT"

// Test is one test that ctest knows.
type Test struct {
	Name    string
	Argv    []string
	Dir     string
	Timeout time.Duration
	Judge   wire.Judge
	// Skip says why the test cannot run, if it cannot.
	Skip string
	// NotBuilt holds the errors that kept the test's program from being built.
	NotBuilt string
	// NotFound means that ctest finds no program for the test. Argv then holds only the name that it looked for.
	NotFound bool
	// StandsIn marks the test that stands for all those of a program that was not built.
	StandsIn bool

	env, modifications               []string
	depends                          []string
	requiredFixtures, servedFixtures []string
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

// listTests asks ctest for the tests, and puts them in an order in which it could run them.
func (p Params) listTests(ctx context.Context) ([]Test, error) {
	printed, err := p.ctest(ctx, "--show-only=json-v1")
	var listed listing
	if err == nil {
		err = json.Unmarshal(printed, &listed)
	}
	if err != nil {
		return nil, fmt.Errorf("ctest did not list the tests: %w", err)
	}
	sought := sync.OnceValue(func() map[string]string { return p.soughtPrograms(ctx) })
	var tests []Test
	for _, entry := range listed.Tests {
		test := Test{Name: entry.Name, Argv: entry.Command, Dir: p.binary(), NotFound: len(entry.Command) == 0}
		if test.NotFound {
			test.Argv = []string{sought()[test.Name]}
			test.StandsIn = strings.Contains(test.Name, standInMark)
		}
		for _, property := range entry.Properties {
			if err := test.set(property.Name, property.Value); err != nil {
				test.Skip = fmt.Sprintf("hipmatrix cannot follow the test's %s: %s", property.Name, err)
			}
		}
		tests = append(tests, test)
	}
	return inOrder(tests), nil
}

func (p Params) ctest(ctx context.Context, option string) ([]byte, error) {
	command := child.Command(ctx, "ctest", option)
	command.Dir = p.binary()
	command.Env = p.Env
	printed, err := command.Output()
	if exit, ended := errors.AsType[*exec.ExitError](err); ended {
		err = fmt.Errorf("%w: %s", err, p.tidy(string(exit.Stderr)))
	}
	return printed, err
}

// notFound matches what ctest's plain list has for a test whose program it does not find.
var notFound = lazyregexp.New(`(?m)^Could not find executable (.*)\n(?s:.*?)^ *Test +#\d+: (.*?)(?: \(Disabled\))?$`)

// soughtPrograms returns the programs that ctest does not find, by the test's name. Its JSON leaves them out.
func (p Params) soughtPrograms(ctx context.Context) map[string]string {
	printed, _ := p.ctest(ctx, "--show-only") // It has just listed them as JSON.
	programs := map[string]string{}
	for _, match := range notFound().FindAllStringSubmatch(string(printed), -1) {
		programs[match[2]] = match[1]
	}
	return programs
}

// set takes one of the test's properties.
func (t *Test) set(name string, value json.RawMessage) error {
	switch name {
	case "WORKING_DIRECTORY":
		return json.Unmarshal(value, &t.Dir)
	case "ENVIRONMENT":
		return json.Unmarshal(value, &t.env)
	case "ENVIRONMENT_MODIFICATION":
		return json.Unmarshal(value, &t.modifications)
	case "DEPENDS":
		return json.Unmarshal(value, &t.depends)
	case "FIXTURES_REQUIRED":
		return json.Unmarshal(value, &t.requiredFixtures)
	case "FIXTURES_SETUP", "FIXTURES_CLEANUP":
		var fixtures []string
		err := json.Unmarshal(value, &fixtures)
		t.servedFixtures = append(t.servedFixtures, fixtures...)
		return err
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
