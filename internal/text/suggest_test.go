package text

import "testing"

func TestHint(t *testing.T) {
	known := []string{"async/zero-size", "async/free-null", "release"}
	for word, want := range map[string]string{
		"async/zerosize": ` (did you mean "async/zero-size"?)`,
		"RELAESE":        ` (did you mean "release"?)`,
		"free-null":      ` (did you mean "async/free-null"?)`,
		"kernel":         "",
	} {
		if got := Hint(word, known); got != want {
			t.Errorf("Hint(%q) = %q, want %q", word, got, want)
		}
	}
}
