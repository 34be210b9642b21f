package hip

import (
	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/internal/prog/process"
)

// Heap returns zeroed pages from the C library's heap, which the runtime knows nothing of.
func (t *T) Heap(size Int) Pointer {
	const page = 4 * KiB
	pages := (size + page - 1) / page * page
	heap := Pointer{t.keep("void *", "heap", Value{Op: prog.Heap, Args: expressions(pages)})}
	t.Fill(heap, 0, size)
	return heap
}

// Span is a stretch of equal bytes.
type Span = prog.Span

// Of is a span of n bytes.
func (n Int) Of(value byte) Span { return Span{Length: int64(n), Byte: value} }

// Fill sets bytes from the host.
func (t *T) Fill(p Pointer, value byte, size Int) {
	t.add(prog.Step{Action: prog.Fill, Args: expressions(p), Spans: []Span{size.Of(value)}})
}

// CheckBytes demands that the host reads these spans at p.
func (t *T) CheckBytes(p Pointer, expected ...Span) {
	t.add(prog.Step{Action: prog.CheckBytes, Args: expressions(p), Spans: expected})
}

// CheckDeviceBytes is CheckBytes on a copy of device memory.
func (t *T) CheckDeviceBytes(p Pointer, expected ...Span) {
	var size Int
	for _, span := range expected {
		size += Int(span.Length)
	}
	copied := t.Heap(size)
	t.Memcpy(copied, p, size, MemcpyDeviceToHost)
	t.CheckBytes(copied, expected...)
}

// DriverCounter reads one of amdgpu's memory counters for the whole device, such
// as "mem_info_vram_used". It is -1 where there is none, as on a virtual GPU.
func (t *T) DriverCounter(name, counter string) Value {
	return t.Let(name, Value{Op: prog.DriverCounter, Name: counter})
}

// Hold stops a stream at a gate, so that what is enqueued next is certain not
// to have run. If a call waits for the stream, the gate soon opens by itself.
func (t *T) Hold(s Stream) {
	t.add(prog.Step{Action: prog.CloseGate})
	t.call("hipStreamAddCallback", s, Value{Op: prog.GateCallback}, Unknown("void *", process.GateTicks), Int(0))
}

// Release opens the gate and waits for the device. The result is 1 if a call
// since Hold had waited for the stream, else 0.
func (t *T) Release() Value {
	waited := t.Let("waited", Value{Op: prog.OpenGate})
	t.DeviceSynchronize()
	return waited
}

// HostCalls is how often the function of LaunchHostFunc has run.
func (t *T) HostCalls() Value { return Value{Op: prog.CountedCalls} }

// Keep gives an address a name, so that later steps mean the same memory.
func (t *T) Keep(name string, p Pointer) Pointer { return Pointer{t.keep("void *", name, p.Value)} }

// ReuseHeap overwrites the small blocks that the process has freed, so that a use after free shows.
func (t *T) ReuseHeap() { t.add(prog.Step{Action: prog.ReuseHeap}) }

// OnAPU is 1 if the driver's topology shows an APU, whatever HIP says, and 0 if not.
func (t *T) OnAPU() Value { return Value{Op: prog.OnAPU} }

// TimesPrinted is how often the process writes a text to its standard output while it does body.
func (t *T) TimesPrinted(text string, body func()) Value {
	t.add(prog.Step{Action: prog.CaptureOutput})
	body()
	return t.Let("times", Value{Op: prog.Printed, Name: text})
}

// DeviceInt is the int at an address of device memory.
func (t *T) DeviceInt(p Pointer) Value {
	return t.create("hipMemcpy", "int", "answer", p, 4*Bytes, MemcpyDeviceToHost)
}
