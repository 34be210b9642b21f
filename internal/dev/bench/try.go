//go:build linux

package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/hipmatrix/hipmatrix/results"
)

// smallKernel is a reproducer that stores a number, which makes each copy of it a new build.
const smallKernel = `#include <hip/hip_runtime.h>
__global__ void store(long *to) { *to = %d; }
int main() {
  long *device, host = 0;
  if (hipMalloc(&device, sizeof host) != hipSuccess) return 1;
  store<<<1, 1>>>(device);
  return hipMemcpy(&host, device, sizeof host, hipMemcpyDeviceToHost) != hipSuccess || host != %[1]d;
}
`

// tryKernel times a new reproducer with a kernel on the four releases, once their compilers are in the cache.
func (b *bench) tryKernel() {
	try := func() cost {
		file := filepath.Join(b.scratch(), "store.hip")
		check(os.WriteFile(file, fmt.Appendf(nil, smallKernel, time.Now().UnixNano()), 0o644))
		return b.hipmatrix("try", file, "--gpu", oneArch, "--store", b.scratch(), "--format", "json")
	}
	try() // This fetches the compilers.
	run := try()
	rows := rowsOf(run)
	for _, row := range rows {
		if row.Outcome != results.Pass {
			log.Fatalf("%s: %s", row, row.Reason)
		}
	}
	b.atMost("try with a kernel, in seconds", run.wall.Seconds(), 20, fmt.Sprintf("%d releases", len(rows)))
}
