package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func captureCases() []definition {
	const (
		beginCapture = hipTests + "graph/hipStreamBeginCapture.cc"
		relaxed      = github + "ROCm/legacy-rocm-build/issues/6681"
	)
	return []definition{{
		id:     "capture/stream-query",
		claim:  "hipStreamQuery of a capturing stream gives StreamCaptureUnsupported",
		source: beginCapture,
		body: func(t *hip.T) {
			s := capturing(t)
			prohibited(t).StreamQuery(s)
		},
	}, {
		id:     "capture/stream-synchronize",
		claim:  "hipStreamSynchronize of a capturing stream gives StreamCaptureUnsupported",
		source: beginCapture,
		body: func(t *hip.T) {
			s := capturing(t)
			prohibited(t).StreamSynchronize(s)
		},
	}, {
		id:     "capture/device-synchronize",
		claim:  "hipDeviceSynchronize during a capture gives StreamCaptureUnsupported",
		source: beginCapture,
		body: func(t *hip.T) {
			capturing(t)
			prohibited(t).DeviceSynchronize()
		},
	}, {
		id:     "capture/malloc-managed",
		claim:  "hipMallocManaged during a global capture gives StreamCaptureUnsupported",
		source: hip7 + "#restrict-stream-capture-modes",
		body: func(t *hip.T) {
			capturing(t)
			prohibited(t).MallocManaged(4 * hip.KiB)
		},
	}, {
		id:     "capture/advise",
		claim:  "hipMemAdvise during a global capture gives StreamCaptureUnsupported",
		source: hip7 + "#restrict-stream-capture-modes",
		body: func(t *hip.T) {
			p := t.MallocManaged(4 * hip.KiB)
			capturing(t)
			prohibited(t).MemAdvise(p, 4*hip.KiB, hip.MemAdviseSetReadMostly, firstDevice)
		},
	}, {
		id:     "capture/pool-create",
		claim:  "hipMemPoolCreate during a global capture gives StreamCaptureUnsupported",
		source: hip7 + "#stream-capture-error-return",
		body: func(t *hip.T) {
			capturing(t)
			prohibited(t).MemPoolCreate(firstDevice)
		},
	}, {
		id:     "capture/legacy-stream",
		claim:  "hipMemsetAsync on the null stream while a blocking stream captures gives StreamCaptureImplicit",
		source: changelog7 + "#hip-71-for-rocm-71",
		body: func(t *hip.T) {
			p := zeroed(t, hip.KiB)
			capturing(t)
			t.EndSetup()
			t.Expect(hip.ErrorStreamCaptureImplicit).MemsetAsync(p, 0, hip.KiB, hip.NullStream)
		},
	}, {
		id:     "capture/host-malloc-invalidates",
		claim:  "hipHostMalloc during a global capture invalidates the capture",
		source: clrCommit + "19b4660cbb84f3c5b61a744700678f5bd0e1425a",
		body: func(t *hip.T) {
			s := capturing(t)
			t.EndSetup()
			t.Try().HostMalloc(hip.KiB, hip.HostMallocDefault)
			t.Check("the capture's status", t.StreamIsCapturing(s).Is(hip.StreamCaptureStatusInvalidated))
		},
	}, {
		id:     "capture/end-after-invalidation",
		claim:  "hipStreamEndCapture of an invalidated capture gives StreamCaptureInvalidated and leaves the stream usable",
		source: beginCapture,
		body: func(t *hip.T) {
			s := capturing(t)
			t.Try().StreamSynchronize(s)
			t.Check("the capture's status", t.StreamIsCapturing(s).Is(hip.StreamCaptureStatusInvalidated))
			t.EndSetup()
			t.Expect(hip.ErrorStreamCaptureInvalidated).StreamEndCapture(s)
			t.Check("the status afterwards", t.StreamIsCapturing(s).Is(hip.StreamCaptureStatusNone))
		},
	}, {
		id:     "capture/query-captured-event",
		claim:  "hipEventQuery of an event that was recorded in a capture gives CapturedEvent",
		source: beginCapture,
		body: func(t *hip.T) {
			e := t.EventCreate()
			t.EventRecord(e, capturing(t))
			t.EndSetup()
			t.Expect(hip.ErrorCapturedEvent).EventQuery(e)
		},
	}, {
		id:     "capture/unjoined",
		claim:  "hipStreamEndCapture with work left on a forked stream gives StreamCaptureUnjoined",
		source: beginCapture,
		body: func(t *hip.T) {
			p, forked, e := t.Malloc(hip.KiB), t.StreamCreate(), t.EventCreate()
			s := capturing(t)
			t.MemsetAsync(p, 1, hip.KiB, s)
			t.EventRecord(e, s)
			t.StreamWaitEvent(forked, e)
			t.MemsetAsync(p, 2, hip.KiB, forked)
			t.EndSetup()
			t.Expect(hip.ErrorStreamCaptureUnjoined).StreamEndCapture(s)
		},
	}, {
		id:     "capture/event-query-beside",
		claim:  "hipEventQuery on a thread in thread-local mode succeeds beside another thread's global capture",
		source: rocmSystems + "pull/3176",
		body: func(t *hip.T) {
			e := t.EventCreate()
			t.EventRecord(e, t.StreamCreateWithFlags(hip.StreamNonBlocking))
			t.EventSynchronize(e)
			s := capturing(t)
			t.EndSetup()
			t.OnAnotherThread(func() {
				t.ThreadExchangeStreamCaptureMode(hip.StreamCaptureModeThreadLocal)
				t.EventQuery(e)
			})
			t.StreamEndCapture(s)
		},
	}, {
		id:         "capture/relaxed-malloc-async",
		claim:      "In relaxed mode, hipMallocAsync on another stream succeeds beside a global capture",
		source:     relaxed,
		workaround: "capture/relaxed-malloc",
		body: func(t *hip.T) {
			other := workingPool(t)
			s := capturing(t)
			t.ThreadExchangeStreamCaptureMode(hip.StreamCaptureModeRelaxed)
			t.EndSetup()
			t.NotNull(t.MallocAsync(hip.KiB, other))
			t.StreamEndCapture(s)
		},
	}, {
		id:     "capture/relaxed-malloc",
		claim:  "In relaxed mode, hipMalloc succeeds beside a global capture",
		source: relaxed,
		body: func(t *hip.T) {
			s := capturing(t)
			t.ThreadExchangeStreamCaptureMode(hip.StreamCaptureModeRelaxed)
			t.EndSetup()
			t.NotNull(t.Malloc(hip.KiB))
			t.StreamEndCapture(s)
		},
	}, {
		id:     "capture/malloc-async-null-stream",
		claim:  "hipMallocAsync on the null stream returns, with any status, while a blocking stream captures",
		source: changelog7 + "#hip-71-for-rocm-71",
		body: func(t *hip.T) {
			s := capturing(t)
			t.EndSetup()
			t.Try().MallocAsync(64*hip.Bytes, hip.NullStream)
			t.Try().StreamEndCapture(s)
		},
	}}
}

// capturing returns a new blocking stream in a global capture.
func capturing(t *hip.T) hip.Stream {
	s := t.StreamCreate()
	t.StreamBeginCapture(s, hip.StreamCaptureModeGlobal)
	return s
}

// prohibited ends the set-up, and demands that the capture refuses the call that follows the dot.
func prohibited(t *hip.T) *hip.T {
	t.EndSetup()
	return t.Expect(hip.ErrorStreamCaptureUnsupported)
}
