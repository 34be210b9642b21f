package script

import (
	"maps"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/prog"
)

type stream struct {
	resource
	blocking bool
	after    clock // the work that its next piece follows
	// capturing streams have a tail: the nodes on which the next one depends.
	capturing bool
	tail      []*node
}

type event struct {
	resource
	after clock // the work that is done once the event is
	used  clock // the work that records it or waits for it
	// An event that was last recorded during a capture stands for nodes, and for nothing once the capture is over.
	capture *capture
	tail    []*node
	inGraph bool
	untimed bool
}

// onStream passes any stream. During a capture it favours those that take part.
func onStream(c *call) {
	created := filter(c.streams, func(s *stream) bool { return !s.dead })
	all := slices.Concat([]*stream{c.null, c.perThread}, created, created)
	capturing := filter(all, func(s *stream) bool { return s.capturing })
	all = append(all, slices.Repeat(capturing, len(all))...)
	keys := make([]string, len(all))
	for i, s := range all {
		keys[i] = s.key
	}
	c.stream = all[slices.Index(keys, c.pick("stream", keys...))]
	handle := c.stream.handle
	switch {
	case c.stream == c.null && c.defaultStream() != c.null:
		c.stream = c.perThread
	case c.stream == c.null && c.chance("legacy", 20):
		handle = constant("hipStreamLegacy")
		c.note("hipStreamLegacy")
	}
	c.pass(handle)
	c.noteStream()
	if c.subject == nil {
		c.subject = &c.stream.resource
	}
}

// defaultStream is the stream that null stands for in this function.
func (c *call) defaultStream() *stream {
	if strings.HasSuffix(c.row.name, "_spt") {
		return c.perThread
	}
	return c.null
}

func (c *call) noteStream() {
	switch {
	case c.stream.capturing:
		c.note("capturing stream")
	case c.stream == c.null || c.stream == c.perThread:
		c.note(c.stream.key + " stream")
	default:
		c.note("created stream")
	}
}

func idleStream(c *call) {
	c.stream = choose(c, "stream", c.streams, func(s *stream) bool { return !s.capturing }, aStream)
	c.use(&c.stream.resource, aStream)
	c.orElse("the per-thread stream", c.perThread.handle)
}

var newStream = result("hipStream_t", "stream")

var makesStream = effect{makes: aStream, weight: 1, apply: func(c *call) {
	s := &stream{after: clock{}, blocking: c.attribute == "hipStreamDefault" || c.row.name == "hipStreamCreate"}
	c.newResource(&s.resource)
	c.streams = append(c.streams, s)
}}

func computeUnits(c *call) {
	c.pass(number(1))
	c.orElse("an empty mask", number(0))
	c.pass(words(number(c.pickNumber("mask", 0xff, 1, 0xffffffff))))
	c.orElse("a null mask", null)
}

// maskBuffer passes room for a mask of 256 compute units.
func maskBuffer(c *call) {
	c.pass(number(8))
	c.orElse("an empty mask", number(0))
	c.pass(words(number(0), number(0), number(0), number(0)))
	c.orElse("a null mask", null)
}

var waitsForStream = effect{weight: 1, apply: func(c *call) {
	if !c.hedge() {
		c.finished.join(c.stream.after)
	}
}}

var waitsForDevice = effect{apply: func(c *call) {
	if !c.hedge() {
		c.finished.join(c.issued)
	}
}}

// polls is the effect of a call whose answer would depend on timing unless the device is idle.
var polls = effect{apply: func(c *call) {
	c.settle(c.issued)
	c.want = anyStatus
}}

var newEvent = result("hipEvent_t", "event")

var makesEvent = effect{makes: anEvent, next: "hipEventRecord", apply: func(c *call) {
	e := &event{after: clock{}, used: clock{}, untimed: c.attribute == "hipEventDisableTiming"}
	c.newResource(&e.resource)
	c.events = append(c.events, e)
}}

func eventFlags(c *call) {
	flags("hipEvent", "Default", "BlockingSync", "DisableTiming", "DisableSystemFence", "ReleaseToDevice",
		"ReleaseToSystem")(c)
}

