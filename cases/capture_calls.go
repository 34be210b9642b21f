package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

// captureCallCases are about calls with unusual arguments during a capture.
func captureCallCases() []definition {
	return []definition{{
		id:     "capture/free-async-null-stream",
		claim:  "hipFreeAsync on the null stream returns, with any status, while a blocking stream captures",
		source: changelog7 + "#hip-71-for-rocm-71",
		found:  true,
		body: func(t *hip.T) {
			p := t.NotNull(t.MallocAsync(hip.KiB, workingPool(t)))
			t.DeviceSynchronize()
			s := capturing(t)
			t.EndSetup()
			t.Try().FreeAsync(p, hip.NullStream)
			t.Try().StreamEndCapture(s)
		},
	}, {
		id:     "capture/dependencies-of-null-stream",
		claim:  "hipStreamUpdateCaptureDependencies of the null stream, which cannot capture, is refused",
		source: hipTests + "graph/hipStreamUpdateCaptureDependencies.cc",
		found:  true,
		body: func(t *hip.T) {
			t.Refuse().StreamAddNoDependencies(hip.NullStream)
		},
	}, {
		id:     "capture/empty-copy",
		claim:  "hipMemcpyAsync of 0 bytes succeeds on a capturing stream",
		source: hipTests + "memory/hipMemcpyAsync.cc",
		found:  true,
		body: func(t *hip.T) {
			to, from := t.Malloc(hip.KiB), t.HostMalloc(hip.KiB, hip.HostMallocDefault)
			s := capturing(t)
			t.EndSetup()
			t.MemcpyAsync(to, from, 0, hip.MemcpyDefault, s)
			t.StreamEndCapture(s)
		},
	}, {
		id:     "capture/copy-without-parameters",
		claim:  "hipMemcpy3DAsync of null parameters on a capturing stream is refused",
		source: hipTests + "memory/hipMemcpy3DAsync.cc",
		found:  true,
		body: func(t *hip.T) {
			s := capturing(t)
			t.EndSetup()
			t.Refuse().Memcpy3DAsyncWithoutParameters(s)
		},
	}, {
		id:     "capture/driver-3d-copy",
		claim:  "hipDrvMemcpy3DAsync on a capturing stream copies when the graph is launched, and not before",
		source: hipTests + "memory/hipDrvMemcpy3DAsync.cc",
		found:  true,
		body: func(t *hip.T) {
			const size = pitch * rows
			to, from := zeroed(t, size), filled(t, 0x2a, size)
			s := capturing(t)
			t.EndSetup()
			t.DrvMemcpy3DAsync(rectangleBetween(to, from), s)
			graph := t.StreamEndCapture(s)
			t.StreamSynchronize(s)
			t.CheckDeviceBytes(to, size.Of(0))
			runGraph(t, t.GraphInstantiate(graph))
			t.CheckDeviceBytes(to, rectangle(0x2a)...)
		},
	}, {
		id:     "capture/peer-copy",
		claim:  "hipMemcpyPeer, which uses the null stream, gives StreamCaptureImplicit while a blocking stream captures",
		source: hipTests + "graph/hipStreamBeginCapture.cc",
		found:  true,
		body: func(t *hip.T) {
			to, from := zeroed(t, hip.KiB), zeroed(t, hip.KiB)
			capturing(t)
			t.EndSetup()
			t.Expect(hip.ErrorStreamCaptureImplicit).MemcpyPeer(to, firstDevice, from, firstDevice, hip.KiB)
		},
	}, {
		id:     "capture/large-block",
		claim:  "A captured hipModuleLaunchKernel of a block with more threads than the device allows gives InvalidValue",
		source: hipTests + "module/hipModuleLaunchKernel.cc",
		found:  true,
		body: func(t *hip.T) {
			idle, most := commonKernel(t, "idle"), t.DeviceGetAttribute(hip.DeviceAttributeMaxThreadsPerBlock)
			s := capturing(t)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidValue).ModuleLaunchKernel(idle, hip.Launch{Stream: s, BlockX: most.Times(2)})
		},
	}, {
		id:     "capture/empty-fill",
		claim:  "hipMemsetD2D16Async of rows without elements succeeds on a capturing stream",
		source: changelog7 + "#hip-71-for-rocm-71",
		found:  true,
		body: func(t *hip.T) {
			p := t.Malloc(pitch * rows)
			t.MemsetD2D16Async(p, pitch, 1, 0, rows, hip.NullStream)
			s := capturing(t)
			t.EndSetup()
			t.MemsetD2D16Async(p, pitch, 1, 0, rows, s)
			t.StreamEndCapture(s)
		},
	}, {
		id:     "capture/callback-on-null-stream",
		claim:  "hipStreamAddCallback on the null stream gives StreamCaptureImplicit while a blocking stream captures",
		source: changelog7 + "#hip-70-for-rocm-70",
		found:  true,
		body: func(t *hip.T) {
			s := capturing(t)
			t.EndSetup()
			t.Expect(hip.ErrorStreamCaptureImplicit).StreamAddCallback(hip.NullStream)
			t.Try().StreamEndCapture(s)
		},
	}}
}

// invalidated returns a stream whose capture a forbidden call has invalidated.
func invalidated(t *hip.T) hip.Stream {
	s := capturing(t)
	t.Try().StreamSynchronize(s)
	t.Check("the capture's status", t.StreamIsCapturing(s).Is(hip.StreamCaptureStatusInvalidated))
	return s
}
