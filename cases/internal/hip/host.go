package hip

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/cases/internal/process"
	"github.com/hipmatrix/hipmatrix/results"
)

// Heap returns zeroed pages from the C library's heap, which the runtime knows nothing of.
func (t *T) Heap(size Int) Pointer {
	const page = 4 * KiB
	name, pages := t.declare("void *", "heap"), (size+page-1)/page*page
	var address int64
	t.add(step{code: fmt.Sprintf("%s = aligned_alloc(4096, %s);", name, pages.code()), run: func(*machine) error {
		if address = process.Allocate(int64(pages)); address == 0 {
			return errors.New("the host is out of memory")
		}
		return nil
	}})
	heap := Pointer{Value{text: name, eval: func(*machine) int64 { return address }, show: showAddress}}
	t.Fill(heap, 0, size)
	return heap
}

// touch records an access of the host to memory like a call: it crashes if the runtime gave a bad pointer.
func (m *machine) touch(function, arguments string, access func()) {
	call := results.Call{Name: function, Args: arguments}
	m.record(call)
	access()
	call.Status = "done"
	m.record(call)
}

// Fill sets bytes from the host.
func (t *T) Fill(p Pointer, value byte, size Int) {
	arguments := fmt.Sprintf("%s, 0x%02x, %s", p.text, value, size.code())
	t.add(step{code: "memset(" + arguments + ");", run: func(m *machine) error {
		m.touch("memset", arguments, func() { process.Fill(p.eval(m), value, int64(size)) })
		return nil
	}})
}

// Span is a stretch of equal bytes.
type Span struct {
	Length Int
	Byte   byte
}

// Of is a span of n bytes.
func (n Int) Of(value byte) Span { return Span{n, value} }

// CheckBytes demands that the host reads these spans at p. Neighbours must differ in their byte.
func (t *T) CheckBytes(p Pointer, expected ...Span) {
	var size Int
	for _, span := range expected {
		t.add(step{code: fmt.Sprintf("check_bytes(%s, %s, %s, 0x%02x);", p.text, size.code(), (size + span.Length).code(), span.Byte)})
		size += span.Length
	}
	t.add(step{run: func(m *machine) error {
		var data []byte
		m.touch("memcmp", p.text+", "+size.code(), func() { data = process.Read(p.eval(m), int64(size)) })
		if observed := spans(data); !slices.Equal(observed, expected) {
			return m.failure("the bytes at "+p.text+" are wrong", describeSpans(observed), describeSpans(expected))
		}
		return nil
	}})
}

// CheckDeviceBytes is CheckBytes on a copy of device memory.
func (t *T) CheckDeviceBytes(p Pointer, expected ...Span) {
	var size Int
	for _, span := range expected {
		size += span.Length
	}
	copied := t.Heap(size)
	t.Memcpy(copied, p, size, MemcpyDeviceToHost)
	t.CheckBytes(copied, expected...)
}

func spans(data []byte) []Span {
	var found []Span
	for i, value := range data {
		if i == 0 || value != data[i-1] {
			found = append(found, Span{0, value})
		}
		found[len(found)-1].Length++
	}
	return found
}

func describeSpans(list []Span) string {
	const most = 8
	var texts []string
	for _, span := range list[:min(len(list), most)] {
		texts = append(texts, fmt.Sprintf("%d × 0x%02x", span.Length, span.Byte))
	}
	if len(list) > most {
		texts = append(texts, "…")
	}
	return strings.Join(texts, ", ")
}

// DriverCounter reads one of amdgpu's memory counters for the whole device, such
// as "mem_info_vram_used". It is -1 where there is none, as on a virtual GPU.
func (t *T) DriverCounter(name, counter string) Value {
	return t.Let(name, Value{text: fmt.Sprintf("driver_counter(%q)", counter), eval: func(*machine) int64 {
		return readCounter("/sys/class/drm", os.Getenv("HIPMATRIX_RENDER_NODE"), counter)
	}})
}

func readCounter(drm, node, counter string) int64 {
	text, err := os.ReadFile(filepath.Join(drm, node, "device", counter))
	if err != nil {
		return -1
	}
	bytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		return -1
	}
	return bytes
}

// Hold stops a stream at a gate, so that what is enqueued next is certain not
// to have run. If a call waits for the stream, the gate soon opens by itself.
func (t *T) Hold(s Stream) {
	t.program.hasGate = true
	callback := Value{text: "wait_at_gate", eval: func(*machine) int64 { return process.CloseGate() }, show: showAddress}
	t.add(step{code: "gate_open = false;"})
	t.call("hipStreamAddCallback", s, callback, literal(fmt.Sprintf("(void *)%d", process.GateTicks), process.GateTicks), Int(0))
}

// Release opens the gate and waits for the device. The result is 1 if a call since Hold had waited for the stream, else 0.
func (t *T) Release() Value {
	waited := t.Let("waited", Value{text: "gate_open.exchange(true)", eval: func(*machine) int64 {
		if process.OpenGate() {
			return 0
		}
		return 1
	}})
	t.DeviceSynchronize()
	return waited
}

// HostCalls is how often the function of LaunchHostFunc has run.
func (t *T) HostCalls() Value {
	return Value{text: "host_calls.load()", eval: func(*machine) int64 { return process.Counted() }}
}
