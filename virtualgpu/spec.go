// Package virtualgpu provides a GPU made of host memory, on which an unmodified HIP runtime starts, allocates, copies
// and runs streams. It is a C library that takes the place of the kernel driver, under the release's own ROCr; this
// package names its variants and compiles it.
//
// A process uses it by preloading the file that [Library] returns, with the variables of [Spec.Env] set. The file
// docs/virtual-gpu.md says what results on it can and cannot show.
package virtualgpu

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text"
)

const (
	// Model names the way in which this package makes a GPU: it imitates the kernel driver.
	Model = "kfd"
	// FormerModel names the virtual GPU that stood in for ROCr. It made the results that name no model.
	FormerModel = "rocr"
	// MaxDevices is the largest number of GPUs that a [Spec] can ask for.
	MaxDevices = 16
)

// The minor versions of the driver's interface that the library speaks.
const (
	oldestKFD  = 11
	defaultKFD = 17
	newestKFD  = 18
	kfdPrefix  = "kfd-"
)

// Spec describes a virtual GPU. The library checks it when it starts, and reports an error note if it is out of range.
type Spec struct {
	// Arch is the gfx arch that the GPU reports, such as "gfx90a".
	Arch string
	// Profiles are names from [FaultProfiles] and [DeviceProfiles].
	Profiles []string
	// MemoryMiB is the memory of each device, at most 1,048,576. Zero means that of a real product with the arch.
	MemoryMiB int
	// Devices is the number of identical GPUs, at most 16. Zero means 1.
	Devices int
	// KFDMinor is N in the version 1.N of the driver's interface, from 11 to 18. Zero means 17, as in Linux 6.12.
	KFDMinor int
}

// KFD returns the version of the driver's interface, such as "1.17".
func (s Spec) KFD() string { return "1." + strconv.Itoa(cmp.Or(s.KFDMinor, defaultKFD)) }

// IsAPU reports whether the GPU is modelled as an APU, whose memory is a share of the host's.
func (s Spec) IsAPU() bool {
	return slices.Contains([]string{"gfx1103", "gfx1150", "gfx1151", "gfx1152"}, s.Arch)
}

// FaultProfiles returns the profiles that state a what-if about the driver. Each counts as a driver of its own.
func FaultProfiles() []string { return []string{"vmm-fails", "large-spills"} }

// DeviceProfiles returns the profiles that vary the device within what sound hardware does. A result that changes
// with one of them is provisional.
func DeviceProfiles() []string { return []string{"pageable", "small-bar", "slow", "poison"} }

// namePattern splits a name without spaces into its arch, its feature suffixes and the rest.
var namePattern = regexp.MustCompile(`^virtual:(gfx[0-9]{1,2}[0-9][0-9a-f])((?::(?:xnack|sramecc)[+-]?)*)(.*)$`)

// Parse reads a name such as "virtual:gfx90a" or "virtual:gfx1101+kfd-1.14+slow". It ignores case and spaces, and
// drops feature suffixes such as ":xnack-". The profiles come back sorted, each once, and the default driver as zero.
func Parse(name string) (Spec, error) {
	parts := namePattern.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(name), "")))
	if parts == nil {
		return Spec{}, malformedName(name)
	}
	spec, features, rest := Spec{Arch: parts[1]}, parts[2], parts[3]
	if rest == "" {
		return spec, nil
	}
	// In "gfx90a:xnack+slow" one plus sign does both jobs.
	profiles, separated := strings.CutPrefix(rest, "+")
	if !separated && !strings.HasSuffix(features, "+") {
		return Spec{}, malformedName(name)
	}
	known := slices.Concat(FaultProfiles(), DeviceProfiles())
	for profile := range strings.SplitSeq(profiles, "+") {
		if strings.HasPrefix(profile, "kfd") {
			if err := spec.setKFD(profile); err != nil {
				return Spec{}, fmt.Errorf("virtual GPU %q: %w", name, err)
			}
			continue
		}
		if !slices.Contains(known, profile) {
			return Spec{}, fmt.Errorf("virtual GPU %q: unknown profile %q%s; the profiles are %s",
				name, profile, text.Hint(profile, known), strings.Join(known, ", "))
		}
		spec.Profiles = append(spec.Profiles, profile)
	}
	spec.Profiles = spec.sortedProfiles()
	if spec.KFDMinor == defaultKFD {
		spec.KFDMinor = 0
	}
	return spec, nil
}

// setKFD reads a part of a name such as "kfd-1.14".
func (s *Spec) setKFD(part string) error {
	for minor := oldestKFD; minor <= newestKFD; minor++ {
		if part != kfdPrefix+(Spec{KFDMinor: minor}).KFD() {
			continue
		}
		if s.KFDMinor != 0 && s.KFDMinor != minor {
			return fmt.Errorf("it names two drivers, %s%s and %s", kfdPrefix, s.KFD(), part)
		}
		s.KFDMinor = minor
		return nil
	}
	return fmt.Errorf("unknown driver %q; the drivers are kfd-1.%d to kfd-1.%d", part, oldestKFD, newestKFD)
}

func malformedName(name string) error {
	return fmt.Errorf("%q does not name a virtual GPU: write virtual:ARCH or virtual:ARCH+PROFILE, as in virtual:gfx90a", name)
}

func (s Spec) sortedProfiles() []string {
	return slices.Compact(slices.Sorted(slices.Values(s.Profiles)))
}

// String returns the canonical name: the arch, the driver unless it is the default, and the sorted profiles. Memory
// and device count are not part of it.
func (s Spec) String() string {
	parts := []string{"virtual:" + s.Arch}
	if s.KFDMinor != 0 && s.KFDMinor != defaultKFD {
		parts = append(parts, kfdPrefix+s.KFD())
	}
	return strings.Join(append(parts, s.sortedProfiles()...), "+")
}

// Env returns the variables that configure the library, as NAME=value. All are always present, so that none is
// inherited. An empty value leaves the choice to the library.
func (s Spec) Env() []string {
	memory := ""
	if s.MemoryMiB != 0 {
		memory = strconv.Itoa(s.MemoryMiB)
	}
	return []string{
		"HIPMATRIX_VGPU_ARCH=" + s.Arch,
		"HIPMATRIX_VGPU_PROFILES=" + strings.Join(s.sortedProfiles(), ","),
		"HIPMATRIX_VGPU_MEMORY_MIB=" + memory,
		"HIPMATRIX_VGPU_DEVICES=" + strconv.Itoa(cmp.Or(s.Devices, 1)),
		"HIPMATRIX_VGPU_KFD=" + s.KFD(),
	}
}
