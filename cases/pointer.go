package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func pointerCases() []definition {
	return []definition{{
		id:     "pointer/device",
		claim:  "hipPointerGetAttributes of device memory gives the type Device",
		source: hipHeader,
		body: func(t *hip.T) {
			p := t.Malloc(hip.KiB)
			t.EndSetup()
			t.Check("the memory type", t.PointerGetAttributes(p).Type.Is(hip.MemoryTypeDevice))
		},
	}, {
		id:     "pointer/pinned",
		claim:  "hipPointerGetAttributes of pinned memory gives the type Host",
		source: hipHeader,
		body: func(t *hip.T) {
			p := t.HostMalloc(hip.KiB, hip.HostMallocDefault)
			t.EndSetup()
			t.Check("the memory type", t.PointerGetAttributes(p).Type.Is(hip.MemoryTypeHost))
		},
	}, {
		id:     "pointer/malloc",
		claim:  "hipPointerGetAttributes of memory from the C heap gives success and the type Unregistered",
		source: github + "ROCm/hip/issues/3057",
		body: func(t *hip.T) {
			t.Check("the memory type", t.PointerGetAttributes(t.Heap(hip.KiB)).Type.Is(hip.MemoryTypeUnregistered))
		},
	}, {
		id:     "pointer/stack",
		claim:  "hipPointerGetAttributes of a local variable gives success and the type Unregistered",
		source: github + "ROCm/hip/issues/3057",
		body: func(t *hip.T) {
			t.Check("the memory type", t.StackGetAttributes().Type.Is(hip.MemoryTypeUnregistered))
		},
	}, {
		id:     "pointer/null",
		claim:  "hipPointerGetAttributes of null succeeds",
		source: hip7 + "#update-hippointergetattributes",
		body: func(t *hip.T) {
			t.PointerGetAttributes(hip.Null)
		},
	}, {
		id:         "pointer/managed",
		claim:      "hipPointerGetAttributes of managed memory gives the type Managed",
		source:     changelog + "#hip-571-for-rocm-571",
		workaround: "pointer/is-managed",
		body: func(t *hip.T) {
			p := t.MallocManaged(4 * hip.KiB)
			t.EndSetup()
			t.Check("the memory type", t.PointerGetAttributes(p).Type.Is(hip.MemoryTypeManaged))
		},
	}, {
		id:     "pointer/is-managed",
		claim:  "hipPointerGetAttribute tells managed memory by IS_MANAGED",
		source: github + "ROCm/HIP/blob/rocm-6.2.2/include/hip/driver_types.h",
		body: func(t *hip.T) {
			managed, plain := t.MallocManaged(4*hip.KiB), t.Malloc(4*hip.KiB)
			t.EndSetup()
			t.Check("the answer for managed memory", t.PointerGetAttribute(hip.PointerAttributeIsManaged, managed).IsNot(no))
			t.Check("the answer for device memory", t.PointerGetAttribute(hip.PointerAttributeIsManaged, plain).Is(no))
		},
	}, {
		id:     "pointer/registered",
		claim:  "hipPointerGetAttributes of registered memory gives the type Host and the host's own address",
		source: hipHeader,
		body: func(t *hip.T) {
			p := t.Heap(4 * hip.KiB)
			t.HostRegister(p, 4*hip.KiB, hip.HostRegisterDefault)
			t.EndSetup()
			attributes := t.PointerGetAttributes(p)
			t.Check("the memory type", attributes.Type.Is(hip.MemoryTypeHost))
			t.Check("the host pointer", attributes.HostPointer.Is(p))
		},
	}, {
		id:         "pointer/attribute-of-heap",
		claim:      "hipPointerGetAttribute of the type of memory from the C heap succeeds",
		source:     rocmSystems + "pull/6308",
		cuda:       "cuPointerGetAttribute refuses memory that it does not know; AMD chose to answer, as hipPointerGetAttributes does",
		workaround: "pointer/malloc",
		body: func(t *hip.T) {
			t.PointerGetAttribute(hip.PointerAttributeMemoryType, t.Heap(hip.KiB))
		},
	}, {
		id:     "pointer/address-range",
		claim:  "hipMemGetAddressRange of a pointer into an allocation gives its start and size",
		source: hipTests + "memory/hipMemGetAddressRange.cc",
		body: func(t *hip.T) {
			p := t.Malloc(hip.MiB)
			t.EndSetup()
			base, size := t.MemGetAddressRange(p.Plus(100 * hip.Bytes))
			t.Check("the start", base.Is(p))
			t.Check("the size", size.Is(hip.MiB))
		},
	}, {
		id:     "pointer/size-of-null",
		claim:  "hipMemPtrGetInfo of null gives success and the size 0",
		source: rocmSystems + "pull/1005",
		cuda:   onlyHIP,
		body: func(t *hip.T) {
			t.Check("the size", t.MemPtrGetInfo(hip.Null).Is(0*hip.Bytes))
		},
	}, {
		id:     "pointer/address-range-in-pool",
		claim:  "hipMemGetAddressRange near the end of 512 MiB from hipMallocAsync gives the start of that memory",
		source: hipTests + "memory/hipMemGetAddressRange.cc",
		found:  true,
		body: func(t *hip.T) {
			const size = 512 * hip.MiB
			needRoom(t, 2*size)
			s := t.StreamCreate()
			p := t.NotNull(t.MallocAsync(size, s))
			t.StreamSynchronize(s)
			t.EndSetup()
			base, _ := t.MemGetAddressRange(p.Plus(size - hip.MiB))
			t.Check("the start", base.Is(p))
		},
	}}
}
