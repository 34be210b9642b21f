package apt

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"pault.ag/go/debian/control"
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
func choose(
	ctx context.Context, client download.Client, r config.Runtime, part bundle.Part,
) ([]control.BinaryIndex, error) {
	index, err := readIndex(ctx, client, r)
	if err != nil {
		return nil, err
	}
	newest := map[string]control.BinaryIndex{}
	for _, p := range index {
		if other, twice := newest[p.Package]; !twice || version.Compare(p.Version, other.Version) > 0 {
			newest[p.Package] = p
		}
	}
	names := withDependencies(newest, runtimePackages)
	if part == bundle.Compiler {
		names = slices.Clone(compilerPackages)
		if _, apart := newest["hipcc"]; apart { // In early releases it is a part of hip-dev.
			names = append(names, "hipcc")
		}
	}
	var packages []control.BinaryIndex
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

// withDependencies adds what the named packages depend on. A repository holds one release, so no version is chosen.
func withDependencies(index map[string]control.BinaryIndex, names []string) []string {
	names = slices.Clone(names)
	for i := 0; i < len(names); i++ {
		p := index[names[i]]
		depends := p.GetDepends()
		for _, needed := range depends.GetAllPossibilities() {
			_, listed := index[needed.Name]
			if listed && !toolPackage().MatchString(needed.Name) && !slices.Contains(names, needed.Name) {
				names = append(names, needed.Name)
			}
		}
	}
	return names
}
