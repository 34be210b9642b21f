package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/internal/selection"
	"github.com/hipmatrix/hipmatrix/results"
)

// selectFlags are the flags that choose releases, GPUs and cases.
type selectFlags struct {
	config                  string
	sets, rocm, gpus, cases []string
}

// addSelectFlags adds --config, --set, --rocm, --gpu and --case.
func addSelectFlags(command *cobra.Command) *selectFlags {
	s, flags := &selectFlags{}, command.Flags()
	flags.StringVar(&s.config, "config", "", "the configuration `FILE` (default ./matrix.toml, else the built-in one)")
	flags.StringSliceVar(&s.sets, "set", nil, "a `NAME`d set of releases and virtual GPUs; repeatable")
	flags.StringSliceVar(&s.rocm, "rocm", nil, "only this `RELEASE`, X.Y for every patch; repeatable")
	flags.StringSliceVar(&s.gpus, "gpu", nil, "a GPU's `NAME`, such as gfx90a, virtual:gfx1101+vmm-fails or cuda; repeatable")
	flags.StringSliceVar(&s.cases, "case", nil, "only cases that match this `GLOB`; repeatable")
	return s
}

// narrow returns the selected part of a matrix: all of it if nothing is selected.
func (s *selectFlags) narrow(m *results.Matrix) (*results.Matrix, error) {
	var ids, names []string
	for _, definition := range m.Cases {
		ids = append(ids, definition.ID)
	}
	for _, cell := range m.Cells {
		names = append(names, cell.GPU)
	}
	ids, err := selection.Cases(s.cases, ids)
	if err != nil {
		return nil, err
	}
	releases, err := selection.Releases(s.rocm, m.Releases())
	if err != nil {
		return nil, err
	}
	if names, err = selection.GPUs(s.gpus, names); err != nil {
		return nil, err
	}
	return m.Filter(func(id string) bool { return slices.Contains(ids, id) }, func(cell results.Cell) bool {
		return slices.Contains(names, cell.GPU) && (cell.Runtime == results.CUDA || slices.Contains(releases, cell.ROCm))
	}), nil
}
