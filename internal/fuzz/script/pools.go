package script

import (
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// pool is a memory pool. Several handles can stand for it.
type pool struct {
	resource
	caches bool // it may hold memory that has been freed
	vague  bool // the model does not know what is allocated from it
	// reset lists the high marks that have been reset since the last allocation.
	reset []string
	// peak is the most that has surely been in use at once, since the last reset of either mark.
	peak int64
}

type poolHandle struct {
	resource
	pool *pool
}

var newPool = result("hipMemPool_t", "pool")

func givesPool(which func(*call) *pool) effect {
	return effect{makes: aPool, weight: 1, apply: func(c *call) {
		handle := &poolHandle{pool: which(c)}
		c.newResource(&handle.resource)
		handle.dead = c.hedge()
		c.pools = append(c.pools, handle)
	}}
}

var (
	givesDefaultPool = givesPool(func(c *call) *pool { return c.defaultPool })
	givesCurrentPool = givesPool(func(c *call) *pool { return c.currentPool })
	makesPool        = givesPool(func(*call) *pool { return &pool{} })
)

func onDevice(prefix string) []field {
	return []field{{prefix + "location.type", constant("hipMemLocationTypeDevice")}}
}

func poolProperties(c *call) {
	fields := append(onDevice(""), field{"allocType", constant("hipMemAllocationTypePinned")})
	if c.chance("shareable", 10) {
		fields = append(fields, field{"handleTypes", constant("hipMemHandleTypePosixFileDescriptor")})
		c.note("shareable")
	}
	name := c.refer("hipMemPoolProps", "properties", fields...)
	c.orField("unknown device", name, "location.id", number(unknownDevice))
	c.orField("no allocation type", name, "allocType", cast("hipMemAllocationType", 0))
	c.orField("no location type", name, "location.type", cast("hipMemLocationType", 0))
}

func (c *call) usePool(fits func(*poolHandle) bool) {
	c.pool = choose(c, "pool", c.pools, func(h *poolHandle) bool { return !h.pool.dead && fits(h) }, aPool)
	c.use(&c.pool.resource, "pool")
	c.subject = &c.pool.pool.resource
}

func thePool(c *call) { c.usePool(func(*poolHandle) bool { return true }) }

func createdPool(c *call) { c.usePool(func(h *poolHandle) bool { return h.pool != c.defaultPool }) }

// endsPool leaves what is allocated from the pool alive, as CUDA's and HIP's manuals promise.
var endsPool = effect{ends: aPool, apply: func(c *call) {
	p := c.pool.pool
	require(c.capture == nil || p != c.currentPool)
	c.hedge()
	p.dead = true
	if p == c.currentPool {
		c.currentPool = c.defaultPool
	}
	if !c.unsure && c.allocatedFrom(p) == 0 && c.finished.covers(c.issued) && !p.vague {
		p.caches = false
	}
}}

var setsCurrentPool = effect{apply: func(c *call) { c.currentPool = c.pool.pool }}

var allocatesAsync = effect{makes: poolMemory, streamed: true, weight: 3, apply: func(c *call) {
	if c.isCaptured() {
		require(c.size > 0)
		c.addGraphBuffer(c.capture.graph)
		c.captureNode(c.work)
		return
	}
	if c.capture != nil && !c.isRelaxed() {
		c.calm = false
		c.allowAnything()
	}
	p := c.currentPool
	if c.pool != nil {
		p = c.pool.pool
	}
	c.addBuffer(poolMemory)
	c.buffer.pool = p
	c.enqueue(c.stream, c.precedes(c.stream), c.buffer.used)
	if !c.unsure {
		p.reset = nil
		p.peak = max(p.peak, c.allocatedFrom(p))
	}
	p.vague = p.vague || c.unsure && c.size > 0
}}

var freesAsync = effect{ends: poolMemory, streamed: true, weight: 3, apply: func(c *call) {
	b := c.buffer
	if c.stream.capturing && b.absent {
		require(c.isCaptured())
		c.captureNode(work{kind: freeNode, to: region{buffer: b}})
		return
	}
	require(!b.absent)
	if c.capture != nil {
		c.allowAnything()
		c.capture.vague = c.capture.vague || c.stream.capturing
	}
	c.enqueue(c.stream, c.precedes(c.stream), b.used)
	c.release(b)
}}

var trims = effect{weight: 1, next: "hipMemPoolGetAttribute", apply: func(c *call) {
	p := c.pool.pool
	if !c.hedge() && c.arguments[1].N == 0 {
		c.settle(c.issued)
		p.caches = p.vague || p.caches && c.allocatedFrom(p) > 0
	}
}}

func (w *world) allocatedFrom(p *pool) (bytes int64) {
	for _, b := range w.buffers {
		if b.pool == p && !b.dead {
			bytes += b.size
		}
	}
	return bytes
}

var poolSettings = []string{
	"AttrReleaseThreshold", "ReuseFollowEventDependencies", "ReuseAllowOpportunistic", "ReuseAllowInternalDependencies",
}

func poolSetting(c *call) {
	option("hipMemPoolAttr", "hipMemPool", append(poolSettings, "AttrReservedMemHigh", "AttrUsedMemHigh")...)(c)
	value := number(0)
	switch {
	case strings.HasSuffix(c.attribute, "High"):
		p := c.pool.pool
		c.later(func() { p.reset, p.peak = append(p.reset, c.attribute), 0 })
	case strings.HasSuffix(c.attribute, "Threshold"):
		value = number(c.pickNumber("threshold", 0, 1, mib, -1))
		c.store(c.attribute, value)
	default:
		value = number(c.pickNumber("allowed", 0, 1))
		c.store(c.attribute, value)
	}
	name := c.refer("uint64_t", "value", field{"", value})
	if strings.HasSuffix(c.attribute, "High") {
		c.orField("a high mark other than zero", name, "", number(1))
	}
}

// poolAttribute checks the counters by their bounds, since a pool may round as it likes.
func poolAttribute(c *call) {
	counters := []string{"AttrUsedMemCurrent", "AttrUsedMemHigh", "AttrReservedMemCurrent", "AttrReservedMemHigh"}
	lastSet("hipMemPoolAttr", "hipMemPool", slices.Concat(counters, counters, poolSettings)...)(c)
	answer := valueOf(c.refer("uint64_t", "answer"))
	c.later(func() {
		p := c.pool.pool
		allocated := c.allocatedFrom(p)
		switch {
		case !strings.Contains(c.attribute, "Current") && !strings.HasSuffix(c.attribute, "High"):
			c.recall(c.attribute, answer)
		case p.vague || slices.Contains(p.reset, c.attribute):
		case strings.HasSuffix(c.attribute, "High") && p.peak > 0:
			c.check(c.attribute, answer, prog.AtLeast, number(p.peak))
		case allocated > 0:
			c.check(c.attribute, answer, prog.AtLeast, number(allocated))
		case c.attribute == "hipMemPoolAttrUsedMemCurrent",
			c.attribute == "hipMemPoolAttrReservedMemCurrent" && !p.caches:
			c.check(c.attribute+" of an empty pool", answer, prog.Equal, number(0))
		}
	})
}

func location(c *call) {
	name := c.refer("hipMemLocation", "location", field{"type", constant("hipMemLocationTypeDevice")})
	c.orField("unknown device", name, "id", number(unknownDevice))
	c.orField("no location type", name, "type", cast("hipMemLocationType", 0))
}

func access(protections ...string) param {
	return func(c *call) {
		c.attribute = "hipMemAccessFlagsProt" + c.pick("access", protections...)
		c.note(c.attribute)
		name := c.refer("hipMemAccessDesc", "access", append(onDevice(""), field{"flags", constant(c.attribute)})...)
		c.orField("unknown device", name, "location.id", number(unknownDevice))
		c.orField("unknown access", name, "flags", cast("hipMemAccessFlags", unknownOption))
		c.pass(number(1))
	}
}
