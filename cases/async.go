package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

// noVMHeap makes the pools of ROCm 7 do without virtual memory. Other runtimes ignore it.
const noVMHeap = "DEBUG_HIP_MEM_POOL_VMHEAP=0"

func asyncCases() []definition {
	return []definition{{
		id:         "async/malloc",
		claim:      "hipMallocAsync of 64 bytes gives success and a pointer",
		source:     github + "JuliaGPU/AMDGPU.jl/issues/901",
		workaround: "async/malloc-no-vm-heap",
		body:       mallocAsync,
	}, {
		id:         "async/malloc-from-pool",
		claim:      "hipMallocFromPoolAsync of 64 bytes from a new pool gives success and a pointer",
		source:     github + "JuliaGPU/AMDGPU.jl/issues/901",
		workaround: "async/malloc-from-pool-no-vm-heap",
		body:       mallocFromPool,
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
			// The blocks stay allocated and so keep the pool from its teardown, where async/failed-request-releases has its bug.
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
		id:         "async/free-returns-memory",
		claim:      "After hipFreeAsync of 1 GiB and a synchronisation, at least 90% of it is free again",
		source:     github + "ROCm/hip/issues/3223",
		workaround: "memory/free-returns-memory",
		body:       func(t *hip.T) { freeAsyncReturns(t, hip.GiB) },
	}, {
		id:         "async/failed-request-releases",
		claim:      "hipMallocAsync of 4 GiB with 3 GiB free is refused and takes nothing",
		source:     rocmSystems + "issues/11642",
		exhausts:   true,
		workaround: "async/failed-request-releases-no-vm-heap",
		body:       failedRequest,
	}, {
		id:     "async/malloc-no-vm-heap",
		claim:  "hipMallocAsync of 64 bytes gives success and a pointer under " + noVMHeap,
		source: vmHeapOff,
		env:    []string{noVMHeap},
		body:   mallocAsync,
	}, {
		id:     "async/malloc-from-pool-no-vm-heap",
		claim:  "hipMallocFromPoolAsync of 64 bytes gives success and a pointer under " + noVMHeap,
		source: vmHeapOff,
		env:    []string{noVMHeap},
		body:   mallocFromPool,
	}, {
		id:       "async/failed-request-releases-no-vm-heap",
		claim:    "hipMallocAsync of 4 GiB with 3 GiB free is refused and takes nothing under " + noVMHeap,
		source:   vmHeapOff,
		env:      []string{noVMHeap},
		exhausts: true,
		body:     failedRequest,
	}, {
		id:     "async/free-heap-memory",
		claim:  "hipFreeAsync of memory from the C heap is refused",
		source: clrCommit + "43e2bb61260a97c14aa4e3c8285b6bafbb920306",
		body: func(t *hip.T) {
			s := t.StreamCreate()
			t.EndSetup()
			t.Refuse().FreeAsync(t.Heap(hip.KiB), s)
		},
	}, {
		id:     "async/null-stream",
		claim:  "hipMallocAsync and hipFreeAsync work on the null stream",
		source: clrCommit + "ff23c5b71626cb31aed0e4fa87264b5b67ee9f13",
		body: func(t *hip.T) {
			t.FreeAsync(t.NotNull(t.MallocAsync(hip.KiB, hip.NullStream)), hip.NullStream)
			t.DeviceSynchronize()
		},
	}, {
		id:     "async/sync-free-does-not-wait",
		claim:  "hipFree of pool memory does not wait for work on other streams",
		source: hip7 + "#update-hipfree",
		body: func(t *hip.T) {
			s, busy := t.StreamCreate(), t.StreamCreate()
			p := t.NotNull(t.MallocAsync(hip.KiB, s))
			t.StreamSynchronize(s)
			t.Hold(busy)
			t.EndSetup()
			t.Free(p)
			t.Check("whether the call waited", t.Release().Is(no))
		},
	}, {
		id:       "async/large-free-returns-memory",
		claim:    "After hipFreeAsync of 9 GiB and a synchronisation, at least 90% of it is free again",
		source:   github + "ROCm/TheRock/issues/8092",
		exhausts: true,
		body:     func(t *hip.T) { freeAsyncReturns(t, 9*hip.GiB) },
	}, {
		id:       "async/churn",
		claim:    "hipMallocAsync does not run out while large and small blocks come and go and half of the memory is unused",
		source:   github + "ROCm/hip/issues/3775",
		exhausts: true,
		body: func(t *hip.T) {
			s := workingPool(t)
			leaveFree(t, 2*hip.GiB)
			t.EndSetup()
			t.Repeat(8, func() {
				t.FreeAsync(t.NotNull(t.MallocAsync(768*hip.MiB, s)), s)
				t.DeviceSynchronize()
				t.NotNull(t.MallocAsync(16*hip.MiB, s))
				t.DeviceSynchronize()
			})
		},
	}, {
		id:         "async/fresh-memory-keeps-writes",
		claim:      "What is written to memory from hipMallocAsync reads back, while other blocks are freed on a second stream",
		source:     rocmSystems + "issues/10943",
		below:      true,
		repeats:    3,
		workaround: "async/fresh-memory-keeps-writes-no-vm-heap",
		body:       freshMemoryKeepsWrites,
	}, {
		id:     "async/fresh-memory-keeps-writes-no-vm-heap",
		claim:  "What is written to memory from hipMallocAsync reads back under " + noVMHeap,
		source: vmHeapOff,
		below:  true,
		env:    []string{noVMHeap},
		body:   freshMemoryKeepsWrites,
	}}
}

