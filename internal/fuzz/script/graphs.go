package script

import (
	"maps"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// graph lists its nodes such that each needs only earlier ones.
type graph struct {
	resource
	nodes []*node
	// captured says that a runtime has chosen some of its nodes, so that the model knows their work but not their number.
	captured     bool
	busy         bool // a capture is adding to it
	instantiated bool
}

// node has a key only if the program has its handle.
type node struct {
	resource
	graph    *graph
	work     work
	needs    []*node
	original *node // in the graph that was cloned or instantiated
	disabled bool
}

// instance is an instantiated graph.
type instance struct {
	resource
	nodes    []*node
	used     clock
	autoFree bool
	// vague says that the model does not know its nodes, so that it can only be destroyed.
	vague bool
}

// follows reports whether n depends on another node, directly or not.
func (n *node) follows(other *node) bool {
	seen := map[*node]bool{}
	open := slices.Clone(n.needs)
	for len(open) > 0 {
		next := open[len(open)-1]
		open = open[:len(open)-1]
		if !seen[next] {
			seen[next] = true
			open = append(open, next.needs...)
		}
	}
	return seen[other]
}

func copyNodes(nodes []*node, into *graph) []*node {
	copies := make([]*node, len(nodes))
	for i, n := range nodes {
		copies[i] = &node{graph: into, work: n.work, original: n}
		copies[i].settings = maps.Clone(n.settings)
		for _, needed := range n.needs {
			copies[i].needs = append(copies[i].needs, copies[slices.Index(nodes, needed)])
		}
	}
	return copies
}

// areIntact reports whether all that some nodes refer to still exists.
func areIntact(nodes []*node) bool {
	for _, n := range nodes {
		w := n.work
		for _, b := range w.buffers() {
			allocates := func(other *node) bool { return other.work.kind == allocNode && other.work.to.buffer == b }
			if b.dead || b.absent && !slices.ContainsFunc(nodes, allocates) {
				return false
			}
		}
		if w.event != nil && w.event.dead || w.function != nil && w.function.dead || !areIntact(w.child) {
			return false
		}
	}
	return true
}

func ownMemory(nodes []*node) bool {
	return slices.ContainsFunc(nodes, func(n *node) bool { return n.work.kind == allocNode || n.work.kind == freeNode })
}

func (g *graph) isUsable() bool { return !g.dead && !g.busy && areIntact(g.nodes) }

// isPlain reports whether a graph may be cloned, embedded and cut, which one with memory nodes may not.
func (g *graph) isPlain() bool { return !ownMemory(g.nodes) }

var workNodes = []kind{fillNode, fillNode, copyNode, copyNode, hostNode, emptyNode}

func (c *call) useGraph(name string, fits func(*graph) bool, lacks ...kind) *graph {
	g := choose(c, name, c.graphs, func(g *graph) bool { return g.isUsable() && fits(g) }, lacks...)
	c.use(&g.resource, kind(name))
	if g.captured {
		c.note("captured " + name)
	}
	return g
}

func theGraph(c *call) { c.graph = c.useGraph("graph", func(*graph) bool { return true }, aGraph) }

func plainGraph(c *call) { c.graph = c.useGraph("graph", (*graph).isPlain, aGraph) }

func doomedGraph(c *call) {
	c.graph = choose(c, "graph", c.graphs, func(g *graph) bool { return !g.busy }, aGraph)
	c.use(&c.graph.resource, aGraph)
}

// finishedGraph passes a graph that can be instantiated.
func finishedGraph(c *call) {
	mayBeEmpty := c.chance("empty", 5)
	c.graph = c.useGraph("graph", func(g *graph) bool {
		return (mayBeEmpty || len(g.nodes) > 0) && (g.isPlain() || !g.instantiated)
	}, workNodes...)
}

var (
	newGraph = result("hipGraph_t", "graph")
	newExec  = result("hipGraphExec_t", "exec")
)

func (c *call) addGraph(g *graph) {
	c.newResource(&g.resource)
	c.graphs = append(c.graphs, g)
}

var makesGraph = effect{makes: aGraph, apply: func(c *call) { c.addGraph(&graph{}) }}

var clones = effect{makes: aClone, next: "hipGraphNodeFindInClone", apply: func(c *call) {
	clone := &graph{captured: c.graph.captured}
	clone.nodes = copyNodes(c.graph.nodes, clone)
	c.addGraph(clone)
}}

var instantiates = effect{makes: anExec, weight: 3, next: "hipGraphLaunch", apply: func(c *call) {
	r := newRehearsal()
	r.playNodes(c.graph.nodes)
	e := &instance{nodes: copyNodes(c.graph.nodes, nil), used: clock{}}
	e.autoFree = c.attribute == "hipGraphInstantiateFlagAutoFreeOnLaunch"
	c.graph.instantiated = true
	c.newResource(&e.resource)
	c.execs = append(c.execs, e)
}}

func (c *call) pickInstantiateFlags() prog.Expr {
	value := number(0)
	if c.chance("flagged", 50) {
		c.attribute = "hipGraphInstantiateFlag" + c.pick("flags", "AutoFreeOnLaunch", "AutoFreeOnLaunch", "UseNodePriority")
		c.note(c.attribute)
		value = constant(c.attribute)
	}
	c.store("the flags", value)
	return value
}

func instantiateFlags(c *call) {
	c.pass(c.pickInstantiateFlags())
	c.orElse("unknown flags", number(unknownOption))
}

func instantiateParams(c *call) {
	name := c.refer("hipGraphInstantiateParams", "params", field{"flags", c.pickInstantiateFlags()})
	c.orField("unknown flags", name, "flags", number(unknownOption))
	c.later(func() { c.observe("the result", fieldOf(name, "result_out")) })
}

func (e *instance) isUsable() bool { return !e.vague && areIntact(e.nodes) }

func theExec(c *call) {
	c.exec = choose(c, "exec", c.execs, (*instance).isUsable, anExec)
	c.use(&c.exec.resource, anExec)
}

func doomedExec(c *call) {
	c.exec = choose(c, "exec", c.execs, nil, anExec)
	c.use(&c.exec.resource, anExec)
	if !c.finished.covers(c.exec.used) {
		c.note("launched")
	}
}

var launches = effect{weight: 5, next: "check bytes", apply: func(c *call) {
	c.isCaptured()
	all := work{kind: childNode, child: c.exec.nodes}
	r := newRehearsal()
	r.unsure = c.unsure
	for _, n := range c.exec.nodes {
		if n.work.kind == allocNode && c.exec.autoFree {
			r.absent[n.work.to.buffer] = true
		}
	}
	if len(c.exec.nodes) > 0 {
		c.note(string(c.exec.nodes[len(c.exec.nodes)-1].work.kind))
	}
	r.play(all)
	c.enqueue(c.stream, c.precedesImplicitly(c.stream), append(all.uses(), c.exec.used)...)
	c.adopt(r)
}}

var uploads = effect{next: "hipGraphLaunch", apply: func(c *call) {
	c.isCaptured()
	c.enqueue(c.stream, c.precedes(c.stream), c.exec.used)
}}

func sameStructure(a, b []*node) bool {
	places := func(all []*node, n *node) (indices []int) {
		for _, needed := range n.needs {
			indices = append(indices, slices.Index(all, needed))
		}
		return indices
	}
	return slices.EqualFunc(a, b, func(x, y *node) bool {
		alike := x.work.kind == y.work.kind && x.work.direction == y.work.direction && x.work.driver == y.work.driver &&
			x.work.boxed == y.work.boxed
		return alike && slices.Equal(places(a, x), places(b, y)) && !x.disabled
	})
}

func updateSource(c *call) {
	alike := !c.chance("unlike", 25)
	c.graph = c.useGraph("graph", func(g *graph) bool {
		return g.isPlain() && !ownMemory(c.exec.nodes) && (!alike || sameStructure(c.exec.nodes, g.nodes))
	})
	c.refer("hipGraphNode_t", "culprit")
	observed("hipGraphExecUpdateResult", "the result")(c)
}

// updates gives an instantiated graph the work of a graph of the same structure. Its nodes keep their handles only
// where it is certain which goes with which.
var updates = effect{weight: 3, next: "hipGraphLaunch", apply: func(c *call) {
	e := c.exec
	newRehearsal().playNodes(c.graph.nodes)
	if !sameStructure(e.nodes, c.graph.nodes) {
		c.note("another structure")
		c.allowAnything()
		e.vague = true
		return
	}
	for i, n := range c.graph.nodes {
		e.nodes[i].work = n.work
		if e.nodes[i].original != n {
			e.nodes[i].original = nil
		}
	}
}}

// counted is an output that must be a number which the model has for a graph that no capture has made.
func counted(what string, count func(*call) int) param {
	return func(c *call) {
		answer := valueOf(c.refer("size_t", "count"))
		c.later(func() {
			if c.graph.captured {
				c.observe(what, answer)
				return
			}
			c.check(what, answer, prog.Equal, number(int64(count(c))))
		})
	}
}

var (
	nodeCount = counted("the number of nodes", func(c *call) int { return len(c.graph.nodes) })
	rootCount = counted("the number of roots", func(c *call) int {
		return len(filter(c.graph.nodes, func(n *node) bool { return len(n.needs) == 0 }))
	})
	edgeCount = counted("the number of edges", func(c *call) (edges int) {
		for _, n := range c.graph.nodes {
			edges += len(n.needs)
		}
		return edges
	})
	dependencyCount = counted("the number of dependencies", func(c *call) int { return len(c.node.needs) })
	dependentCount  = counted("the number of dependents", func(c *call) int {
		return len(filter(c.graph.nodes, func(n *node) bool { return slices.Contains(n.needs, c.node) }))
	})
)

// userObject counts the references that the program holds, and those that it has given to each graph.
type userObject struct {
	resource
	own   int64
	given map[*graph]int64
}

var makesUserObject = effect{makes: aUserObject, apply: func(c *call) {
	o := &userObject{own: c.arguments[3].N, given: map[*graph]int64{}}
	c.newResource(&o.resource)
	c.objects = append(c.objects, o)
	c.hostCallsUnknown = true // its destructor is the counting function, and may run at any time
}}

func destructor(c *call) {
	c.pass(heapOf(1), prog.Expr{Op: prog.CountingFunction})
	c.orElse("null destructor", null)
	c.pass(number(c.pickNumber("references", 1, 2, 3)))
	c.orElse("no references", number(0))
}

func oneReference(c *call) {
	c.object = choose(c, "object", c.objects, func(o *userObject) bool { return o.own > 0 }, aUserObject)
	c.use(&c.object.resource, aUserObject)
	c.pass(number(1))
	c.orElse("no references", number(0))
}

var (
	retainsObject  = effect{apply: func(c *call) { c.object.own++ }}
	releasesObject = effect{ends: aUserObject, apply: func(c *call) { c.object.own-- }}
	givesObject    = effect{apply: func(c *call) {
		c.object.given[c.graph]++
		if c.arguments[3].N == 1 {
			c.object.own--
		}
	}}
	takesObject = effect{apply: func(c *call) {
		require(c.object.given[c.graph] > 0)
		c.object.given[c.graph]--
	}}
)
