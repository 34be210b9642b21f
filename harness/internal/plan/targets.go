package plan

import (
	"fmt"
	"slices"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// targetsOf returns the GPUs that a runtime meets: those asked for, else the machine's, else its sets'.
func targetsOf(c *config.Config, runtime config.Runtime, s Selection, machine Machine) ([]Target, error) {
	physical := columns(machine.GPUs)
	names := s.GPUs
	if len(names) == 0 {
		if len(physical) > 0 {
			return physical, nil
		}
		for _, set := range runtime.Sets {
			if slices.Contains(s.Sets, set) {
				names = append(names, c.SetGPUs[set]...)
			}
		}
	}
	var targets []Target
	for _, text := range names {
		name, err := config.GPUName(text)
		if err != nil {
			return nil, err
		}
		if spec, err := virtualgpu.Parse(name); err == nil {
			plain := c.Virtual[virtualgpu.Spec{Arch: spec.Arch}.String()] // a profile keeps its GPU's size
			if own, described := c.Virtual[name]; described {
				plain = own
			}
			spec.MemoryMiB, spec.Devices = plain.MemoryMiB, plain.Devices
			targets = append(targets, Target{Name: name, Virtual: &spec})
			continue
		}
		if name == "cuda" || machine.Elsewhere {
			targets = append(targets, Target{Name: name})
			continue
		}
		matching := slices.DeleteFunc(slices.Clone(physical), func(t Target) bool { return t.Name != name && t.Nodes[0].Arch != name })
		if len(matching) == 0 {
			return nil, absent(name, physical)
		}
		targets = append(targets, matching...)
	}
	return targets, nil
}

func absent(name string, physical []Target) error {
	var present []string
	for _, target := range physical {
		present = append(present, target.Name)
	}
	return fmt.Errorf("this machine has no %s that hipmatrix may use%s: `hipmatrix doctor` lists its GPUs, and virtual:%[1]s needs none", name, text.Hint(name, present))
}

// columns groups identical GPUs. Partitions of one GPU count once, as only one case at a time may use it.
func columns(gpus []host.GPU) []Target {
	var targets []Target
	for _, gpu := range gpus {
		i := slices.IndexFunc(targets, func(t Target) bool { return t.Name == gpu.Name })
		switch {
		case gpu.Arch == "":
		case i < 0:
			targets = append(targets, Target{Name: gpu.Name, Nodes: []host.GPU{gpu}})
		case !gpu.Partition || !slices.ContainsFunc(targets[i].Nodes, func(other host.GPU) bool { return other.PCI == gpu.PCI }):
			targets[i].Nodes = append(targets[i].Nodes, gpu)
		}
	}
	return targets
}
