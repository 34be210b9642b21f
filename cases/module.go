package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func moduleCases() []definition {
	const (
		getFunction = hipTests + "module/hipModuleGetFunction.cc"
		getGlobal   = hipTests + "module/hipModuleGetGlobal.cc"
	)
	return []definition{{
		id:     "module/unknown-names",
		claim:  "hipModuleGetFunction and hipModuleGetGlobal of a name that the module lacks give NotFound",
		source: getFunction,
		body: func(t *hip.T) {
			module := compiled(t, commonCode)
			t.EndSetup()
			t.Expect(hip.ErrorNotFound).ModuleGetFunction(module, hip.Text("absent"))
			t.Expect(hip.ErrorNotFound).ModuleGetGlobal(module, "absent")
		},
	}, {
		id:     "module/function-of-null",
		claim:  "hipModuleGetFunction of a null module gives InvalidHandle",
		source: getFunction,
		body: func(t *hip.T) {
			t.Free(hip.Null)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidHandle).ModuleGetFunction(hip.NullModule, hip.Text("idle"))
		},
	}, {
		id:     "module/global",
		claim:  "hipModuleGetGlobal gives the address and size of a variable, and a kernel reads what is written there",
		source: getGlobal,
		body: func(t *hip.T) {
			module, p := compiled(t, commonCode), zeroed(t, intSize)
			read := t.ModuleGetFunction(module, hip.Text("read_counter"))
			t.EndSetup()
			counter, size := t.ModuleGetGlobal(module, "counter")
			t.Check("the size", size.Is(intSize))
			t.Memcpy(counter, hip.Words(mark), intSize, hip.MemcpyHostToDevice)
			t.ModuleLaunchKernel(read, hip.Launch{Arguments: hip.Arguments(p)})
			checkStored(t, p, mark)
		},
	}, {
		id:     "module/global-of-null",
		claim:  "hipModuleGetGlobal of a null module gives InvalidHandle",
		source: getGlobal,
		body: func(t *hip.T) {
			t.Free(hip.Null)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidHandle).ModuleGetGlobal(hip.NullModule, "counter")
		},
	}, {
		id:     "module/empty-image",
		claim:  "hipModuleLoadData of zeros gives InvalidImage",
		source: hipTests + "module/hipModuleLoadData.cc",
		body: func(t *hip.T) {
			t.Free(hip.Null)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidImage).ModuleLoadData(t.Heap(4 * hip.KiB))
		},
	}, {
		id:     "module/unload-null",
		claim:  "hipModuleUnload of null gives InvalidHandle",
		source: hipTests + "module/hipModuleUnload.cc",
		body: func(t *hip.T) {
			t.Free(hip.Null)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidHandle).ModuleUnload(hip.NullModule)
		},
	}, {
		id:     "module/function-count",
		claim:  "hipModuleGetFunctionCount gives the number of a module's kernels",
		source: changelog7 + "#hip-71-for-rocm-71",
		body: func(t *hip.T) {
			module := compiled(t, commonCode)
			t.EndSetup()
			t.Check("the number of kernels", t.ModuleGetFunctionCount(module).Is(hip.Int(3)))
		},
	}, {
		id:     "module/second-device",
		claim:  "hipModuleLoadData loads code on a second GPU, where its kernel runs",
		source: github + "ROCm/hip/issues/3412",
		env:    []string{twoGPUs},
		body: func(t *hip.T) {
			needTwoGPUs(t)
			t.SetDevice(secondDevice)
			p, source := zeroed(t, intSize), t.RTCCreateProgram(commonCode)
			t.RTCCompileProgram(source)
			image := t.RTCGetCode(source)
			t.EndSetup()
			store := t.ModuleGetFunction(t.ModuleLoadData(image), hip.Text("store"))
			t.ModuleLaunchKernel(store, hip.Launch{Arguments: hip.Arguments(p, mark)})
			checkStored(t, p, mark)
		},
	}, {
		id:     "module/constant-size",
		claim:  "hipFuncGetAttribute gives a size of constant memory that is not negative",
		source: hipTests + "module/hipFuncGetAttribute.cc",
		found:  true,
		body: func(t *hip.T) {
			idle := commonKernel(t, "idle")
			t.EndSetup()
			t.Check("the size", t.FuncConstantSize(idle).AtLeast(0*hip.Bytes))
		},
	}}
}
