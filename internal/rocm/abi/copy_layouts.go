package abi

import "slices"

var (
	extentFields  = sequence(0, Int64, "width", "height", "depth")
	pitchedFields = append(sequence(0, Address, "ptr"), sequence(8, Int64, "pitch", "xsize", "ysize")...)
	copy3DFields  = slices.Concat(
		sequence(0, Address, "srcArray"), sequence(8, Int64, "srcPos.x", "srcPos.y", "srcPos.z"),
		inside("srcPtr", 32, pitchedFields),
		sequence(64, Address, "dstArray"), sequence(72, Int64, "dstPos.x", "dstPos.y", "dstPos.z"),
		inside("dstPtr", 96, pitchedFields),
		inside("extent", 128, extentFields), []Field{{"kind", 152, Int32, "hipMemcpy"}})
)

// copyLayout is Layout for the types that describe copies and arrays.
func (a ABI) copyLayout(ctype string) ([]Field, bool) {
	switch ctype {
	case "hipExtent":
		return extentFields, true
	case "hipPitchedPtr":
		return pitchedFields, true
	case "hipMemcpy3DParms":
		return copy3DFields, true
	case "hip_Memcpy2D":
		return slices.Concat(
			sequence(0, Int64, "srcXInBytes", "srcY"), operand("src", 16), sequence(48, Int64, "srcPitch"),
			sequence(56, Int64, "dstXInBytes", "dstY"), operand("dst", 72),
			sequence(104, Int64, "dstPitch", "WidthInBytes", "Height")), true
	case "HIP_MEMCPY3D":
		return a.driverCopy3D(), true
	case "hipChannelFormatDesc":
		return append(sequence(0, Int32, "x", "y", "z", "w"), Field{"f", 16, Int32, "hipChannelFormatKind"}), true
	case "HIP_ARRAY_DESCRIPTOR":
		return append(sequence(0, Int64, "Width", "Height"), sequence(16, Int32, "Format", "NumChannels")...), true
	}
	return nil, false
}

// operand returns the fields that say where one side of a copy of the driver interface is.
func operand(side string, offset int) []Field {
	return append(sequence(offset+8, Address, side+"Host", side+"Device", side+"Array"),
		Field{side + "MemoryType", offset, Int32, "hipMemoryType"})
}

// driverCopy3D lays out HIP_MEMCPY3D. Its numbers had 32 bits before HIP 6, and CUDA reserves a word for each side.
func (a ABI) driverCopy3D() []Field {
	if !a.CUDA && a.Version < hip60 {
		return slices.Concat(
			sequence(0, Int32, "srcXInBytes", "srcY", "srcZ"), operand("src", 16),
			sequence(48, Int32, "srcPitch", "srcHeight", "dstXInBytes", "dstY", "dstZ"), operand("dst", 72),
			sequence(104, Int32, "dstPitch", "dstHeight", "WidthInBytes", "Height", "Depth"))
	}
	reserved := 0
	if a.CUDA {
		reserved = 8
	}
	return slices.Concat(
		sequence(0, Int64, "srcXInBytes", "srcY", "srcZ"), operand("src", 32),
		sequence(64+reserved, Int64, "srcPitch", "srcHeight", "dstXInBytes", "dstY", "dstZ"), operand("dst", 112+reserved),
		sequence(144+2*reserved, Int64, "dstPitch", "dstHeight", "WidthInBytes", "Height", "Depth"))
}
