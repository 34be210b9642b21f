package abi

import "strings"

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
	case "PointerGetAttribute", "MemAddressReserve", "MemAddressFree", "MemCreate", "MemRelease", "MemMap", "MemUnmap",
		"MemSetAccess", "MemRetainAllocationHandle", "FuncGetAttribute",
		"ModuleLoadData", "ModuleUnload", "ModuleGetFunction", "ModuleGetFunctionCount":
		return "cu" + name, InDriver
	case "MemGetAddressRange", "MemsetD2D32", "ModuleGetGlobal":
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
	if !a.CUDA || a.Version < cuda13 {
		return words
	}
	// CUDA 13 takes a cudaMemLocation, which fits one register, where HIP takes a device.
	location := func(device int64) int64 {
		const onDevice = 1
		return onDevice | device<<32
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
