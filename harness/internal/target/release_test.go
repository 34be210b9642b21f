package target

import (
	"testing"

	"github.com/hipmatrix/hipmatrix/results"
)

func TestTrueRelease(t *testing.T) {
	for _, c := range []struct {
		label, stated string
		hip           int
		want          string
	}{
		{"6.4.3", "", 60443484, "6.4.3"},
		{"6.4.2", "", 60443484, "6.4.2"}, // the two share a HIP version
		{"6.4.0", "", 50731921, "5.7.1"},
		{"5.7.1", "6.4.2", 60443484, "6.4.2"},
		{"5.7.1", "5.7.1", 50221153, "5.2.3"}, // a version file that another release left behind
		{"5.3.3", "", 50322062, "5.3.3"},
		{"10.0.0", "10.0.0", 71526333, "10.0.0"},
		{"11.0.0", "11.0.0", 80100001, "11.0.0"},
		{"7.2.4", "", 0, "7.2.4"},
		{"6.4.3", "", 90900001, ""},
		{"6.4.4", "", 60443484, "6.4.4"}, // its own build number is not known
		{"5.7.1", "", 60443484, "6.4.3"}, // and so it is not what a wrong label becomes
		{"6.5.0", "6.5.0", 60450000, ""},

		// Patch releases that the table lacks.
		{"10.0.1", "10.0.1", 71526333, "10.0.1"},
		{"10.0.1", "", 71526333, "10.0.1"},
		{"10.0.1", "10.0.1", 71526400, "10.0.1"},
		{"10.1.1", "10.1.1", 71626400, "10.1.1"},
		{"10.1.1", "", 71626400, "10.1.1"},
		{"10.0.0", "10.0.1", 71526333, "10.0.1"},
		{"10.0.1", "10.0.1", 71626400, ""},
		{"7.2.5", "", 70253211, "7.2.5"},

		// Minor releases that it lacks.
		{"10.2.0", "10.2.0", 71726380, "10.2.0"},
		{"10.2.0", "", 71726380, "10.2.0"},
		{"10.2.0", "10.2.0", 71626380, "10.2.0"}, // HIP's number was not raised in time
		{"10.2.0", "", 70253211, "7.2.4"},
		{"10.2.0", "10.2.0", 70299999, ""},

		// The previews.
		{"7.9.0", "7.9.0", 70125404, "7.9.0"},
		{"7.10.0", "7.10.0", 70225500, "7.10.0"},
		{"7.11.0", "7.11.0", 70253211, "7.11.0"},
		{"7.11.0", "", 70226040, "7.11.0"},
		{"7.12.0", "7.12.0", 70326080, "7.12.0"},
		{"7.13.0", "7.13.0", 71326183, "7.13.0"},
		{"7.9.0", "", 70253211, "7.2.4"}, // nothing but the label speaks against the table
		{"7.9.0", "7.9.0", 60443484, "6.4.3"},
		{"7.9.0", "7.9.0", 71499999, ""},
		{"10.1.0a20260823", "10.1.0", 71626333, "10.1.0a20260823"},
		{"10.1.0a20260823", "", 71526333, "10.1.0a20260823"}, // it still has the HIP version of 10.0.0
		{"10.1.0", "10.1.0rc2", 71626333, "10.1.0rc2"},
	} {
		if got, _, err := trueRelease(results.Linux, c.label, c.stated, c.hip); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q (%v)", c, got, err)
		}
	}
}

func TestTrueReleaseOnWindows(t *testing.T) {
	for _, c := range []struct {
		label string
		hip   int
		want  string
	}{
		{"6.1.0", 60140252, "6.1.2"}, // the SDK's folder is called 6.1
		{"6.4.2", 60450101, "6.4.2"},
		{"", 60241512, "6.2.4"},
		{"", 60342560, "6.3.0"},
		{"", 71526000, "10.0.0"},
	} {
		if got, _, err := trueRelease(results.Windows, c.label, "", c.hip); got != c.want || err != nil {
			t.Errorf("%+v: got %q (%v)", c, got, err)
		}
	}
}
