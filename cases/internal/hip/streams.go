package hip

import "github.com/hipmatrix/hipmatrix/internal/prog"

// StreamCreate is hipStreamCreate.
func (t *T) StreamCreate() Stream {
	return Stream{t.create("hipStreamCreate", "hipStream_t", "stream")}
}

// StreamCreateWithFlags is hipStreamCreateWithFlags.
func (t *T) StreamCreateWithFlags(flags Operand) Stream {
	return Stream{t.create("hipStreamCreateWithFlags", "hipStream_t", "stream", flags)}
}

// StreamDestroy is hipStreamDestroy.
func (t *T) StreamDestroy(s Stream) { t.call("hipStreamDestroy", s) }

// StreamSynchronize is hipStreamSynchronize.
func (t *T) StreamSynchronize(s Stream) { t.call("hipStreamSynchronize", s) }

// StreamQuery is hipStreamQuery.
func (t *T) StreamQuery(s Stream) { t.call("hipStreamQuery", s) }

// StreamWaitEvent is hipStreamWaitEvent.
func (t *T) StreamWaitEvent(s Stream, e Event) { t.call("hipStreamWaitEvent", s, e, Int(0)) }

// StreamGetDevice is hipStreamGetDevice.
func (t *T) StreamGetDevice(s Stream) Value {
	device := t.variable("int", "device", field{"", Int(-1)})
	t.call("hipStreamGetDevice", s, device)
	return device.get("")
}

// StreamGetFlags is hipStreamGetFlags.
func (t *T) StreamGetFlags(s Stream) Value {
	return t.query("hipStreamGetFlags", "unsigned", "flags", s)
}

// StreamGetID is hipStreamGetId.
func (t *T) StreamGetID(s Stream) Value {
	return t.query("hipStreamGetId", "unsigned long long", "id", s)
}

// LaunchHostFunc is hipLaunchHostFunc with a function whose calls HostCalls counts.
func (t *T) LaunchHostFunc(s Stream) {
	t.call("hipLaunchHostFunc", s, Value{Op: prog.CountingFunction}, Null)
}

// StreamAddCallback is hipStreamAddCallback with a callback that returns at once.
func (t *T) StreamAddCallback(s Stream) {
	t.call("hipStreamAddCallback", s, Value{Op: prog.GateCallback}, Null, Int(0))
}

// EventCreate is hipEventCreate.
func (t *T) EventCreate() Event { return Event{t.create("hipEventCreate", "hipEvent_t", "event")} }

// EventCreateWithoutResult is hipEventCreate with null for the place of the event.
func (t *T) EventCreateWithoutResult() { t.call("hipEventCreate", Null) }

// EventCreateWithFlags is hipEventCreateWithFlags.
func (t *T) EventCreateWithFlags(flags Operand) Event {
	return Event{t.create("hipEventCreateWithFlags", "hipEvent_t", "event", flags)}
}

// EventRecord is hipEventRecord.
func (t *T) EventRecord(e Event, s Stream) { t.call("hipEventRecord", e, s) }

// EventRecordWithFlags is hipEventRecordWithFlags with the default flags.
func (t *T) EventRecordWithFlags(e Event, s Stream) { t.call("hipEventRecordWithFlags", e, s, Int(0)) }

// EventQuery is hipEventQuery.
func (t *T) EventQuery(e Event) { t.call("hipEventQuery", e) }

// EventSynchronize is hipEventSynchronize.
func (t *T) EventSynchronize(e Event) { t.call("hipEventSynchronize", e) }

// EventElapsedTime is hipEventElapsedTime, for its status alone.
func (t *T) EventElapsedTime(start, stop Event) {
	t.call("hipEventElapsedTime", t.variable("float", "milliseconds"), start, stop)
}

// StreamBeginCapture is hipStreamBeginCapture.
func (t *T) StreamBeginCapture(s Stream, mode Constant) { t.call("hipStreamBeginCapture", s, mode) }

// StreamEndCapture is hipStreamEndCapture.
func (t *T) StreamEndCapture(s Stream) Graph {
	return Graph{t.query("hipStreamEndCapture", "hipGraph_t", "graph", s)}
}

// StreamIsCapturing is hipStreamIsCapturing.
func (t *T) StreamIsCapturing(s Stream) Value {
	return t.query("hipStreamIsCapturing", "hipStreamCaptureStatus", "capture", s)
}

// ThreadExchangeStreamCaptureMode is hipThreadExchangeStreamCaptureMode.
func (t *T) ThreadExchangeStreamCaptureMode(mode Constant) {
	t.call("hipThreadExchangeStreamCaptureMode", t.variable("hipStreamCaptureMode", "mode", field{"", mode}))
}

// StreamAddNoDependencies is hipStreamUpdateCaptureDependencies that adds none.
func (t *T) StreamAddNoDependencies(s Stream) {
	t.call("hipStreamUpdateCaptureDependencies", s, Null, Int(0), Constant("hipStreamAddCaptureDependencies"))
}
