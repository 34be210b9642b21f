package target

import "testing"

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
	} {
		if got, _, err := trueRelease(c.label, c.stated, c.hip); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q (%v)", c, got, err)
		}
	}
}
