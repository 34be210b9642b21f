package finding

import (
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/oracle"
	"github.com/hipmatrix/hipmatrix/results"
)

// Document is AMD's word that a behaviour changed in a release.
type Document struct {
	Release string `json:"release"`
	Source  string `json:"source"` // a URL
	Note    string `json:"note"`
}

// announcement is a change of statuses that HIP's changelog announces.
type announcement struct {
	release string
	// functions is empty for a change to any function.
	functions string
	// was and now are parts of the status before the release and from it on. An empty one matches any status.
	was, now string
	// flawed says that the change concerns only calls with an invalid argument.
	flawed bool
	note   string
}

const changelog = "https://github.com/ROCm/rocm-systems/blob/31888170091e452023cd6bf5ed9d783198f1736a/" +
	"projects/clr/CHANGELOG.md#"

var anchors = map[string]string{
	"6.4.2": "hip-642-for-rocm-642", "7.0.0": "hip-70-for-rocm-70", "7.1.0": "hip-71-for-rocm-71",
}

var announcements = []announcement{{
	release: "6.4.2", functions: "hipStreamDestroy", now: "InvalidHandle", flawed: true,
	note: "The changelog has hipStreamDestroy refuse the legacy stream",
}, {
	release: "7.0.0", functions: "hipGetLastError hipPeekAtLastError", now: "hipError",
	note: "The changelog has a thread keep its last real error",
}, {
	release: "7.0.0", functions: "hipPointerGetAttributes hipFreeAsync", was: "InvalidValue", now: "Success", flawed: true,
	note: "The changelog has this function accept a null pointer",
}, {
	release: "7.0.0", functions: "hipMallocManaged hipMemAdvise", now: "StreamCaptureUnsupported",
	note: "The changelog allows this function only in a relaxed capture",
}, {
	release: "7.0.0", functions: "hipEventQuery hipStreamAddCallback", now: "Capture",
	note: "The changelog has this function check the mode of a capture",
}, {
	release: "7.0.0", now: "StreamCaptureUnsupported",
	functions: "hipDeviceSetMemPool hipMemPoolCreate hipMemPoolDestroy hipDeviceSetSharedMemConfig " +
		"hipDeviceSetCacheConfig hipMemcpyWithStream",
	note: "The changelog lists this function among those that a capture refuses",
}, {
	release: "7.0.0", now: "Invalid", flawed: true,
	functions: "hipModuleLaunchKernel hipExtModuleLaunchKernel hipModuleLaunchCooperativeKernel hipModuleLoad",
	note:      "The changelog gives this function CUDA's error codes",
}, {
	release: "7.0.0", was: "ContextIsDestroyed",
	note: "The changelog drops the check that a stream is valid",
}, {
	release: "7.1.0", now: "StreamCaptureImplicit",
	note: "The changelog makes work on the legacy stream during a capture an error",
}}

// Announced returns what HIP's changelog says of a difference in statuses, or nothing.
func (f Finding) Announced() Document {
	if f.Sign != oracle.Status {
		return Document{}
	}
	for _, a := range announcements {
		if a.functions != "" && !slices.Contains(strings.Fields(a.functions), f.Call) || a.flawed && f.Flaw == "" {
			continue
		}
		older, newer, changes := f.Across(a.release)
		if changes && strings.Contains(older.Happened, a.was) && strings.Contains(newer.Happened, a.now) {
			return Document{Release: a.release, Source: changelog + anchors[a.release], Note: a.note}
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
