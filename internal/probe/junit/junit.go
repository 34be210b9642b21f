// Package junit reads the JUnit XML that test runners write.
package junit

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
	"github.com/hipmatrix/hipmatrix/results"
)

type suite struct {
	Suites []suite    `xml:"testsuite"`
	Tests  []testCase `xml:"testcase"`
}

type testCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Status  string   `xml:"status,attr"`
	Failure *comment `xml:"failure"`
	Error   *comment `xml:"error"`
	Skipped *comment `xml:"skipped"`
	Output  string   `xml:"system-out"`
}

type comment struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// controlCharacter matches what XML forbids, and runners still copy from a test's coloured output.
var controlCharacter = lazyregexp.New(`[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(?:27|x1[bB]);`)

// Merge makes one test of those that share a name, as parameterised tests often do. A failure of any of them is its
// result, and a skip only if all were skipped. The tests are then in the order of their names.
func Merge(tests []wire.Test) []wire.Test {
	precedence := []results.Outcome{results.Fail, results.Pass, results.Skip}
	slices.SortFunc(tests, func(a, b wire.Test) int {
		byOutcome := slices.Index(precedence, a.Outcome) - slices.Index(precedence, b.Outcome)
		return cmp.Or(strings.Compare(a.Name, b.Name), byOutcome, strings.Compare(a.Reason, b.Reason))
	})
	return slices.CompactFunc(tests, func(a, b wire.Test) bool { return a.Name == b.Name })
}

// Read returns a report's tests. XML of another kind has none, and a report that is cut short is an error.
func Read(report io.Reader) ([]wire.Test, error) {
	content, err := io.ReadAll(transform.NewReader(report, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	decoder := xml.NewDecoder(bytes.NewReader(controlCharacter().ReplaceAll(content, nil)))
	decoder.CharsetReader = func(name string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(name), "utf-16") {
			return input, nil // Its byte-order mark has had it decoded.
		}
		encoding, err := htmlindex.Get(name)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	for {
		token, err := decoder.Token()
		if err != nil && bytes.Contains(content, []byte("<testcase")) {
			return nil, err
		} else if err != nil {
			return nil, nil
		}
		start, isStart := token.(xml.StartElement)
		if !isStart {
			continue
		}
		if start.Name.Local != "testsuite" && start.Name.Local != "testsuites" {
			return nil, nil
		}
		var root suite
		if err := decoder.DecodeElement(&root, &start); err != nil {
			return nil, err
		}
		return root.tests(), nil
	}
}

func (s suite) tests() []wire.Test {
	var tests []wire.Test
	for _, test := range s.Tests {
		name := test.Name
		if test.Class != "" && test.Class != test.Name {
			name = test.Class + "." + name
		}
		tests = append(tests, wire.Test{Name: name, Finding: test.finding()})
	}
	for _, inner := range s.Suites {
		tests = append(tests, inner.tests()...)
	}
	return tests
}

// finding takes JUnit's "error", an exception that the test did not expect, as a failure: it is no fault of the rig.
func (t testCase) finding() results.Finding {
	switch failure := cmp.Or(t.Failure, t.Error); {
	case failure != nil:
		output := fmt.Sprintf("%.8000s", strings.TrimSpace(failure.Text+"\n"+t.Output))
		return results.Finding{Outcome: results.Fail, Reason: failure.firstLine("the test failed"), Output: output}
	case t.Skipped != nil:
		return results.Finding{Outcome: results.Skip, Reason: t.Skipped.firstLine("the test was skipped")}
	case t.Status == "notrun" || t.Status == "disabled":
		return results.Finding{Outcome: results.Skip, Reason: "the test was not run"}
	}
	return results.Finding{Outcome: results.Pass}
}

func (c comment) firstLine(fallback string) string {
	line, _, _ := strings.Cut(cmp.Or(strings.TrimSpace(c.Message), strings.TrimSpace(c.Text), fallback), "\n")
	return fmt.Sprintf("%.300s", line)
}
