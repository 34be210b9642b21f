package results

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

// Stage says whether a version is a release, or a build on the way to one.
type Stage string

// The stages. Each is spelled as it stands in a version.
const (
	Stable    Stage = ""
	Dev       Stage = ".dev" // a build of one commit, as in 10.1.0.dev0
	Nightly   Stage = "a"    // as in 10.1.0a20260823
	Candidate Stage = "rc"   // as in 10.1.0rc2
)

var stageOrder = []Stage{Dev, Nightly, Candidate, Stable}

// Release is a ROCm release number, or the version of a prerelease.
type Release struct {
	Major, Minor, Patch int
	// AnyPatch is set if the text had no patch number. Patch is 0 then.
	AnyPatch bool
	Stage    Stage
	// Serial is a nightly's date as YYYYMMDD, or the number of another prerelease.
	Serial int
}

var releasePattern = lazyregexp.New(
	`^(?:rocm[-_ /]?)?v?(\d{1,3})\.(\d{1,3})(?:\.(\d{1,3})(?:(a|rc|\.dev)(\d{1,8}))?)?$`)

// ParseRelease reads a release as people write it: 7.2, 7.2.4, v7.2, rocm-7.2.0, 10.1.0rc2, 10.1.0a20260823.
func ParseRelease(text string) (Release, error) {
	match := releasePattern().FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return Release{}, fmt.Errorf(
			"%q is not a ROCm release: write it like 7.2 or 7.2.4, or like 10.1.0rc2 or 10.1.0a20260823", text)
	}
	number := func(digits string) int { n, _ := strconv.Atoi(digits); return n } // the pattern admits only digits
	release := Release{
		Major: number(match[1]), Minor: number(match[2]), Patch: number(match[3]), AnyPatch: match[3] == "",
		Stage: Stage(match[4]), Serial: number(match[5]),
	}
	if release.Stage == Nightly {
		if _, err := time.Parse("20060102", strconv.Itoa(release.Serial)); err != nil {
			return Release{}, fmt.Errorf("%q is not a ROCm release: a nightly ends in its date, like 10.1.0a20260823", text)
		}
	}
	return release, nil
}

// String gives the release as X.Y.Z, followed by the stage and serial of a prerelease.
func (r Release) String() string {
	number := fmt.Sprintf("%d.%d.%d", r.Major, r.Minor, r.Patch)
	if r.Stage == Stable {
		return number
	}
	return number + string(r.Stage) + strconv.Itoa(r.Serial)
}

// Final returns the release that a prerelease leads to. A release is its own.
func (r Release) Final() Release {
	r.Stage = Stable
	r.Serial = 0
	return r
}

// Compare orders releases as numbers, and a prerelease before its release:
// 7.2 < 7.14 < 10.1.0a20260823 < 10.1.0rc2 < 10.1.0.
func (r Release) Compare(s Release) int {
	return cmp.Or(
		cmp.Compare(r.Major, s.Major), cmp.Compare(r.Minor, s.Minor), cmp.Compare(r.Patch, s.Patch),
		cmp.Compare(slices.Index(stageOrder, r.Stage), slices.Index(stageOrder, s.Stage)),
		cmp.Compare(r.Serial, s.Serial))
}

// Covers reports whether s is r, or a patch of r where r names none. A release covers none of its prereleases.
func (r Release) Covers(s Release) bool {
	if r.AnyPatch {
		r.Patch = s.Patch
	}
	return r.Compare(s) == 0
}

// CompareReleases orders two releases given as text. Text that is no release comes first.
func CompareReleases(a, b string) int {
	if a == b {
		return 0
	}
	return cmp.Or(releaseOrZero(a).Compare(releaseOrZero(b)), cmp.Compare(a, b))
}

// IsPrerelease reports whether text is the version of a nightly, a release candidate or a development build.
func IsPrerelease(text string) bool { return releaseOrZero(text).Stage != Stable }

// IsNightly reports whether text is the version of a nightly.
func IsNightly(text string) bool { return releaseOrZero(text).Stage == Nightly }

// parsedReleases remembers what releaseOrZero has read, because sorting a large matrix reads each text many times.
var parsedReleases sync.Map

// releaseOrZero reads a release, or gives the zero Release.
func releaseOrZero(text string) Release {
	if known, found := parsedReleases.Load(text); found {
		return known.(Release)
	}
	release, err := ParseRelease(text)
	if err == nil {
		parsedReleases.Store(text, release)
	}
	return release
}
