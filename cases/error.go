package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func errorCases() []definition {
	const lastError = hip7 + "#update-hipgetlasterror"
	return []definition{{
		id:     "error/get-clears",
		claim:  "hipGetLastError straight after a failure gives its error, once",
		source: hipTests + "errorHandling/hipGetLastError.cc",
		body: func(t *hip.T) {
			provokeError(t)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidDevice).GetLastError()
			t.GetLastError()
		},
	}, {
		id:     "error/peek-keeps",
		claim:  "hipPeekAtLastError leaves the error in place",
		source: hipTests + "errorHandling/hipPeekAtLastError.cc",
		body: func(t *hip.T) {
			provokeError(t)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidDevice).PeekAtLastError()
			t.Expect(hip.ErrorInvalidDevice).PeekAtLastError()
		},
	}, {
		id:         "error/survives-success",
		claim:      "hipGetLastError still gives an error after a later call has succeeded",
		source:     lastError,
		workaround: "error/get-clears",
		body: func(t *hip.T) {
			provokeError(t)
			t.SetDevice(firstDevice)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidDevice).GetLastError()
		},
	}, {
		id:     "error/not-ready-is-no-error",
		claim:  "hipGetLastError gives success after a query that gave NotReady",
		source: lastError,
		body: func(t *hip.T) {
			s := t.StreamCreate()
			t.Hold(s)
			t.Expect(hip.ErrorNotReady).StreamQuery(s)
			t.EndSetup()
			t.GetLastError()
			t.Release()
		},
	}, {
		id:     "error/per-thread",
		claim:  "hipGetLastError does not see the error of another thread",
		source: hipTests + "errorHandling/hipGetLastError.cc",
		body: func(t *hip.T) {
			provokeError(t)
			t.EndSetup()
			t.OnAnotherThread(t.GetLastError)
			t.Expect(hip.ErrorInvalidDevice).GetLastError()
		},
	}, {
		id:     "error/last-call",
		claim:  "hipExtGetLastError gives the status of the latest call, even if that was success",
		source: lastError,
		cuda:   onlyHIP,
		body: func(t *hip.T) {
			provokeError(t)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidDevice).ExtGetLastError()
			provokeError(t)
			t.SetDevice(firstDevice)
			t.ExtGetLastError()
		},
	}, {
		id:     "error/after-instantiate",
		claim:  "hipGetLastError gives the error of a hipGraphInstantiate that was refused",
		source: hipTests + "errorHandling/hipGetLastError.cc",
		found:  true,
		body: func(t *hip.T) {
			t.Expect(hip.ErrorInvalidValue).GraphInstantiateWithoutLog(hip.NullGraph)
			t.EndSetup()
			t.Expect(hip.ErrorInvalidValue).GetLastError()
		},
	}, {
		id:     "error/in-invalid-capture",
		claim:  "hipGetLastError gives the error of an allocation that an invalidated capture has refused",
		source: hipTests + "errorHandling/hipGetLastError.cc",
		found:  true,
		body: func(t *hip.T) {
			s := invalidated(t)
			t.Try().GetLastError()
			t.Expect(hip.ErrorStreamCaptureInvalidated).MallocAsync(hip.KiB, s)
			t.EndSetup()
			t.Expect(hip.ErrorStreamCaptureInvalidated).GetLastError()
		},
	}, {
		id:     "error/beside-capture",
		claim:  "hipGetLastError gives the error of a synchronous copy that a capture has refused",
		source: hipTests + "errorHandling/hipGetLastError.cc",
		found:  true,
		body: func(t *hip.T) {
			to, from := zeroed(t, pitch*rows), zeroed(t, pitch*rows)
			capturing(t)
			refused := t.Expect(hip.ErrorStreamCaptureImplicit)
			refused.Memcpy2D(to, pitch, from, pitch, width, rows, hip.MemcpyDeviceToDevice)
			t.EndSetup()
			t.Expect(hip.ErrorStreamCaptureImplicit).GetLastError()
		},
	}, {
		id:     "error/after-event-create",
		claim:  "hipGetLastError gives the error of a hipEventCreate that was refused",
		source: hipTests + "errorHandling/hipGetLastError.cc",
		found:  true,
		body: func(t *hip.T) {
			t.Expect(hip.ErrorInvalidValue).EventCreateWithoutResult()
			t.EndSetup()
			t.Expect(hip.ErrorInvalidValue).GetLastError()
		},
	}}
}

// provokeError makes InvalidDevice the thread's last error.
func provokeError(t *hip.T) { t.Expect(hip.ErrorInvalidDevice).SetDevice(t.GetDeviceCount()) }
