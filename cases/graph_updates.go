package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

// updateCases are about changing a graph, or one that is instantiated.
func updateCases() []definition {
	const size = pitch * rows
	return []definition{{
		id:     "node/update-driver-copy",
		claim:  "hipGraphExecUpdate takes a graph with a node from hipDrvGraphAddMemcpyNode",
		source: hipTests + "graph/hipGraphExecUpdate.cc",
		found:  true,
		body: func(t *hip.T) {
			to, from, graph := zeroed(t, size), filled(t, 0x2a, size), t.GraphCreate()
			t.DrvGraphAddMemcpyNode(graph, rectangleBetween(to, from))
			executable := t.GraphInstantiate(graph)
			t.EndSetup()
			t.GraphExecUpdate(executable, graph)
			runGraph(t, executable)
			t.CheckDeviceBytes(to, rectangle(0x2a)...)
		},
	}, {
		id:     "node/change-target-to-pinned",
		claim:  "hipGraphExecMemcpyNodeSetParams1D moves the target of a copy from the C heap to pinned memory",
		source: hipTests + "graph/hipGraphExecMemcpyNodeSetParams1D.cc",
		found:  true,
		body: func(t *hip.T) {
			from, to, graph := filled(t, 0x2a, size), zeroedPinned(t), t.GraphCreate()
			node := t.GraphAddMemcpyNode1D(graph, t.Heap(size), from, size, hip.MemcpyDeviceToHost)
			executable := t.GraphInstantiate(graph)
			t.EndSetup()
			t.GraphExecMemcpyNodeSetParams1D(executable, node, to, from, size, hip.MemcpyDeviceToHost)
			runGraph(t, executable)
			t.CheckBytes(to, size.Of(0x2a))
		},
	}, {
		id:     "node/change-child-of-clone",
		claim:  "hipGraphExecChildGraphNodeSetParams takes the graph from which the parent was cloned",
		source: hipTests + "graph/hipGraphExecChildGraphNodeSetParams.cc",
		found:  true,
		body: func(t *hip.T) {
			child := t.GraphCreate()
			graph := t.GraphClone(child)
			t.GraphAddMemsetNode(child, t.Malloc(size), size, 1, 1, size, 1)
			node := t.GraphAddChildGraphNode(graph, child)
			executable := t.GraphInstantiate(graph)
			t.EndSetup()
			t.GraphExecChildGraphNodeSetParams(executable, node, child)
		},
	}, {
		id:     "graph/update-2d-fill",
		claim:  "hipGraphExecUpdate takes the unchanged graph from which a fill of a rectangle was instantiated",
		source: hipTests + "graph/hipGraphExecUpdate.cc",
		found:  true,
		body: func(t *hip.T) {
			p, graph := t.Malloc(size), t.GraphCreate()
			t.GraphAddMemsetNode(graph, p, pitch, 0x2a, 1, width, rows)
			executable := t.GraphInstantiate(graph)
			t.EndSetup()
			t.GraphExecUpdate(executable, graph)
		},
	}}
}
