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
		body:   largePlacement,
	}, {
		id:     "memory/get-info",
		claim:  "hipMemGetInfo succeeds, with no more free than there is in all",
		source: hipTests + "memory/hipMemGetInfo.cc",
		below:  true,
		body: func(t *hip.T) {
			free, total := t.MemGetInfo()
			t.Check("the total memory", total.AtLeast(hip.MiB))
			t.Check("the free memory", free.AtMost(total))
		},
	}, {
		id:     "memory/too-large",
		claim:  "hipMalloc of twice the device's memory gives OutOfMemory",
		source: hipTests + "memory/hipMalloc.cc",
		body: func(t *hip.T) {
			needDiscreteGPU(t)
			_, total := t.MemGetInfo()
			t.EndSetup()
			t.Expect(hip.ErrorOutOfMemory).Malloc(total.Times(2))
		},
	}, {
		id:     "memory/free-returns-memory",
		claim:  "After hipFree of 1 GiB, at least 90% of it is free again",
		source: github + "ROCm/hip/issues/3384",
		body: func(t *hip.T) {
			before := needRoom(t, 2*hip.GiB)
			p := t.Malloc(hip.GiB)
			during := taken(t, before, hip.GiB)
			t.EndSetup()
			t.Free(p)
			checkRegained(t, during, hip.GiB)
		},
	}, {
		id:     "memory/free-waits",
		claim:  "hipFree of memory from the plain allocator waits for work on other streams",
		source: hipTests + "memory/hipFree.cc",
		body: func(t *hip.T) {
			s, p := t.StreamCreate(), t.Malloc(hip.KiB)
			t.Hold(s)
			t.EndSetup()
			t.Free(p)
			t.Check("whether the call waited", t.Release().Is(yes))
		},
	}, {
		id:     "memory/ipc-export",
		claim:  "hipIpcGetMemHandle exports device memory of an odd size",
		source: github + "ROCm/hip/issues/2257",
		below:  true,
		body:   exportMemory,
	}, {
		id:         "memory/ipc-export-legacy-mode",
		claim:      "hipIpcGetMemHandle exports device memory under HSA_ENABLE_IPC_MODE_LEGACY=1",
		source:     rocmSystems + "issues/2209",
		below:      true,
		env:        []string{"HSA_ENABLE_IPC_MODE_LEGACY=1"},
		workaround: "memory/ipc-export",
		body:       exportMemory,
	}}
}

func largePlacement(t *hip.T) {
	const size = 4*hip.GiB + 512*hip.MiB
	needDiscreteGPU(t)
	before := needRoom(t, size+hip.GiB)
	vram, gtt := t.DriverCounter("vram", "mem_info_vram_used"), t.DriverCounter("gtt", "mem_info_gtt_used")
	t.EndSetup()
	t.NotNull(t.Malloc(size))
	taken(t, before, size)
	// The counters cover every process, so they get more slack.
	t.If(vram.AtLeast(hip.Int(0)), func() {
		t.Check("the growth of VRAM in use", t.DriverCounter("vram", "mem_info_vram_used").Minus(vram).AtLeast(size/2))
	})
	t.If(gtt.AtLeast(hip.Int(0)), func() {
		t.Check("the growth of GTT in use", t.DriverCounter("gtt", "mem_info_gtt_used").Minus(gtt).AtMost(size/2))
	})
	// Old releases answer hipMemGetInfo from their own books. Without counters, and with nobody
	// else on the device, the proof is that the memory cannot be had a second time.
	t.If(vram.Is(hip.Int(-1)), func() {
		left, total := t.MemGetInfo()
		t.If(before.AtLeast(total.Over(100).Times(97)), func() {
			const parts = 128 // each stays below 4 GiB
			part := t.Let("part", left.Plus(size/2).Over(parts))
			t.Repeat(parts, func() {
				t.Try().Malloc(part)
				t.BreakIf(t.Status().IsNot(hip.Success))
			})
			t.Check("the status of asking for more than is left", t.Status().Is(hip.ErrorOutOfMemory))
		})
	})
}

func exportMemory(t *hip.T) {
	p := t.Malloc(2*hip.MiB + 123)
	t.EndSetup()
	t.IpcGetMemHandle(p)
}
