package results

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

// Release is a ROCm release number.
type Release struct {
	Major, Minor, Patch int
	// AnyPatch is set if the text had no patch number. Patch is 0 then.
	AnyPatch bool
}

var releasePattern = lazyregexp.New(`^(?:rocm[-_ /]?)?v?(\d{1,3})\.(\d{1,3})(?:\.(\d{1,3}))?$`)

// ParseRelease reads a release as people write it: 7.2, 7.2.4, v7.2, rocm-7.2.0.
func ParseRelease(text string) (Release, error) {
	match := releasePattern().FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return Release{}, fmt.Errorf("%q is not a ROCm release: write it like 7.2 or 7.2.4", text)
	}
	number := func(digits string) int { n, _ := strconv.Atoi(digits); return n } // the pattern admits only digits
	return Release{number(match[1]), number(match[2]), number(match[3]), match[3] == ""}, nil
}

// String gives the release as X.Y.Z.
func (r Release) String() string { return fmt.Sprintf("%d.%d.%d", r.Major, r.Minor, r.Patch) }

// Compare orders releases as numbers: 7.2 < 7.14 < 10.0.
func (r Release) Compare(s Release) int {
	return cmp.Or(cmp.Compare(r.Major, s.Major), cmp.Compare(r.Minor, s.Minor), cmp.Compare(r.Patch, s.Patch))
}

// Covers reports whether s is r, or a patch of r where r names none.
func (r Release) Covers(s Release) bool {
	return r.Major == s.Major && r.Minor == s.Minor && (r.AnyPatch || r.Patch == s.Patch)
}

// CompareReleases orders two releases given as text. Text that is no release comes first.
func CompareReleases(a, b string) int {
	if a == b {
		return 0
	}
	r, _ := ParseRelease(a)
	s, _ := ParseRelease(b)
	return cmp.Or(r.Compare(s), cmp.Compare(a, b))
}
