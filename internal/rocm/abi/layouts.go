package abi

import "slices"

// Kind is how a field is stored.
type Kind int

// The kinds of field.
const (
	Int32   Kind = iota // also enums, and floats as their bits
	Int64               // sizes and counters
	Address             // pointers and handles
)

// Field is a scalar inside a C type.
type Field struct {
	Name   string // as the newest HIP spells it, such as "location.id"; empty if the type is itself a scalar
	Offset int
	Kind   Kind
	Enum   string // the common prefix of the constants that name its values
}

// MaxSize is more than the size of any type that has a layout.
const MaxSize = 4096

// HandleSize is the size of the handles that one process gives another.
const HandleSize = 64

// IsHandle reports whether a type is such a handle. It has no fields, and calls take it by value.
func IsHandle(ctype string) bool {
	return ctype == "hipIpcMemHandle_t" || ctype == "hipIpcEventHandle_t"
}

// Layout returns the fields of a C type that callers may set and read.
func (a ABI) Layout(ctype string) ([]Field, bool) {
	location := func(offset int) []Field { return inside("location", offset, locationFields) }
	switch ctype {
	case "int", "unsigned", "float", "hipGraphExecUpdateResult", "hipFuncCache_t", "hipSharedMemConfig":
		return []Field{{Kind: Int32}}, true
	case "hipStreamCaptureMode", "hipStreamCaptureStatus", "hipGraphNodeType", "hipMemAccessFlags":
		return []Field{{Kind: Int32, Enum: ctype}}, true
	case "size_t", "int64_t", "uint64_t", "unsigned long long":
		return []Field{{Kind: Int64}}, true
	case "void *", "const char *", "hipStream_t", "hipEvent_t", "hipMemPool_t", "hipMemGenericAllocationHandle_t",
		"hipGraph_t", "hipGraphExec_t", "hipGraphNode_t", "hipModule_t", "hipFunction_t", "hiprtcProgram",
		"hipCtx_t", "hipUserObject_t", "hipArray_t":
		return []Field{{Kind: Address}}, true
	case "hipIpcMemHandle_t", "hipIpcEventHandle_t", "hipDeviceProp_t":
		return nil, true
	case "hipPointerAttribute_t":
		return []Field{
			{"type", 0, Int32, "hipMemoryType"}, {"device", 4, Int32, ""},
			{"devicePointer", 8, Address, ""}, {"hostPointer", 16, Address, ""},
		}, true
	case "hipMemsetParams":
		if a.CUDA {
			return []Field{
				{"dst", 0, Address, ""}, {"pitch", 8, Int64, ""}, {"value", 16, Int32, ""},
				{"elementSize", 20, Int32, ""}, {"width", 24, Int64, ""}, {"height", 32, Int64, ""},
			}, true
		}
		return []Field{
			{"dst", 0, Address, ""}, {"elementSize", 8, Int32, ""}, {"height", 16, Int64, ""},
			{"pitch", 24, Int64, ""}, {"value", 32, Int32, ""}, {"width", 40, Int64, ""},
		}, true
	case "hipMemPoolProps":
		return append(location(8), Field{"allocType", 0, Int32, "hipMemAllocationType"},
			Field{"handleTypes", 4, Int32, "hipMemHandleType"}), true
	case "hipMemAccessDesc":
		return append(location(0), Field{"flags", 8, Int32, "hipMemAccessFlags"}), true
	case "hipMemAllocationProp":
		if !a.CUDA && a.Version < hip53 {
			return append(location(4), Field{"type", 16, Int32, "hipMemAllocationType"}), true
		}
		return append(location(8), Field{"type", 0, Int32, "hipMemAllocationType"}), true
	case "hipMemLocation":
		return locationFields, true
	}
	if fields, known := a.copyLayout(ctype); known {
		return fields, true
	}
	return a.graphLayout(ctype)
}

var locationFields = []Field{{"type", 0, Int32, "hipMemLocationType"}, {"id", 4, Int32, ""}}

// inside returns the fields of a struct that is the member name of another, at an offset.
func inside(name string, offset int, fields []Field) []Field {
	moved := slices.Clone(fields)
	for i := range moved {
		moved[i].Name = name + "." + moved[i].Name
		moved[i].Offset += offset
	}
	return moved
}

// sequence returns the fields of one kind that follow each other from an offset.
func sequence(offset int, kind Kind, names ...string) []Field {
	width := 8
	if kind == Int32 {
		width = 4
	}
	fields := make([]Field, len(names))
	for i, name := range names {
		fields[i] = Field{Name: name, Offset: offset + i*width, Kind: kind}
	}
	return fields
}

// ArchOffset returns where hipDeviceProp_t has gcnArchName. The product's name is at its start, in CUDA too.
func (a ABI) ArchOffset() int {
	if a.Version < hip60 {
		return 396
	}
	return 1160
}
