package script

import "github.com/hipmatrix/hipmatrix/internal/prog"

// The model of free memory counts only large allocations, since a runtime takes some memory for itself at any time.
const (
	largeSize = 512 * mib
	mostLarge = 3
	tolerance = largeSize / 2
)

// freeMemory is what the model knows of the device's free memory.
type freeMemory struct {
	measuresMemory bool   // the script will ask for the free memory
	baseline       string // the variable with the free memory before the first large allocation
	largeCount     int
	// leaked says that the model has lost track of a large allocation, so that more may be taken than it knows.
	leaked bool
}

// countAllocation comes before a call that allocates c.size bytes.
func (c *call) countAllocation() {
	if c.size < largeSize {
		return
	}
	if c.largeCount == 0 && c.measuresMemory && c.capture == nil {
		c.baseline = c.declare("size_t", "free_at_first")
		c.help("hipMemGetInfo", success, addressOf(c.baseline), addressOf(c.declare("size_t", "total")))
	}
	c.largeCount++
	c.leaked = c.leaked || c.unsure || c.capture != nil
}

func (c *call) countRelease(b *buffer) {
	if b.pool != nil {
		b.pool.caches = true
		b.pool.vague = b.pool.vague || c.unsure
	}
	c.leaked = c.leaked || c.unsure && b.size >= largeSize
}

// taken returns the bytes of the large allocations that are alive, and whether the device may rightly lack more.
func (w *world) taken() (bytes int64, mayBeMore bool) {
	mayBeMore = w.leaked
	counted := map[*physical]bool{}
	for _, b := range w.buffers {
		mayBeMore = mayBeMore || b.pool != nil && b.pool.caches
		switch {
		case b.dead || b.size < largeSize:
		case b.physical != nil:
			counted[b.physical] = true
		case b.kind != graphMemory:
			bytes += b.size
		}
	}
	for _, a := range w.allocations {
		if !a.dead && a.size >= largeSize {
			counted[a.physical] = true
		}
	}
	return bytes + int64(len(counted))*largeSize, mayBeMore
}

func freeAndTotal(c *call) {
	free, total := c.variable("size_t", "free_now"), c.variable("size_t", "total")
	c.pass(addressOf(free), addressOf(total))
	c.later(func() {
		c.check("the free memory", valueOf(free), prog.AtMost, valueOf(total))
		if c.baseline == "" {
			return
		}
		lost := minus(valueOf(c.baseline), valueOf(free))
		bytes, mayBeMore := c.taken()
		if bytes > 0 {
			c.check("the memory taken by live allocations", lost, prog.AtLeast, number(bytes-tolerance))
		}
		if !mayBeMore {
			c.check("the memory taken after releasing", lost, prog.AtMost, number(bytes+tolerance))
		}
	})
}
