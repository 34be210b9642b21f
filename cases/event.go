package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func eventCases() []definition {
	return []definition{{
		id:     "event/interprocess-with-timing",
		claim:  "hipEventCreateWithFlags of an interprocess event with timing gives InvalidValue",
		source: hipTests + "event/Unit_hipEvent_Negative.cc",
		body: func(t *hip.T) {
			t.Expect(hip.ErrorInvalidValue).EventCreateWithFlags(hip.EventInterprocess)
		},
	}, {
		id:     "event/elapsed-not-ready",
		claim:  "hipEventElapsedTime gives NotReady, and does not wait, while the second event is pending",
		source: hipTests + "event/Unit_hipEventElapsedTime.cc",
		body: func(t *hip.T) {
			s, start, stop := t.StreamCreate(), t.EventCreate(), t.EventCreate()
			t.EventRecord(start, s)
			t.Hold(s)
			t.EventRecord(stop, s)
			t.EndSetup()
			t.Expect(hip.ErrorNotReady).EventElapsedTime(start, stop)
			t.Release()
		},
	}, {
		id:     "event/wait-orders-streams",
		claim:  "hipStreamWaitEvent holds a stream until the event is reached, and does not block the host",
		source: hipTests + "stream/hipStreamWaitEvent.cc",
		body: func(t *hip.T) {
			first, second, reached, after := t.StreamCreate(), t.StreamCreate(), t.EventCreate(), t.EventCreate()
			t.Hold(first)
			t.EventRecord(reached, first)
			t.EndSetup()
			t.StreamWaitEvent(second, reached)
			t.EventRecord(after, second)
			t.Expect(hip.ErrorNotReady).EventQuery(after)
			t.Release()
			t.EventQuery(after)
		},
	}, {
		id:     "event/record-with-flags",
		claim:  "hipEventRecordWithFlags records an event",
		source: changelog7 + "#hip-642-for-rocm-642",
		body: func(t *hip.T) {
			s, e := t.StreamCreate(), t.EventCreate()
			t.Hold(s)
			t.EndSetup()
			t.EventRecordWithFlags(e, s)
			t.Expect(hip.ErrorNotReady).EventQuery(e)
			t.Release()
		},
	}, {
		id:      "event/outlives-stream",
		claim:   "hipEventSynchronize succeeds after the stream on which the event was recorded has been destroyed",
		source:  github + "ROCm/legacy-rocm-build/issues/4670",
		repeats: 3, // a use after free where the event keeps a pointer to its stream
		body: func(t *hip.T) {
			e := t.EventCreate()
			t.EndSetup()
			t.Repeat(10, func() {
				s := t.StreamCreate()
				t.EventRecord(e, s)
				t.StreamDestroy(s)
				t.ReuseHeap()
				t.EventSynchronize(e)
			})
		},
	}, {
		id:         "event/wait-for-legacy-stream",
		claim:      "hipStreamWaitEvent takes an event that was recorded on hipStreamLegacy",
		source:     hipHeader,
		found:      true,
		workaround: "event/wait-for-null-stream",
		body: func(t *hip.T) {
			s, e := t.StreamCreate(), t.EventCreate()
			needLegacyStream(t)
			t.EventRecord(e, hip.LegacyStream)
			t.EndSetup()
			t.StreamWaitEvent(s, e)
			t.StreamSynchronize(s)
		},
	}, {
		id:     "event/wait-for-null-stream",
		claim:  "hipStreamWaitEvent takes an event that was recorded on the null stream",
		source: hipTests + "stream/hipStreamWaitEvent.cc",
		body: func(t *hip.T) {
			s, e := t.StreamCreate(), t.EventCreate()
			t.EventRecord(e, hip.NullStream)
			t.EndSetup()
			t.StreamWaitEvent(s, e)
			t.StreamSynchronize(s)
		},
	}}
}
