package cases

// Sources that several cases share, and the starts of others.
const (
	github       = "https://github.com/"
	rocmSystems  = github + "ROCm/rocm-systems/"
	clrCommit    = github + "ROCm/clr/commit/"
	hipTests     = github + "ROCm/hip-tests/blob/rocm-6.2.2/catch/unit/"
	multiprocess = github + "ROCm/hip-tests/blob/rocm-6.2.2/catch/multiproc/"

	alpakaAsync = github + "alpaka-group/alpaka/pull/2197"
	changelog   = github + "ROCm/clr/blob/f9f995c6d0aecec28debd3db0f41df0c15ec003d/CHANGELOG.md"
	changelog7  = rocmSystems + "blob/31888170091e452023cd6bf5ed9d783198f1736a/projects/clr/CHANGELOG.md"
	hip7        = "https://rocm.docs.amd.com/projects/HIP/en/latest/hip-7-changes.html"
	hipHeader   = github + "ROCm/HIP/blob/rocm-6.2.2/include/hip/hip_runtime_api.h"
	cudaVMM     = "https://docs.nvidia.com/cuda/cuda-driver-api/group__CUDA__VA.html"
	vmHeapOff   = github + "ROCm/clr/pull/288"
)

// onlyHIP is why a case about one of HIP's own functions does not pass on CUDA.
const onlyHIP = "the function is HIP's own, and CUDA has no counterpart"
