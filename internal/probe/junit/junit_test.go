package junit

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func inUTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestReports(t *testing.T) {
	for report, want := range map[string]string{
		`<testsuites><testsuite><testcase classname="Pool" name="grows"/><testsuite>
			<testcase classname="x" name="x"><failure message="1 != 2&#10;more">at line 3</failure></testcase>
		</testsuite></testsuite></testsuites>`: "Pool.grows pass; x fail 1 != 2; ",
		`<testsuite><testcase name="a"><error>KeyError</error></testcase><testcase name="b"><skipped/></testcase>
			<testcase name="c" status="notrun"/></testsuite>`: "a fail KeyError; b skip the test was skipped; c skip the test was not run; ",
		"\ufeff<?xml version='1.0'?>\r\n<testsuite><testcase name='a'/></testsuite>":                "a pass; ",
		"<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='\xe9'/></testsuite>": "é pass; ",
		`<project><testcase name="a"/></project>`:                                                   "",
		`not XML`:                               "",
		`<testsuite><testcase name="a"/><testc`: "an error",

		"<testsuite><testcase name='a'><failure>\x1bred&#27;</failure></testcase></testsuite>":        "a fail red; ",
		"<?xml version='1.0' encoding='unheard-of'?><testsuite><testcase name='a'/></testsuite>":      "an error",
		inUTF16("<?xml version='1.0' encoding='UTF-16'?><testsuite><testcase name='é'/></testsuite>"): "é pass; ",
		`<testsuite><testcase name="a"/><testcase name="b"><skipped/></testcase>
			<testcase name="a"><failure/></testcase><testcase name="b"/></testsuite>`: "a fail the test failed; b pass; ",
	} {
		tests, err := Read(strings.NewReader(report))
		got := ""
		for _, test := range Merge(tests) {
			got += strings.TrimSpace(fmt.Sprint(test.Name, " ", test.Outcome, " ", test.Reason)) + "; "
		}
		if err != nil {
			got = "an error"
		}
		if got != want {
			t.Errorf("%s\ngives %q, want %q", report, got, want)
		}
	}
}
