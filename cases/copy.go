package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func copyCases() []definition {
	const size = 4 * hip.KiB
	return []definition{{
		id:     "copy/unknown-kind",
		claim:  "hipMemcpy with an unknown kind gives InvalidMemcpyDirection",
		source: clrCommit + "8e8fb993de41e6adf1801701e2e3ac7c5c12e4f3",
		body: func(t *hip.T) {
			p := t.Malloc(size)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidMemcpyDirection).Memcpy(p, t.Heap(size), size, hip.Unknown("hipMemcpyKind", 7))
		},
	}, {
		id:         "copy/device-to-device-does-not-wait",
		claim:      "hipMemcpy from device to device does not block the host",
		source:     github + "hypre-space/hypre/pull/1385",
		workaround: "copy/async-does-not-wait",
		body: func(t *hip.T) {
			copyDoesNotWait(t, func(to, from hip.Pointer) { t.Memcpy(to, from, size, hip.MemcpyDeviceToDevice) })
		},
	}, {
		id:     "copy/async-does-not-wait",
		claim:  "hipMemcpyAsync from device to device does not block the host",
		source: github + "hypre-space/hypre/pull/1079",
		body: func(t *hip.T) {
			copyDoesNotWait(t, func(to, from hip.Pointer) { t.MemcpyAsync(to, from, size, hip.MemcpyDeviceToDevice, hip.NullStream) })
		},
	}, {
		id:         "copy/2d-default-kind",
		claim:      "hipMemcpy2D with the kind Default copies a rectangle to an offset in managed memory",
		source:     github + "ROCm/clr/issues/40",
		workaround: "copy/2d-explicit-kind",
		body:       func(t *hip.T) { copyRectangle(t, hip.MemcpyDefault) },
	}, {
		id:     "copy/2d-explicit-kind",
		claim:  "hipMemcpy2D with the kind DeviceToHost copies a rectangle to an offset in managed memory",
		source: github + "ROCm/clr/issues/40",
		body:   func(t *hip.T) { copyRectangle(t, hip.MemcpyDeviceToHost) },
	}, {
		id:     "fill/past-end",
		claim:  "hipMemset that starts inside an allocation and ends past it gives InvalidValue",
		source: hipTests + "memory/hipMemsetNegative.cc",
		body: func(t *hip.T) {
			// The overrun stays within the last page, so a runtime that allows it faults no GPU.
			const short = size - 256
			p := t.Malloc(short)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidValue).Memset(p.Plus(128*hip.Bytes), 0, short)
		},
	}, {
		id:         "fill/2d-pinned",
		claim:      "hipMemset2D on pinned memory sets a rectangle and nothing beside it",
		source:     github + "oneapi-src/unified-runtime/pull/1395",
		workaround: "fill/rows-pinned",
		body: func(t *hip.T) {
			p := zeroedPinned(t)
			t.EndSetup()
			t.Memset2D(p, pitch, 0xab, width, rows)
			t.DeviceSynchronize()
			t.CheckBytes(p, rectangle(0xab)...)
		},
	}, {
		id:     "fill/rows-pinned",
		claim:  "One hipMemsetAsync for each row sets a rectangle in pinned memory",
		source: github + "oneapi-src/unified-runtime/pull/1395",
		body: func(t *hip.T) {
			p := zeroedPinned(t)
			t.EndSetup()
			for row := range rows {
				t.MemsetAsync(p.Plus(row*pitch), 0xab, width, hip.NullStream)
			}
			t.DeviceSynchronize()
			t.CheckBytes(p, rectangle(0xab)...)
		},
	}, {
		id:     "fill/2d-words",
		claim:  "hipMemsetD2D32 sets a rectangle whose width is counted in 32-bit words",
		source: changelog7 + "#hip-71-for-rocm-71",
		body: func(t *hip.T) {
			const pitch, width = 2 * hip.KiB, 1200 * hip.Bytes // 7.2.4 gets rows of up to 16 words right, and no wider ones
			p := zeroed(t, 2*pitch)
			t.EndSetup()
			t.MemsetD2D32(p, pitch, 0x2a2a2a2a, width/4, 2)
			t.CheckDeviceBytes(p, width.Of(0x2a), (pitch - width).Of(0), width.Of(0x2a), (pitch - width).Of(0))
		},
	}, {
		id:     "fill/2d-one-row",
		claim:  "hipMemsetD2D16Async sets a single row with an odd number of elements",
		source: changelog7 + "#hip-71-for-rocm-71",
		found:  true,
		body: func(t *hip.T) {
			const size, elements = 256 * hip.Bytes, 17
			p := zeroed(t, size)
			t.EndSetup()
			t.MemsetD2D16Async(p, 2*elements, 0x2a2a, elements, 1, hip.NullStream)
			t.CheckDeviceBytes(p, hip.Int(2*elements).Of(0x2a), (size - 2*elements).Of(0))
		},
	}, {
		id:         "fill/3d-whole-rows",
		claim:      "hipMemset3D of whole rows in two slices leaves the other rows of those slices alone",
		source:     hipTests + "memory/hipMemset3DFunctional.cc",
		found:      true,
		workaround: "fill/3d-part-of-rows",
		body: func(t *hip.T) {
			const slice = pitch * rows
			p := zeroed(t, 2*slice)
			t.EndSetup()
			t.Memset3D(p, pitch, rows, 0x2a, hip.Extent{Width: pitch, Height: 1, Depth: 2})
			t.CheckDeviceBytes(p, pitch.Of(0x2a), (slice - pitch).Of(0), pitch.Of(0x2a), (slice - pitch).Of(0))
		},
	}, {
		id:     "fill/3d-part-of-rows",
		claim:  "hipMemset3D of a box that is narrower than the pitch sets the box and nothing beside it",
		source: hipTests + "memory/hipMemset3DFunctional.cc",
		body: func(t *hip.T) {
			const slice = pitch * rows
			p := zeroed(t, 2*slice)
			t.EndSetup()
			t.Memset3D(p, pitch, rows, 0x2a, hip.Extent{Width: width, Height: 1, Depth: 2})
			t.CheckDeviceBytes(p, width.Of(0x2a), (slice - width).Of(0), width.Of(0x2a), (slice - width).Of(0))
		},
	}, {
		id:     "fill/2d-half-words",
		claim:  "hipMemsetD2D16Async sets all of each row of a rectangle that is 100 elements wide",
		source: changelog7 + "#hip-71-for-rocm-71",
		found:  true,
		body: func(t *hip.T) {
			const pitch, width = 256 * hip.Bytes, 200 * hip.Bytes
			p := zeroed(t, 2*pitch)
			t.EndSetup()
			t.MemsetD2D16Async(p, pitch, 0x2a2a, width/2, 2, hip.NullStream)
			t.CheckDeviceBytes(p, width.Of(0x2a), (pitch - width).Of(0), width.Of(0x2a), (pitch - width).Of(0))
		},
	}}
}

