package slurm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/system/child"
)

// commandDeadline is beyond the time for which sbatch itself retries a busy controller.
const commandDeadline = 3 * time.Minute

// Installed reports an error unless Slurm's commands are at hand.
func Installed() error {
	for _, name := range []string{"sbatch", "squeue", "scancel"} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("%s is not on the search path: --executor slurm runs on a cluster's login node", name)
		}
	}
	return nil
}

var (
	// variableFamilies are the first words of the variables that Slurm's commands read.
	variableFamilies = []string{"SLURM", "SBATCH", "SQUEUE", "SCANCEL", "SACCT"}
	// keptVariables say where to send a job and whom to bill.
	keptVariables = []string{
		"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT", "SBATCH_ACCOUNT", "SBATCH_PARTITION",
		"SBATCH_QOS", "SBATCH_RESERVATION", "SBATCH_TIMELIMIT", "SBATCH_CONSTRAINT", "SBATCH_WCKEY",
	}
)

// environment returns ours without the variables of an enclosing allocation, which would pass for the job's own grant,
// and without those that change what Slurm's commands select or print.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		if strings.HasSuffix(name, "_VISIBLE_DEVICES") || name == "GPU_DEVICE_ORDINAL" {
			return true
		}
		family, _, _ := strings.Cut(name, "_")
		return slices.Contains(variableFamilies, family) && !slices.Contains(keptVariables, name)
	})
}

// call runs one of Slurm's commands and returns its output.
func call(ctx context.Context, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandDeadline)
	defer cancel()
	var complaint bytes.Buffer
	command := child.Command(ctx, name, args...)
	command.Env = environment()
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		said := strings.TrimSpace(strings.ReplaceAll(complaint.String(), name+": error: ", ""))
		return "", fmt.Errorf("%s failed (%w): %.500s", name, err, strings.ReplaceAll(said, "\n", "; "))
	}
	return string(output), nil
}
