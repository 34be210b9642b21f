package reports

import (
	"encoding/xml"
	"io"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
}

func (c *junitCounts) add(test junitCase) {
	c.Tests++
	switch {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	case test.Skipped != nil:
		c.Skipped++
	}
}

func writeJUnit(w io.Writer, m *results.Matrix) error {
	report := junitReport{Name: "hipmatrix"}
	suites := map[results.Cell]*junitSuite{}
	for _, cell := range m.Cells {
		suites[cell.Cell] = &junitSuite{Name: text.Line(cell.String()), Properties: []junitProperty{
			{"rocm", cell.ROCm}, {"hip_version", strconv.Itoa(cell.HIPVersion)}, {"gpu", text.Line(cell.GPU)},
			{"device", string(cell.Device)}, {"driver", text.Line(cell.Driver)},
			{"rocr", text.Line(cell.ROCr)}, {"kfd", text.Line(cell.KFD)}, {"model", text.Line(cell.Model)},
			{"os", cell.OS.String()},
		}}
		report.Suites = append(report.Suites, suites[cell.Cell])
	}
	for i := range m.Results {
		r := &m.Results[i]
		if suite := suites[r.Cell]; suite != nil {
			test := junitCaseOf(r, view.Stale(r, view.Newest(m)))
			suite.Cases = append(suite.Cases, test)
			suite.add(test)
			report.add(test)
		}
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}

func junitCaseOf(r *results.Result, stale string) junitCase {
	test := junitCase{
		Name: text.Line(r.Case), Class: text.Line(r.Cell.String()),
		Seconds: strconv.FormatFloat(float64(r.Millis)/1000, 'f', 3, 64),
	}
	var remarks []string
	if r.Provisional {
		remarks = append(remarks, "provisional: needs hardware to confirm")
	}
	if stale != "" {
		remarks = append(remarks, "stale: "+stale)
	}
	message := strings.Join(append([]string{view.ExplainResult(r)}, remarks...), "; ")
	test.Output = strings.TrimSpace(strings.Join(append(remarks, text.Block(r.Output)), "\n"))
	switch {
	case r.Outcome == results.Pass:
	case r.Outcome.IsEvidence():
		test.Failure = &junitMessage{message, string(r.Outcome)}
	case r.Outcome == results.Error:
		test.Error = &junitMessage{message, string(r.Outcome)}
	default:
		test.Skipped = &junitMessage{Message: message}
	}
	return test
}
