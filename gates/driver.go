package gates

import (
	"fmt"
	"slices"

	"github.com/hipmatrix/hipmatrix/results"
)

// kernelsByInterface gives the Linux releases that have each version of the KFD interface. It is
// KFD_IOCTL_MINOR_VERSION in include/uapi/linux/kfd_ioctl.h of each release from 5.15 to 6.12, read from the copies of
// those headers in the history of Android's C library (aosp-mirror/platform_bionic, libc/kernel/uapi). No release has
// 1.7, 1.9, 1.10 or 1.13. Later releases were not read.
var kernelsByInterface = map[string]string{
	"1.6":  "5.15 to 5.17",
	"1.8":  "5.18 and 5.19",
	"1.11": "6.0 to 6.3",
	"1.12": "6.4",
	"1.14": "6.5 to 6.8",
	"1.15": "6.9 and 6.10",
	"1.16": "6.11",
	"1.17": "6.12",
}

// interfaceOf names a result's kernel interface, with the Linux releases that have it.
func interfaceOf(r *results.Result) string {
	if kernels, known := kernelsByInterface[r.KFD]; known {
		return r.KFD + " (Linux " + kernels + ")"
	}
	return r.KFD
}

// driverNotes says where the version of the kernel interface separates a release's passes from its failures.
func (s subject) driverNotes() []string {
	var notes []string
	for _, release := range s.releases() {
		r := s.rulings[release]
		if r.verdict() != Mixed || !r.splitByInterface() {
			continue
		}
		lead := fmt.Sprintf("On ROCm %s the failure of %s may follow the driver", release, s.ID)
		if slices.ContainsFunc(r.failures, r.passesOnSameArch) {
			lead = fmt.Sprintf("On ROCm %s the failure of %s follows the driver", release, s.ID)
		}
		notes = append(notes, fmt.Sprintf(
			"%s: it fails with the kernel interface KFD %s, and passes with %s. "+
				"AMD's amdgpu-dkms brings its own interface, whatever the kernel.",
			lead, list(distinct(r.failures, interfaceOf)), list(distinct(r.passes, interfaceOf))))
	}
	return notes
}

// splitByInterface reports whether every result names its kernel interface, and no pass has that of a failure.
func (r *ruling) splitByInterface() bool {
	failing := map[string]bool{}
	for _, failure := range r.failures {
		failing[failure.KFD] = true
	}
	return !failing[""] && !slices.ContainsFunc(r.passes, func(pass *results.Result) bool {
		return pass.KFD == "" || failing[pass.KFD]
	})
}

func (r *ruling) passesOnSameArch(failure *results.Result) bool {
	return slices.ContainsFunc(r.passes, func(pass *results.Result) bool { return pass.Arch == failure.Arch })
}

// ownDriver reports whether a virtual failure was measured with a driver that was chosen for it, and that the pass
// did not have. Such a pass says nothing against it, even on hardware.
func ownDriver(failure, pass *results.Result) bool {
	chosen := failure.Device == results.Virtual && failure.Driver != results.DriverVirtual
	sameInterface := !failure.Profiled() && failure.KFD != "" && failure.KFD == pass.KFD
	return chosen && failure.Driver != pass.Driver && !sameInterface
}
