package hip

import "github.com/hipmatrix/hipmatrix/internal/prog"

// RTCCreateProgram is hiprtcCreateProgram without headers.
func (t *T) RTCCreateProgram(code string) Source {
	text := t.keep("const char *", "code", Text(code).Value)
	return Source{t.create("hiprtcCreateProgram", "hiprtcProgram", "program", text, Text("kernel.cu"), Int(0), Null, Null)}
}

// RTCCompileProgram is hiprtcCompileProgram. It names no arch, so the code is for the current device.
func (t *T) RTCCompileProgram(s Source, options ...string) {
	var texts []Operand
	list := Null
	for _, option := range options {
		texts = append(texts, Text(option))
		list = Words(texts...)
	}
	t.call("hiprtcCompileProgram", s, Int(len(options)), list)
}

// RTCGetCode is hiprtcGetCodeSize, and hiprtcGetCode into new memory of that size.
func (t *T) RTCGetCode(s Source) Pointer {
	size := t.query("hiprtcGetCodeSize", "size_t", "image_size", s)
	image := t.Keep("image", Pointer{Value{Op: prog.Heap, Args: expressions(size)}})
	t.call("hiprtcGetCode", s, Value{Op: prog.As, Name: "char *", Args: expressions(image)})
	return image
}

// RTCGetProgramLogSize is hiprtcGetProgramLogSize.
func (t *T) RTCGetProgramLogSize(s Source) Value {
	return t.query("hiprtcGetProgramLogSize", "size_t", "log_size", s)
}

// RTCAddNameExpression is hiprtcAddNameExpression.
func (t *T) RTCAddNameExpression(s Source, name string) {
	t.call("hiprtcAddNameExpression", s, Text(name))
}

// RTCGetLoweredName is hiprtcGetLoweredName.
func (t *T) RTCGetLoweredName(s Source, name string) Pointer {
	return Pointer{t.query("hiprtcGetLoweredName", "const char *", "lowered", s, Text(name))}
}

// ModuleLoadData is hipModuleLoadData.
func (t *T) ModuleLoadData(image Pointer) Module {
	return Module{t.create("hipModuleLoadData", "hipModule_t", "module", image)}
}

// ModuleUnload is hipModuleUnload.
func (t *T) ModuleUnload(m Module) { t.call("hipModuleUnload", m) }

// ModuleGetFunction is hipModuleGetFunction.
func (t *T) ModuleGetFunction(m Module, name Pointer) Function {
	return Function{t.create("hipModuleGetFunction", "hipFunction_t", "kernel", m, name)}
}

// ModuleGetFunctionCount is hipModuleGetFunctionCount.
func (t *T) ModuleGetFunctionCount(m Module) Value {
	return t.create("hipModuleGetFunctionCount", "unsigned", "kernels", m)
}

// ModuleGetGlobal is hipModuleGetGlobal.
func (t *T) ModuleGetGlobal(m Module, name string) (p Pointer, size Value) {
	length := t.variable("size_t", "size")
	return Pointer{t.create("hipModuleGetGlobal", "void *", "global", length, m, Text(name))}, length.get("")
}

// FuncMaxThreads is hipFuncGetAttribute of HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK.
func (t *T) FuncMaxThreads(f Function) Value {
	return t.create("hipFuncGetAttribute", "int", "threads", Constant("HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK"), f)
}

// FuncConstantSize is hipFuncGetAttribute of HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES.
func (t *T) FuncConstantSize(f Function) Value {
	return t.create("hipFuncGetAttribute", "int", "size", Constant("HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES"), f)
}

// Launch is the shape of a launch. A size that is left out is 1, and all else is zero or null.
type Launch struct {
	GridX, GridY, BlockX, BlockY Operand
	SharedBytes                  Operand
	Stream                       Operand
	// Arguments comes from the function of that name, and Buffer from ArgumentBuffer.
	Arguments, Buffer Operand
}

// Arguments is the list of addresses in which a launch takes a kernel's arguments.
func Arguments(values ...Operand) Pointer {
	var addresses []Operand
	for _, value := range values {
		addresses = append(addresses, Words(value))
	}
	return Words(addresses...)
}

// ArgumentBuffer is the other way to pass arguments: packed into one buffer of a size. Each starts a word.
func ArgumentBuffer(size Int, values ...Operand) Pointer {
	return Words(Constant("HIP_LAUNCH_PARAM_BUFFER_POINTER"), Words(values...),
		Constant("HIP_LAUNCH_PARAM_BUFFER_SIZE"), Words(size), Constant("HIP_LAUNCH_PARAM_END"))
}

func or(given, otherwise Operand) Operand {
	if given == nil {
		return otherwise
	}
	return given
}

func (l Launch) operands(f Function) []Operand {
	const one Int = 1
	return []Operand{
		f, or(l.GridX, one), or(l.GridY, one), one, or(l.BlockX, one), or(l.BlockY, one), one,
		or(l.SharedBytes, Int(0)), or(l.Stream, NullStream), or(l.Arguments, Null),
	}
}

// ModuleLaunchKernel is hipModuleLaunchKernel.
func (t *T) ModuleLaunchKernel(f Function, l Launch) {
	t.call("hipModuleLaunchKernel", append(l.operands(f), or(l.Buffer, Null))...)
}

// ModuleLaunchCooperativeKernel is hipModuleLaunchCooperativeKernel.
func (t *T) ModuleLaunchCooperativeKernel(f Function, l Launch) {
	t.call("hipModuleLaunchCooperativeKernel", l.operands(f)...)
}

// ModuleOccupancyMaxActiveBlocks is hipModuleOccupancyMaxActiveBlocksPerMultiprocessor.
func (t *T) ModuleOccupancyMaxActiveBlocks(f Function, blockSize Int, sharedBytes Operand) Value {
	return t.create("hipModuleOccupancyMaxActiveBlocksPerMultiprocessor", "int", "blocks", f, blockSize, sharedBytes)
}

// ModuleOccupancyMaxPotentialBlockSize is hipModuleOccupancyMaxPotentialBlockSize without shared memory or a limit.
func (t *T) ModuleOccupancyMaxPotentialBlockSize(f Function) (grid, block Value) {
	threads := t.variable("int", "block_size")
	grid = t.create("hipModuleOccupancyMaxPotentialBlockSize", "int", "grid_size", threads, f, Int(0), Int(0))
	return grid, threads.get("")
}
