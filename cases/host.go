package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func hostCases() []definition {
	const size = 4 * hip.KiB
	return []definition{{
		id:     "host/register-twice",
		claim:  "A second hipHostRegister of the same memory gives HostMemoryAlreadyRegistered",
		source: rocmSystems + "pull/7498",
		body: func(t *hip.T) {
			p := t.Heap(size)
			t.HostRegister(p, size, hip.HostRegisterDefault)
			t.EndSetup()
			t.Expect(hip.ErrorHostMemoryAlreadyRegistered).HostRegister(p, size, hip.HostRegisterDefault)
		},
	}, {
		id:     "host/register-unknown-flags",
		claim:  "hipHostRegister with unknown flags gives InvalidValue",
		source: hipTests + "memory/hipHostRegister.cc",
		body: func(t *hip.T) {
			t.Expect(hip.ErrorInvalidValue).HostRegister(t.Heap(size), size, hip.Int(0xf0))
		},
	}, {
		id:     "host/unregister-null",
		claim:  "hipHostUnregister of null gives InvalidValue",
		source: hipTests + "memory/hipHostUnregister.cc",
		body: func(t *hip.T) {
			t.Expect(hip.ErrorInvalidValue).HostUnregister(hip.Null)
		},
	}, {
		id:     "host/free-registered",
		claim:  "hipHostFree of registered memory gives InvalidValue",
		source: hipTests + "memory/hipFree.cc",
		body: func(t *hip.T) {
			p := t.Heap(size)
			t.HostRegister(p, size, hip.HostRegisterDefault)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidValue).HostFree(p)
		},
	}, {
		id:     "host/flags-of-device-memory",
		claim:  "hipHostGetFlags of device memory gives InvalidValue",
		source: hipTests + "memory/hipHostGetFlags.cc",
		body: func(t *hip.T) {
			p := t.Malloc(size)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidValue).HostGetFlags(p)
		},
	}}
}
