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
	}}
}
