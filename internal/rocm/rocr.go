package rocm

import (
	"cmp"
	"path/filepath"
	"slices"
)

// ROCr returns the release of the ROCr runtime that the installation's HIP runs on, or "" if
// the installation does not say. A distribution may pair HIP with the ROCr of another release.
func (t Tree) ROCr() string {
	if conda := entries(filepath.Join(t.Prefix, "conda-meta"), "rocr-runtime-"); len(conda) > 0 {
		return ReleaseIn(filepath.Base(conda[0]))
	}
	if filepath.Base(t.Prefix) == "usr" {
		const debianPackage = "libhsa-runtime64-"
		return ReleaseIn(cmp.Or(PackageVersion(filepath.Dir(t.Prefix), debianPackage), t.changelogVersion(debianPackage)))
	}
	// AMD ships the two together. Where ROCr lies in a prefix of its own, as under Spack, it may be any release.
	holdsROCr := func(dir string) bool { return len(entries(dir, "libhsa-runtime64.so")) > 0 }
	if slices.ContainsFunc(t.Dirs, holdsROCr) {
		return t.Release()
	}
	return ""
}
