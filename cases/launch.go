package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func launchCases() []definition {
	const (
		launchTests      = hipTests + "module/hip_module_launch_kernel_common.hh"
		cooperativeTests = hipTests + "module/hipModuleLaunchCooperativeKernel.cc"
	)
	return []definition{{
		id:     "launch/arguments",
		claim:  "hipModuleLaunchKernel runs the largest block that the device allows, with a list of arguments",
		source: launchTests,
		body: func(t *hip.T) {
			const threads = 1024
			t.Need("blocks of 1024 threads", t.DeviceGetAttribute(hip.DeviceAttributeMaxThreadsPerBlock).Is(hip.Int(threads)))
			store, p := commonKernel(t, "store"), zeroed(t, (threads+1)*intSize)
			t.EndSetup()
			t.ModuleLaunchKernel(store, hip.Launch{BlockX: hip.Int(threads), Arguments: hip.Arguments(p, mark)})
			t.DeviceSynchronize()
			t.CheckDeviceBytes(p, (threads * intSize).Of(markByte), intSize.Of(0))
		},
	}, {
		id:     "launch/empty-grid",
		claim:  "hipModuleLaunchKernel of a grid without blocks gives InvalidValue",
		source: launchTests,
		body:   func(t *hip.T) { invalidLaunch(t, commonKernel(t, "idle"), hip.Launch{GridX: hip.Int(0)}) },
	}, {
		id:     "launch/tall-grid",
		claim:  "hipModuleLaunchKernel of a grid that is taller than the device's limit gives InvalidValue",
		source: launchTests,
		body: func(t *hip.T) {
			limit := t.DeviceGetAttribute(hip.DeviceAttributeMaxGridDimY)
			t.Need("a limit that a launch can exceed in little time", limit.AtMost(hip.Int(65536)))
			invalidLaunch(t, commonKernel(t, "idle"), hip.Launch{GridY: limit.Plus(1)})
		},
	}, {
		id:     "launch/large-block",
		claim:  "hipModuleLaunchKernel of a block with more threads than the device allows gives InvalidValue",
		source: launchTests,
		body: func(t *hip.T) {
			limit := t.DeviceGetAttribute(hip.DeviceAttributeMaxThreadsPerBlock)
			invalidLaunch(t, commonKernel(t, "idle"), hip.Launch{BlockX: limit, BlockY: hip.Int(2)})
		},
	}, {
		id:     "launch/beyond-bounds",
		claim:  "hipModuleLaunchKernel of a block with more threads than the kernel's launch bounds is refused",
		source: github + "tensorflow/tensorflow/pull/50430",
		body: func(t *hip.T) {
			bounded := ownKernel(t, `extern "C" __global__ void __launch_bounds__(128) run() {}`)
			t.Check("the kernel's largest block", t.FuncMaxThreads(bounded).Is(hip.Int(128)))
			t.EndSetup()
			t.Refuse().ModuleLaunchKernel(bounded, hip.Launch{BlockX: hip.Int(256)})
		},
	}, {
		id:     "launch/too-much-shared-memory",
		claim:  "hipModuleLaunchKernel with more shared memory than a block can have gives InvalidValue",
		source: launchTests,
		body: func(t *hip.T) {
			limit := t.DeviceGetAttribute(hip.DeviceAttributeMaxSharedMemoryPerBlock)
			invalidLaunch(t, commonKernel(t, "idle"), hip.Launch{SharedBytes: limit.Plus(1)})
		},
	}, {
		id:     "launch/null-function",
		claim:  "hipModuleLaunchKernel of null gives InvalidHandle",
		source: launchTests,
		body: func(t *hip.T) {
			t.Free(hip.Null)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidHandle).ModuleLaunchKernel(hip.NullFunction, hip.Launch{})
		},
	}, {
		id:     "launch/cooperative",
		claim:  "hipModuleLaunchCooperativeKernel runs a kernel with its arguments",
		source: cooperativeTests,
		body: func(t *hip.T) {
			t.Need("cooperative launches", t.DeviceGetAttribute(hip.DeviceAttributeCooperativeLaunch).Is(yes))
			store, p := commonKernel(t, "store"), zeroed(t, intSize)
			t.EndSetup()
			t.ModuleLaunchCooperativeKernel(store, hip.Launch{Arguments: hip.Arguments(p, mark)})
			checkStored(t, p, mark)
		},
	}}
}

// invalidLaunch ends the set-up, and demands that a launch gives InvalidValue.
func invalidLaunch(t *hip.T, kernel hip.Function, launch hip.Launch) {
	t.EndSetup()
	t.Expect(hip.ErrorInvalidValue).ModuleLaunchKernel(kernel, launch)
}
