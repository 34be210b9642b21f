package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func graphCases() []definition {
	const size = hip.KiB
	return []definition{{
		id:     "graph/replay",
		claim:  "A captured fill runs only at hipGraphLaunch, even after hipGraphDestroy of the graph that was instantiated",
		source: hipTests + "graph/hipStreamEndCapture.cc",
		body: func(t *hip.T) {
			p := zeroed(t, size)
			s := capturing(t)
			t.MemsetAsync(p, 0xab, size, s)
			graph := t.StreamEndCapture(s)
			executable := t.GraphInstantiate(graph)
			t.EndSetup()
			t.CheckDeviceBytes(p, size.Of(0))
			t.GraphDestroy(graph)
			t.GraphLaunch(executable, s)
			t.StreamSynchronize(s)
			t.CheckDeviceBytes(p, size.Of(0xab))
		},
	}, {
		id:     "graph/host-function",
		claim:  "hipLaunchHostFunc can be captured, and its function then runs at each launch",
		source: changelog7 + "#hip-702-for-rocm-702",
		body: func(t *hip.T) {
			s := capturing(t)
			t.EndSetup()
			t.LaunchHostFunc(s)
			executable := t.GraphInstantiate(t.StreamEndCapture(s))
			t.Repeat(2, func() {
				t.GraphLaunch(executable, s)
				t.StreamSynchronize(s)
			})
			t.Check("the number of calls", t.HostCalls().Is(hip.Int(2)))
		},
	}, {
		id:     "graph/memory-nodes",
		claim:  "hipMallocAsync and hipFreeAsync in a capture become nodes of the graph",
		source: clrCommit + "eef47ca24a822b592e066cf965ce1192e4b28208",
		body: func(t *hip.T) {
			s := capturing(t)
			t.EndSetup()
			t.FreeAsync(t.NotNull(t.MallocAsync(size, s)), s)
			t.Check("the number of nodes", t.GraphGetNodes(t.StreamEndCapture(s)).Is(hip.Int(2)))
		},
	}, {
		id:     "graph/upload",
		claim:  "hipGraphUpload succeeds and does not run the graph",
		source: hipTests + "graph/hipGraphUpload.cc",
		body: func(t *hip.T) {
			p := zeroed(t, size)
			s := capturing(t)
			t.MemsetAsync(p, 0xab, size, s)
			executable := t.GraphInstantiate(t.StreamEndCapture(s))
			t.EndSetup()
			t.GraphUpload(executable, s)
			t.StreamSynchronize(s)
			t.CheckDeviceBytes(p, size.Of(0))
		},
	}, {
		id:     "graph/2d-fill-node",
		claim:  "A node from hipGraphAddMemsetNode sets a rectangle of 16-bit elements and nothing beside it, at each launch",
		source: hipTests + "graph/hipGraphAddMemsetNode.cc",
		body: func(t *hip.T) {
			p, graph := t.Malloc(4*hip.KiB), t.GraphCreate() // with room for an overrun, which must fault no GPU
			t.GraphAddMemsetNode(graph, p, pitch, 0x2a2a, 2, width/2, rows)
			executable := t.GraphInstantiate(graph)
			t.EndSetup()
			t.Repeat(3, func() {
				t.Memset(p, 0, pitch*rows)
				t.GraphLaunch(executable, hip.NullStream)
				t.DeviceSynchronize()
				t.CheckDeviceBytes(p, rectangle(0x2a)...)
			})
		},
	}, {
		id:     "graph/captured-memset",
		claim:  "A captured hipMemsetAsync clears all of its buffer at each hipGraphLaunch",
		source: github + "pytorch/pytorch/issues/197017",
		body: func(t *hip.T) {
			const size = 4100 * hip.Bytes
			p, s := zeroed(t, size), capturing(t)
			t.MemsetAsync(p, 0, size, s)
			executable := t.GraphInstantiate(t.StreamEndCapture(s))
			t.EndSetup()
			t.Repeat(10, func() {
				t.MemsetAsync(p, 0x33, size, s)
				t.GraphLaunch(executable, s)
				t.StreamSynchronize(s)
				t.CheckDeviceBytes(p, size.Of(0))
			})
		},
	}, {
		id:     "graph/module-launch",
		claim:  "A captured hipModuleLaunchKernel becomes one node, and runs only when the graph is launched",
		source: hipTests + "rtc/hipStreamCaptureRtc.cc",
		body: func(t *hip.T) {
			store, p := commonKernel(t, "store"), zeroed(t, intSize)
			s := capturing(t)
			t.EndSetup()
			t.ModuleLaunchKernel(store, hip.Launch{Stream: s, Buffer: hip.ArgumentBuffer(storeArgumentsSize, p, mark)})
			graph := t.StreamEndCapture(s)
			t.Check("the number of nodes", t.GraphGetNodes(graph).Is(hip.Int(1)))
			t.Check("the value before the launch", t.DeviceInt(p).Is(hip.Int(0)))
			t.GraphLaunch(t.GraphInstantiate(graph), s)
			checkStored(t, p, mark)
		},
	}, {
		id:     "graph/own-arguments",
		claim:  "Two graphs that launch one kernel each keep their own arguments at hipGraphLaunch",
		source: github + "ROCm/hip/issues/2550",
		body: func(t *hip.T) {
			store, p, s := commonKernel(t, "store"), zeroed(t, 2*intSize), t.StreamCreate()
			first := t.GraphInstantiate(capturedStore(t, store, s, hip.Arguments(p, mark)))
			second := t.GraphInstantiate(capturedStore(t, store, s, hip.Arguments(p.Plus(intSize), mark+1)))
			t.EndSetup()
			t.GraphLaunch(first, s)
			t.GraphLaunch(second, s)
			checkStored(t, p, mark)
			checkStored(t, p.Plus(intSize), mark+1)
		},
	}, {
		id:     "graph/update-arguments",
		claim:  "After hipGraphExecUpdate, a graph that has run gives its kernel the new arguments",
		source: hipTests + "graph/hipGraphExecUpdate.cc",
		body: func(t *hip.T) {
			store, p, s := commonKernel(t, "store"), zeroed(t, intSize), t.StreamCreate()
			executable := t.GraphInstantiate(capturedStore(t, store, s, hip.Arguments(p, mark)))
			t.GraphLaunch(executable, s)
			checkStored(t, p, mark)
			changed := capturedStore(t, store, s, hip.Arguments(p, mark+1))
			t.EndSetup()
			t.GraphExecUpdate(executable, changed)
			t.GraphLaunch(executable, s)
			checkStored(t, p, mark+1)
		},
	}}
}

// capturedStore returns a graph that holds one launch of a kernel.
func capturedStore(t *hip.T, store hip.Function, s hip.Stream, arguments hip.Pointer) hip.Graph {
	t.StreamBeginCapture(s, hip.StreamCaptureModeGlobal)
	t.ModuleLaunchKernel(store, hip.Launch{Stream: s, Arguments: arguments})
	graph := t.StreamEndCapture(s)
	t.Check("the number of nodes", t.GraphGetNodes(graph).Is(hip.Int(1)))
	return graph
}
