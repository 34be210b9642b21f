package hip

// GraphGetNodes is hipGraphGetNodes, for the number of nodes.
func (t *T) GraphGetNodes(g Graph) Value {
	return t.query("hipGraphGetNodes", "size_t", "nodes", g, Null)
}

// GraphInstantiate is hipGraphInstantiateWithFlags without flags: the one form that all runtimes share.
func (t *T) GraphInstantiate(g Graph) GraphExec {
	return GraphExec{t.create("hipGraphInstantiateWithFlags", "hipGraphExec_t", "executable", g, Int(0))}
}

// GraphLaunch is hipGraphLaunch.
func (t *T) GraphLaunch(g GraphExec, s Stream) { t.call("hipGraphLaunch", g, s) }

// GraphUpload is hipGraphUpload.
func (t *T) GraphUpload(g GraphExec, s Stream) { t.call("hipGraphUpload", g, s) }

// GraphDestroy is hipGraphDestroy.
func (t *T) GraphDestroy(g Graph) { t.call("hipGraphDestroy", g) }

// GraphCreate is hipGraphCreate.
func (t *T) GraphCreate() Graph {
	return Graph{t.create("hipGraphCreate", "hipGraph_t", "graph", Int(0))}
}

// GraphAddMemsetNode is hipGraphAddMemsetNode without dependencies. The width counts elements.
func (t *T) GraphAddMemsetNode(g Graph, p Pointer, pitch, value, elementSize, width, height Int) Node {
	fill := t.variable("hipMemsetParams", "fill", field{"dst", p}, field{"pitch", pitch}, field{"value", value},
		field{"elementSize", elementSize}, field{"width", width}, field{"height", height})
	return t.addNode("hipGraphAddMemsetNode", g, fill)
}

// GraphExecUpdate is hipGraphExecUpdate, for its status alone.
func (t *T) GraphExecUpdate(executable GraphExec, g Graph) {
	node := t.variable("hipGraphNode_t", "node")
	t.query("hipGraphExecUpdate", "hipGraphExecUpdateResult", "update", executable, g, node)
}

// GraphInstantiateWithoutLog is hipGraphInstantiate itself.
func (t *T) GraphInstantiateWithoutLog(g Graph) GraphExec {
	return GraphExec{t.create("hipGraphInstantiate", "hipGraphExec_t", "executable", g, Null, Null, Int(0))}
}

// addNode calls a function that adds a node without dependencies.
func (t *T) addNode(function string, g Graph, rest ...Operand) Node {
	return Node{t.create(function, "hipGraphNode_t", "node", append([]Operand{g, Null, Int(0)}, rest...)...)}
}

// GraphAddMemcpyNode1D is hipGraphAddMemcpyNode1D without dependencies.
func (t *T) GraphAddMemcpyNode1D(g Graph, to, from Pointer, size Int, kind Constant) Node {
	return t.addNode("hipGraphAddMemcpyNode1D", g, to, from, size, kind)
}

// GraphAddMemcpyNode is hipGraphAddMemcpyNode without dependencies.
func (t *T) GraphAddMemcpyNode(g Graph, r Rectangle, kind Constant) Node {
	return t.addNode("hipGraphAddMemcpyNode", g, t.copyParams(r, kind))
}

// DrvGraphAddMemcpyNode is hipDrvGraphAddMemcpyNode within the device, in the current context and without dependencies.
func (t *T) DrvGraphAddMemcpyNode(g Graph, r Rectangle) Node {
	context := t.create("hipCtxGetCurrent", "hipCtx_t", "context")
	return t.addNode("hipDrvGraphAddMemcpyNode", g, t.driverCopyParams(r), context)
}

// GraphClone is hipGraphClone.
func (t *T) GraphClone(g Graph) Graph {
	return Graph{t.create("hipGraphClone", "hipGraph_t", "clone", g)}
}

// GraphAddChildGraphNode is hipGraphAddChildGraphNode without dependencies.
func (t *T) GraphAddChildGraphNode(g, child Graph) Node {
	return t.addNode("hipGraphAddChildGraphNode", g, child)
}

// GraphExecMemcpyNodeSetParams is hipGraphExecMemcpyNodeSetParams.
func (t *T) GraphExecMemcpyNodeSetParams(executable GraphExec, n Node, r Rectangle, kind Constant) {
	t.call("hipGraphExecMemcpyNodeSetParams", executable, n, t.copyParams(r, kind))
}

// GraphExecMemcpyNodeSetParams1D is hipGraphExecMemcpyNodeSetParams1D.
func (t *T) GraphExecMemcpyNodeSetParams1D(executable GraphExec, n Node, to, from Pointer, size Int, kind Constant) {
	t.call("hipGraphExecMemcpyNodeSetParams1D", executable, n, to, from, size, kind)
}

// GraphExecChildGraphNodeSetParams is hipGraphExecChildGraphNodeSetParams.
func (t *T) GraphExecChildGraphNodeSetParams(executable GraphExec, n Node, child Graph) {
	t.call("hipGraphExecChildGraphNodeSetParams", executable, n, child)
}

// GraphMemcpyNodeGetParams is hipGraphMemcpyNodeGetParams, for the target and the width of the copy.
func (t *T) GraphMemcpyNodeGetParams(n Node) (to Pointer, width Value) {
	found := t.variable("hipMemcpy3DParms", "copy")
	t.call("hipGraphMemcpyNodeGetParams", n, found)
	return Pointer{found.get("dstPtr.ptr")}, found.get("extent.width")
}
