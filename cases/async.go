package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func asyncCases() []definition {
	return []definition{{
		id:     "async/malloc",
		claim:  "hipMallocAsync of 64 bytes gives success and a pointer",
		source: github + "JuliaGPU/AMDGPU.jl/issues/901",
		body:   mallocAsync,
	}, {
		id:     "async/malloc-from-pool",
		claim:  "hipMallocFromPoolAsync of 64 bytes from a new pool gives success and a pointer",
		source: github + "JuliaGPU/AMDGPU.jl/issues/901",
		body:   mallocFromPool,
	}, {
		id:         "async/zero-size",
		claim:      "hipMallocAsync of 0 bytes succeeds",
		source:     alpakaAsync,
		workaround: "memory/zero-size",
		body: func(t *hip.T) {
			s := t.StreamCreate()
			t.EndSetup()
			t.MallocAsync(0*hip.Bytes, s)
		},
	}, {
		id:         "async/free-null",
		claim:      "hipFreeAsync of null succeeds",
		source:     alpakaAsync,
		workaround: "memory/free-null",
		body: func(t *hip.T) {
			s := t.StreamCreate()
			t.EndSetup()
			t.FreeAsync(hip.Null, s)
		},
	}, {
		id:       "async/exhaustion-status",
		claim:    "When memory runs out, hipMallocAsync gives OutOfMemory, never success with null",
		source:   github + "ROCm/hip/issues/3223",
		exhausts: true,
		body: func(t *hip.T) {
			s := workingPool(t)
			leaveFree(t, 512*hip.MiB)
			t.EndSetup()
			t.Repeat(256, func() {
				p := t.Expect(hip.Success, hip.ErrorOutOfMemory).MallocAsync(8*hip.MiB, s)
				t.BreakIf(t.Status().IsNot(hip.Success))
				t.NotNull(p)
			})
			t.Need("a device whose memory runs out", t.Status().IsNot(hip.Success))
		},
	}, {
		id:     "async/free-returns-memory",
		claim:  "After hipFreeAsync of 1 GiB and a synchronisation, at least 90% of it is free again",
		source: github + "ROCm/hip/issues/3223",
		body: func(t *hip.T) {
			s := t.StreamCreate()
			before := needRoom(t, 2*hip.GiB)
			p := t.NotNull(t.MallocAsync(hip.GiB, s))
			t.StreamSynchronize(s)
			during := freeMemory(t)
			t.Check("the memory taken", before.Minus(during).AtLeast(hip.GiB/10*9))
			t.EndSetup()
			t.FreeAsync(p, s)
			t.StreamSynchronize(s)
			t.Check("the memory regained", freeMemory(t).Minus(during).AtLeast(hip.GiB/10*9))
		},
	}, {
		id:       "async/failed-request-releases",
		claim:    "hipMallocAsync of 4 GiB with 3 GiB free is refused and takes nothing",
		source:   github + "ROCm/rocm-systems/issues/11642",
		exhausts: true,
		body:     failedRequest,
	}}
}

func mallocAsync(t *hip.T) {
	s := t.StreamCreate()
	t.EndSetup()
	t.NotNull(t.MallocAsync(64*hip.Bytes, s))
	t.StreamSynchronize(s)
}

func mallocFromPool(t *hip.T) {
	s, pool := t.StreamCreate(), t.MemPoolCreate(hip.Int(0))
	t.EndSetup()
	t.NotNull(t.MallocFromPoolAsync(64*hip.Bytes, pool, s))
	t.StreamSynchronize(s)
}

func failedRequest(t *hip.T) {
	s := workingPool(t)
	before := leaveFree(t, 3*hip.GiB)
	t.EndSetup()
	t.Expect(hip.ErrorOutOfMemory).MallocAsync(4*hip.GiB, s)
	t.StreamSynchronize(s)
	t.Check("the memory lost", before.Minus(freeMemory(t)).AtMost(256*hip.MiB))
}
