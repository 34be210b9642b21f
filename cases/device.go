package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func deviceCases() []definition {
	const limits = hipTests + "device/hipDeviceSetGetLimit.cc"
	return []definition{{
		id:     "device/pools-advertised",
		claim:  "hipDeviceGetAttribute reports MemoryPoolsSupported where pools work",
		source: hipHeader,
		body: func(t *hip.T) {
			workingPool(t)
			t.EndSetup()
			t.Check("the attribute", t.DeviceGetAttribute(hip.DeviceAttributeMemoryPoolsSupported).Is(yes))
		},
	}, {
		id:     "device/vmm-advertised",
		claim:  "hipDeviceGetAttribute reports VirtualMemoryManagementSupported",
		source: hipHeader,
		body: func(t *hip.T) {
			t.Check("the attribute", t.DeviceGetAttribute(hip.DeviceAttributeVirtualMemoryManagementSupported).Is(yes))
		},
	}, {
		id:     "device/host-register-advertised",
		claim:  "hipDeviceGetAttribute reports HostRegisterSupported where registering works",
		source: clrCommit + "29898405111e0e56f30e633921854ff9c7dfce16",
		body: func(t *hip.T) {
			t.HostRegister(t.Heap(4*hip.KiB), 4*hip.KiB, hip.HostRegisterDefault)
			t.EndSetup()
			t.Check("the attribute", t.DeviceGetAttribute(hip.DeviceAttributeHostRegisterSupported).Is(yes))
		},
	}, {
		id:     "device/unified-addressing",
		claim:  "hipDeviceGetAttribute reports UnifiedAddressing",
		source: clrCommit + "2cde04bf9b4c525c7f2ea8b9b4a4439bdfb8cc47",
		body: func(t *hip.T) {
			t.Check("the attribute", t.DeviceGetAttribute(hip.DeviceAttributeUnifiedAddressing).Is(yes))
		},
	}, {
		id:     "device/grid-limit",
		claim:  "hipDeviceGetAttribute gives the limit of a grid's height, at most 65536, and not that of its width",
		source: clrCommit + "31b362bf6ed8e0843f565c7820e2bf9e14fe8e88",
		body: func(t *hip.T) {
			t.Check("the largest height", t.DeviceGetAttribute(hip.DeviceAttributeMaxGridDimY).AtMost(hip.Int(65536)))
		},
	}, {
		id:     "device/stack-limit",
		claim:  "hipDeviceGetLimit gives the stack size",
		source: limits,
		body: func(t *hip.T) {
			t.Check("the limit", t.DeviceGetLimit(hip.LimitStackSize).AtLeast(1*hip.Bytes))
		},
	}, {
		id:     "device/heap-limit",
		claim:  "hipDeviceGetLimit gives the size of the kernels' heap, 8 MiB, and not all of the device's memory",
		source: limits,
		body: func(t *hip.T) {
			t.Check("the limit", t.DeviceGetLimit(hip.LimitMallocHeapSize).Is(8*hip.MiB))
		},
	}, {
		id:     "device/set-limit",
		claim:  "hipDeviceSetLimit changes the stack size",
		source: limits,
		body: func(t *hip.T) {
			t.DeviceSetLimit(hip.LimitStackSize, 2*hip.KiB)
			t.Check("the limit", t.DeviceGetLimit(hip.LimitStackSize).Is(2*hip.KiB))
		},
	}, {
		id:     "device/reset-frees-memory",
		claim:  "hipDeviceReset frees the device's allocations",
		source: hipTests + "device/hipDeviceReset.cc",
		body: func(t *hip.T) {
			before := needRoom(t, 2*hip.GiB)
			t.Malloc(hip.GiB)
			during := taken(t, before, hip.GiB)
			t.EndSetup()
			t.DeviceReset()
			checkRegained(t, during, hip.GiB)
		},
	}}
}
