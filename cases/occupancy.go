package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

func occupancyCases() []definition {
	return []definition{{
		id:     "occupancy/active-blocks",
		claim:  "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor gives blocks that fit, also with all the shared memory",
		source: hipTests + "occupancy/hipModuleOccupancyMaxActiveBlocksPerMultiprocessor.cc",
		body: func(t *hip.T) {
			const threads = 256
			store := commonKernel(t, "store")
			limit := t.DeviceGetAttribute(hip.DeviceAttributeMaxThreadsPerMultiProcessor)
			shared := t.DeviceGetAttribute(hip.DeviceAttributeMaxSharedMemoryPerBlock)
			t.EndSetup()
			for _, bytes := range []hip.Operand{hip.Int(0), shared} {
				blocks := t.ModuleOccupancyMaxActiveBlocks(store, threads, bytes)
				t.Check("the number of blocks", blocks.AtLeast(hip.Int(1)))
				t.Check("the number of their threads", blocks.Times(threads).AtMost(limit))
			}
		},
	}, {
		id:     "occupancy/block-size",
		claim:  "hipModuleOccupancyMaxPotentialBlockSize suggests a grid, and a block that the device allows",
		source: hipTests + "occupancy/hipModuleOccupancyMaxPotentialBlockSize.cc",
		body: func(t *hip.T) {
			store, limit := commonKernel(t, "store"), t.DeviceGetAttribute(hip.DeviceAttributeMaxThreadsPerBlock)
			t.EndSetup()
			grid, block := t.ModuleOccupancyMaxPotentialBlockSize(store)
			t.Check("the grid", grid.AtLeast(hip.Int(1)))
			t.Check("the block", block.AtLeast(hip.Int(1)))
			t.Check("the block", block.AtMost(limit))
		},
	}}
}
