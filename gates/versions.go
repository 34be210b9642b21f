package gates

import (
	_ "embed"
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hipmatrix/hipmatrix/results"
)

// HIPVersion is a version as HIP_VERSION and hipRuntimeGetVersion give it.
type HIPVersion int

const (
	perMajor = 10_000_000
	perMinor = 100_000
)

// Major returns HIP_VERSION_MAJOR.
func (v HIPVersion) Major() int { return int(v / perMajor) }

// Minor returns HIP_VERSION_MINOR.
func (v HIPVersion) Minor() int { return int(v % perMajor / perMinor) }

// Build returns HIP_VERSION_PATCH, which is a build number and not the release's patch.
func (v HIPVersion) Build() int { return int(v % perMinor) }

// Dotted gives the version as major.minor.build.
func (v HIPVersion) Dotted() string { return fmt.Sprintf("%d.%d.%d", v.Major(), v.Minor(), v.Build()) }

// series returns the first and the last number of v's major.minor.
func (v HIPVersion) series() (first, last HIPVersion) {
	first = v - v%perMinor
	return first, first + perMinor - 1
}

// Version relates a ROCm release to its HIP version.
type Version struct {
	ROCm string     `json:"rocm"` // X.Y.Z
	HIP  HIPVersion `json:"hip_version"`
	// BuildUnknown says that only HIP's major and minor are known. HIP is then
	// the least that it may be: that of the patch release before, or with build number 0.
	BuildUnknown bool `json:"build_unknown,omitempty"`
	// Measured says that HIP was read from a runtime in the store, and not from hipmatrix's table.
	Measured bool `json:"measured"`
}

// Range returns the least and the greatest HIP version that the release may have.
func (v Version) Range() (least, greatest HIPVersion) {
	if v.BuildUnknown {
		_, greatest = v.HIP.series()
		return v.HIP, greatest
	}
	return v.HIP, v.HIP
}

var (
	//go:embed releases.csv
	linuxTable string
	//go:embed releases-windows.csv
	windowsTable string
)

// published holds the table of each system by release.
var published = sync.OnceValue(func() map[results.OS]map[string]Version {
	return map[results.OS]map[string]Version{
		results.Linux:   readTable(linuxTable),
		results.Windows: readTable(windowsTable),
	}
})

// readTable panics on a malformed table, which the tests read.
func readTable(text string) map[string]Version {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comment = '#'
	rows, err := reader.ReadAll()
	if err != nil {
		panic(err)
	}
	table := map[string]Version{}
	var previous HIPVersion
	for _, row := range rows {
		var major, minor, build HIPVersion
		parts, err := fmt.Sscanf(row[1], "%d.%d.%d", &major, &minor, &build)
		if parts < 2 {
			panic(fmt.Errorf("the release table: %v: %w", row, err))
		}
		previous = max(previous, major*perMajor+minor*perMinor+build)
		table[row[0]] = Version{ROCm: row[0], HIP: previous, BuildUnknown: parts == 2}
	}
	return table
}

// Versions returns every known release for Linux, as [VersionsOn] does.
func Versions(m *results.Matrix) []Version { return VersionsOn(results.Linux, m) }

// VersionsOn returns every known release for a system, oldest first and without prereleases. What m measured overrides
// hipmatrix's table, and AMD's build of a release overrides any other. m may be nil.
func VersionsOn(system results.OS, m *results.Matrix) []Version {
	table := maps.Clone(published()[system])
	if m != nil {
		fromAMD := map[string]bool{}
		for i := range m.Cells {
			cell := &m.Cells[i]
			if cell.OS != system || !tellsVersion(cell) || fromAMD[cell.ROCm] {
				continue
			}
			table[cell.ROCm] = Version{ROCm: cell.ROCm, HIP: HIPVersion(cell.HIPVersion), Measured: true}
			fromAMD[cell.ROCm] = cell.Build == results.BuildAMD
		}
	}
	return slices.SortedFunc(maps.Values(table), func(a, b Version) int { return results.CompareReleases(a.ROCm, b.ROCm) })
}

// tellsVersion reports whether a cell shows the HIP version of a release.
func tellsVersion(cell *results.CellState) bool {
	return showsBuild(cell.Cell) && cell.HIPVersion > 0 && !results.IsPrerelease(cell.ROCm)
}

// showsBuild reports whether a cell tells what ROCm's build for its system holds. Under Wine, a Linux library answered.
func showsBuild(cell results.Cell) bool {
	return cell.Runtime == results.HIP && cell.Driver != results.DriverWine
}
