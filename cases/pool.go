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
		id:       "pool/trim",
		claim:    "hipMemPoolTrimTo 0 gives back a quarter of the device's memory that a pool has kept",
		source:   hipTests + "memory/hipMemPoolTrimTo.cc",
		exhausts: true,
		body: func(t *hip.T) {
			// A share and not a fixed size, since runtimes lay a pool out by the size of the device.
			s, pool := t.StreamCreate(), t.DeviceGetDefaultMemPool(firstDevice)
			before, total := t.MemGetInfo()
			t.Need("half of the device's memory", before.AtLeast(total.Over(2)))
			p := t.NotNull(t.MallocAsync(total.Over(4), s))
			t.MemPoolSetAttribute(pool, hip.MemPoolAttrReleaseThreshold, -1)
			t.FreeAsync(p, s)
			t.StreamSynchronize(s)
			during := freeMemory(t)
			t.Check("the memory kept", before.Minus(during).AtLeast(total.Over(5)))
			t.EndSetup()
			t.MemPoolTrimTo(pool, 0)
			t.Check("the memory regained", freeMemory(t).Minus(during).AtLeast(total.Over(5)))
		},
	}, {
		id:     "pool/high-mark-reset",
		claim:  "After hipMemPoolSetAttribute has reset a pool's high mark, the next allocation lifts it to what is reserved",
		source: hipTests + "memory/hipMemPoolApi.cc",
		body: func(t *hip.T) {
			s, pool := workingPool(t), t.DeviceGetDefaultMemPool(firstDevice)
			t.EndSetup()
			t.MemPoolSetAttribute(pool, hip.MemPoolAttrReservedMemHigh, 0)
			t.NotNull(t.MallocAsync(4*hip.KiB, s))
			t.StreamSynchronize(s)
			high := t.MemPoolGetAttribute(pool, hip.MemPoolAttrReservedMemHigh)
			t.Check("the high mark", high.AtLeast(t.MemPoolGetAttribute(pool, hip.MemPoolAttrReservedMemCurrent)))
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
