package abi

import (
	"slices"
	"strings"
)

// MaxArguments is the most arguments that a function takes.
const MaxArguments = 14

// Home is the library that exports a function.
type Home int

// The libraries.
const (
	InRuntime  Home = iota // libamdhip64 or libcudart
	InDriver               // CUDA's libcuda
	InCompiler             // libhiprtc or libnvrtc; up to HIP 6, the runtime has these functions too
)

// IsCompilerFunction reports whether a function is one of hiprtc's, which return a hiprtcResult.
func IsCompilerFunction(function string) bool { return strings.HasPrefix(function, "hiprtc") }

// Symbol returns the symbol behind a HIP function, and the library that has it.
func (a ABI) Symbol(function string) (string, Home) {
	switch {
	case a.CUDA:
		return cudaSymbol(function)
	case IsCompilerFunction(function):
		return function, InCompiler
	case function == "hipGetDeviceProperties" && a.Version >= hip60:
		return function + "R0600", InRuntime // the plain symbol keeps the layout of HIP 5
	}
	return function, InRuntime
}

func cudaSymbol(function string) (string, Home) {
	name := strings.TrimPrefix(function, "hip")
	switch name {
	case "HostMalloc":
		return "cudaHostAlloc", InRuntime
	case "HostFree":
		return "cudaFreeHost", InRuntime
	case "MemcpyParam2D", "MemcpyParam2DAsync", "DrvMemcpy2DUnaligned", "DrvMemcpy3D", "DrvMemcpy3DAsync":
		return "cu" + strings.NewReplacer("Param", "", "Drv", "").Replace(name) + "_v2", InDriver
	case "DrvGraphAddMemcpyNode", "DrvGraphAddMemFreeNode", "DrvPointerGetAttributes":
		return "cu" + strings.TrimPrefix(name, "Drv"), InDriver
	case "PointerGetAttribute", "MemAddressReserve", "MemAddressFree", "MemCreate", "MemRelease", "MemMap", "MemUnmap",
		"MemSetAccess", "MemRetainAllocationHandle", "FuncGetAttribute",
		"ModuleLoadData", "ModuleUnload", "ModuleGetFunction", "ModuleGetFunctionCount", "ModuleLoadDataEx",
		"MemGetAccess", "MemGetAllocationGranularity", "MemGetAllocationPropertiesFromHandle", "PointerSetAttribute",
		"MemsetD8Async", "MemsetD16Async", "MemsetD32Async", "MemsetD2D8Async", "MemsetD2D16Async", "MemsetD2D32Async",
		"CtxGetCurrent", "CtxGetDevice", "CtxSynchronize", "DeviceGet", "DevicePrimaryCtxGetState":
		return "cu" + name, InDriver
	case "MemGetAddressRange", "ModuleGetGlobal", "MemAllocHost", "MemAllocPitch", "ArrayCreate", "ArrayDestroy",
		"MemsetD8", "MemsetD16", "MemsetD32", "MemsetD2D8", "MemsetD2D16", "MemsetD2D32",
		"MemcpyHtoD", "MemcpyDtoH", "MemcpyDtoD", "MemcpyHtoDAsync", "MemcpyDtoHAsync", "MemcpyDtoDAsync",
		"StreamWriteValue32", "StreamWriteValue64":
		return "cu" + name + "_v2", InDriver
	case "ModuleLaunchKernel", "ModuleLaunchCooperativeKernel",
		"ModuleOccupancyMaxActiveBlocksPerMultiprocessor", "ModuleOccupancyMaxPotentialBlockSize":
		return "cu" + strings.TrimPrefix(name, "Module"), InDriver
	case "rtcGetCode", "rtcGetCodeSize":
		return "nv" + strings.Replace(name, "Code", "PTX", 1), InCompiler
	}
	if IsCompilerFunction(function) {
		return "nv" + name, InCompiler
	}
	return "cuda" + name, InRuntime
}

// Arguments turns the arguments of a HIP function into those of its symbol.
func (a ABI) Arguments(function string, words []int64) []int64 {
	if a.CUDA && function == "hipModuleOccupancyMaxPotentialBlockSize" && len(words) == 5 {
		const noCallback = 0 // CUDA can ask a function for the shared memory of each block size
		return []int64{words[0], words[1], words[2], noCallback, words[3], words[4]}
	}
	if a.CUDA && function == "hipGraphInstantiate" && len(words) == 5 {
		const flags = 0 // since CUDA 12, the function takes flags in place of a log
		return []int64{words[0], words[1], flags}
	}
	if !a.CUDA || a.Version < cuda13 {
		return words
	}
	// CUDA 13 takes a cudaMemLocation, which fits one register, where HIP takes a device.
	location := func(device int64) int64 {
		const onDevice = 1
		return onDevice | device<<32
	}
	if at, takes := edgeDataAt[function]; takes && at <= len(words) {
		return slices.Insert(slices.Clone(words), at, 0)
	}
	switch {
	case function == "hipMemAdvise" && len(words) == 4:
		return []int64{words[0], words[1], words[2], location(words[3])}
	case function == "hipMemPrefetchAsync" && len(words) == 4:
		const flags = 0
		return []int64{words[0], words[1], location(words[2]), flags, words[3]}
	}
	return words
}

// edgeDataAt holds where CUDA 13 takes an array of data on edges, which may be null, that HIP does not take.
var edgeDataAt = map[string]int{
	"hipGraphAddDependencies": 3, "hipGraphRemoveDependencies": 3, "hipGraphGetEdges": 3, "hipGraphAddNode": 3,
	"hipGraphNodeGetDependencies": 2, "hipGraphNodeGetDependentNodes": 2, "hipStreamUpdateCaptureDependencies": 2,
}
