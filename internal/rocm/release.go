package rocm

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

var (
	releaseNumber = lazyregexp.New(`\d+\.\d+\.\d+(?:(?:a\d{8}|rc\d{1,8}|\.dev\d{1,8})\b)?`)
	versionHeader = lazyregexp.New(`(?s)ROCM_VERSION_MAJOR\s+(\d+).*?ROCM_VERSION_MINOR\s+(\d+).*?ROCM_VERSION_PATCH\s+(\d+)`)
	spackPrefix   = lazyregexp.New(`^hip-(\d+\.\d+\.\d+)-[a-z0-9]{7,}$`)
)

// ReleaseIn returns the first X.Y.Z in the text of a version, such as "1:6.4.3-2~exp1", or "".
// It keeps the ending of a prerelease, as in "10.1.0a20260823".
func ReleaseIn(version string) string { return releaseNumber().FindString(version) }

// Release returns the ROCm release that the installation says it is, or "" if it does not say.
func (t Tree) Release() string {
	// The library's real place comes first: /opt/rocm may be a folder of links into several releases.
	for _, prefix := range []string{filepath.Dir(filepath.Dir(t.Library)), t.Prefix, filepath.Join(t.Prefix, "core")} {
		if release := ReleaseIn(text(prefix, ".info/version")); release != "" {
			return release
		}
		for _, header := range []string{"include/rocm-core/rocm_version.h", "include/rocm_version.h"} {
			if match := versionHeader().FindStringSubmatch(text(prefix, header)); match != nil {
				return strings.Join(match[1:], ".")
			}
		}
		if match := spackPrefix().FindStringSubmatch(filepath.Base(prefix)); match != nil {
			return match[1]
		}
	}
	if conda := entries(filepath.Join(t.Prefix, "conda-meta"), "hip-runtime-amd-"); len(conda) > 0 {
		return ReleaseIn(filepath.Base(conda[0]))
	}
	if filepath.Base(t.Prefix) == "usr" {
		return ReleaseIn(cmp.Or(PackageVersion(filepath.Dir(t.Prefix), "libamdhip64-"), t.changelogVersion("libamdhip64-")))
	}
	return ""
}

// changelogVersion reads the version of a Debian package whose name starts so, and that was unpacked but not installed.
func (t Tree) changelogVersion(start string) string {
	for _, dir := range entries(filepath.Join(t.Prefix, "share/doc"), start) {
		if changelog, err := gzip.NewReader(strings.NewReader(text(dir, "changelog.Debian.gz"))); err == nil {
			first, _ := bufio.NewReader(changelog).ReadString(')')
			_, version, _ := strings.Cut(first, "(")
			return version
		}
	}
	return ""
}

// PackageVersion returns the version of the first package installed under root whose name starts so, or "".
func PackageVersion(root, start string) string {
	for paragraph := range strings.SplitSeq(text(root, "var/lib/dpkg/status"), "\n\n") {
		if strings.HasPrefix(paragraph, "Package: "+start) && strings.Contains(paragraph, " ok installed") {
			_, rest, _ := strings.Cut(paragraph, "\nVersion: ")
			version, _, _ := strings.Cut(rest, "\n")
			return version
		}
	}
	return ""
}

func text(dir, name string) string {
	content, _ := os.ReadFile(filepath.Join(dir, name))
	return string(content)
}
