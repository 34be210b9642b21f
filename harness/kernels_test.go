//go:build linux

package harness

import (
	"crypto/rand"
	"path/filepath"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

// inHIP returns a reproducer in a file of that name, which includes HIP's header.
func inHIP(t *testing.T, name, code string) Reproducer {
	return Reproducer{Path: write(t, filepath.Join(t.TempDir(), name), "#include <hip/hip_runtime.h>\n"+code)}
}

func TestEachReleaseCompilesKernelsWithItsOwnClang(t *testing.T) {
	testrig.Slow(t)
	t.Parallel()
	// The comment keeps an earlier run's build from being used.
	doubles := inHIP(t, "doubles.cu", "// "+rand.Text()+`
#include <cstdio>
#include <hip/hip_cooperative_groups.h>
#include <omp.h>
__device__ int seven = 7, *onHeap;
// The first group reads what the second put on the heap.
__global__ void twice(int *value) {
  if (blockIdx.x == 1) *(onHeap = (int *)malloc(sizeof(int))) = seven;
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0) *value = 2 * *onHeap;
}
int main() {
  int *value, threads = 0;
  if (hipHostMalloc(&value, sizeof *value)) return 2;
  void *arguments[] = {&value};
  if (hipLaunchCooperativeKernel((void *)twice, 2, 1, arguments, 0, 0) || hipDeviceSynchronize()) return 3;
#pragma omp parallel num_threads(2) reduction(+ : threads)
  threads++;
  printf("%d %d optimised=%d clang=%d\n", *value, threads, __OPTIMIZE__, __clang_major__);
}`)
	doubles.Expect = []string{"^14 2 optimised=1"}
	o := measured(t, Params{Selection: Selection{GPUs: oneCell.GPUs}, Reproducers: []Reproducer{doubles}})
	compilers := map[string]bool{}
	for _, r := range o.results {
		expect(t, r, "pass", "")
		compilers[r.Output] = true
	}
	if len(compilers) != 4 {
		t.Errorf("four releases were built by these compilers: %v", compilers)
	}
}

func TestDeviceCodeIsLinkedAcrossFiles(t *testing.T) {
	testrig.Slow(t)
	t.Parallel()
	calls := inHIP(t, "calls.hip", "// "+rand.Text()+`
extern __device__ int twice(int);
__global__ void call(int *value) { *value = twice(21); }
int main() {
  int *value;
  if (hipHostMalloc(&value, sizeof *value)) return 2;
  call<<<1, 1>>>(value);
  return hipDeviceSynchronize() || *value != 42;
}`)
	calls.With = []string{inHIP(t, "twice.hip", "__device__ int twice(int x) { return 2 * x; }").Path}
	calls.Flags = []string{"-fgpu-rdc"}
	o := measured(t, Params{Selection: Selection{GPUs: oneCell.GPUs}, Reproducers: []Reproducer{calls}})
	if len(o.results) != 4 {
		t.Errorf("%d results, want one for each release", len(o.results))
	}
	for _, r := range o.results {
		expect(t, r, "pass", "")
	}
}

func TestProgramsWithDeviceCode(t *testing.T) {
	testrig.Slow(t)
	underBothExecutors(t, func(t *testing.T, executor Executor) {
		loads := inHIP(t, "loads.cpp", `int main() {
  hipModule_t module; hipFunction_t function;
  return hipInit(0) || hipModuleLoad(&module, "fill.co") || hipModuleGetFunction(&function, module, "fill");
}`)
		loads.With = []string{inHIP(t, "fill.hip.cpp", `extern "C" __global__ void fill(int *p) { *p = 1; }`).Path}
		endless := inHIP(t, "endless.cu", `__global__ void wait(volatile int *flag) { while (!*flag) {} }
int main() { int *flag; hipHostMalloc(&flag, 4); *flag = 0; wait<<<1, 1>>>(flag); return hipDeviceSynchronize(); }`)
		endless.Timeout = 2 * time.Second
		large := inHIP(t, "large.hip", `__global__ void count(volatile long *n) { while (*n < 1l << 50) *n += 1; }
int main() { long *n; hipHostMalloc(&n, 8); *n = 0; count<<<1, 1>>>(n); return hipDeviceSynchronize(); }`)
		large.Timeout = 2 * time.Second
		saxpy := Reproducer{Path: filepath.Join(testrig.Repository(), "docs", "examples", "saxpy.hip")}
		busy := inHIP(t, "busy.cpp", `int main() { void *p; hipMalloc(&p, 64); for (;;) hipMemset(p, 0, 64); }`)
		busy.Timeout = 2 * time.Second
		breaks := Reproducer{Path: write(t, filepath.Join(t.TempDir(), "breaks.hip"), "#pragma clang __debug crash\n")}
		reproducers := []Reproducer{saxpy, loads, endless, large, busy, breaks}
		o := measured(t, Params{Selection: oneCell, Executor: executor, Reproducers: reproducers})
		expect(t, o.of(t, "try/saxpy"), "pass", "")
		expect(t, o.of(t, "try/large"), "skip", "the kernel _Z5countPVl had finished 0 of 1 groups; --timeout")
		expect(t, o.of(t, "try/busy"), "skip", "--timeout")
		expect(t, o.of(t, "try/loads"), "pass", "")
		expect(t, o.of(t, "try/breaks"), "error", "the compiler crashed")
		if got := o.of(t, "try/endless"); got.Outcome != results.Hang || got.Call != "hipDeviceSynchronize" {
			t.Errorf("%s (%s), want a hang in hipDeviceSynchronize", got, got.Reason)
		}
	})
}
