package finding

import (
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/results"
)

// Document is AMD's word that a behaviour changed in a release.
type Document struct {
	Release string `json:"release"`
	Source  string `json:"source"` // a URL
	Note    string `json:"note"`
}

// announcement is a change of statuses or outputs that HIP's changelog announces.
type announcement struct {
	release, anchor string
	// functions is empty for a change to any function.
	functions string
	// answer is part of the status that is new, or that is gone. It is empty for any answer.
	answer string
	note   string
}

const changelog = "https://github.com/ROCm/rocm-systems/blob/31888170091e452023cd6bf5ed9d783198f1736a/" +
	"projects/clr/CHANGELOG.md#"

var announcements = []announcement{
	{"6.4.2", "hip-642-for-rocm-642", "hipStreamDestroy", "InvalidHandle",
		"The changelog has hipStreamDestroy refuse the legacy stream"},
	{"7.0.0", "hip-70-for-rocm-70", "hipGetLastError hipPeekAtLastError", "",
		"The changelog has a thread keep its last real error"},
	{"7.0.0", "hip-70-for-rocm-70", "hipPointerGetAttributes hipFreeAsync", "InvalidValue",
		"The changelog has this function accept a null pointer"},
	{"7.0.0", "hip-70-for-rocm-70", "hipMallocManaged hipMemAdvise", "StreamCaptureUnsupported",
		"The changelog allows this function only in a relaxed capture"},
	{"7.0.0", "hip-70-for-rocm-70", "hipEventQuery hipStreamAddCallback", "Capture",
		"The changelog has this function check the mode of a capture"},
	{"7.0.0", "hip-70-for-rocm-70", "hipDeviceSetMemPool hipMemPoolCreate hipMemPoolDestroy " +
		"hipDeviceSetSharedMemConfig hipDeviceSetCacheConfig hipMemcpyWithStream", "StreamCaptureUnsupported",
		"The changelog lists this function among those that a capture refuses"},
	{"7.0.0", "hip-70-for-rocm-70", "hipModuleLaunchKernel hipExtModuleLaunchKernel hipModuleLaunchCooperativeKernel " +
		"hipModuleLoad", "Invalid", "The changelog gives this function CUDA's error codes"},
	{"7.0.0", "hip-70-for-rocm-70", "", "ContextIsDestroyed", "The changelog drops the check that a stream is valid"},
	{"7.1.0", "hip-71-for-rocm-71", "", "StreamCaptureImplicit",
		"The changelog makes work on the legacy stream during a capture an error"},
}

// Announced returns what HIP's changelog says of a difference in statuses or outputs, or nothing.
func (f Finding) Announced() Document {
	if !f.Sign.NeedsComparison() {
		return Document{}
	}
	for _, a := range announcements {
		concerned := a.functions == "" || slices.Contains(strings.Fields(a.functions), f.Call)
		older, newer, changes := f.Across(a.release)
		if concerned && changes && strings.Contains(older.Happened+" "+newer.Happened, a.answer) {
			return Document{Release: a.release, Source: changelog + a.anchor, Note: a.note}
		}
	}
	return Document{}
}

// Across returns the nearest results before a release and from it on, and whether one is right and the other wrong.
func (f Finding) Across(release string) (older, newer Result, changes bool) {
	for _, result := range f.Results {
		switch {
		case !result.Right && !result.Wrong:
		case results.CompareReleases(result.ROCm, release) < 0:
			older = result
		default:
			return older, result, older.Label != "" && older.Right != result.Right
		}
	}
	return older, newer, false
}
