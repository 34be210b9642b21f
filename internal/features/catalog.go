package features

// All returns the features, those that maintainers ask about most first.
func All() []Feature {
	return []Feature{
		{
			ID: "stream-ordered-allocation", Title: "Stream-ordered allocation", Areas: []string{"async"},
			Functions: []string{"hipMallocAsync", "hipFreeAsync"},
			Core: []string{
				"async/malloc", "async/null-stream", "async/exhaustion-status", "stream/destroy-after-free-async",
			},
		},
		{
			ID: "memory-pools", Title: "Memory pools", Areas: []string{"pool"},
			Functions: []string{
				"hipMallocFromPoolAsync", "hipMemPoolCreate", "hipMemPoolDestroy", "hipMemPoolSetAttribute",
				"hipMemPoolGetAttribute", "hipMemPoolTrimTo", "hipDeviceGetDefaultMemPool",
			},
			Core: []string{"async/malloc-from-pool", "async/exhaustion-status", "stream/destroy-after-free-async"},
		},
		{
			ID: "pointer-attributes", Title: "Pointer attributes", Areas: []string{"pointer"}, Independent: true,
			Functions: []string{
				"hipPointerGetAttributes", "hipPointerGetAttribute", "hipMemGetAddressRange", "hipMemPtrGetInfo",
			},
			Core: []string{"pointer/device", "pointer/pinned"},
		},
		{
			ID: "graph-capture", Title: "Graph capture", Areas: []string{"capture", "graph"},
			Functions: []string{
				"hipStreamBeginCapture", "hipStreamEndCapture", "hipStreamIsCapturing", "hipGraphInstantiate",
				"hipThreadExchangeStreamCaptureMode", "hipGraphLaunch", "hipGraphUpload", "hipGraphDestroy",
			},
			Core: []string{"graph/replay"},
		},
		{
			ID: "graph-nodes", Title: "Graph nodes and updates", Areas: []string{"node"}, Independent: true,
			Functions: []string{
				"hipGraphAddMemsetNode", "hipGraphAddMemcpyNode", "hipGraphAddMemcpyNode1D", "hipGraphExecUpdate",
			},
			Core: []string{"node/fill-and-copy"},
		},
		{
			ID: "virtual-memory", Title: "Virtual memory", Areas: []string{"vmm"},
			Functions: []string{
				"hipMemAddressReserve", "hipMemAddressFree", "hipMemCreate", "hipMemRelease", "hipMemMap", "hipMemUnmap",
				"hipMemSetAccess", "hipMemGetAllocationGranularity",
			},
			Core: []string{"vmm/reserve", "vmm/map"},
		},
		{
			ID: "managed-memory", Title: "Managed memory", Areas: []string{"managed"},
			Functions: []string{"hipMallocManaged", "hipMemAdvise", "hipMemPrefetchAsync"},
			Core:      []string{"managed/shared"},
		},
		{
			ID: "ipc-memory", Title: "IPC memory", Areas: []string{"ipc"}, Independent: true,
			Functions: []string{"hipIpcGetMemHandle", "hipIpcOpenMemHandle", "hipIpcCloseMemHandle"},
			Core:      []string{"memory/ipc-export", "ipc/read-in-child"},
		},
		{
			ID: "ipc-events", Title: "IPC events",
			Functions: []string{"hipIpcGetEventHandle", "hipIpcOpenEventHandle"},
			Core:      []string{"ipc/event-in-child"},
		},
		{
			ID: "peer-access", Title: "Peer access", Areas: []string{"peer"},
			Functions: []string{
				"hipMemcpyPeer", "hipDeviceCanAccessPeer", "hipDeviceEnablePeerAccess", "hipDeviceDisablePeerAccess",
			},
			Core: []string{"peer/copy-both-ways"},
		},
		{
			ID: "device-memory", Title: "Device memory", Areas: []string{"apu"}, Independent: true,
			Functions: []string{"hipMalloc", "hipFree"},
			Core:      []string{"memory/malloc"},
		},
		{
			ID: "pinned-memory", Title: "Pinned memory", Areas: []string{"host"}, Independent: true,
			Functions: []string{
				"hipHostMalloc", "hipHostFree", "hipHostRegister", "hipHostUnregister", "hipHostGetFlags",
			},
			Core: []string{"pointer/pinned", "pointer/registered"},
		},
		{
			ID: "copies-and-fills", Title: "Copies and fills", Areas: []string{"copy", "fill"}, Independent: true,
			Functions: []string{
				"hipMemcpy", "hipMemcpyAsync", "hipMemcpy2D", "hipMemset", "hipMemsetAsync", "hipMemset2D",
				"hipMemset3D", "hipMemsetD2D16Async", "hipMemsetD2D32",
			},
			Core: []string{"copy/async-does-not-wait", "copy/2d-explicit-kind", "fill/rows-pinned"},
		},
		{
			ID: "streams-and-events", Title: "Streams and events", Areas: []string{"stream", "event"}, Independent: true,
			Functions: []string{
				"hipStreamCreate", "hipStreamDestroy", "hipStreamQuery", "hipStreamSynchronize", "hipStreamWaitEvent",
				"hipStreamAddCallback", "hipStreamGetDevice", "hipStreamGetId", "hipEventCreateWithFlags",
				"hipEventRecord", "hipEventRecordWithFlags", "hipEventQuery", "hipEventElapsedTime",
			},
			Core: []string{"stream/query-busy", "event/wait-orders-streams"},
		},
		{
			ID: "host-functions", Title: "Host functions",
			Functions: []string{"hipLaunchHostFunc"},
			Core:      []string{"stream/host-function"},
		},
		{
			ID: "last-error", Title: "Last error", Areas: []string{"error"}, Independent: true,
			Functions: []string{"hipGetLastError", "hipPeekAtLastError", "hipExtGetLastError"},
			Core:      []string{"error/get-clears", "error/per-thread"},
		},
		{
			ID: "device-queries", Title: "Device queries", Areas: []string{"device"}, Independent: true,
			Functions: []string{
				"hipDeviceGetAttribute", "hipDeviceGetLimit", "hipDeviceSetLimit", "hipDeviceReset", "hipMemGetInfo",
			},
			Core: []string{"memory/get-info"},
		},
		{
			ID: "modules-and-launches", Title: "Modules and launches", Independent: true,
			Areas: []string{"module", "launch", "kernel", "occupancy"},
			Functions: []string{
				"hipModuleLoadData", "hipModuleUnload", "hipModuleGetFunction", "hipModuleGetGlobal",
				"hipModuleLaunchKernel",
			},
			Core: []string{"launch/arguments"},
		},
		{
			ID: "run-time-compilation", Title: "Run-time compilation", Areas: []string{"rtc"},
			Functions: []string{"hiprtcCreateProgram", "hiprtcCompileProgram", "hiprtcGetCode", "hiprtcGetLoweredName"},
			Core:      []string{"rtc/warp-size"},
		},
	}
}
