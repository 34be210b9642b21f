package host

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Assigned returns the GPUs that this process may use, numbered as ROCr would
// number them: those whose render node is there, narrowed by the variables with
// which a scheduler grants GPUs. lookup is os.LookupEnv.
func (s System) Assigned(all []GPU, lookup func(string) (string, bool)) []GPU {
	var gpus []GPU
	for _, gpu := range all {
		if !hides(s.Open(gpu.RenderNode)) {
			gpu.index = len(gpus)
			gpus = append(gpus, gpu)
		}
	}
	granted, narrowed := lookup("ROCR_VISIBLE_DEVICES")
	if narrowed {
		gpus = narrow(gpus, granted)
	}
	for _, name := range []string{"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"} {
		if list, _ := lookup(name); list != "" {
			// Slurm sets several of these to one list. Applied in turn, "1" and "1" would leave nothing.
			if list != granted {
				gpus = narrow(gpus, list)
			}
			break
		}
	}
	return gpus
}

// narrow applies a list of indices and UUIDs. As in ROCr, the first item that names no one GPU ends it.
func narrow(gpus []GPU, list string) []GPU {
	var chosen []GPU
	for item := range strings.SplitSeq(strings.ToUpper(list), ",") {
		item = strings.TrimSpace(item)
		var matches []GPU
		for i, gpu := range gpus {
			byUUID := len(item) > len("GPU-") && gpu.uniqueID != 0 && strings.HasPrefix(fmt.Sprintf("GPU-%016X", gpu.uniqueID), item)
			if byUUID || item == strconv.Itoa(i) {
				matches = append(matches, gpu)
			}
		}
		if len(matches) != 1 || slices.Contains(chosen, matches[0]) {
			break
		}
		chosen = append(chosen, matches[0])
	}
	return chosen
}

// Selector returns the variable that leaves a runtime outside a container with only this GPU, which must come from Assigned.
func (g GPU) Selector() string { return "ROCR_VISIBLE_DEVICES=" + strconv.Itoa(g.index) }
