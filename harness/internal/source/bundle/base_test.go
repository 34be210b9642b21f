package bundle

import "testing"

func TestBaseIsTheOldestThatFits(t *testing.T) {
	for want, needs := range map[string][]string{
		"bookworm":       {"CXXABI_1.3.13", "CXXABI_TM_1", "GLIBCXX_3.4.30", "GLIBC_2.2.5", "GLIBC_2.4", "libnuma_1.2"},
		"trixie":         {"GLIBCXX_3.4.32", "GLIBC_2.34"},
		"sid-GLIBC_2.42": {"GLIBC_2.38", "GLIBC_2.42"},
	} {
		if _, got := chooseBase(needs); got != want {
			t.Errorf("%q get %s, want %s", needs, got, want)
		}
	}
}
