package slurm

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"

	"github.com/hipmatrix/hipmatrix/harness/internal/batch"
	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
)

var (
	// foreignOption would make a job something other than one run of the script, on the cluster that squeue asks.
	foreignOption = regexp.MustCompile(`^(--(array|wait|wrap|test-only|clusters?)(=|$)|-[aWM])`)
	gpuOption     = regexp.MustCompile(`^(--gres(=|$)|--gpus|--tres-per-task|--exclusive$|-G)`)
)

// Check reports what is wrong with the settings for these orders.
func Check(settings config.Slurm, orders []batch.Order) error {
	if i := slices.IndexFunc(settings.Options, foreignOption.MatchString); i >= 0 {
		return fmt.Errorf("`options` under [slurm] has %q, with which hipmatrix cannot follow its jobs: "+
			"remove it (SLURM_CLUSTERS chooses another cluster)", settings.Options[i])
	}
	asksForGPU := settings.GRES != "" || slices.ContainsFunc(settings.Options, gpuOption.MatchString)
	if i := slices.IndexFunc(orders, batch.Order.Physical); i >= 0 && !asksForGPU {
		return fmt.Errorf(`a job for %s must ask Slurm for a GPU: put gres = "gpu:1" under [slurm] in matrix.toml`,
			orders[i].GPU)
	}
	return nil
}

// CheckGrant runs inside a job. It reports an error unless the AMD GPUs that the job sees are the ones granted to it.
func CheckGrant(visible []host.GPU) error {
	granted, _ := strconv.Atoi(os.Getenv("SLURM_GPUS_ON_NODE"))
	switch {
	case !slices.ContainsFunc(visible, func(gpu host.GPU) bool { return gpu.Arch != "" }):
		return errors.New("the node shows this job no AMD GPU: " +
			"check `partition` and `gres` under [slurm], or select virtual GPUs with --gpu")
	case len(visible) > max(granted, 1):
		return fmt.Errorf("the job sees %d GPUs and was granted %d, and nothing says which: "+
			"gres.conf needs Flags=amd_gpu_env, or cgroup.conf ConstrainDevices=yes", len(visible), granted)
	}
	return nil
}
