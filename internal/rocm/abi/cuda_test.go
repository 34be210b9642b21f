package abi

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// inCUDA spells HIP's names as CUDA's headers do. Earlier pairs win.
var inCUDA = strings.NewReplacer(
	"hipPointerAttribute_t", "cudaPointerAttributes",
	"hipDeviceProp_t", "cudaDeviceProp",
	"hipMemAccessDesc", "CUmemAccessDesc",
	"hipMemAllocationProp", "CUmemAllocationProp",
	"hipMemGenericAllocationHandle_t", "CUmemGenericAllocationHandle",
	"hipModule_t", "CUmodule",
	"hipCtx_t", "CUcontext",
	"hipFuncCache_t", "cudaFuncCache",
	"hip_Memcpy2D", "CUDA_MEMCPY2D",
	"HIP_MEMCPY3D", "CUDA_MEMCPY3D",
	"HIP_ARRAY_DESCRIPTOR", "CUDA_ARRAY_DESCRIPTOR",
	"hipMemAllocationGranularityMinimum", "CU_MEM_ALLOC_GRANULARITY_MINIMUM",
	"hipMemAllocationGranularityRecommended", "CU_MEM_ALLOC_GRANULARITY_RECOMMENDED",
	"hipStreamWaitValueGte", "CU_STREAM_WAIT_VALUE_GEQ",
	"hipStreamWaitValueEq", "CU_STREAM_WAIT_VALUE_EQ",
	"hiprtc", "nvrtc",
	"HIPRTC", "NVRTC",
	"HIP_", "CU_",
	"hipHostMalloc", "cudaHostAlloc",

	"hipDeviceAttributeVirtualMemoryManagementSupported", "CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED",
	"hipDeviceAttributeMaxBlocksPerMultiProcessor", "cudaDevAttrMaxBlocksPerMultiprocessor",
	"hipDeviceAttributeMultiprocessorCount", "cudaDevAttrMultiProcessorCount",
	"hipDeviceAttributeMemoryBusWidth", "cudaDevAttrGlobalMemoryBusWidth",
	"hipDeviceAttributeSharedMemPerBlockOptin", "cudaDevAttrMaxSharedMemoryPerBlockOptin",
	"hipDeviceAttributePciDomainID", "cudaDevAttrPciDomainId",
	"hipDeviceAttribute", "cudaDevAttr",

	"hipErrorOutOfMemory", "cudaErrorMemoryAllocation",
	"hipErrorNotInitialized", "cudaErrorInitializationError",
	"hipErrorDeinitialized", "cudaErrorCudartUnloading",
	"hipErrorInvalidImage", "cudaErrorInvalidKernelImage",
	"hipErrorInvalidContext", "cudaErrorDeviceUninitialized",
	"hipErrorMapFailed", "cudaErrorMapBufferObjectFailed",
	"hipErrorUnmapFailed", "cudaErrorUnmapBufferObjectFailed",
	"hipErrorNoBinaryForGpu", "cudaErrorNoKernelImageForDevice",
	"hipErrorECCNotCorrectable", "cudaErrorECCUncorrectable",
	"hipErrorContextAlreadyInUse", "cudaErrorDeviceAlreadyInUse",
	"hipErrorInvalidKernelFile", "cudaErrorInvalidPtx",
	"hipErrorInvalidHandle", "cudaErrorInvalidResourceHandle",
	"hipErrorNotFound", "cudaErrorSymbolNotFound",
	"hipErrorLaunchTimeOut", "cudaErrorLaunchTimeout",
	"hip", "cuda",
)

func TestCUDAHeaders(t *testing.T) {
	if *cuda == "" {
		t.Skip("give -cuda-include; a CUDA toolkit is needed only to refresh the reference")
	}
	h := newHeaders(t, *cuda, "cuda.h", "cuda_runtime_api.h", "nvrtc.h")
	a := ABI{CUDA: true, Version: h.macro(h.compile("-E", "-dD"), "CUDART_VERSION")}
	for name, value := range a.Constants("") {
		h.assertValue(inCUDA.Replace(name), value)
	}
	h.assertLayouts(a, newerStructs, inCUDA.Replace)
	// The driver's calls get the runtime's numbers.
	h.assert("CU_MEM_ALLOCATION_TYPE_PINNED == 1 && CU_MEM_LOCATION_TYPE_DEVICE == 1 && CU_MEM_ACCESS_FLAGS_PROT_READWRITE == 3")
	if a.Version >= cuda13 {
		h.assert("sizeof(cudaMemLocation) == 8 && offsetof(cudaMemLocation, id) == 4")
		h.assert("std::is_same<decltype(cudaMemAdvise), cudaError_t(const void *, size_t, cudaMemoryAdvise, cudaMemLocation)>::value")
		h.assert("std::is_same<decltype(cudaMemPrefetchAsync), cudaError_t(const void *, size_t, cudaMemLocation, unsigned, cudaStream_t)>::value")
	}
	h.compile("-fsyntax-only")
}

func TestOnlyCUDA13TakesLocations(t *testing.T) {
	const pointer, size, device, stream = 0x1000, 64, 2, 0x2000
	given := []int64{pointer, size, device, stream}
	for a, want := range map[ABI][]int64{
		{Version: 70253211}:          given,
		{CUDA: true, Version: 12080}: given,
		{CUDA: true, Version: 13000}: {pointer, size, 0x2_0000_0001, 0, stream},
	} {
		if diff := cmp.Diff(want, a.Arguments("hipMemPrefetchAsync", given)); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", a, diff)
		}
	}
}
