package script

import (
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// capture is a capture that is under way. A program has one at a time.
type capture struct {
	origin  *stream
	members []*stream
	graph   *graph
	mode    string
	// disturbed says that a call may have invalidated it.
	disturbed bool
	// vague says that the model no longer knows its graph.
	vague bool
}

func (c *call) noteCapture() {
	switch {
	case c.capture == nil:
	case c.capture.disturbed:
		c.note("capture disturbed")
	default:
		c.note("capture " + c.capture.mode)
	}
}

// isRelaxed reports whether a capture allows calls that allocate.
func (c *call) isRelaxed() bool {
	return c.capture != nil && c.capture.mode == "Relaxed" && !c.capture.disturbed
}

// isCaptured reports whether the work of the call is sure to become a node. If not, the work may run, and the call
// is unsure where a capture could refuse it.
func (c *call) isCaptured() bool {
	switch {
	case c.capture == nil:
		return false
	case c.stream == c.null:
		c.allowAnything()
		return false
	case c.stream.capturing && (c.capture.disturbed || !c.row.effect.streamed):
		c.allowAnything()
		c.capture.vague = true
		return false
	}
	c.calm = true
	return c.stream.capturing
}

// captureNode adds the work of the call to the graph of the capture.
func (c *call) captureNode(w work) {
	n := &node{work: w, needs: c.stream.tail, graph: c.capture.graph}
	n.graph.nodes = append(n.graph.nodes, n)
	c.stream.tail = []*node{n}
}

func capturableStream(c *call) {
	require(c.capture == nil)
	if c.chance("per-thread", 12) {
		c.stream = c.perThread
	} else {
		c.stream = choose(c, "stream", c.streams, nil, aStream)
	}
	c.noteStream()
	c.pass(c.stream.handle)
	if c.defaultStream() == c.null {
		c.orElse("the null stream", null)
		c.orElse("the legacy stream", constant("hipStreamLegacy"))
	}
}

var captureMode = option("hipStreamCaptureMode", "hipStreamCaptureMode", "Global", "Global", "ThreadLocal", "Relaxed")

var beginsCapture = effect{makes: aCapture, weight: 4, ownThread: true, apply: func(c *call) {
	for _, b := range c.buffers {
		if b.holdsData() {
			c.initialise(b)
		}
	}
	c.settle(c.issued)
	g := c.graph
	if g == nil {
		g = &graph{}
	}
	g.captured, g.busy = true, true
	c.stream.capturing, c.stream.tail = true, c.nodes
	mode := strings.TrimPrefix(c.attribute, "hipStreamCaptureMode")
	c.capture = &capture{origin: c.stream, members: []*stream{c.stream}, graph: g, mode: mode}
	c.calm = true
}}

// joinCapture has the stream of the call wait for an event of the capture.
func (c *call) joinCapture() {
	s := c.stream
	if s == c.null || c.capture.disturbed {
		require(s != c.null) // what the null stream would then do with later work is not defined
		c.allowAnything()
		c.capture.vague = true
	} else {
		c.calm = true
	}
	if !s.capturing {
		s.capturing, s.tail = true, nil
		c.capture.members = append(c.capture.members, s)
	}
	added := filter(c.event.tail, func(n *node) bool { return !slices.Contains(s.tail, n) })
	s.tail = slices.Concat(s.tail, added)
}

func capturingStream(c *call) {
	require(c.capture != nil, aCapture)
	c.stream = c.capture.origin
	c.pass(c.stream.handle)
}

// endsCapture gives a graph that later ops may use only if every step of the capture is known.
var endsCapture = effect{ends: aCapture, ownThread: true, next: "hipGraphInstantiate", apply: func(c *call) {
	g := c.capture.graph
	if len(c.capture.members) > 1 {
		c.note("forked")
	}
	if c.capture.vague || !c.capture.isJoined() || c.capture.disturbed && !c.chance("survives", 15) {
		c.allowAnything()
		g.dead = true
		c.sequel = c.needNoCapture(c.capture.members)
	} else if g.key == "" {
		c.newResource(&g.resource)
		c.graphs = append(c.graphs, g)
	}
	c.leaveCapture()
}}

// isJoined reports whether the origin has waited for all that the other streams did.
func (c *capture) isJoined() bool {
	end := &node{needs: c.origin.tail}
	for _, s := range c.members {
		if slices.ContainsFunc(s.tail, func(n *node) bool { return !end.follows(n) }) {
			return false
		}
	}
	return true
}

// needNoCapture ends the program if a capture that failed has left a stream capturing.
func (c *call) needNoCapture(members []*stream) func() {
	return func() {
		for _, s := range members {
			answer := c.declare("hipStreamCaptureStatus", "capturing")
			c.help("hipStreamIsCapturing", success, s.handle, addressOf(answer))
			none := constant("hipStreamCaptureStatusNone")
			c.emit(prog.Step{Action: prog.Observe, Note: "the status after a capture", Args: []prog.Expr{valueOf(answer)}})
			c.emit(comparison(prog.Need, "a stream that has left its capture", valueOf(answer), prog.Equal, none))
		}
	}
}

func (w *world) leaveCapture() {
	for _, s := range w.capture.members {
		s.capturing, s.tail = false, nil
	}
	w.capture.graph.busy = false
	w.capture = nil
}

// captureStatus is an output that the model knows, unless a capture is disturbed.
func captureStatus(c *call) {
	answer := valueOf(c.refer("hipStreamCaptureStatus", "capturing"))
	c.calm = c.stream != c.null
	c.later(func() {
		switch {
		case c.capture != nil && (c.capture.disturbed || c.stream == c.null):
			c.observe("the capture status", answer)
		case c.stream.capturing:
			c.check("the capture status", answer, prog.Equal, constant("hipStreamCaptureStatusActive"))
		default:
			c.check("the capture status", answer, prog.Equal, constant("hipStreamCaptureStatusNone"))
		}
	})
}

// optional passes the address of an output that may be left out, or null.
func optional(ctype, stem string) param {
	return func(c *call) {
		if c.chance("without "+stem, 25) {
			c.pass(null)
			return
		}
		c.pass(addressOf(c.variable(ctype, stem)))
	}
}

func captureTail(c *call) {
	c.pass(words(null))
	count := c.variable("size_t", "count")
	c.pass(addressOf(count))
	c.later(func() {
		if c.stream.capturing {
			c.observe("the number of dependencies", valueOf(count))
		}
	})
}

// cutsTail sets or extends the dependencies of a capturing stream with none.
var cutsTail = effect{apply: func(c *call) {
	c.calm = false
	if !c.stream.capturing || c.capture.disturbed {
		c.allowAnything()
		if c.stream.capturing {
			c.capture.vague = true
		}
		return
	}
	c.calm = true
	if c.attribute == "hipStreamSetCaptureDependencies" {
		c.stream.tail = nil
	}
}}

func exchangedMode(c *call) {
	mode := constant("hipStreamCaptureMode" + c.pick("mode", "Global", "ThreadLocal", "Relaxed"))
	name := c.refer("hipStreamCaptureMode", "mode", field{"", mode})
	c.orField("unknown mode", name, "", cast("hipStreamCaptureMode", unknownOption))
	c.later(func() { c.recall("the capture mode", valueOf(name)) })
	c.store("the capture mode", mode)
}

var setsThread = effect{ownThread: true, apply: sets.apply}
