package script

import (
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/content"
	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// buffer is memory at an address.
type buffer struct {
	resource
	*storage
	kind kind
	size int64
	// absent says that the address exists, but that nothing may touch it at present: a mapping without access,
	// or memory of a graph that is not allocated.
	absent bool
	// pitched memory has rows of the runtime's choice, against which it may check the position of a copy.
	pitched bool

	pool        *pool
	graph       *graph
	module      *module
	reservation *reservation
	offset      int64 // in the reservation
	physical    *physical
}

// storage is the bytes behind one or more buffers.
type storage struct {
	bytes  content.Bytes
	used   clock
	writer string // the function that may have changed it last, or "" if it has been checked since
}

func newStorage(size int64) *storage {
	return &storage{bytes: content.Of(size, content.Unwritten), used: clock{}}
}

// mostData is the size above which a buffer is only allocated and freed.
const mostData = 4 * mib

// The sets of memory that params choose from.
var (
	gpuMemory    = []kind{deviceMemory, poolMemory, managedMemory, mappedMemory, graphMemory, globalMemory}
	hostMemory   = []kind{heapMemory, pinnedMemory, registeredMemory}
	sharedMemory = append(slices.Clone(gpuMemory), pinnedMemory) // what kernels and fills can reach
	anyMemory    = slices.Concat(gpuMemory, hostMemory)
)

func (b *buffer) isOnHost() bool    { return slices.Contains(hostMemory, b.kind) }
func (b *buffer) hostCanRead() bool { return b.isOnHost() || b.kind == managedMemory }
func (b *buffer) holdsData() bool   { return !b.dead && !b.absent && b.size <= mostData }

// usualKinds leaves out the kinds of memory that are not worth making only because an op lacks memory.
func usualKinds(kinds []kind) []kind {
	if len(kinds) == 1 {
		return kinds
	}
	usual := filter(kinds, func(k kind) bool { return k != graphMemory && k != globalMemory && k != mappedMemory })
	if slices.Contains(kinds, deviceMemory) {
		usual = append(usual, deviceMemory, deviceMemory)
	}
	return usual
}

func (c *call) chooseBuffer(name string, kinds []kind, fits func(*buffer) bool) *buffer {
	b := choose(c, name, c.buffers, func(b *buffer) bool { return slices.Contains(kinds, b.kind) && fits(b) },
		usualKinds(kinds)...)
	c.note(string(b.kind) + " " + name)
	return b
}

// memory passes the start of a buffer.
func memory(kinds ...kind) param {
	return func(c *call) {
		c.buffer = c.chooseBuffer("memory", kinds, func(b *buffer) bool { return !b.absent })
		c.use(&c.buffer.resource, "pointer")
	}
}

// meantFor passes nothing. It marks a question about memory as one that may be refused for other kinds.
func meantFor(kinds ...kind) param {
	return func(c *call) { c.doubtful = c.doubtful || !slices.Contains(kinds, c.buffer.kind) }
}

// inside passes an address anywhere in a buffer.
func inside(kinds ...kind) param {
	return func(c *call) {
		memory(kinds...)(c)
		c.offset = c.pickNumber("offset", 0, 0, c.buffer.size/2, c.buffer.size-1)
		if c.offset > 0 {
			c.note("inner pointer")
		}
		c.arguments[len(c.arguments)-1] = offsetBy(c.buffer.handle, c.offset)
	}
}

// freed is memory for a function that takes null for nothing to do.
func freed(kinds ...kind) param {
	return func(c *call) {
		c.buffer = c.chooseBuffer("memory", kinds, func(b *buffer) bool { return !b.absent || c.isBuilding(b) })
		c.pass(c.buffer.handle)
		at := len(c.arguments) - 1
		c.flaws = append(c.flaws, flaw{"null pointer", func() { c.arguments[at], c.want = null, anyStatus }})
	}
}

var newMemory = result("void *", "memory")

var usualSizes = []int64{
	256, 256, 1, 7, 64, 100, 1000, 1024, page - 1, page, page, page + 1, 20000, 64 * kib, 64*kib + 3, mib + 17,
	granule + 1,
}

// hugeSize is more than any device has.
const hugeSize = 1 << 46

func (c *call) pickSize(mayBeLarge bool) {
	switch {
	case c.chance("empty", 4):
		c.note("no bytes")
	case mayBeLarge && c.largeCount < mostLarge && c.chance("large", 12):
		c.size = largeSize
		c.note("large")
	default:
		c.size = c.pickNumber("size", usualSizes...)
	}
}

// gpuSize is the size of an allocation that counts towards the device's free memory.
func gpuSize(c *call) {
	c.pickSize(true)
	c.pass(number(c.size))
	if c.capture == nil { // a graph need not allocate before its launch
		c.orElse("too large a size", number(hugeSize))
		c.orElse("the largest size", number(-1))
	}
}

func hostSize(c *call) {
	c.pickSize(false)
	c.pass(number(c.size))
}

// pitchedSize uses only the first row's worth of the memory, since the pitch is the runtime's choice.
func pitchedSize(c *call) {
	pitch := c.refer("size_t", "pitch")
	hostSize(c)
	c.pass(number(c.pickNumber("height", 1, 2, 5)))
	c.later(func() {
		c.buffer.pitched = true
		if c.size > 0 {
			c.check("the pitch", valueOf(pitch), prog.AtLeast, number(c.size))
		}
	})
}

func pitchedResult(c *call) {
	name := c.refer("hipPitchedPtr", "pitched")
	c.pickSize(false)
	extent := shape{c.size, c.pickNumber("height", 1, 3), c.pickNumber("depth", 1, 2)}
	c.byValue("hipExtent", "extent", extent.fields("")...)
	c.later(func() {
		c.buffer.handle, c.buffer.pitched = fieldOf(name, "ptr"), true
		if c.size > 0 {
			c.check("the pitch", fieldOf(name, "pitch"), prog.AtLeast, number(c.size))
			c.observe("xsize", fieldOf(name, "xsize"))
			c.observe("ysize", fieldOf(name, "ysize"))
		}
	})
}

func (c *call) byValue(ctype, stem string, fields ...field) string {
	name := c.variable(ctype, stem, fields...)
	c.pass(prog.Expr{Op: prog.Contents, Name: name})
	return name
}

// addBuffer adds the memory that the call makes. If the call is unsure, nothing will use it.
func (c *call) addBuffer(of kind) {
	if c.size == 0 {
		c.allowAnything()
	}
	c.buffer = &buffer{kind: of, size: c.size, storage: newStorage(c.size)}
	c.newResource(&c.buffer.resource)
	c.buffer.dead = c.unsure
	c.buffers = append(c.buffers, c.buffer)
	c.countAllocation()
}

func allocates(of kind) effect {
	return effect{makes: of, apply: func(c *call) {
		c.calm = c.isRelaxed()
		c.hedge()
		c.addBuffer(of)
		if c.size == 0 && c.result != "" {
			c.observe("the pointer to no bytes", c.buffer.handle)
		}
	}}
}

var takesHeap = effect{makes: heapMemory, weight: 2, apply: func(c *call) {
	c.size = c.pickNumber("size", usualSizes...)
	c.result = c.declare("void *", "heap")
	shift := c.pickNumber("shift", 0, 0, 1, 24)
	c.emit(setStep(c.result, "", offsetBy(heapOf(c.size+shift), shift)))
	c.addBuffer(heapMemory)
	c.calm = true
}}

func frees(of kind) effect {
	return effect{ends: of, apply: func(c *call) {
		require(!c.buffer.absent)
		c.settle(c.buffer.used)
		c.hedge()
		c.release(c.buffer)
	}}
}

// release ends the use of a buffer, whether or not the call is sure to free it.
func (c *call) release(b *buffer) {
	b.absent = true
	b.dead = b.kind != graphMemory || c.unsure // a graph allocates its memory again with each launch
	c.countRelease(b)
}

func wholeSize(c *call) {
	c.pass(number(c.buffer.size))
	c.orElse("no bytes", number(0))
}

// becomes is the effect of registering and unregistering. The graphs that have the buffer cannot be used afterwards.
func becomes(to kind) effect {
	does := effect{apply: func(c *call) {
		old := c.buffer
		c.settle(old.used)
		old.dead = true
		if !c.hedge() {
			c.buffer = &buffer{kind: to, size: old.size, storage: old.storage}
			c.newResource(&c.buffer.resource)
			c.buffer.handle = old.handle
			c.buffers = append(c.buffers, c.buffer)
		}
	}}
	if to == heapMemory {
		does.ends = registeredMemory
	} else {
		does.makes = to
	}
	return does
}

// initialise gives a buffer its first bytes: stripes, so that a copy from the wrong place shows.
func (w *world) initialise(b *buffer) {
	if !b.bytes.Has(content.Unwritten) {
		return
	}
	require(b.hostCanRead() || w.capture == nil)
	source := b.handle
	if b.hostCanRead() {
		w.settle(b.used)
	} else {
		w.enqueue(w.null, w.precedes(w.null), b.used)
		name := w.declare("void *", "stripes")
		w.emit(setStep(name, "", heapOf(b.size)))
		source = valueOf(name)
	}
	b.bytes = nil
	first := 0x80 + 4*byte(slices.Index(w.buffers, b)%24)
	for i, end := range []int64{min(5, b.size), max(min(5, b.size), b.size/3), b.size} {
		if start := b.bytes.Len(); end > start {
			w.emit(fillStep(offsetBy(source, start), end-start, first+byte(i)))
			b.bytes = b.bytes.Then(content.Run{Length: end - start, Value: content.Value(first) + content.Value(i)})
		}
	}
	if !b.hostCanRead() {
		w.help("hipMemcpy", success, b.handle, source, number(b.size), constant("hipMemcpyHostToDevice"))
	}
}

var hostWrites = effect{apply: func(c *call) {
	b := c.chooseBuffer("memory", anyMemory, func(b *buffer) bool { return b.holdsData() && b.hostCanRead() })
	c.initialise(b)
	c.settle(b.used)
	length, value := c.pickNumber("length", b.size, (b.size+1)/2), c.pickNumber("value", 0x61, 0x62, 0x63)
	c.emit(fillStep(b.handle, length, byte(value)))
	b.bytes = b.bytes.Write(0, content.Of(length, content.Value(value)))
}}

// checksBytes compares a buffer with the model, up to its first byte that nothing has written.
var checksBytes = effect{weight: 3, apply: func(c *call) {
	b := choose(c, "memory", c.buffers, func(b *buffer) bool { return b.holdsData() && b.writer != "" })
	written := b.bytes
	if end := slices.IndexFunc(written, func(run content.Run) bool { return run.Value == content.Unwritten }); end >= 0 {
		written = written[:end]
	}
	require(len(written) > 0)
	address := b.handle
	if b.hostCanRead() {
		c.settle(b.used)
	} else {
		address = c.download(b, written.Len())
	}
	var offset int64
	open := false
	for _, run := range written {
		if run.Value != content.Unknown {
			if !open {
				c.emit(prog.Step{Action: prog.CheckBytes, Args: []prog.Expr{offsetBy(address, offset)}, Note: b.writer})
			}
			check := &c.steps[len(c.steps)-1]
			check.Spans = append(check.Spans, prog.Span{Length: run.Length, Byte: byte(run.Value)})
		}
		open = run.Value != content.Unknown
		offset += run.Length
	}
	b.writer = ""
}}

func (w *world) download(b *buffer, length int64) prog.Expr {
	require(w.capture == nil)
	w.enqueue(w.null, w.precedesImplicitly(w.null), b.used)
	name := w.declare("void *", "seen")
	w.emit(setStep(name, "", heapOf(length)), fillStep(valueOf(name), length, 0xee))
	w.help("hipMemcpy", success, valueOf(name), b.handle, number(length), constant("hipMemcpyDeviceToHost"))
	w.finished.join(w.null.after)
	return valueOf(name)
}
