package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

const (
	no, yes     hip.Int = 0, 1
	firstDevice hip.Int = 0
)

// freeMemory is the free memory that hipMemGetInfo reports.
func freeMemory(t *hip.T) hip.Value {
	free, _ := t.MemGetInfo()
	return free
}

// needRoom skips the case unless so much memory is free, and returns how much is.
func needRoom(t *hip.T, size hip.Int) hip.Value {
	free := freeMemory(t)
	t.Need("more free device memory", free.AtLeast(size))
	return free
}

// leaveFree takes all of the device's memory but about so much, whatever its
// size, and returns what is left. Runtimes limit a single allocation, so it takes several.
func leaveFree(t *hip.T, size hip.Int) hip.Value {
	const parts, tolerance = 4, 64 * hip.MiB
	part := t.Let("part", needRoom(t, size+hip.GiB).Minus(size).Over(parts))
	t.Repeat(parts, func() { t.Malloc(part) })
	left := freeMemory(t)
	t.Need("allocations that take device memory", left.AtMost(size+tolerance))
	t.Need("a device that nobody else allocates from", left.AtLeast(size-tolerance))
	return left
}

// workingPool returns a stream on which a small pool allocation has succeeded, and stays allocated.
func workingPool(t *hip.T) hip.Stream {
	s := t.StreamCreate()
	t.NotNull(t.MallocAsync(hip.KiB, s))
	t.StreamSynchronize(s)
	return s
}

// needDiscreteGPU skips the case on a device that shares the host's memory. The topology tells
// for AMD's GPUs, since HIP knows an APU only from 6.2 on, and the attribute tells for CUDA's.
func needDiscreteGPU(t *hip.T) {
	t.Need("a GPU with memory of its own", t.OnAPU().Is(no))
	t.Need("a GPU with memory of its own", t.DeviceGetAttribute(hip.DeviceAttributeIntegrated).Is(no))
}

// taken demands that at least 90% of size is no longer free, and returns what is.
func taken(t *hip.T, before hip.Value, size hip.Int) hip.Value {
	during := freeMemory(t)
	t.Check("the memory taken", before.Minus(during).AtLeast(most(size)))
	return during
}

// checkRegained demands that at least 90% of size has become free.
func checkRegained(t *hip.T, during hip.Value, size hip.Int) {
	t.Check("the memory regained", freeMemory(t).Minus(during).AtLeast(most(size)))
}

// most is 90% of a size, rounded up to whole MiB.
func most(size hip.Int) hip.Int { return (size/hip.MiB*9 + 9) / 10 * hip.MiB }

// zeroed returns device memory that has been cleared.
func zeroed(t *hip.T, size hip.Int) hip.Pointer {
	p := t.Malloc(size)
	t.Memset(p, 0, size)
	t.DeviceSynchronize()
	return p
}

// needLegacyStream skips the case on a release that takes hipStreamLegacy for the address of a stream.
func needLegacyStream(t *hip.T) { t.StreamSynchronize(hip.LegacyStream) }
