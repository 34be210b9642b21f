package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func streamCases() []definition {
	return []definition{{
		id:         "stream/destroy-after-free-async",
		claim:      "hipStreamDestroy returns after hipMallocAsync, hipFreeAsync and a synchronisation",
		source:     alpakaAsync,
		workaround: "stream/destroy-after-free",
		body: func(t *hip.T) {
			s := t.StreamCreate()
			p := t.NotNull(t.MallocAsync(hip.KiB, s))
			t.EndSetup()
			t.FreeAsync(p, s)
			t.StreamSynchronize(s)
			t.StreamDestroy(s)
		},
	}, {
		id:     "stream/destroy-after-free",
		claim:  "hipStreamDestroy returns after hipMallocAsync, hipFree and a synchronisation",
		source: alpakaAsync,
		body: func(t *hip.T) {
			s := t.StreamCreate()
			p := t.NotNull(t.MallocAsync(hip.KiB, s))
			t.EndSetup()
			t.Free(p)
			t.StreamSynchronize(s)
			t.StreamDestroy(s)
		},
	}, {
		id:      "stream/query-destroyed",
		claim:   "hipStreamQuery of a destroyed stream gives an error",
		source:  hip7 + "#invalid-stream-input-parameter-handling-matches-cuda",
		repeats: 3, // a use after free where the runtime does not check
		cuda:    "CUDA does not check the handle; HIP did until 7.0, and programs that rely on that need the gate",
		body: func(t *hip.T) {
			s := t.StreamCreate()
			t.StreamDestroy(s)
			t.EndSetup()
			t.Refuse().StreamQuery(s)
		},
	}, {
		id:     "stream/query-busy",
		claim:  "hipStreamQuery gives NotReady while a callback from hipStreamAddCallback runs, and success afterwards",
		source: hipTests + "stream/hipStreamQuery.cc",
		body: func(t *hip.T) {
			s := t.StreamCreate()
			t.EndSetup()
			t.Hold(s)
			t.Expect(hip.ErrorNotReady).StreamQuery(s)
			t.Release()
			t.StreamQuery(s)
		},
	}, {
		id:     "stream/destroy-busy",
		claim:  "hipStreamDestroy returns at once while the stream still has work",
		source: hipTests + "stream/hipStreamDestroy.cc",
		body: func(t *hip.T) {
			s := t.StreamCreate()
			t.Hold(s)
			t.EndSetup()
			t.StreamDestroy(s)
			t.Check("whether the call waited", t.Release().Is(no))
		},
	}, {
		id:     "stream/get-device",
		claim:  "hipStreamGetDevice gives the device of a stream",
		source: changelog + "#hip-56-for-rocm-56",
		body: func(t *hip.T) {
			s := t.StreamCreate()
			t.EndSetup()
			t.Check("the device", t.StreamGetDevice(s).Is(firstDevice))
		},
	}, {
		id:     "stream/get-id",
		claim:  "hipStreamGetId gives two streams different ids",
		source: changelog7 + "#hip-71-for-rocm-71",
		body: func(t *hip.T) {
			first, second := t.StreamCreate(), t.StreamCreate()
			t.EndSetup()
			t.Check("the id", t.StreamGetID(first).IsNot(t.StreamGetID(second)))
		},
	}, {
		id:         "stream/host-function",
		claim:      "A function from hipLaunchHostFunc has run, once, when the stream is synchronised",
		source:     hipHeader,
		workaround: "stream/query-busy",
		body: func(t *hip.T) {
			s := t.StreamCreate()
			t.EndSetup()
			t.LaunchHostFunc(s)
			t.StreamSynchronize(s)
			t.Check("the number of calls", t.HostCalls().Is(hip.Int(1)))
		},
	}, {
		id:     "stream/device-of-legacy-stream",
		claim:  "hipStreamGetDevice of hipStreamLegacy gives the current device",
		source: hipTests + "stream/hipStreamGetDevice.cc",
		found:  true,
		body: func(t *hip.T) {
			needLegacyStream(t)
			t.EndSetup()
			t.Check("the device", t.StreamGetDevice(hip.LegacyStream).Is(firstDevice))
		},
	}, {
		id:     "stream/flags-of-legacy-stream",
		claim:  "hipStreamGetFlags of hipStreamLegacy returns, with any status",
		source: hipTests + "stream/hipStreamGetFlags.cc",
		found:  true,
		body: func(t *hip.T) {
			needLegacyStream(t)
			t.EndSetup()
			t.Try().StreamGetFlags(hip.LegacyStream)
		},
	}}
}
