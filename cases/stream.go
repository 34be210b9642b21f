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
	}}
}