// The rectangle of the 2D cases, in bytes.
const pitch, width, rows hip.Int = 64, 16, 3

// rectangle is what zeroed memory holds once the rectangle is set to value.
func rectangle(value byte) []hip.Span {
	var spans []hip.Span
	for range rows {
		spans = append(spans, width.Of(value), (pitch - width).Of(0))
	}
	return spans
}

// rectangleBetween is a copy of the rectangle.
func rectangleBetween(to, from hip.Pointer) hip.Rectangle {
	return hip.Rectangle{To: to, ToPitch: pitch, From: from, FromPitch: pitch, Width: width, Height: rows}
}

// rowBetween is a copy of a rectangle that has one row.
func rowBetween(to, from hip.Pointer, size hip.Int) hip.Rectangle {
	return hip.Rectangle{To: to, ToPitch: size, From: from, FromPitch: size, Width: size, Height: 1}
}

func zeroedPinned(t *hip.T) hip.Pointer {
	p := t.HostMalloc(pitch*rows, hip.HostMallocDefault)
	t.Fill(p, 0, pitch*rows)
	return p
}

func copyRectangle(t *hip.T, kind hip.Constant) {
	const size = pitch * rows
	from, managed := t.Malloc(size), t.MallocManaged(2*size)
	t.Fill(managed, 0, 2*size)
	t.Memset(from, 0xab, size)
	t.DeviceSynchronize()
	t.EndSetup()
	t.Memcpy2D(managed.Plus(size), pitch, from, pitch, width, rows, kind)
	t.DeviceSynchronize()
	t.CheckBytes(managed, append([]hip.Span{size.Of(0)}, rectangle(0xab)...)...)
}

// copyDoesNotWait copies behind a held null stream. The first copy loads whatever the runtime loads lazily.
func copyDoesNotWait(t *hip.T, transfer func(to, from hip.Pointer)) {
	to, from := t.Malloc(4*hip.KiB), t.Malloc(4*hip.KiB)
	transfer(to, from)
	t.DeviceSynchronize()
	t.Hold(hip.NullStream)
	t.EndSetup()
	transfer(to, from)
	t.Check("whether the call waited", t.Release().Is(no))
}