func mallocAsync(t *hip.T) {
	s := t.StreamCreate()
	t.EndSetup()
	t.NotNull(t.MallocAsync(64*hip.Bytes, s))
	t.StreamSynchronize(s)
}

func mallocFromPool(t *hip.T) {
	s, pool := t.StreamCreate(), t.MemPoolCreate(firstDevice)
	t.EndSetup()
	t.NotNull(t.MallocFromPoolAsync(64*hip.Bytes, pool, s))
	t.StreamSynchronize(s)
}

// failedRequest leaves the pool empty, so that the runtime tears it down at exit.
func failedRequest(t *hip.T) {
	s := t.StreamCreate()
	before := leaveFree(t, 3*hip.GiB)
	t.EndSetup()
	t.Expect(hip.ErrorOutOfMemory).MallocAsync(4*hip.GiB, s)
	t.StreamSynchronize(s)
	t.Check("the memory lost", before.Minus(freeMemory(t)).AtMost(256*hip.MiB))
}

func freeAsyncReturns(t *hip.T, size hip.Int) {
	before, s := needRoom(t, size+hip.GiB), t.StreamCreate()
	p := t.NotNull(t.MallocAsync(size, s))
	t.StreamSynchronize(s)
	during := taken(t, before, size)
	t.EndSetup()
	t.FreeAsync(p, s)
	t.StreamSynchronize(s)
	checkRegained(t, during, size)
}

// freshMemoryKeepsWrites makes the pool give its memory back and map it anew in every round.
func freshMemoryKeepsWrites(t *hip.T) {
	const size, sample = 8 * hip.MiB, 4 * hip.KiB
	s, other, back := t.StreamCreate(), t.StreamCreate(), t.HostMalloc(sample, hip.HostMallocDefault)
	t.Free(t.NotNull(t.MallocAsync(hip.KiB, s)))
	t.EndSetup()
	t.Repeat(100, func() {
		p := t.NotNull(t.MallocAsync(size, s))
		t.Fill(back, 0, sample)
		t.MemsetAsync(p, 0xab, sample, s)
		t.MemcpyAsync(back, p, sample, hip.MemcpyDeviceToHost, s)
		t.StreamSynchronize(s)
		t.CheckBytes(back, sample.Of(0xab))
		t.FreeAsync(p, other)
		t.StreamSynchronize(other)
	})
}
