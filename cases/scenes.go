package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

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
