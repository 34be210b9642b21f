package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

// nodeCases are about the work that the nodes of a graph do.
func nodeCases() []definition {
	const size = pitch * rows
	return []definition{{
		id:     "node/fill-and-copy",
		claim:  "Nodes from hipGraphAddMemsetNode and hipGraphAddMemcpyNode1D fill and copy device memory",
		source: hipTests + "graph/hipGraphAddMemcpyNode1D.cc",
		body: func(t *hip.T) {
			set, to, from := zeroed(t, size), zeroed(t, size), filled(t, 2, size)
			t.EndSetup()
			graph := t.GraphCreate()
			t.GraphAddMemsetNode(graph, set, size, 1, 1, size, 1)
			t.GraphAddMemcpyNode1D(graph, to, from, size, hip.MemcpyDeviceToDevice)
			runGraph(t, t.GraphInstantiate(graph))
			t.CheckDeviceBytes(set, size.Of(1))
			t.CheckDeviceBytes(to, size.Of(2))
		},
	}, {
		id:     "node/fill-pinned",
		claim:  "A node from hipGraphAddMemsetNode sets pinned memory at each hipGraphLaunch, and not before",
		source: hipTests + "graph/hipGraphAddMemsetNode.cc",
		found:  true,
		body: func(t *hip.T) {
			p, graph := zeroedPinned(t), t.GraphCreate()
			t.GraphAddMemsetNode(graph, p, size, 0x2a, 1, size, 1)
			t.EndSetup()
			executable := t.GraphInstantiate(graph)
			t.Repeat(2, func() {
				t.CheckBytes(p, size.Of(0))
				runGraph(t, executable)
				t.CheckBytes(p, size.Of(0x2a))
				t.Fill(p, 0, size)
			})
		},
	}, {
		id:     "node/2d-host-copy",
		claim:  "A node from hipGraphAddMemcpyNode copies a rectangle within the C heap, and nothing beside it",
		source: hipTests + "graph/hipGraphAddMemcpyNode.cc",
		found:  true,
		body: func(t *hip.T) {
			to, from, graph := t.Heap(size), t.Heap(size), t.GraphCreate()
			t.Fill(from, 0x2a, size)
			t.EndSetup()
			t.GraphAddMemcpyNode(graph, rectangleBetween(to, from), hip.MemcpyHostToHost)
			runGraph(t, t.GraphInstantiate(graph))
			t.CheckBytes(to, rectangle(0x2a)...)
		},
	}, {
		id:     "node/pinned-to-heap",
		claim:  "hipGraphAddMemcpyNode1D takes a copy of the kind HostToHost from pinned memory to the C heap",
		source: hipTests + "graph/hipGraphAddMemcpyNode1D.cc",
		found:  true,
		body: func(t *hip.T) {
			to, from, graph := t.Heap(size), zeroedPinned(t), t.GraphCreate()
			t.Fill(from, 0x2a, size)
			t.EndSetup()
			t.GraphAddMemcpyNode1D(graph, to, from, size, hip.MemcpyHostToHost)
			runGraph(t, t.GraphInstantiate(graph))
			t.CheckBytes(to, size.Of(0x2a))
		},
	}, {
		id:     "node/read-1d-copy",
		claim:  "hipGraphMemcpyNodeGetParams describes a copy that hipGraphAddMemcpyNode1D added",
		source: hipTests + "graph/hipGraphMemcpyNodeGetParams.cc",
		found:  true,
		body: func(t *hip.T) {
			to, from := t.Malloc(size), t.Malloc(size)
			node := t.GraphAddMemcpyNode1D(t.GraphCreate(), to, from, size, hip.MemcpyDeviceToDevice)
			t.EndSetup()
			target, bytes := t.GraphMemcpyNodeGetParams(node)
			t.Check("the target", target.Is(to))
			t.Check("the width", bytes.Is(size))
		},
	}, {
		id:     "node/copy-pinned",
		claim:  "hipGraphExecMemcpyNodeSetParams does not itself run a copy within pinned memory",
		source: hipTests + "graph/hipGraphExecMemcpyNodeSetParams.cc",
		found:  true,
		body: func(t *hip.T) {
			to, from, graph := zeroedPinned(t), zeroedPinned(t), t.GraphCreate()
			t.Fill(from, 0x2a, size)
			node := t.GraphAddMemcpyNode(graph, rowBetween(to, from, size), hip.MemcpyDefault)
			executable := t.GraphInstantiate(graph)
			t.EndSetup()
			t.GraphExecMemcpyNodeSetParams(executable, node, rowBetween(to, from, size), hip.MemcpyDefault)
			t.DeviceSynchronize()
			t.CheckBytes(to, size.Of(0))
			runGraph(t, executable)
			t.CheckBytes(to, size.Of(0x2a))
		},
	}, {
		id:     "node/copy-to-managed",
		claim:  "A node from hipGraphAddMemcpyNode copies a row to managed memory at each hipGraphLaunch",
		source: hipTests + "graph/hipGraphAddMemcpyNode.cc",
		found:  true,
		body: func(t *hip.T) {
			to, from, graph := t.MallocManaged(size), t.Malloc(size), t.GraphCreate()
			t.GraphAddMemcpyNode(graph, rowBetween(to, from, size), hip.MemcpyDeviceToDevice)
			t.EndSetup()
			executable := t.GraphInstantiate(graph)
			for _, value := range []byte{1, 2} { // a copy that the runtime started too early can pass for one launch
				t.Memset(from, value, size)
				t.DeviceSynchronize()
				runGraph(t, executable)
				t.CheckBytes(to, size.Of(value))
			}
		},
	}, {
		id:     "graph/captured-2d-copy",
		claim:  "hipGraphLaunch runs a captured fill and then a captured hipMemcpy2DAsync of a row of managed memory",
		source: hipTests + "graph/hipStreamBeginCapture.cc",
		found:  true,
		body: func(t *hip.T) {
			to, from := zeroed(t, 2*size), t.MallocManaged(size)
			t.Fill(from, 0x2a, size)
			s := capturing(t)
			t.MemsetAsync(to, 1, 2*size, s)
			t.EndSetup()
			t.Memcpy2DAsync(rowBetween(to, from, size), hip.MemcpyDeviceToDevice, s)
			executable := t.GraphInstantiate(t.StreamEndCapture(s))
			t.Repeat(2, func() { // a copy that the runtime started too early can pass for one launch
				runGraph(t, executable)
				t.CheckDeviceBytes(to, size.Of(0x2a), size.Of(1))
			})
		},
	}}
}

// runGraph launches a graph and waits for it.
func runGraph(t *hip.T, executable hip.GraphExec) {
	t.GraphLaunch(executable, hip.NullStream)
	t.DeviceSynchronize()
}

// filled returns device memory that holds a value.
func filled(t *hip.T, value byte, size hip.Int) hip.Pointer {
	p := t.Malloc(size)
	t.Memset(p, value, size)
	t.DeviceSynchronize()
	return p
}
