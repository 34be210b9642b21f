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
		id:     "pool/create-on-bad-device",
		claim:  "hipMemPoolCreate on a device that does not exist is refused",
		source: hipTests + "memory/hipMemPoolCreate.cc",
		body: func(t *hip.T) {
			beyond := t.GetDeviceCount()
			t.EndSetup()
			t.Refuse().MemPoolCreate(beyond)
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
		id:     "pool/destroy-current",
		claim:  "After hipMemPoolDestroy of the current pool, hipDeviceGetMemPool gives the default pool again",
		source: hipTests + "memory/hipDeviceSetMemPool.cc",
		body: func(t *hip.T) {
			standard, own := t.DeviceGetDefaultMemPool(firstDevice), t.MemPoolCreate(firstDevice)
			t.DeviceSetMemPool(own)
			t.EndSetup()
			t.MemPoolDestroy(own)
			t.Check("the current pool", t.DeviceGetMemPool().Is(standard))
		},
	}, {
		id:     "pool/used-memory",
		claim:  "hipMemPoolGetAttribute counts a block as used until it is freed",
		source: hipTests + "memory/hipMemPoolSetGetAttribute.cc",
		body: func(t *hip.T) {
			s, pool := t.StreamCreate(), t.DeviceGetDefaultMemPool(firstDevice)
			p := t.NotNull(t.MallocAsync(4*hip.MiB, s))
			t.EndSetup()
			t.Check("the memory in use", t.MemPoolGetAttribute(pool, hip.MemPoolAttrUsedMemCurrent).Is(4*hip.MiB))
			t.FreeAsync(p, s)
			t.StreamSynchronize(s)
			t.Check("the memory still in use", t.MemPoolGetAttribute(pool, hip.MemPoolAttrUsedMemCurrent).Is(0*hip.Bytes))
		},
	}, {
		id:     "pool/release-threshold",
		claim:  "A pool keeps freed memory up to the release threshold from hipMemPoolSetAttribute",
		source: hipHeader,
		body: func(t *hip.T) {
			s, pool := t.StreamCreate(), t.DeviceGetDefaultMemPool(firstDevice)
			p := t.NotNull(t.MallocAsync(64*hip.MiB, s))
			t.EndSetup()
			t.MemPoolSetAttribute(pool, hip.MemPoolAttrReleaseThreshold, hip.GiB)
			t.FreeAsync(p, s)
			t.StreamSynchronize(s)
			t.Check("the memory kept", t.MemPoolGetAttribute(pool, hip.MemPoolAttrReservedMemCurrent).AtLeast(64*hip.MiB))
		},
	}, {
		id:     "pool/trim",
		claim:  "hipMemPoolTrimTo 0 gives back the memory that a pool has kept",
		source: hipTests + "memory/hipMemPoolTrimTo.cc",
		body: func(t *hip.T) {
			s, pool := t.StreamCreate(), t.DeviceGetDefaultMemPool(firstDevice)
			t.MemPoolSetAttribute(pool, hip.MemPoolAttrReleaseThreshold, 2*hip.GiB)
			before := needRoom(t, 2*hip.GiB)
			t.FreeAsync(t.NotNull(t.MallocAsync(hip.GiB, s)), s)
			t.StreamSynchronize(s)
			during := taken(t, before, hip.GiB)
			t.EndSetup()
			t.MemPoolTrimTo(pool, 0)
			checkRegained(t, during, hip.GiB)
		},
	}, {
		id:     "pool/high-mark-only-resets",
		claim:  "hipMemPoolSetAttribute refuses to set the high-water mark to anything but 0",
		source: hipTests + "memory/hipMemPoolSetGetAttribute.cc",
		body: func(t *hip.T) {
			pool := t.DeviceGetDefaultMemPool(firstDevice)
			t.EndSetup()
			t.MemPoolSetAttribute(pool, hip.MemPoolAttrUsedMemHigh, 0)
			t.Expect(hip.ErrorInvalidValue).MemPoolSetAttribute(pool, hip.MemPoolAttrUsedMemHigh, hip.MiB)
		},
	}}
}
