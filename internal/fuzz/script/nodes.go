package script

import (
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// This file has the params and effects of the functions that add, change and read the nodes of graphs.

func (g *graph) namedNodes() []*node {
	return filter(g.nodes, func(n *node) bool { return n.key != "" })
}

func (c *call) pickDependencies() {
	named := c.graph.namedNodes()
	switch c.pick("after", "all", "all", "all", "all", "none", "one") {
	case "all":
		c.nodes = filter(named, func(n *node) bool {
			return !slices.ContainsFunc(named, func(later *node) bool { return slices.Contains(later.needs, n) })
		})
	case "one":
		if len(named) > 0 {
			c.nodes = []*node{choose(c, "dependency", named, nil)}
		}
	}
	c.nodes = c.nodes[:min(len(c.nodes), prog.MaxWords)]
	var handles []prog.Expr
	for _, n := range c.nodes {
		handles = append(handles, n.handle)
	}
	if len(handles) == 0 {
		c.pass(null)
		return
	}
	c.pass(words(handles...))
	c.orElse("null dependencies", null)
}

func dependencyTotal(c *call) { c.pass(number(int64(len(c.nodes)))) }

// newNode passes the first four arguments of a function that adds a node.
func newNode(c *call) {
	c.result = c.refer("hipGraphNode_t", "node")
	theGraph(c)
	c.pickDependencies()
	dependencyTotal(c)
}

func captureDependencies(c *call) {
	c.pickDependencies()
	c.pass(null)
	dependencyTotal(c)
}

func adds(of kind) effect {
	return effect{makes: of, weight: 1, next: "hipGraphInstantiate", apply: func(c *call) {
		c.work.kind = of
		c.prepare()
		if of == allocNode {
			c.addGraphBuffer(c.graph)
		}
		n := &node{graph: c.graph, work: c.work, needs: c.nodes}
		c.newResource(&n.resource)
		c.graph.nodes = append(c.graph.nodes, n)
	}}
}

// addGraphBuffer adds memory that exists from the launch of a graph on, and makes its allocation the call's work.
func (c *call) addGraphBuffer(g *graph) {
	c.addBuffer(graphMemory)
	c.buffer.graph, c.buffer.absent = g, true
	c.leaked = c.leaked || c.size >= largeSize // the device may keep a graph's memory
	c.work = work{kind: allocNode, to: region{buffer: c.buffer}}
}

func allocationParams(c *call) {
	c.size = c.pickNumber("size", usualSizes...)
	name := c.storeStruct("hipMemAllocNodeParams", append(onDevice("poolProps."),
		field{"poolProps.allocType", constant("hipMemAllocationTypePinned")}, field{"bytesize", number(c.size)})...)
	c.orField("no bytes", name, "bytesize", number(0))
	c.orField("unknown device", name, "poolProps.location.id", number(unknownDevice))
	c.store("dptr", fieldOf(name, "dptr"))
	c.later(func() { c.buffer.handle = fieldOf(name, "dptr") })
}

// graphBytes is the answer of a counter of the graphs' memory, which must count what they have allocated.
func graphBytes(c *call) {
	answer := valueOf(c.refer("uint64_t", "answer"))
	c.later(func() {
		var allocated int64
		for _, b := range c.buffers {
			if b.kind == graphMemory && !b.dead && !b.absent {
				allocated += b.size
			}
		}
		if allocated > 0 && strings.HasSuffix(c.attribute, "Current") {
			c.check(c.attribute, answer, prog.AtLeast, number(allocated))
		}
	})
}

func currentContext(c *call) {
	context := c.variable("hipCtx_t", "context")
	c.pass(valueOf(context))
	c.prelude = func() { c.help("hipCtxGetCurrent", success, addressOf(context)) }
}

func graphAllocation(c *call) {
	b := choose(c, "memory", c.buffers, func(b *buffer) bool {
		frees := func(n *node) bool { return n.work.kind == freeNode && n.work.to.buffer == b }
		return b.graph == c.graph && !slices.ContainsFunc(c.graph.nodes, frees)
	}, allocNode)
	c.work.to.buffer = b
	c.use(&b.resource, "pointer")
	c.store("the pointer", b.handle)
}

func hostParams(c *call) {
	name := c.refer("hipHostNodeParams", "params", field{"fn", prog.Expr{Op: prog.CountingFunction}})
	c.orField("null function", name, "fn", null)
}

func nodeEvent(c *call) {
	theEvent(c)
	require(c.event.capture == nil)
	c.work.event = c.event
	c.store("the event", c.event.handle)
	c.later(func() { c.event.inGraph = true })
}

// childGraph passes a graph without children of its own, which for an update has the structure of the present child.
func childGraph(c *call) {
	child := c.useGraph("child", func(g *graph) bool {
		nested := slices.ContainsFunc(g.nodes, func(n *node) bool { return n.work.kind == childNode })
		return g != c.graph && g.isPlain() && !nested && (c.exec == nil || sameStructure(c.node.work.child, g.nodes))
	}, aGraph, aClone)
	c.work.child = copyNodes(child.nodes, nil)
}

func (w *world) usableNodes() []*node {
	var all []*node
	for _, g := range filter(w.graphs, (*graph).isUsable) {
		all = append(all, g.namedNodes()...)
	}
	return all
}

// isOneOf leaves out the copies of the driver interface, which the getters and setters of other copies do not take.
func (n *node) isOneOf(kinds []kind) bool {
	return slices.Contains(kinds, n.work.kind) && !n.work.driver
}

// theNode passes a node of one of some kinds, or of any.
func theNode(kinds ...kind) param {
	return func(c *call) {
		lacks := kinds
		if len(kinds) == 0 {
			lacks = workNodes
		}
		fits := func(n *node) bool { return len(kinds) == 0 || n.isOneOf(kinds) }
		c.node = choose(c, "node", c.usableNodes(), fits, lacks...)
		c.graph = c.node.graph
		c.use(&c.node.resource, "node")
		c.note(string(c.node.work.kind))
	}
}

// execNode passes an instantiated graph and a node of its original. The call's node is the instantiated copy.
func execNode(kinds ...kind) param {
	return func(c *call) {
		usable := c.usableNodes()
		fits := func(n *node) bool { return n.isOneOf(kinds) && slices.Contains(usable, n.original) }
		lacks := kinds
		if slices.ContainsFunc(usable, func(n *node) bool { return n.isOneOf(kinds) }) {
			lacks = []kind{anExec}
		}
		hasNode := func(e *instance) bool { return e.isUsable() && slices.ContainsFunc(e.nodes, fits) }
		c.exec = choose(c, "exec", c.execs, hasNode, lacks...)
		c.use(&c.exec.resource, anExec)
		var originals []*node
		for _, n := range filter(c.exec.nodes, fits) {
			originals = append(originals, n.original)
		}
		original := choose(c, "node", originals, nil)
		c.use(&original.resource, "node")
		c.node = c.exec.nodes[slices.IndexFunc(c.exec.nodes, func(n *node) bool { return n.original == original })]
		c.subject = &c.node.resource
	}
}

func changeNode(c *call) {
	c.work.kind = c.node.work.kind
	c.prepare()
	c.node.work = c.work
	c.node.settings = nil
}

var (
	changesNode     = effect{weight: 1, next: "hipGraphExecUpdate", apply: changeNode}
	changesExecNode = effect{weight: 2, next: "hipGraphLaunch", apply: changeNode}
	switchesNode    = effect{weight: 2, next: "hipGraphLaunch", apply: func(c *call) {
		c.node.disabled = c.arguments[2].N == 0
	}}
)

func enabled(c *call) {
	answer := valueOf(c.refer("unsigned", "enabled"))
	expected := number(1)
	if c.node.disabled {
		expected = number(0)
	}
	c.later(func() { c.check("whether the node is enabled", answer, prog.Equal, expected) })
}

func nodeType(c *call) {
	answer := valueOf(c.refer("hipGraphNodeType", "type"))
	c.later(func() { c.check("the type", answer, prog.Equal, constant(string(c.node.work.kind))) })
}

var endsNode = effect{apply: func(c *call) {
	require(c.graph.isPlain())
	isOther := func(n *node) bool { return n != c.node }
	c.graph.nodes = filter(c.graph.nodes, isOther)
	for _, n := range c.graph.nodes {
		n.needs = filter(n.needs, isOther)
	}
}}

// edge passes a graph and an edge from an earlier node to a later one, which it has or lacks.
func edge(exists bool) param {
	return func(c *call) {
		sources := func(to *node) []*node {
			earlier := to.graph.nodes[:slices.Index(to.graph.nodes, to)]
			return filter(earlier, func(n *node) bool { return n.key != "" && slices.Contains(to.needs, n) == exists })
		}
		fits := func(n *node) bool { return n.graph.isPlain() && len(sources(n)) > 0 }
		c.node = choose(c, "to", c.usableNodes(), fits, workNodes...)
		c.nodes = []*node{choose(c, "from", sources(c.node), nil)}
		c.use(&c.node.graph.resource, aGraph)
		c.pass(words(c.nodes[0].handle))
		c.orElse("null sources", null)
		c.orElse("an edge from a node to itself", words(c.node.handle))
		c.pass(words(c.node.handle), number(1))
	}
}

var (
	addsEdge    = effect{apply: func(c *call) { c.node.needs = slices.Concat(c.node.needs, c.nodes) }}
	removesEdge = effect{apply: func(c *call) {
		c.node.needs = filter(c.node.needs, func(n *node) bool { return n != c.nodes[0] })
	}}
)

func clonedNode(c *call) {
	usable := c.usableNodes()
	fits := func(n *node) bool { return n.key == "" && slices.Contains(usable, n.original) }
	clone := choose(c, "clone", c.graphs, func(g *graph) bool {
		return g.isUsable() && slices.ContainsFunc(g.nodes, fits)
	}, aClone)
	unnamed := filter(clone.nodes, fits)
	c.node = unnamed[c.pickNumber("node", 0, int64(len(unnamed)-1))]
	c.use(&c.node.original.resource, "node")
	c.use(&clone.resource, aClone)
}

// listedNodes asks for the number of nodes, or for the only node of a graph whose handle the program lacks.
func listedNodes(c *call) {
	nodes := c.graph.nodes
	if len(nodes) != 1 || nodes[0].key != "" || nodes[0].work.shape.isEmpty() || nodes[0].work.child != nil {
		c.pass(null)
		nodeCount(c)
		return
	}
	c.node = nodes[0]
	c.result = c.variable("hipGraphNode_t", "node")
	c.pass(addressOf(c.result))
	count := valueOf(c.refer("size_t", "count", field{"", number(1)}))
	c.later(func() { c.after = append(c.after, comparison(prog.Need, "one node", count, prog.Equal, number(1))) })
}

// namesNode gives the program the handle of the call's node, if it has one.
var namesNode = effect{weight: 1, apply: func(c *call) {
	if c.node != nil {
		c.newResource(&c.node.resource)
	}
}}
