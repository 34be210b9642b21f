package script

import (
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/content"
)

// work is what a stream or a node does. Its kind is that of the node that it would be.
type work struct {
	kind      kind
	shape     shape
	to, from  region // from has no buffer unless bytes are copied
	pattern   []byte // of a fill
	direction string // of a copy: the name of its hipMemcpyKind
	boxed     bool   // the copy was given as a struct
	driver    bool   // that struct was one of the driver interface
	function  *function
	event     *event
	child     []*node
}

// shape is a box of bytes.
type shape struct{ width, height, depth int64 }

func (s shape) isEmpty() bool { return s.width*s.height*s.depth == 0 }

func (s shape) fields(prefix string) []field {
	return []field{
		{prefix + "width", number(s.width)}, {prefix + "height", number(s.height)}, {prefix + "depth", number(s.depth)},
	}
}

// region says where a box lies in a buffer.
type region struct {
	buffer      *buffer
	offset      int64 // of the address that the call gets
	pitch, rows int64 // the bytes of a row, and the rows of a slice
	x, y, z     int64 // where the box starts from that address
}

func (r region) rowAt(y, z int64) int64 { return r.offset + ((r.z+z)*r.rows+r.y+y)*r.pitch + r.x }

// buffers returns the buffers that the work touches.
func (w work) buffers() []*buffer {
	all := filter([]*buffer{w.to.buffer, w.from.buffer}, func(b *buffer) bool { return b != nil })
	for _, n := range w.child {
		all = append(all, n.work.buffers()...)
	}
	return all
}

// uses returns the clocks of all that must outlive the work.
func (w work) uses() []clock {
	var clocks []clock
	for _, b := range w.buffers() {
		clocks = append(clocks, b.used)
	}
	return clocks
}

// conflicts reports whether two pieces of work must not run side by side.
func (w work) conflicts(other work) bool {
	writes := func(writer work, b *buffer) bool {
		return writer.child != nil || writer.to.buffer != nil && writer.to.buffer.storage == b.storage
	}
	for _, mine := range w.buffers() {
		for _, theirs := range other.buffers() {
			if mine.storage == theirs.storage && (writes(w, mine) || writes(other, theirs)) {
				return true
			}
		}
	}
	return false
}

// rehearsal plays work through without changing the model, and finds it unfit if it touches what it must not.
type rehearsal struct {
	bytes     map[*storage]content.Bytes
	absent    map[*buffer]bool
	events    []*event
	hostCalls int64
	// unsure says that the work may or may not happen.
	unsure bool
}

func newRehearsal() *rehearsal {
	return &rehearsal{bytes: map[*storage]content.Bytes{}, absent: map[*buffer]bool{}}
}

func (r *rehearsal) isAbsent(b *buffer) bool {
	if absent, changed := r.absent[b]; changed {
		return absent
	}
	return b.absent
}

func (r *rehearsal) read(b *buffer) content.Bytes {
	require(!b.dead && !r.isAbsent(b))
	if bytes, changed := r.bytes[b.storage]; changed {
		return bytes
	}
	return b.bytes
}

func (r *rehearsal) play(w work) {
	switch b := w.to.buffer; w.kind {
	case hostNode:
		r.hostCalls++
	case recordNode:
		r.events = append(r.events, w.event)
	case childNode:
		r.playNodes(w.child)
	case allocNode:
		require(!b.dead && r.isAbsent(b) && !r.unsure)
		r.absent[b] = false
		r.bytes[b.storage] = content.Of(b.size, content.Unwritten)
	case freeNode:
		r.read(b)
		r.absent[b] = true
	case fillNode, copyNode, kernelNode:
		r.write(w)
	}
}

func (r *rehearsal) write(w work) {
	bytes := r.read(w.to.buffer)
	for z := range w.shape.depth {
		for y := range w.shape.height {
			row := r.sourceRow(w, y, z)
			if r.unsure {
				require(!bytes.Has(content.Unwritten))
				row = content.Of(w.shape.width, content.Unknown)
			}
			bytes = bytes.Write(w.to.rowAt(y, z), row)
		}
	}
	r.bytes[w.to.buffer.storage] = bytes
}

func (r *rehearsal) sourceRow(w work, y, z int64) content.Bytes {
	if w.from.buffer == nil {
		return content.Repeat(w.pattern, w.shape.width/int64(len(w.pattern)))
	}
	row := r.read(w.from.buffer).Read(w.from.rowAt(y, z), w.shape.width)
	require(!row.Has(content.Unwritten))
	return row
}

// playNodes relies on edges leading only from earlier nodes to later ones.
func (r *rehearsal) playNodes(nodes []*node) {
	for i, n := range nodes {
		races := func(earlier *node) bool { return n.work.conflicts(earlier.work) && !n.follows(earlier) }
		require(!slices.ContainsFunc(nodes[:i], races))
		if !n.disabled {
			r.play(n.work)
		}
	}
}

// adopt makes a rehearsal the model's state.
func (c *call) adopt(r *rehearsal) {
	for s, bytes := range r.bytes {
		s.bytes, s.writer = bytes, c.row.name
	}
	for b, absent := range r.absent {
		b.absent = absent
	}
	for _, e := range r.events {
		e.after, e.capture = clock{}, nil
		if r.unsure {
			e.capture = &capture{}
		}
	}
	c.hostCalls += r.hostCalls
	c.hostCallsUnknown = c.hostCallsUnknown || r.unsure && r.hostCalls > 0
}

// prepare gives the buffers of the call's work their first bytes.
func (c *call) prepare() {
	for _, b := range c.work.buffers() {
		if b.holdsData() {
			c.initialise(b)
		}
	}
}

// run does the call's work on its stream.
func (c *call) run() {
	c.prepare()
	if c.work.to.buffer != nil && c.work.shape.isEmpty() {
		c.allowAnything()
	}
	r := newRehearsal()
	r.unsure = c.unsure
	r.play(c.work)
	earlier := c.precedesImplicitly(c.stream)
	if from := c.work.from.buffer; c.work.kind == copyNode && from.hostCanRead() && c.work.to.buffer.hostCanRead() {
		earlier = c.precedes(c.stream) // the host may make this copy by itself
	}
	c.enqueue(c.stream, earlier, c.work.uses()...)
	c.adopt(r)
}

func enqueueWork(c *call) {
	if c.isCaptured() {
		c.prepare()
		c.captureNode(c.work)
		if target := c.work.to.buffer; target != nil && target.holdsData() {
			target.writer = c.row.name // So a check can show that the work has run although it was captured.
		}
		return
	}
	c.run()
}

var (
	// enqueues is the effect of work on a stream.
	enqueues = effect{streamed: true, weight: 1, apply: enqueueWork}
	// enqueuesUncaptured is for work that a capture need not take.
	enqueuesUncaptured = effect{apply: enqueueWork}
)

// performs is the effect of a call that is not asynchronous. Only a copy from the device to the host is sure to be
// complete when it returns.
var performs = effect{weight: 1, apply: func(c *call) {
	if c.stream == nil {
		c.stream = c.defaultStream()
	}
	if c.hedge() && c.stream.capturing {
		c.capture.vague = true
	}
	c.run()
	from := c.work.from.buffer
	if !c.unsure && from != nil && !from.hostCanRead() && c.work.to.buffer.isOnHost() {
		c.finished.join(c.stream.after)
	}
}}
