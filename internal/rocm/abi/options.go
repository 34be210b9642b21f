package abi

// options are the enumerators and flags that calls take and give, numbered as since HIP 6.0.
var options = []Constant{
	{"hipMemoryTypeUnregistered", 0, 0},
	{"hipMemoryTypeHost", 1, 1},
	{"hipMemoryTypeDevice", 2, 2},
	{"hipMemoryTypeManaged", 3, 3},

	{"HIP_POINTER_ATTRIBUTE_MEMORY_TYPE", 2, 2},
	{"HIP_POINTER_ATTRIBUTE_BUFFER_ID", 7, 7},
	{"HIP_POINTER_ATTRIBUTE_IS_MANAGED", 8, 8},
	{"HIP_POINTER_ATTRIBUTE_RANGE_SIZE", 12, 12},
	{"HIP_POINTER_ATTRIBUTE_MEMPOOL_HANDLE", 17, 17},

	{"hipMemcpyHostToDevice", 1, 1},
	{"hipMemcpyDeviceToHost", 2, 2},
	{"hipMemcpyDeviceToDevice", 3, 3},
	{"hipMemcpyDefault", 4, 4},

	{"hipHostMallocDefault", 0, 0},
	{"hipHostMallocMapped", 2, 2},
	{"hipHostRegisterDefault", 0, 0},
	{"hipMemAttachGlobal", 1, 1},
	{"hipMemAdviseSetReadMostly", 1, 1},
	{"hipMemAdviseSetPreferredLocation", 3, 3},

	{"hipMemPoolAttrReleaseThreshold", 4, 4},
	{"hipMemPoolAttrReservedMemCurrent", 5, 5},
	{"hipMemPoolAttrReservedMemHigh", 6, 6},
	{"hipMemPoolAttrUsedMemCurrent", 7, 7},
	{"hipMemPoolAttrUsedMemHigh", 8, 8},

	{"hipMemAllocationTypePinned", 1, 1},
	{"hipMemLocationTypeDevice", 1, 1},
	{"hipMemAccessFlagsProtReadWrite", 3, 3},

	{"hipStreamNonBlocking", 1, 1},
	{"hipEventDisableTiming", 2, 2},
	{"hipEventInterprocess", 4, 4},

	{"hipStreamCaptureModeGlobal", 0, 0},
	{"hipStreamCaptureModeThreadLocal", 1, 1},
	{"hipStreamCaptureModeRelaxed", 2, 2},
	{"hipStreamCaptureStatusNone", 0, 0},
	{"hipStreamCaptureStatusActive", 1, 1},
	{"hipStreamCaptureStatusInvalidated", 2, 2},

	{"hipIpcMemLazyEnablePeerAccess", 1, 1},

	{"HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK", 0, 0},
	{"HIP_LAUNCH_PARAM_BUFFER_POINTER", 1, 1},
	{"HIP_LAUNCH_PARAM_BUFFER_SIZE", 2, 2},
	{"HIP_LAUNCH_PARAM_END", 3, 0},

	{"hipLimitStackSize", 0, 0},
	{"hipLimitMallocHeapSize", 2, 2},
}
