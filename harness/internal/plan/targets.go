package plan

import (
	"fmt"
	"slices"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/harness/internal/target/amd"
	"github.com/hipmatrix/hipmatrix/harness/internal/target/cuda"
	"github.com/hipmatrix/hipmatrix/harness/internal/target/virtual"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// catalog turns the names of GPUs into targets. It is the one place that knows every kind.
type catalog struct {
	config *config.Config
	// present are the machine's GPUs. All runtimes share these values, and so take turns on them.
	present   []target.Target
	elsewhere bool
}

func newCatalog(c *config.Config, machine Machine) catalog {
	known := catalog{config: c, present: machine.Targets, elsewhere: machine.Elsewhere}
	for _, gpu := range amd.Targets(machine.GPUs) {
		known.present = append(known.present, gpu)
	}
	return known
}

// targetsOf returns the GPUs that a runtime meets: those asked for, else the machine's, else its sets'.
func (c catalog) targetsOf(runtime config.Runtime, s Selection) ([]target.Target, error) {
	names := s.GPUs
	if len(names) == 0 {
		if len(c.present) > 0 {
			return c.present, nil
		}
		for _, set := range runtime.Sets {
			if slices.Contains(s.Sets, set) {
				names = append(names, c.config.SetGPUs[set]...)
			}
		}
	}
	var targets []target.Target
	for _, name := range names {
		named, err := c.named(name)
		if err != nil {
			return nil, err
		}
		targets = append(targets, named...)
	}
	return targets, nil
}

// named returns the targets that a name stands for. An arch stands for each model of it in the machine.
func (c catalog) named(typed string) ([]target.Target, error) {
	name, err := config.GPUName(typed)
	if err != nil {
		return nil, err
	}
	if spec, err := virtualgpu.Parse(name); err == nil {
		return []target.Target{virtual.Target{Spec: c.sized(spec)}}, nil
	}
	if name == cuda.Name {
		return []target.Target{cuda.Target{}}, nil
	}
	if c.elsewhere {
		return []target.Target{amd.Elsewhere(name)}, nil
	}
	var matching []target.Target
	var others []string
	for _, gpu := range c.present {
		description := gpu.Describe()
		if description.Name == name || description.Arch == name {
			matching = append(matching, gpu)
		}
		others = append(others, description.Name)
	}
	if len(matching) == 0 {
		return nil, fmt.Errorf("this machine has no %s that hipmatrix may use%s: "+
			"`hipmatrix doctor` lists its GPUs, and virtual:%[1]s needs none", name, text.Hint(name, others))
	}
	return matching, nil
}

// sized gives a virtual GPU the size that matrix.toml has for it. A profile keeps its plain GPU's size.
func (c catalog) sized(spec virtualgpu.Spec) virtualgpu.Spec {
	described, found := c.config.Virtual[spec.String()]
	if !found {
		described = c.config.Virtual[virtualgpu.Spec{Arch: spec.Arch}.String()]
	}
	spec.MemoryMiB = described.MemoryMiB
	spec.Devices = described.Devices
	return spec
}
