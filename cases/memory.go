package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func memoryCases() []definition {
	return []definition{{
		id:     "memory/malloc",
		claim:  "hipMalloc gives success and a pointer, which hipFree takes back",
		source: hipHeader,
		body: func(t *hip.T) {
			t.Free(t.NotNull(t.Malloc(64 * hip.Bytes)))
		},
	}, {
		id:     "memory/zero-size",
		claim:  "hipMalloc of 0 bytes succeeds",
		source: hipHeader,
		body: func(t *hip.T) {
			t.Malloc(0 * hip.Bytes)
		},
	}, {
		id:     "memory/free-null",
		claim:  "hipFree of null succeeds",
		source: hipHeader,
		body: func(t *hip.T) {
			t.Free(hip.Null)
		},
	}, {
		id:     "memory/large-placement",
		claim:  "One hipMalloc above 4 GiB, with room for it, lands in device memory and not in shared host memory",
		source: github + "ollama/ollama/issues/7107",
		below:  true,
		body: func(t *hip.T) {
			const size = 4*hip.GiB + 512*hip.MiB
			t.Need("a GPU with memory of its own", t.DeviceGetAttribute(hip.DeviceAttributeIntegrated).Is(hip.Int(0)))
			before := needRoom(t, size+hip.GiB)
			vram, gtt := t.DriverCounter("vram", "mem_info_vram_used"), t.DriverCounter("gtt", "mem_info_gtt_used")
			t.EndSetup()
			t.NotNull(t.Malloc(size))
			t.Check("the device memory taken", before.Minus(freeMemory(t)).AtLeast(size/10*9))
			// The counters cover every process, so they get more slack.
			t.If(vram.AtLeast(hip.Int(0)), func() {
				t.Check("the growth of VRAM in use", t.DriverCounter("vram", "mem_info_vram_used").Minus(vram).AtLeast(size/2))
			})
			t.If(gtt.AtLeast(hip.Int(0)), func() {
				t.Check("the growth of GTT in use", t.DriverCounter("gtt", "mem_info_gtt_used").Minus(gtt).AtMost(size/2))
			})
		},
	}}
}
