package script

import (
	"encoding/binary"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// This file has the params of fills and copies.

var usualWidths = []int64{
	16, 1, 2, 3, 4, 7, 8, 17, 20, 64, 65, 100, 255, 256, 1000, page, page + 1, 16*kib + 1, 64 * kib,
}

// mostPatterned is the most elements of a fill whose bytes differ, since each of those bytes is a check of its own.
const mostPatterned = 24

// isBuilding reports whether a buffer belongs to the graph that the call may add to.
func (c *call) isBuilding(b *buffer) bool {
	return b.graph != nil && (b.graph == c.graph || c.capture != nil && b.graph == c.capture.graph)
}

func (c *call) dataBuffer(name string, kinds []kind, unit int64, other *buffer) *buffer {
	return c.chooseBuffer(name, kinds, func(b *buffer) bool {
		usable := b.holdsData() || c.isBuilding(b) && b.size <= mostData
		return usable && b.size >= unit && (other == nil || b.storage != other.storage)
	})
}

// pickShape chooses a box of at most room bytes, whose width is a number of units.
func (c *call) pickShape(dimensions int, room, unit int64) shape {
	fitting := func(each int64, options ...int64) []int64 {
		return filter(options, func(n int64) bool { return n*each <= room })
	}
	s := shape{height: 1, depth: 1}
	if dimensions > 1 {
		s.height = c.pickNumber("height", fitting(unit, 1, 2, 2, 2, 3, 3, 5, 17)...)
	}
	if dimensions > 2 {
		s.depth = c.pickNumber("depth", fitting(unit*s.height, 1, 2, 2, 3)...)
	}
	each := unit * s.height * s.depth
	s.width = unit * c.pickNumber("width", fitting(each, append(slices.Clone(usualWidths), 1)...)...)
	switch {
	case c.chance("whole", 20):
		s.width = room / each * unit
	case c.graph == nil && c.node == nil && c.chance("empty", 4):
		s.width = 0
		c.note("no bytes")
	}
	if s.height*s.depth > 1 {
		c.note("several rows")
	}
	return s
}

// place chooses where a box lies in a buffer. positioned says that the function takes a position beside the address.
func (c *call) place(name string, b *buffer, s shape, unit int64, dimensions int, positioned bool) region {
	r := region{buffer: b, pitch: max(s.width, unit), rows: s.height}
	extent := func() int64 { return r.pitch * r.rows * (s.depth + r.z) }
	grow := func(what string, value *int64, steps ...int64) int64 {
		start := *value
		step := c.pickNumber(name+" "+what, filter(steps, func(step int64) bool {
			*value = start + step
			return extent() <= b.size
		})...)
		*value = start + step
		return step
	}
	positioned = positioned && !b.pitched
	if dimensions > 1 {
		padding := grow("padding", &r.pitch, 0, unit, 16, 4*unit, 256, (page-r.pitch%page)%page)
		if positioned {
			r.x = c.pickNumber(name+" x", 0, padding)
		}
	}
	if dimensions > 2 || positioned {
		if spare := grow("spare rows", &r.rows, 0, 1, 2); positioned {
			r.y = c.pickNumber(name+" y", 0, spare)
		}
	}
	if dimensions > 2 && positioned {
		grow("z", &r.z, 0, 1)
	}
	last := (b.size - extent()) / unit * unit
	offsets := filter([]int64{0, 0, 0, unit, 3 * unit, 16, 100 * unit, last}, func(n int64) bool { return n <= last })
	r.offset = c.pickNumber(name+" offset", offsets...)
	return r
}

func (r region) address() prog.Expr { return offsetBy(r.buffer.handle, r.offset) }

// planFill chooses a fill with elements of unit bytes, and returns its value.
func (c *call) planFill(dimensions int, unit int64) prog.Expr {
	var b *buffer
	s := shape{2 * acrossHalf, 1, 1}
	first, second := c.pickNeighbours(dimensions)
	if first == nil {
		b = c.dataBuffer("target", sharedMemory, unit, nil)
		s = c.pickShape(dimensions, b.size, unit)
	}
	pattern := slices.Repeat([]byte{byte(c.pickNumber("value", 0x11, 0x22, 0x33, 0x44, 0, 0xff))}, int(unit))
	if unit > 1 && s.width*s.height <= mostPatterned*unit && c.chance("patterned", 70) {
		pattern = []byte{1, 2, 3, 4, 5, 6, 7, 8}[:unit]
	}
	if first == nil {
		c.work = work{kind: fillNode, shape: s, pattern: pattern, to: c.place("target", b, s, unit, dimensions, false)}
	} else {
		c.work = joined(work{kind: fillNode, pattern: pattern, to: halfAt(first, first.size-acrossHalf)},
			work{kind: fillNode, pattern: pattern, to: halfAt(second, 0)})
	}
	return number(int64(binary.LittleEndian.Uint64(append(slices.Clone(pattern), make([]byte, 8)...))))
}

func (c *call) passAddress(name string, r region) {
	c.pass(r.address())
	if !c.work.shape.isEmpty() {
		c.orElse("null "+name, null)
	}
}

func (c *call) passPitch(name string, r region) {
	c.pass(number(r.pitch))
	if c.work.shape.width > 1 && c.work.shape.height > 1 {
		c.orElse("a "+name+" pitch below the width", number(c.work.shape.width-1))
	}
}

func fill1D(unit int64) param {
	return func(c *call) {
		value := c.planFill(1, unit)
		c.passAddress("target", c.work.to)
		c.pass(value, number(c.work.shape.width/unit))
	}
}

func fill2D(unit int64) param {
	return func(c *call) {
		value := c.planFill(2, unit)
		c.passAddress("target", c.work.to)
		c.pass(number(c.work.to.pitch), value, number(c.work.shape.width/unit), number(c.work.shape.height))
	}
}

func (r region) pitchedFields(prefix string, s shape) []field {
	return []field{
		{prefix + "ptr", r.address()}, {prefix + "pitch", number(r.pitch)},
		{prefix + "xsize", number(r.x + s.width)}, {prefix + "ysize", number(r.rows)},
	}
}

func fill3D(c *call) {
	value := c.planFill(3, 1)
	target := c.byValue("hipPitchedPtr", "target", c.work.to.pitchedFields("", c.work.shape)...)
	c.orField("null target", target, "ptr", null)
	c.pass(value)
	c.byValue("hipExtent", "extent", c.work.shape.fields("")...)
}

// rectangleChance keeps the rarer kinds of rectangle rare.
func rectangleChance(isNew bool, unit int64) int {
	if isNew && unit == 1 {
		return 60
	}
	return 10
}

// fillParams passes a fill as a struct, in which its fields start with a prefix.
func fillParams(ctype, prefix string, more ...field) param {
	return func(c *call) {
		unit := c.pickNumber("element", 1, 2, 4)
		dimensions := 1 // the only change that an instantiated graph takes
		if c.exec == nil && c.chance("rectangle", rectangleChance(c.node == nil, unit)) {
			dimensions = 2
		}
		value := c.planFill(dimensions, unit)
		to, s := c.work.to, c.work.shape
		if unit > 1 {
			c.note("wide elements")
		}
		fields := []field{
			{"dst", to.address()}, {"elementSize", number(unit)}, {"width", number(s.width / unit)},
			{"height", number(s.height)}, {"pitch", number(to.pitch)}, {"value", number(int64(int32(value.N)))},
		}
		for i, f := range fields {
			if f.name != "value" || f.value.N >= 0 { // C++ and the runner extend the sign of this field differently
				c.store(f.name, f.value)
			}
			fields[i].name = prefix + f.name
		}
		name := c.refer(ctype, "params", append(fields, more...)...)
		c.orField("null target", name, prefix+"dst", null)
		c.orField("elements of three bytes", name, prefix+"elementSize", number(3))
		c.orField("no height", name, prefix+"height", number(0))
	}
}

// writtenValue is the address and the value of hipStreamWriteValue32 and its like.
func writtenValue(unit int64) param {
	return func(c *call) {
		b := c.dataBuffer("target", []kind{deviceMemory, pinnedMemory}, unit, nil)
		s := shape{unit, 1, 1}
		pattern := []byte{1, 2, 3, 4, 5, 6, 7, 8}
		clear(pattern[unit:])
		c.work = work{kind: fillNode, shape: s, pattern: pattern[:unit], to: c.place("target", b, s, unit, 1, false)}
		c.passAddress("target", c.work.to)
		c.pass(number(int64(binary.LittleEndian.Uint64(pattern))))
	}
}

// reachedValue is the address, the value, the condition and the mask of a wait that any bytes satisfy.
func reachedValue(unit int64) param {
	return func(c *call) {
		b := c.dataBuffer("memory", []kind{deviceMemory, pinnedMemory}, unit, nil)
		c.work = work{kind: waitNode, from: c.place("memory", b, shape{unit, 1, 1}, unit, 1, false)}
		c.pass(c.work.from.address())
		c.orElse("null pointer", null)
		c.pass(number(0))
		flags("hipStreamWaitValue", "Eq", "Gte")(c)
		c.pass(number(0))
	}
}

func (c *call) planCopy(dimensions int, to, from []kind, positioned bool) {
	if c.exec != nil { // an instantiated graph keeps the direction of a copy
		to, from = sideOf(c.node.work.to.buffer), sideOf(c.node.work.from.buffer)
		dimensions = 1
	}
	if c.node != nil && c.node.work.boxed != positioned {
		// HIP takes any node for a 1D one here, and so writes past the end of one that was given as a struct.
		// Later calls then crash by chance, on one release and not on another.
		require(positioned && c.chance("other form", 5))
		c.note("other form")
	}
	if !positioned && c.planCopyAcross(dimensions, to, from) {
		return
	}
	target := c.dataBuffer("target", to, 1, nil)
	if dimensions == 1 && target.size > 1 && slices.Contains(from, target.kind) && c.chance("within", 10) {
		c.planCopyWithin(target, positioned)
		return
	}
	source := c.dataBuffer("source", from, 1, target)
	s := c.pickShape(dimensions, min(target.size, source.size), 1)
	c.work = work{kind: copyNode, shape: s, boxed: positioned}
	c.work.to = c.place("target", target, s, 1, dimensions, positioned && dimensions > 1)
	c.work.from = c.place("source", source, s, 1, dimensions, positioned && dimensions > 1)
}

// planCopyWithin copies between the two ends of one buffer, which may touch but do not overlap.
func (c *call) planCopyWithin(b *buffer, positioned bool) {
	c.note("within one buffer")
	s := c.pickShape(1, b.size/2, 1)
	start := region{buffer: b, pitch: max(s.width, 1), rows: 1}
	end := start
	end.offset = b.size - end.pitch
	c.work = work{kind: copyNode, shape: s, boxed: positioned, to: end, from: start}
	if c.chance("downwards", 50) {
		c.work.to, c.work.from = start, end
	}
}

func sideOf(b *buffer) []kind {
	if b.isOnHost() {
		return hostMemory
	}
	return gpuMemory
}

func (b *buffer) side() string {
	if b.isOnHost() {
		return "Host"
	}
	return "Device"
}

func (c *call) pickDirection() prog.Expr {
	name := "hipMemcpy" + c.work.from.buffer.side() + "To" + c.work.to.buffer.side()
	switch {
	case c.exec != nil && c.node.work.direction != "":
		name = c.node.work.direction
	case c.chance("default kind", 35):
		name = "hipMemcpyDefault"
		c.note(name)
	}
	c.work.direction = name
	if name == "hipMemcpyDeviceToDevice" && c.graph == nil && c.exec == nil && c.chance("without kernels", 20) {
		c.note("without kernels")
		return withoutKernels
	}
	return constant(name)
}

var (
	unknownDirection = cast("hipMemcpyKind", 77)
	withoutKernels   = cast("hipMemcpyKind", 1024) // hipMemcpyDeviceToDeviceNoCU, which older headers lack
)

func direction(c *call) {
	c.pass(c.pickDirection())
	if !c.work.shape.isEmpty() { // CUDA does not look at the kind of an empty copy.
		c.orElse("unknown kind", unknownDirection)
	}
}

func copy1D(to, from []kind) param {
	return func(c *call) {
		c.planCopy(1, to, from, false)
		c.passAddress("target", c.work.to)
		c.passAddress("source", c.work.from)
		c.pass(number(c.work.shape.width))
		if c.graph != nil {
			c.store("extent.width", number(c.work.shape.width))
		}
	}
}

var anyCopy = copy1D(anyMemory, anyMemory)

// batchOfOne passes a copy as the three lists and the count of a batch.
func batchOfOne(c *call) {
	c.planCopy(1, anyMemory, anyMemory, false)
	c.pass(words(c.work.to.address()))
	c.orElse("null targets", null)
	c.pass(words(c.work.from.address()), words(number(c.work.shape.width)), number(1))
	c.orElse("no copies", number(0))
}

func peerCopy(c *call) {
	own := []kind{deviceMemory, poolMemory}
	c.planCopy(1, own, own, false)
	c.passAddress("target", c.work.to)
	device(c)
	c.passAddress("source", c.work.from)
	c.pass(number(0), number(c.work.shape.width))
}

func copy2D(c *call) {
	c.planCopy(2, anyMemory, anyMemory, false)
	c.passAddress("target", c.work.to)
	c.passPitch("target", c.work.to)
	c.passAddress("source", c.work.from)
	c.passPitch("source", c.work.from)
	c.pass(number(c.work.shape.width), number(c.work.shape.height))
}

func copy3D(c *call) {
	c.planCopy(3, anyMemory, anyMemory, true)
	s := c.work.shape
	side := func(name string, r region) []field {
		return append(r.pitchedFields(name+"Ptr.", s),
			field{name + "Pos.x", number(r.x)}, field{name + "Pos.y", number(r.y)}, field{name + "Pos.z", number(r.z)})
	}
	fields := slices.Concat(side("dst", c.work.to), side("src", c.work.from), s.fields("extent."))
	name := c.storeStruct("hipMemcpy3DParms", append(fields, field{"kind", c.pickDirection()})...)
	c.orField("null target", name, "dstPtr.ptr", null)
	c.orField("null source", name, "srcPtr.ptr", null)
	if !s.isEmpty() {
		c.orField("unknown kind", name, "kind", unknownDirection)
	}
	if s.width > 1 && s.height > 1 {
		c.orField("a target pitch below the width", name, "dstPtr.pitch", number(s.width-1))
	}
}

// driverCopy passes a copy in one of the two structs of the driver interface.
func driverCopy(ctype string, dimensions int) param {
	return func(c *call) {
		c.planCopy(dimensions, anyMemory, anyMemory, true)
		c.work.driver = true
		s := c.work.shape
		side := func(name string, r region) []field {
			fields := []field{
				{name + "MemoryType", constant("hipMemoryType" + r.buffer.side())}, {name + r.buffer.side(), r.address()},
				{name + "Pitch", number(r.pitch)}, {name + "XInBytes", number(r.x)}, {name + "Y", number(r.y)},
			}
			if dimensions > 2 {
				fields = append(fields, field{name + "Z", number(r.z)}, field{name + "Height", number(r.rows)})
			}
			return fields
		}
		fields := slices.Concat(side("dst", c.work.to), side("src", c.work.from),
			[]field{{"WidthInBytes", number(s.width)}, {"Height", number(s.height)}})
		if dimensions > 2 {
			fields = append(fields, field{"Depth", number(s.depth)})
		}
		name := c.refer(ctype, "params", fields...)
		if !s.isEmpty() {
			c.orField("null target", name, "dst"+c.work.to.buffer.side(), null)
		}
	}
}
