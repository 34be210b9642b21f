package abi

import "strings"

// MaxArguments is the most arguments that a function takes.
const MaxArguments = 10

// Symbol returns the symbol behind a HIP function, and whether it is in CUDA's
// driver library, not in the runtime.
func (a ABI) Symbol(function string) (symbol string, inDriver bool) {
	if !a.CUDA {
		if function == "hipGetDeviceProperties" && a.Version >= hip60 {
			return function + "R0600", false // the plain symbol keeps the layout of HIP 5
		}
		return function, false
	}
	name := strings.TrimPrefix(function, "hip")
	switch name {
	case "HostMalloc":
		return "cudaHostAlloc", false
	case "HostFree":
		return "cudaFreeHost", false
	case "PointerGetAttribute", "MemAddressReserve", "MemAddressFree", "MemCreate", "MemRelease", "MemMap", "MemUnmap",
		"MemSetAccess", "MemRetainAllocationHandle":
		return "cu" + name, true
	case "MemGetAddressRange", "MemsetD2D32":
		return "cu" + name + "_v2", true
	}
	return "cuda" + name, false
}

// Arguments turns the arguments of a HIP function into those of its symbol.
func (a ABI) Arguments(function string, words []int64) []int64 {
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
