package script

import (
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// granule is a size that every runtime can map.
const granule = 2 * mib

type reservation struct {
	resource
	size int64
}

// physical is memory that lives while a handle or a mapping has it.
type physical struct {
	size    int64
	storage *storage
}

// allocation is one reference to physical memory.
type allocation struct {
	resource
	*physical
}

func reservedSize(c *call) {
	c.size = c.pickNumber("size", 2*granule, granule, 4*granule, 2*largeSize)
	c.pass(number(c.size))
	c.orElse("no bytes", number(0))
	c.orElse("an odd size", number(page+1))
	alignment := c.pickNumber("alignment", 0, 0, 0, 0, 0, page, page, granule)
	c.pass(number(alignment))
	c.orElse("an odd alignment", number(3))
	c.later(func() {
		if alignment > 0 {
			remainder := prog.Expr{Op: prog.Modulo, N: alignment, Args: []prog.Expr{valueOf(c.result)}}
			c.check("the misalignment of the address", remainder, prog.Equal, number(0))
		}
	})
}

var reserves = effect{makes: aReservation, apply: func(c *call) {
	r := &reservation{size: c.size}
	c.newResource(&r.resource)
	c.reservations = append(c.reservations, r)
}}

func (w *world) mappingsOf(r *reservation) []*buffer {
	return filter(w.buffers, func(b *buffer) bool { return b.reservation == r && !b.dead })
}

func emptyReservation(c *call) {
	r := choose(c, "range", c.reservations, func(r *reservation) bool { return len(c.mappingsOf(r)) == 0 }, aReservation)
	c.use(&r.resource, aReservation)
	c.pass(number(r.size))
	c.orElse("no bytes", number(0))
}

func physicalSize(c *call) {
	c.size = c.pickNumber("size", granule, granule, 2*granule, page, 16*page)
	if c.largeCount < mostLarge && c.chance("large", 30) {
		c.size = largeSize
		c.note("large")
	}
	c.pass(number(c.size))
	c.orElse("no bytes", number(0))
	c.orElse("an odd size", number(page+1))
	c.orElse("too large a size", number(hugeSize))
}

func allocationProperties(c *call) {
	fields := append(onDevice(""), field{"type", constant("hipMemAllocationTypePinned")})
	name := c.storeStruct("hipMemAllocationProp", fields...)
	c.orField("unknown device", name, "location.id", number(unknownDevice))
	c.orField("no allocation type", name, "type", cast("hipMemAllocationType", 0))
}

var newAllocation = result("hipMemGenericAllocationHandle_t", "handle")

func (c *call) addAllocation(p *physical) {
	a := &allocation{physical: p}
	c.newResource(&a.resource)
	c.allocations = append(c.allocations, a)
}

var makesAllocation = effect{makes: anAllocation, next: "hipMemMap", apply: func(c *call) {
	c.countAllocation()
	c.addAllocation(&physical{size: c.size, storage: newStorage(c.size)})
}}

var retains = effect{weight: 1, next: "hipMemRelease", apply: func(c *call) { c.addAllocation(c.buffer.physical) }}

func theAllocation(c *call) {
	c.allocation = choose(c, "handle", c.allocations, nil, anAllocation)
	c.use(&c.allocation.resource, anAllocation)
}

var releasesAllocation = effect{ends: anAllocation, next: "hipMemGetInfo", apply: func(c *call) {
	c.allocation.dead = true
}}

// gaps returns the offsets at which a reservation has room: its start, its end, and right after each mapping.
func (w *world) gaps(r *reservation, size int64) []int64 {
	mappings := w.mappingsOf(r)
	offsets := []int64{0}
	for _, b := range mappings {
		offsets = append(offsets, b.offset+b.size)
	}
	return filter(append(offsets, r.size-size), func(offset int64) bool {
		overlaps := func(b *buffer) bool { return b.offset < offset+size && offset < b.offset+b.size }
		return offset >= 0 && offset+size <= r.size && !slices.ContainsFunc(mappings, overlaps)
	})
}

func placement(c *call) {
	c.allocation = choose(c, "handle", c.allocations, nil, anAllocation)
	c.size = c.allocation.size
	hasRoom := func(r *reservation) bool { return len(c.gaps(r, c.size)) > 0 }
	c.reservation = choose(c, "range", c.reservations, hasRoom, aReservation)
	c.offset = c.pickNumber("offset", c.gaps(c.reservation, c.size)...)
	c.pass(offsetBy(c.reservation.handle, c.offset))
	c.orElse("null pointer", null)
	c.pass(number(c.size))
	c.orElse("no bytes", number(0))
	c.pass(number(0))
	c.use(&c.allocation.resource, anAllocation)
}

var mapsMemory = effect{makes: aMapping, weight: 2, next: "hipMemSetAccess", apply: func(c *call) {
	p := c.allocation.physical
	b := &buffer{kind: mappedMemory, size: p.size, storage: p.storage, absent: true, physical: p}
	b.reservation, b.offset = c.reservation, c.offset
	c.newResource(&b.resource)
	b.handle = offsetBy(c.reservation.handle, c.offset)
	c.buffers = append(c.buffers, b)
}}

func mapping(c *call) {
	c.buffer = choose(c, "memory", c.buffers, func(b *buffer) bool { return b.kind == mappedMemory }, aMapping)
	c.use(&c.buffer.resource, "pointer")
}

// mappedRange passes one mapping, or two that touch.
func mappedRange(c *call) {
	mapping(c)
	first := c.buffer
	c.mappings, c.size = []*buffer{first}, first.size
	for _, b := range c.mappingsOf(first.reservation) {
		if b.offset == first.offset+first.size && c.chance("both", 50) {
			c.mappings, c.size = append(c.mappings, b), c.size+b.size
			c.note("two mappings")
		}
	}
	c.pass(number(c.size))
	c.orElse("no bytes", number(0))
}

var setsAccess = effect{makes: mappedMemory, weight: 1, next: "hipMemsetAsync", apply: func(c *call) {
	for _, b := range c.mappings {
		c.settle(b.used)
	}
	for _, b := range c.mappings {
		b.absent = c.attribute != "hipMemAccessFlagsProtReadWrite"
		b.set("the access", constant(c.attribute))
	}
}}

var unmaps = effect{ends: mappedMemory, next: "hipMemGetInfo", apply: func(c *call) {
	for _, b := range c.mappings {
		c.settle(b.used)
	}
	for _, b := range c.mappings {
		b.dead = true
	}
}}
