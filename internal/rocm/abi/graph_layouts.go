package abi

import "slices"

// graphLayout is Layout for the types that describe graphs and their nodes.
func (a ABI) graphLayout(ctype string) ([]Field, bool) {
	switch ctype {
	case "hipHostNodeParams":
		return sequence(0, Address, "fn", "userData"), true
	case "hipKernelNodeParams":
		if a.CUDA {
			return slices.Concat(sequence(0, Address, "func"), dim3("gridDim", 8), dim3("blockDim", 20),
				sequence(32, Int32, "sharedMemBytes"), sequence(40, Address, "kernelParams", "extra")), true
		}
		return slices.Concat(dim3("blockDim", 0), sequence(16, Address, "extra", "func"), dim3("gridDim", 32),
			sequence(48, Address, "kernelParams"), sequence(56, Int32, "sharedMemBytes")), true
	case "hipKernelNodeAttrValue":
		return sequence(0, Int32, "cooperative"), true // a union, whose other numbers lie in the same place
	case "hipMemAllocNodeParams":
		properties, _ := a.Layout("hipMemPoolProps")
		return slices.Concat(inside("poolProps", 0, properties),
			sequence(104, Int64, "bytesize"), sequence(112, Address, "dptr")), true
	case "hipGraphInstantiateParams":
		if a.CUDA {
			return []Field{{"flags", 0, Int64, ""}, {"uploadStream", 8, Address, ""}, {"result_out", 24, Int32, ""}}, true
		}
		return []Field{{"flags", 8, Int64, ""}, {"result_out", 16, Int32, ""}, {"uploadStream", 24, Address, ""}}, true
	case "hipGraphNodeParams":
		// The rest is a union. Only one of its members is described, since a variable stores all of its fields.
		fill, _ := a.Layout("hipMemsetParams")
		return append(inside("memset", 16, fill), Field{"type", 0, Int32, "hipGraphNodeType"}), true
	}
	return nil, false
}

func dim3(name string, offset int) []Field {
	return sequence(offset, Int32, name+".x", name+".y", name+".z")
}
