package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

// assertingCode fails its assertion when it is given 0. hiprtc has the function behind assert, but not the macro.
const assertingCode = `
#ifndef assert
#define assert(claim) ((claim) ? (void)0 : __assert_fail(#claim, __FILE__, __LINE__, __func__))
#endif
extern "C" __global__ void run(int *out, int value) {
  assert(value != 0);
  *out = value;
}
`

func kernelCases() []definition {
	return []definition{{
		id:     "kernel/printf",
		claim:  "What each thread of a kernel from hipModuleLaunchKernel prints is on the standard output after a wait",
		source: hipTests + "printf/printfHost.cc",
		body: func(t *hip.T) {
			const threads hip.Int = 3
			run := ownKernel(t, `extern "C" __global__ void run(int value) { printf("%s is %d\n", "the value", value); }`)
			t.EndSetup()
			lines := t.TimesPrinted("the value is -7\n", func() {
				t.ModuleLaunchKernel(run, hip.Launch{BlockX: threads, Arguments: hip.Arguments(hip.Int(-7))})
				t.DeviceSynchronize()
			})
			t.Check("the number of lines", lines.Is(threads))
		},
	}, {
		id:     "kernel/assert-holds",
		claim:  "hipModuleLaunchKernel runs a kernel whose assertion holds to its end",
		source: hipTests + "assertion/assert.cc",
		body: func(t *hip.T) {
			run, p := ownKernel(t, assertingCode), zeroed(t, intSize)
			t.EndSetup()
			t.ModuleLaunchKernel(run, hip.Launch{Arguments: hip.Arguments(p, mark)})
			checkStored(t, p, mark)
		},
	}, {
		id:     "kernel/assert-fails",
		claim:  "When an assertion fails in a kernel from hipModuleLaunchKernel, the wait gives an error and does not abort",
		source: changelog7 + "#hip-70-for-rocm-70",
		below:  true,
		body: func(t *hip.T) {
			run, p := ownKernel(t, assertingCode), t.Malloc(intSize)
			t.EndSetup()
			t.ModuleLaunchKernel(run, hip.Launch{Arguments: hip.Arguments(p, hip.Int(0))})
			t.Refuse().DeviceSynchronize()
		},
	}, {
		id:     "kernel/malloc",
		claim:  "A kernel from hipModuleLaunchKernel can use memory that it takes with malloc",
		source: hipTests + "rtc/hipRTCDeviceMalloc.cc",
		body: func(t *hip.T) {
			run, p := ownKernel(t, `
extern "C" __global__ void run(int *out, int value) {
  volatile int *kept = (int *)malloc(sizeof(int));
  if (!kept) return;
  *kept = value;
  *out = *kept;
  free((void *)kept);
}
`), zeroed(t, intSize)
			t.EndSetup()
			t.ModuleLaunchKernel(run, hip.Launch{Arguments: hip.Arguments(p, mark)})
			checkStored(t, p, mark)
		},
	}, {
		id:     "kernel/fresh-mapping",
		claim:  "A kernel that is launched straight after hipMemMap and hipMemSetAccess writes to the new memory",
		source: rocmSystems + "issues/11693",
		below:  true,
		body: func(t *hip.T) {
			p := t.NotNull(t.MemAddressReserve(granule, 0))
			store := commonKernel(t, "store")
			t.EndSetup()
			t.Repeat(20, func() {
				allocation := back(t, p, granule)
				t.Memset(p, 0, intSize)
				t.ModuleLaunchKernel(store, hip.Launch{Arguments: hip.Arguments(p, mark)})
				checkStored(t, p, mark)
				t.MemUnmap(p, granule)
				t.MemRelease(allocation)
			})
		},
	}}
}
