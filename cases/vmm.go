package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

// granule is a multiple of every device's granularity.
const granule = 2 * hip.MiB

func vmmCases() []definition {
	return []definition{{
		id:     "vmm/reserve",
		claim:  "hipMemAddressReserve gives an address, never success with null",
		source: hipTests + "virtualMemoryManagement/hipMemAddressReserve.cc",
		body: func(t *hip.T) {
			t.NotNull(t.MemAddressReserve(granule, 0))
		},
	}, {
		id:     "vmm/reserve-aligned",
		claim:  "hipMemAddressReserve honours an alignment of 1 GiB",
		source: hipTests + "virtualMemoryManagement/hipMemAddressReserve.cc",
		body: func(t *hip.T) {
			t.NotNull(t.MemAddressReserve(granule, 0))
			t.EndSetup()
			t.Repeat(2, func() { // one can be aligned by chance, but not its neighbour too
				t.Check("the misalignment", t.NotNull(t.MemAddressReserve(granule, hip.GiB)).Modulo(hip.GiB).Is(0*hip.Bytes))
			})
		},
	}, {
		id:     "vmm/map",
		claim:  "Memory from hipMemCreate holds data after hipMemMap and hipMemSetAccess",
		source: hipTests + "virtualMemoryManagement/hipMemMap.cc",
		body: func(t *hip.T) {
			p := t.NotNull(t.MemAddressReserve(granule, 0))
			t.EndSetup()
			back(t, p, granule)
			t.Memset(p, 0xab, hip.KiB)
			t.CheckDeviceBytes(p, hip.KiB.Of(0xab))
			unmapParts(t, p, granule)
		},
	}, {
		id:         "vmm/access-to-grown-range",
		claim:      "hipMemSetAccess takes each new part of a range that grows in steps of different sizes",
		source:     rocmSystems + "issues/2516",
		workaround: "vmm/access-to-whole-range",
		repeats:    3, // the runtime walks the parts in the order of their addresses on its heap
		body: func(t *hip.T) {
			grow(t, func(p hip.Pointer, from, size hip.Int) { t.MemSetAccess(p.Plus(from), size) })
		},
	}, {
		id:     "vmm/access-to-whole-range",
		claim:  "hipMemSetAccess takes all of a range each time that it has grown",
		source: rocmSystems + "pull/6977",
		body: func(t *hip.T) {
			grow(t, func(p hip.Pointer, from, size hip.Int) { t.MemSetAccess(p, from+size) })
		},
	}, {
		id:     "vmm/unmap-several",
		claim:  "One hipMemUnmap undoes two neighbouring mappings, so that hipMemAddressFree succeeds",
		source: github + "ROCm/ROCR-Runtime/issues/285",
		body: func(t *hip.T) {
			p := t.NotNull(t.MemAddressReserve(2*granule, 0))
			t.MemMap(p, granule, t.MemCreate(granule))
			t.MemMap(p.Plus(granule), granule, t.MemCreate(granule))
			t.EndSetup()
			t.MemUnmap(p, 2*granule)
			t.MemAddressFree(p, 2*granule)
		},
	}, {
		id:         "vmm/release-returns-memory",
		claim:      "After hipMemUnmap and hipMemRelease of 1 GiB, at least 90% of it is free again while the range stays reserved",
		source:     github + "ROCm/legacy-rocm-build/issues/6021",
		workaround: "vmm/address-free-returns-memory",
		body:       func(t *hip.T) { releaseReturns(t, func(hip.Pointer) {}) },
	}, {
		id:     "vmm/address-free-returns-memory",
		claim:  "After hipMemUnmap, hipMemRelease and hipMemAddressFree of 1 GiB, at least 90% of it is free again",
		source: github + "ROCm/hip/issues/3781",
		body:   func(t *hip.T) { releaseReturns(t, func(p hip.Pointer) { t.MemAddressFree(p, hip.GiB) }) },
	}, {
		id:     "vmm/retain-handle",
		claim:  "hipMemRetainAllocationHandle takes a reference, so the memory stays when only that one is released",
		source: hipTests + "virtualMemoryManagement/hipMemRetainAllocationHandle.cc",
		body: func(t *hip.T) {
			// The free memory tells, since to use the first handle again could be a use after free.
			const size = hip.GiB
			p := t.NotNull(t.MemAddressReserve(size, 0))
			before := needRoom(t, 2*size)
			t.MemMap(p, size, t.MemCreate(size))
			during := taken(t, before, size)
			t.EndSetup()
			t.MemRelease(t.MemRetainAllocationHandle(p))
			t.MemUnmap(p, size)
			t.MemAddressFree(p, size)
			t.Check("the memory regained", freeMemory(t).Minus(during).AtMost(size/2))
		},
	}, {
		id:     "vmm/unknown-access",
		claim:  "hipMemSetAccess with unknown flags gives InvalidValue",
		source: hipTests + "virtualMemoryManagement/hipMemSetGetAccess.cc",
		found:  true,
		body: func(t *hip.T) {
			p := t.NotNull(t.MemAddressReserve(granule, 0))
			t.MemMap(p, granule, t.MemCreate(granule))
			t.EndSetup()
			t.Try().MemSetAccessTo(p, granule, hip.Unknown("hipMemAccessFlags", 0x7f00))
			status := t.Let("returned", t.Status())
			unmapParts(t, p, granule)
			t.Check("the status", status.Is(hip.ErrorInvalidValue))
		},
	}, {
		id:     "vmm/reserve-odd-alignment",
		claim:  "hipMemAddressReserve with an alignment that is no power of two gives InvalidValue",
		source: cudaVMM,
		found:  true,
		body: func(t *hip.T) {
			t.NotNull(t.MemAddressReserve(granule, 0))
			t.EndSetup()
			t.Expect(hip.ErrorInvalidValue).MemAddressReserve(granule, 3)
		},
	}, {
		id:     "vmm/reserve-odd-size",
		claim:  "hipMemAddressReserve of a size that is no multiple of a page gives InvalidValue",
		source: cudaVMM,
		found:  true,
		body: func(t *hip.T) {
			t.NotNull(t.MemAddressReserve(granule, 0))
			t.EndSetup()
			t.Expect(hip.ErrorInvalidValue).MemAddressReserve(granule+1, 0)
		},
	}, {
		id:     "vmm/access-below-mapping",
		claim:  "hipMemSetAccess takes a mapping that is made below a larger one in the same range",
		source: hipTests + "virtualMemoryManagement/hipMemSetGetAccess.cc",
		found:  true,
		body: func(t *hip.T) {
			p := t.NotNull(t.MemAddressReserve(4*granule, 0))
			upper := t.Keep("upper", p.Plus(2*granule))
			t.MemMap(upper, 2*granule, t.MemCreate(2*granule))
			t.MemMap(p, granule, t.MemCreate(granule))
			t.EndSetup()
			t.MemSetAccess(p, granule)
			t.MemSetAccess(upper, 2*granule)
			unmapParts(t, p, granule)
			unmapParts(t, upper, 2*granule)
		},
	}}
}

