package prog

import "testing"

func TestSpansDescribeBytes(t *testing.T) {
	for data, want := range map[string]string{
		"aab":       "2 × 0x61, 1 × 0x62",
		"abababab!": "1 × 0x61, 1 × 0x62, 1 × 0x61, 1 × 0x62, 1 × 0x61, 1 × 0x62, 1 × 0x61, 1 × 0x62, …",
	} {
		if got := describeSpans(spans([]byte(data))); got != want {
			t.Errorf("%q: got %q, want %q", data, got, want)
		}
	}
}
