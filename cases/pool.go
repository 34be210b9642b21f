package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func poolCases() []definition {
	return []definition{{
		id:     "pool/create-without-properties",
		claim:  "hipMemPoolCreate with null properties gives InvalidValue",
		source: hipTests + "memory/hipMemPoolCreate.cc",
		body: func(t *hip.T) {
			t.Expect(hip.ErrorInvalidValue).MemPoolCreateWithoutProperties()
		},
	}, {
		id:     "pool/default-of-bad-device",
		claim:  "hipDeviceGetDefaultMemPool of a device that does not exist gives InvalidDevice",
		source: hipTests + "device/hipDeviceGetDefaultMemPool.cc",
		body: func(t *hip.T) {
			beyond := t.GetDeviceCount()
			t.EndSetup()
			t.Expect(hip.ErrorInvalidDevice).DeviceGetDefaultMemPool(beyond)
		},
	}, {
		id:     "pool/destroy-default",
		claim:  "hipMemPoolDestroy of the default pool gives InvalidValue",
		source: clrCommit + "4d61237a6f79cf9ec28d92310b6895205c6895e0",
		body: func(t *hip.T) {
			pool := t.DeviceGetDefaultMemPool(firstDevice)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidValue).MemPoolDestroy(pool)
		},
	}, {
		id:         "pool/release-threshold",
		claim:      "A pool keeps freed memory up to a release threshold that hipMemPoolSetAttribute set before its first use",
		source:     rocmSystems + "issues/10943",
		workaround: "pool/release-threshold-after-use",
		body:       func(t *hip.T) { keepsMemory(t, t.StreamCreate()) },
	}, {
		id:     "pool/release-threshold-after-use",
		claim:  "A pool keeps freed memory up to a release threshold that hipMemPoolSetAttribute set after its first use",
		source: hipHeader,
		body:   func(t *hip.T) { keepsMemory(t, workingPool(t)) },
	}, {
		id:     "pool/trim",
		claim:  "hipMemPoolTrimTo 0 gives back the memory that a pool has kept",
		source: hipTests + "memory/hipMemPoolTrimTo.cc",
		body: func(t *hip.T) {
			s, pool := t.StreamCreate(), t.DeviceGetDefaultMemPool(firstDevice)
			before := needRoom(t, 2*hip.GiB)
			p := t.NotNull(t.MallocAsync(hip.GiB, s))
			t.MemPoolSetAttribute(pool, hip.MemPoolAttrReleaseThreshold, 2*hip.GiB)
			t.FreeAsync(p, s)
			t.StreamSynchronize(s)
			during := taken(t, before, hip.GiB)
			t.EndSetup()
			t.MemPoolTrimTo(pool, 0)
			checkRegained(t, during, hip.GiB)
		},
	}}
}

func keepsMemory(t *hip.T, s hip.Stream) {
	const size = 256 * hip.MiB
	pool := t.DeviceGetDefaultMemPool(firstDevice)
	t.MemPoolSetAttribute(pool, hip.MemPoolAttrReleaseThreshold, hip.GiB)
	p := t.NotNull(t.MallocAsync(size, s))
	t.EndSetup()
	t.FreeAsync(p, s)
	t.StreamSynchronize(s)
	t.Check("the memory kept", t.MemPoolGetAttribute(pool, hip.MemPoolAttrReservedMemCurrent).AtLeast(size))
}
