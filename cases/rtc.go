package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func rtcCases() []definition {
	const hip70 = changelog7 + "#hip-70-for-rocm-70"
	return []definition{{
		id:     "rtc/warp-size",
		claim:  "Code from hiprtcCompileProgram sees the warp size that the device reports",
		source: hipTests + "rtc/warpsize.cc",
		body: func(t *hip.T) {
			p, size := zeroed(t, intSize), t.DeviceGetAttribute(hip.DeviceAttributeWarpSize)
			t.EndSetup()
			run := ownKernel(t, `extern "C" __global__ void run(int *out) { *out = warpSize; }`)
			t.ModuleLaunchKernel(run, hip.Launch{Arguments: hip.Arguments(p)})
			checkStored(t, p, size)
		},
	}, {
		id:     "rtc/error-has-log",
		claim:  "hiprtcCompileProgram of wrong code gives COMPILATION, and leaves a log",
		source: hipTests + "assertion/static_assert.cc",
		body: func(t *hip.T) {
			source := sourceOf(t, `extern "C" __global__ void run() { undeclared = 1; }`)
			t.Expect(hip.RTCErrorCompilation).RTCCompileProgram(source)
			t.Check("the size of the log", t.RTCGetProgramLogSize(source).AtLeast(hip.Int(len("undeclared"))))
		},
	}, {
		id:     "rtc/lowered-name",
		claim:  "hiprtcGetLoweredName gives the name under which a module has an instance of a kernel template",
		source: hipTests + "rtc/hiprtcGetLoweredName.cc",
		body: func(t *hip.T) {
			const instance = "run<7>"
			p, source := zeroed(t, intSize), sourceOf(t, `template <int N> __global__ void run(int *out) { *out = N; }`)
			t.RTCAddNameExpression(source, instance)
			t.RTCCompileProgram(source)
			name := t.NotNull(t.RTCGetLoweredName(source, instance))
			run := t.ModuleGetFunction(t.ModuleLoadData(t.RTCGetCode(source)), name)
			t.ModuleLaunchKernel(run, hip.Launch{Arguments: hip.Arguments(p)})
			checkStored(t, p, hip.Int(7))
		},
	}, {
		id:     "rtc/cpp11",
		claim:  "hiprtcCompileProgram compiles a kernel with -std=c++11",
		source: changelog7 + "#hip-702-for-rocm-702",
		body:   func(t *hip.T) { t.RTCCompileProgram(sourceOf(t, commonCode), "-std=c++11") },
	}, {
		id:     "rtc/own-integer-types",
		claim:  "hiprtcCompileProgram lets code define int64_t and uint64_t itself",
		source: hip70,
		body: func(t *hip.T) {
			t.RTCCompileProgram(sourceOf(t, `
typedef long int64_t;
typedef unsigned long uint64_t;
extern "C" __global__ void run(int64_t *out, uint64_t value) { *out = value; }
`))
		},
	}, {
		id:     "rtc/own-type-traits",
		claim:  "hiprtcCompileProgram lets code define its own templates in the namespace std",
		source: hip70,
		body: func(t *hip.T) {
			t.RTCCompileProgram(sourceOf(t, `
namespace std { template <class A, class B> struct is_same { static const int value = 0; }; }
extern "C" __global__ void run(int *out) { *out = std::is_same<int, char>::value; }
`))
		},
	}, {
		id:     "rtc/shuffle-sync",
		claim:  "hiprtcCompileProgram knows __shfl_sync without a macro that switches it on",
		source: hip70,
		body: func(t *hip.T) {
			t.RTCCompileProgram(sourceOf(t, `
extern "C" __global__ void run(int *values) {
  values[threadIdx.x] = __shfl_sync(__activemask(), values[threadIdx.x], 0);
}
`))
		},
	}}
}

// sourceOf returns code that is ready to be compiled, and ends the set-up.
func sourceOf(t *hip.T, code string) hip.Source {
	t.Free(hip.Null)
	source := t.RTCCreateProgram(code)
	t.EndSetup()
	return source
}
