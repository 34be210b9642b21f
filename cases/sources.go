package cases

// Sources that several cases share, and the starts of others.
const (
	github = "https://github.com/"

	alpakaAsync = github + "alpaka-group/alpaka/pull/2197"
	changelog   = github + "ROCm/clr/blob/f9f995c6d0aecec28debd3db0f41df0c15ec003d/CHANGELOG.md"
	hipHeader   = github + "ROCm/HIP/blob/rocm-6.2.2/include/hip/hip_runtime_api.h"
)