// back puts new memory behind reserved addresses.
func back(t *hip.T, p hip.Pointer, size hip.Int) hip.Allocation {
	allocation := t.MemCreate(size)
	t.MemMap(p, size, allocation)
	t.MemSetAccess(p, size)
	return allocation
}

// grow maps parts one after the other, and calls open for each. No sum of earlier parts equals a later one.
func grow(t *hip.T, open func(p hip.Pointer, from, size hip.Int)) {
	p := t.NotNull(t.MemAddressReserve(16*granule, 0))
	from := 5 * granule
	back(t, p, from)
	t.EndSetup()
	parts := []hip.Int{from, 4 * granule, 3 * granule, 2 * granule, granule}
	for _, size := range parts[1:] {
		t.MemMap(p.Plus(from), size, t.MemCreate(size))
		open(p, from, size)
		from += size
	}
	unmapParts(t, p, parts...)
}

// unmapParts is a clean-up that the verdict needs: at exit, ROCr 6.4 reads
// freed memory for each mapping that is left, and crashes or not by chance.
func unmapParts(t *hip.T, p hip.Pointer, sizes ...hip.Int) {
	var from hip.Int
	for _, size := range sizes {
		t.Try().MemUnmap(p.Plus(from), size)
		from += size
	}
}

func releaseReturns(t *hip.T, finish func(hip.Pointer)) {
	p := t.NotNull(t.MemAddressReserve(hip.GiB, 0))
	before := needRoom(t, 2*hip.GiB)
	allocation := back(t, p, hip.GiB)
	during := taken(t, before, hip.GiB)
	t.EndSetup()
	t.MemUnmap(p, hip.GiB)
	t.MemRelease(allocation)
	finish(p)
	checkRegained(t, during, hip.GiB)
}
