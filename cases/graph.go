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
	}}
}
