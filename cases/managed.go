package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func managedCases() []definition {
	const size = 4 * hip.KiB
	return []definition{{
		id:     "managed/shared",
		claim:  "The host reads what the device wrote to memory from hipMallocManaged",
		source: hipHeader,
		below:  true,
		body: func(t *hip.T) {
			p := t.NotNull(t.MallocManaged(size))
			t.Fill(p, 1, size)
			t.Memset(p, 2, size/2)
			t.DeviceSynchronize()
			t.CheckBytes(p, (size / 2).Of(2), (size / 2).Of(1))
		},
	}, {
		id:     "managed/zero-size",
		claim:  "hipMallocManaged of 0 bytes succeeds",
		source: github + "ROCm/rocm-libraries/pull/2489",
		body: func(t *hip.T) {
			t.MallocManaged(0 * hip.Bytes)
		},
	}, {
		id:     "managed/advise-bad-device",
		claim:  "hipMemAdvise of a preferred device that does not exist gives InvalidDevice",
		source: hipTests + "memory/hipMemAdvise.cc",
		cuda:   "CUDA 13 takes a location and calls a bad one InvalidValue; HIP takes a device, and its own tests demand InvalidDevice",
		body: func(t *hip.T) {
			p, beyond := t.MallocManaged(size), t.GetDeviceCount()
			t.EndSetup()
			t.Expect(hip.ErrorInvalidDevice).MemAdvise(p, size, hip.MemAdviseSetPreferredLocation, beyond)
		},
	}, {
		id:     "managed/prefetch-heap",
		claim:  "hipMemPrefetchAsync of memory from the C heap gives InvalidValue on a device without pageable access",
		source: hipTests + "memory/hipMemPrefetchAsync.cc",
		below:  true,
		body: func(t *hip.T) {
			t.Need("a device without pageable access", t.DeviceGetAttribute(hip.DeviceAttributePageableMemoryAccess).Is(no))
			t.EndSetup()
			t.Expect(hip.ErrorInvalidValue).MemPrefetchAsync(t.Heap(size), size, firstDevice, hip.NullStream)
		},
	}, {
		id:     "managed/attribute-of-device-memory",
		claim:  "hipMemRangeGetAttribute of memory that is not managed gives InvalidValue",
		source: hipTests + "memory/hipMemRangeGetAttribute.cc",
		found:  true,
		below:  true,
		body: func(t *hip.T) {
			p := t.Malloc(size)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidValue).MemRangeGetAttribute(hip.MemRangeLastPrefetchLocation, p, size)
		},
	}}
}
