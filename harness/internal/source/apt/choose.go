package apt

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"pault.ag/go/debian/dependency"
	"pault.ag/go/debian/version"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/bundle"
	"github.com/hipmatrix/hipmatrix/internal/system/download"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

var (
	runtimePackages  = []string{"hip-runtime-amd", "hip-dev", "hsa-rocr", "comgr"}
	compilerPackages = []string{"rocm-llvm", "rocm-device-libs"}
	// toolPackage matches what the runtime's packages depend on, and no case uses.
	toolPackage = lazyregexp.New(`^(hipcc|rocm-llvm|llvm-amdgpu|rocm-device-libs|openmp-extras|rocminfo|rocm-cmake)`)
)

// choose returns the packages of a part. What they need from outside the repository is left to the base system.
func choose(ctx context.Context, client download.Client, r config.Runtime, part bundle.Part) ([]listedPackage, error) {
	index, err := readIndex(ctx, client, r)
	if err != nil {
		return nil, err
	}
	newest := map[string]listedPackage{}
	for _, p := range index {
		if other, twice := newest[p.Package]; !twice || isNewer(p, other) {
			newest[p.Package] = p
		}
	}
	names, err := withDependencies(newest, runtimePackages)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", download.Shown(r.Apt), err)
	}
	if part == bundle.Compiler {
		names = slices.Clone(compilerPackages)
		if _, apart := newest["hipcc"]; apart { // In early releases it is a part of hip-dev.
			names = append(names, "hipcc")
		}
	}
	var packages []listedPackage
	for _, name := range names {
		p, listed := newest[name]
		switch {
		case !listed:
			return nil, fmt.Errorf("%s has no package %s", download.Shown(r.Apt), name)
		case p.SHA256 == "" || !fs.ValidPath(p.Filename):
			return nil, fmt.Errorf("%s lists %s without a SHA256, or at a path that leaves the repository",
				download.Shown(r.Apt), name)
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// isNewer counts a malformed version as older than any other.
func isNewer(p, other listedPackage) bool {
	own, _ := version.Parse(p.Version)
	theirs, _ := version.Parse(other.Version)
	return version.Compare(own, theirs) > 0
}

// withDependencies adds what the named packages depend on. A repository holds one release, so no version is chosen.
func withDependencies(index map[string]listedPackage, names []string) ([]string, error) {
	names = slices.Clone(names)
	for i := 0; i < len(names); i++ {
		depends, err := dependency.Parse(index[names[i]].Depends)
		if err != nil {
			return nil, fmt.Errorf("what %s depends on cannot be read: %w", names[i], err)
		}
		for _, needed := range depends.GetAllPossibilities() {
			_, listed := index[needed.Name]
			if listed && !toolPackage().MatchString(needed.Name) && !slices.Contains(names, needed.Name) {
				names = append(names, needed.Name)
			}
		}
	}
	return names, nil
}
