package hip

// Rectangle is a copy of rows. Its sizes count bytes.
type Rectangle struct {
	To, From           Pointer
	ToPitch, FromPitch Int
	Width, Height      Int
}

func (t *T) copyParams(r Rectangle, kind Constant) variable {
	return t.variable("hipMemcpy3DParms", "copy",
		field{"dstPtr.ptr", r.To}, field{"dstPtr.pitch", r.ToPitch},
		field{"dstPtr.xsize", r.Width}, field{"dstPtr.ysize", r.Height},
		field{"srcPtr.ptr", r.From}, field{"srcPtr.pitch", r.FromPitch},
		field{"srcPtr.xsize", r.Width}, field{"srcPtr.ysize", r.Height},
		field{"extent.width", r.Width}, field{"extent.height", r.Height}, field{"extent.depth", Int(1)},
		field{"kind", kind})
}

// driverCopyParams describes a copy within the device.
func (t *T) driverCopyParams(r Rectangle) variable {
	return t.variable("HIP_MEMCPY3D", "copy",
		field{"dstMemoryType", MemoryTypeDevice}, field{"dstDevice", r.To},
		field{"dstPitch", r.ToPitch}, field{"dstHeight", r.Height},
		field{"srcMemoryType", MemoryTypeDevice}, field{"srcDevice", r.From},
		field{"srcPitch", r.FromPitch}, field{"srcHeight", r.Height},
		field{"WidthInBytes", r.Width}, field{"Height", r.Height}, field{"Depth", Int(1)})
}

// DrvMemcpy3DAsync is hipDrvMemcpy3DAsync within the device.
func (t *T) DrvMemcpy3DAsync(r Rectangle, s Stream) {
	t.call("hipDrvMemcpy3DAsync", t.driverCopyParams(r), s)
}

// MemsetD2D16Async is hipMemsetD2D16Async.
func (t *T) MemsetD2D16Async(p Pointer, pitch, value, width, height Int, s Stream) {
	t.call("hipMemsetD2D16Async", p, pitch, value, width, height, s)
}

// Memcpy3DAsyncWithoutParameters is hipMemcpy3DAsync of null.
func (t *T) Memcpy3DAsyncWithoutParameters(s Stream) { t.call("hipMemcpy3DAsync", Null, s) }

// Extent is the size of a box. Its width counts bytes.
type Extent struct{ Width, Height, Depth Int }

// Memset3D is hipMemset3D in memory whose slices have so many rows.
func (t *T) Memset3D(p Pointer, pitch, rows Int, value byte, e Extent) {
	target := t.variable("hipPitchedPtr", "target",
		field{"ptr", p}, field{"pitch", pitch}, field{"xsize", pitch}, field{"ysize", rows})
	extent := t.variable("hipExtent", "extent",
		field{"width", e.Width}, field{"height", e.Height}, field{"depth", e.Depth})
	t.call("hipMemset3D", target.contents(), Int(value), extent.contents())
}

// Memcpy2DAsync is hipMemcpy2DAsync.
func (t *T) Memcpy2DAsync(r Rectangle, kind Constant, s Stream) {
	t.call("hipMemcpy2DAsync", r.To, r.ToPitch, r.From, r.FromPitch, r.Width, r.Height, kind, s)
}
