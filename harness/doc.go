// Package harness measures: it plans cells from matrix.toml, gets their
// runtimes, runs the cases in each, and journals what it finds.
//
//	report, err := harness.Run(ctx, harness.Params{
//		Selection: harness.Selection{GPUs: []string{"virtual:gfx90a"}, Cases: []string{"async/*"}},
//		Store:     results.Store{Dir: "hipmatrix-store"},
//	})
//
// It needs Linux on x86-64, and hipmatrix-probe from the same source beside the
// program or on the search path. A ROCm bug is a result and never an error.
// An error is either about the input, or a [RigError].
package harness
