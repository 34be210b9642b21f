package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/results"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// selectFlags are the flags that choose releases, GPUs and cases.
type selectFlags struct {
	config, shard                     string
	sets, rocm, gpus, cases, variants []string
	// systems is only for the commands that read results: a run measures the system that it is on.
	systems []string
}

// addSelectFlags adds --config, --set, --rocm, --gpu, --case and --variant.
func addSelectFlags(command *cobra.Command) *selectFlags {
	s, flags := &selectFlags{}, command.Flags()
	configFlag(command, &s.config)
	flags.StringSliceVar(&s.sets, "set", nil, "use the set of releases called `NAME`, such as quick; repeatable")
	flags.StringSliceVar(&s.rocm, "rocm", nil, "use only this `RELEASE`; 6.4 means every 6.4.x; repeatable")
	flags.StringSliceVar(&s.gpus, "gpu", nil,
		"use the GPU called `NAME`, such as gfx90a, virtual:gfx1101 or cuda; repeatable")
	flags.StringSliceVar(&s.cases, "case", nil, "use only the cases that match `GLOB`, such as 'async/*'; repeatable")
	flags.StringSliceVar(&s.variants, "variant", nil,
		"use only the variant called `NAME`; none means the cells without one; repeatable")
	return s
}

// addReadFlags adds the flags of addSelectFlags and --os.
func addReadFlags(command *cobra.Command) *selectFlags {
	s := addSelectFlags(command)
	s.addSystemFlag(command)
	return s
}

func (s *selectFlags) addSystemFlag(command *cobra.Command) {
	command.Flags().StringSliceVar(&s.systems, "os", nil, "use only the results from this `SYSTEM`: linux or windows")
}

func configFlag(command *cobra.Command, path *string) {
	command.Flags().StringVar(path, "config", "",
		"read the configuration from `FILE` (default: ./matrix.toml if it exists)")
}

// selection returns what the flags choose to measure.
func (s *selectFlags) selection() harness.Selection {
	return harness.Selection{Config: s.config, Sets: s.sets, ROCm: s.rocm, GPUs: s.gpus, Cases: s.cases, Variants: s.variants, Shard: s.shard}
}

// whole reports whether nothing is selected.
func (s *selectFlags) whole() bool {
	return len(slices.Concat(s.sets, s.rocm, s.gpus, s.cases, s.variants, s.systems)) == 0
}

// narrow returns the selected part of a matrix: all of it if nothing is selected.
func (s *selectFlags) narrow(m *results.Matrix) (*results.Matrix, error) {
	var ids, gpus, variants, systems []string
	for _, definition := range m.Cases {
		ids = append(ids, definition.ID)
	}
	for _, cell := range m.Cells {
		gpus, variants = append(gpus, cell.GPU), append(variants, cmp.Or(cell.Variant, selection.Plain))
		systems = append(systems, cell.OS.String())
	}
	ids, idsErr := selection.Cases(s.cases, ids)
	releases, releasesErr := selection.Releases(s.rocm, m.Releases())
	gpus, gpusErr := selection.GPUs(storedGPUNames(s.gpus), gpus)
	variants, variantsErr := selection.Variants(s.variants, variants)
	systems, systemsErr := selection.Systems(s.systems, systems)
	inSets, setsErr := s.setMembers()
	if err := cmp.Or(idsErr, releasesErr, gpusErr, variantsErr, systemsErr, setsErr); err != nil {
		return nil, err
	}
	chosen := map[results.Cell]bool{}
	for _, state := range m.Cells {
		cell := state.Cell
		chosen[cell] = slices.Contains(gpus, cell.GPU) && slices.Contains(systems, cell.OS.String()) &&
			slices.Contains(variants, cmp.Or(cell.Variant, selection.Plain)) &&
			(cell.Runtime == results.CUDA || slices.Contains(releases, cell.ROCm) && inSets(cell))
	}
	narrowed := m.Filter(
		func(id string) bool { return slices.Contains(ids, id) },
		func(cell results.Cell) bool { return chosen[cell] })
	if len(narrowed.Results) == 0 && len(m.Results) > 0 {
		return nil, errors.New("no result matches the whole selection, though each part of it matches some: " +
			"`hipmatrix run` with the same flags measures it")
	}
	return narrowed, nil
}

// storedGPUNames spells virtual GPUs as results do, which leave the default kernel interface out.
func storedGPUNames(names []string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		if spec, err := virtualgpu.Parse(selection.GPUName(name)); err == nil && strings.Contains(name, "+") {
			names[i] = spec.String()
		}
	}
	return names
}

// setMembers returns a test for the cells that --set selects: its builds of its
// releases, on physical GPUs and on the virtual ones that it names.
func (s *selectFlags) setMembers() (func(results.Cell) bool, error) {
	if len(s.sets) == 0 {
		return func(results.Cell) bool { return true }, nil
	}
	outline, err := harness.Plan(harness.Selection{Config: s.config, Sets: s.sets})
	if err != nil {
		return nil, err
	}
	return func(cell results.Cell) bool {
		return slices.ContainsFunc(outline.Cells, func(planned harness.PlannedCell) bool {
			onGPU := len(s.gpus) > 0 || cell.Device == results.Physical || cell.GPU == planned.GPU
			return planned.ROCm == cell.ROCm && planned.Build == cell.Build && onGPU
		})
	}, nil
}