func namedEvent(name string) param {
	return func(c *call) {
		c.event = choose(c, name, c.events, nil, anEvent)
		c.use(&c.event.resource, kind(name))
		switch {
		case c.event.capture != nil:
			c.note("captured event")
			c.doubtful = true
		case len(c.event.used) == 0:
			c.note("unrecorded event")
		}
	}
}

var theEvent = namedEvent("event")

// timedEvent passes an event whose time is asked for, which it has only if it takes times and has been recorded.
func timedEvent(name string) param {
	return func(c *call) {
		namedEvent(name)(c)
		c.doubtful = c.doubtful || c.event.untimed || len(c.event.used) == 0
	}
}

// recordFlags makes an external record only in a capture, where it becomes a node.
func recordFlags(c *call) {
	if c.stream.capturing && !c.capture.disturbed && c.event.capture == nil {
		flags("hipEventRecord", "Default", "External")(c)
		return
	}
	flags("hipEventRecord", "Default")(c)
}

var records = effect{streamed: true, weight: 2, next: "hipStreamWaitEvent", apply: func(c *call) {
	e := c.event
	captured := c.isCaptured()
	if c.attribute == "hipEventRecordExternal" {
		e.inGraph = true
		c.captureNode(work{kind: recordNode, event: e})
		e.capture, e.after = &capture{}, clock{} // releases disagree on what the event stands for until a launch
		return
	}
	if captured {
		e.capture, e.tail, e.after = c.capture, c.stream.tail, clock{}
		return
	}
	c.enqueue(c.stream, c.precedes(c.stream))
	e.used[c.stream] = c.issued[c.stream]
	e.capture, e.after = nil, maps.Clone(c.stream.after)
	if c.unsure {
		e.capture, e.after = &capture{}, clock{}
	}
}}

var waitsOnStream = effect{streamed: true, weight: 2, apply: func(c *call) {
	e, s := c.event, c.stream
	require(e.capture == nil || e.capture == c.capture)
	switch {
	case e.capture != nil:
		c.joinCapture()
	case s.capturing: // a capture may not depend on work outside it
		c.allowAnything()
		c.capture.vague = true
	default:
		c.isCaptured()
		c.enqueue(s, c.precedes(s))
		if !c.unsure {
			s.after.join(e.after)
		}
	}
}}

var waitsForEvent = effect{apply: func(c *call) {
	if c.event.capture != nil {
		c.allowAnything()
	}
	if !c.hedge() {
		c.finished.join(c.event.after)
	}
}}

// endsEvent may leave a record under way, which HIP allows, but no graph that has the event.
var endsEvent = effect{ends: anEvent, apply: func(c *call) {
	if c.event.inGraph {
		c.settle(c.issued)
	}
	c.event.dead = true
}}

func hostFunction(c *call) {
	c.work = work{kind: hostNode}
	c.pass(prog.Expr{Op: prog.CountingFunction})
	c.orElse("null function", null)
	c.pass(null)
}

// delayTicks is how many milliseconds a slow callback takes.
const delayTicks = 15

// callback passes a callback that is quick or slow. Work that ought to wait for a slow one, but does not, overtakes
// what follows it in its stream, and so leaves the wrong bytes.
func callback(c *call) {
	c.work = work{kind: emptyNode}
	c.pass(prog.Expr{Op: prog.GateCallback})
	c.orElse("null callback", null)
	if !c.chance("slow", 75) {
		c.pass(null)
		return
	}
	c.later(func() { c.before = append(c.before, prog.Step{Action: prog.CloseGate}) })
	c.pass(cast("void *", delayTicks))
}

var delays = effect{weight: 3, next: "hipMemsetAsync", apply: enqueueWork}

var countsHostCalls = effect{apply: func(c *call) {
	require(c.hostCalls > 0 && !c.hostCallsUnknown)
	c.settle(c.issued)
	counted := prog.Expr{Op: prog.CountedCalls}
	c.emit(comparison(prog.Check, "the number of calls of the host function", counted, prog.Equal, number(c.hostCalls)))
}}
