package target

import (
	"fmt"
	"math"
	"slices"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/results"
)

// trueRelease weighs the label, what the installation states, and the HIP
// version that the library reported (0 if it never did).
func trueRelease(system results.OS, label, stated string, hip int) (release, basis string, err error) {
	table, version := gates.VersionsOn(system, nil), gates.HIPVersion(hip)
	claimed, _ := results.ParseRelease(label)
	parsed, err := results.ParseRelease(stated)
	switch {
	case err == nil && parsed.Stage != results.Stable:
		return parsed.String(), "as its files say", nil
	case claimed.Stage != results.Stable:
		// A prerelease's files name the release that it leads to, and its HIP version may be that of any release near it.
		return label, "", nil
	case err == nil && (hip == 0 || mayHave(table, parsed, version)):
		return parsed.String(), "as its files say", nil
	}
	var exact []string
	for _, known := range table {
		if known.HIP == version && !known.BuildUnknown {
			exact = append(exact, known.ROCm)
		}
	}
	switch {
	case hip == 0 || slices.Contains(exact, label):
		return label, "", nil
	case len(exact) > 0 && (system == results.Windows || !mayShareBuild(table, claimed, version)):
		// Each series has one HIP SDK, whose folder names no patch.
		return exact[len(exact)-1], fmt.Sprintf("the last release with its HIP version %d", hip), nil
	case label == "":
		return firstOfSeries(table, version), fmt.Sprintf("the series of its HIP version %d", hip), nil
	case mayHave(table, claimed, version):
		return label, "", nil
	}
	return "", "", fmt.Errorf("the library is HIP %d.%d (%d), which ROCm %s is not: correct `release` in matrix.toml",
		version.Major(), version.Minor(), hip, label)
}

// firstOfSeries names a runtime that states no release, as the one in the Windows driver does, after its HIP version.
func firstOfSeries(table []gates.Version, version gates.HIPVersion) string {
	own := hipSeries(version)
	for _, known := range table {
		if hipSeries(known.HIP) == hipSeries(version) {
			own = rocmSeries(known)
		}
	}
	return fmt.Sprintf("%d.%d.0", own/100, own%100)
}

// series is a major and a minor number as one, such as 714 for 7.14.
type series int

func seriesOf(major, minor int) series { return series(major*100 + minor) }

func hipSeries(v gates.HIPVersion) series { return seriesOf(v.Major(), v.Minor()) }

func rocmSeries(v gates.Version) series {
	release, _ := results.ParseRelease(v.ROCm) // The table's releases are well formed.
	return seriesOf(release.Major, release.Minor)
}

// The previews were built from a branch that kept HIP at 7.1 or 7.2 for months, and whose builds could take another
// number from a git tag (ROCm/rocm-systems#4260). 7.12 is reported with HIP 7.3 (AMD-Ecosystem/flashinfer#238).
const (
	firstPreview, lastPreview series = 709, 713
	oldestPreviewHIP          series = 701
)

// mayHave reports whether a release can have the major and minor of a HIP version. The table need not know the release.
func mayHave(table []gates.Version, release results.Release, version gates.HIPVersion) bool {
	own, hip := seriesOf(release.Major, release.Minor), hipSeries(version)
	switch {
	case hip == own:
		return true
	case own >= firstPreview && own <= lastPreview:
		return hip >= oldestPreviewHIP && hip < own
	}
	// HIP's number does not fall from one release to the next, and a patch release keeps it.
	least, most := series(0), series(math.MaxInt32)
	for _, known := range table {
		switch theirs := rocmSeries(known); {
		case theirs == own:
			return hipSeries(known.HIP) == hip
		case theirs < own:
			least = max(least, hipSeries(known.HIP))
		default:
			most = min(most, hipSeries(known.HIP))
		}
	}
	// Until the previews, HIP had its release's number.
	return own > lastPreview && least <= hip && hip <= most
}

// mayShareBuild reports whether a release can have a HIP version that the table gives to another. A patch release often
// leaves the library as it was, so one whose own build number is not known can.
func mayShareBuild(table []gates.Version, release results.Release, version gates.HIPVersion) bool {
	inSeries := false
	for _, known := range table {
		if known.ROCm == release.String() && !known.BuildUnknown {
			return false
		}
		inSeries = inSeries || known.HIP == version && rocmSeries(known) == seriesOf(release.Major, release.Minor)
	}
	return inSeries
}
