package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func apuCases() []definition {
	return []definition{{
		id:     "apu/integrated",
		claim:  "hipDeviceGetAttribute reports Integrated on an APU",
		source: clrCommit + "b366a7c99261dd5b27ff261690af30df11dd8a5c",
		body: func(t *hip.T) {
			t.Need("an APU", t.OnAPU().Is(yes))
			t.Check("the attribute", t.DeviceGetAttribute(hip.DeviceAttributeIntegrated).Is(yes))
		},
	}, {
		id:     "apu/first-upload",
		claim:  "A first hipMemcpy from the C heap to the device works on an APU",
		source: github + "ROCm/amdgpu/issues/213",
		below:  true,
		body: func(t *hip.T) {
			const size = hip.MiB
			t.Need("an APU", t.OnAPU().Is(yes))
			p, sent := t.Malloc(size), t.Heap(size)
			t.Fill(sent, 0xab, size)
			t.EndSetup()
			t.Memcpy(p, sent, size, hip.MemcpyHostToDevice)
			t.CheckDeviceBytes(p, size.Of(0xab))
		},
	}}
}
