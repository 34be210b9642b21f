package host

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/results"
)

// Driver is the loaded amdgpu module.
type Driver struct {
	Kind    string `json:"kind"` // "amdgpu-dkms", "in-tree", "out-of-tree", "unknown", or empty if none is loaded
	Version string `json:"version,omitempty"`
	// Release is the number under which AMD ships amdgpu-dkms, such as 6.4.3 or 30.10.0, where the host says.
	Release string `json:"release,omitempty"`
	Kernel  string `json:"kernel"`
}

// String names the driver as a cell does. A driver without a version of its own has its kernel's.
func (d Driver) String() string {
	return strings.TrimSpace(d.Kind + " " + cmp.Or(d.Version, d.Kernel))
}

// Kernel returns the kernel's release.
func (s System) Kernel() string {
	if s.IsWindows() {
		return windowsRelease()
	}
	return readText(s.path("proc/sys/kernel/osrelease"))
}

// Driver reads which amdgpu is loaded.
func (s System) Driver() Driver {
	d := Driver{Kernel: s.Kernel(), Version: readText(s.path("sys/module/amdgpu/version"))}
	switch {
	case d.Version != "":
		d.Kind = "amdgpu-dkms"
		d.Release = packageRelease(d.Version)
		// The package counts only if it is the module that is loaded, and not one waiting for a reboot.
		if installed := rocm.PackageVersion(s.path(), "amdgpu-dkms\n"); d.Release == "" && strings.Contains(installed, ":"+d.Version+".") {
			d.Release = packageRelease(installed)
		}
	case strings.Contains(readText(s.path("sys/module/amdgpu/taint")), "O"):
		d.Kind = "out-of-tree"
	case s.exists("sys/module/amdgpu"):
		d.Kind = "in-tree"
	case s.exists(nodesDir):
		d.Kind = "unknown"
	}
	return d
}

// WithRelease returns the driver with the release that its owner stated, if any. Only amdgpu-dkms has one.
func (d Driver) WithRelease(release string) Driver {
	if release != "" && d.Kind == "amdgpu-dkms" {
		d.Release = release
	}
	return d
}

// The fourth number holds the release: 6.12.12.60401 is 6.4.1, and 6.16.13.30300400 is 30.30.4.
var releaseInVersion = regexp.MustCompile(`\d+\.\d+\.\d+\.(?:(\d)(\d\d)(\d\d)|(\d\d)(\d\d)(\d\d)\d\d)\b`)

func packageRelease(version string) string {
	match := releaseInVersion.FindStringSubmatch(version)
	if match == nil {
		return ""
	}
	part := func(i int) int { n, _ := strconv.Atoi(match[i] + match[i+3]); return n }
	return results.Release{Major: part(1), Minor: part(2), Patch: part(3)}.String()
}

// supported gives the oldest and newest ROCm that AMD supports on each packaged
// driver, from its user and kernel-space support matrix as of driver 31.50.
var supported = map[string][2]string{
	"5.3": {"5.1", "5.5"}, "5.4": {"5.2", "5.6"}, "5.5": {"5.3", "5.7"}, "5.6": {"5.4", "6.0"}, "5.7": {"5.5", "6.1"},
	"6.0": {"5.6", "6.2"}, "6.1": {"5.7", "6.4"}, "6.2": {"6.0", "7.0"}, "6.3": {"6.1", "7.0"}, "6.4": {"6.1", "7.2"},
	"30.10": {"6.2", newestInMatrix}, "30.20": {"6.3", newestInMatrix}, "30.30": {"6.3", newestInMatrix},
	"31.40": {"7.0", newestInMatrix}, "31.50": {"7.0", newestInMatrix},
}

// newestInMatrix is the last release that AMD's matrix speaks of; a window that reaches it has no known end.
const newestInMatrix = "10.0"

// OutsideSupport says why AMD does not support the release on this driver. It
// returns "" if AMD does, or makes no statement, as for the in-tree driver.
func (d Driver) OutsideSupport(rocm string) string {
	series := func(text string) string {
		release, _ := results.ParseRelease(text)
		return fmt.Sprintf("%d.%d", release.Major, release.Minor)
	}
	window, known := supported[series(d.Release)]
	tooNew := window[1] != newestInMatrix && results.CompareReleases(series(rocm), window[1]) > 0
	if !known || results.CompareReleases(series(rocm), window[0]) >= 0 && !tooNew {
		return ""
	}
	return fmt.Sprintf("AMD supports ROCm %s to %s on driver %s", window[0], window[1], series(d.Release))
}
