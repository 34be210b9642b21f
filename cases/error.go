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
	}}
}

// provokeError makes InvalidDevice the thread's last error.
func provokeError(t *hip.T) { t.Expect(hip.ErrorInvalidDevice).SetDevice(t.GetDeviceCount()) }
