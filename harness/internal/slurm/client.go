package slurm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/internal/system/child"
)

// commandDeadline is beyond the time for which sbatch itself retries a busy controller.
const commandDeadline = 3 * time.Minute

var (
	// foreignOption would make a job something other than one run of the script, on the cluster that squeue asks.
	foreignOption = regexp.MustCompile(`^(--(array|wait|wrap|test-only|clusters?)(=|$)|-[aWM])`)
	gpuOption     = regexp.MustCompile(`^(--gres(=|$)|--gpus|--tres-per-task|--exclusive$|-G)`)
	// submitLimit is how sbatch says that the user has as many jobs queued as the site allows.
	submitLimit = regexp.MustCompile(`(Max|Grp)Submit`)
	// unanswered is how it says that the controller may or may not have taken the job.
	unanswered = regexp.MustCompile(`(?i)timed out|zero bytes|signal: `)
	// submitted finds the id among whatever a site's wrapper prints.
	submitted = regexp.MustCompile(`(?m)^(\d+)(;\S+)?$`)
)

// Check reports what is wrong with the settings for these orders.
func Check(settings config.Slurm, orders []Order) error {
	if i := slices.IndexFunc(settings.Options, foreignOption.MatchString); i >= 0 {
		return fmt.Errorf("`options` under [slurm] has %q, with which hipmatrix cannot follow its jobs: remove it (SLURM_CLUSTERS chooses another cluster)", settings.Options[i])
	}
	i := slices.IndexFunc(orders, Order.Physical)
	if i >= 0 && settings.GRES == "" && !slices.ContainsFunc(settings.Options, gpuOption.MatchString) {
		return fmt.Errorf(`a job for %s must ask Slurm for a GPU: put gres = "gpu:1" under [slurm] in matrix.toml`, orders[i].GPU)
	}
	return nil
}

// Installed reports an error unless Slurm's commands are at hand.
func Installed() error {
	for _, name := range []string{"sbatch", "squeue", "scancel"} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("%s is not on the search path: --executor slurm runs on a cluster's login node", name)
		}
	}
	return nil
}

// environment returns ours without the variables of an enclosing allocation,
// which would pass for the job's own grant, and without those that change what
// Slurm's commands select or print. Those that say where to send and whom to bill stay.
func environment() []string {
	kept := []string{
		"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT",
		"SBATCH_ACCOUNT", "SBATCH_PARTITION", "SBATCH_QOS", "SBATCH_RESERVATION", "SBATCH_TIMELIMIT", "SBATCH_CONSTRAINT", "SBATCH_WCKEY",
	}
	return slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		family, _, _ := strings.Cut(name, "_")
		return strings.HasSuffix(name, "_VISIBLE_DEVICES") || name == "GPU_DEVICE_ORDINAL" ||
			slices.Contains([]string{"SLURM", "SBATCH", "SQUEUE", "SCANCEL", "SACCT"}, family) && !slices.Contains(kept, name)
	})
}

// call runs one of Slurm's commands and returns its output.
func call(ctx context.Context, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandDeadline)
	defer cancel()
	command := child.Command(ctx, name, args...)
	var complaint bytes.Buffer
	command.Env, command.Stderr = environment(), &complaint
	output, err := command.Output()
	if err != nil {
		said := strings.ReplaceAll(complaint.String(), name+": error: ", "")
		return "", fmt.Errorf("%s failed (%w): %.500s", name, err, strings.ReplaceAll(strings.TrimSpace(said), "\n", "; "))
	}
	return string(output), nil
}

// sbatch submits the script in dir. An interrupt does not cut it short, so that no job is left whose id is unknown.
func sbatch(ctx context.Context, settings config.Slurm, physical bool, name, dir string) (id string, err error) {
	args := []string{"--nodes=1", "--ntasks=1"}
	if !physical {
		settings.GRES = ""
	}
	for _, option := range [][2]string{{"partition", settings.Partition}, {"account", settings.Account}, {"gres", settings.GRES}, {"time", settings.Time}} {
		if option[1] != "" {
			args = append(args, "--"+option[0]+"="+option[1])
		}
	}
	// Slurm reads the log's path as a pattern, in which a backslash cannot be written. Then only its own remarks are lost.
	log := strings.ReplaceAll(filepath.Join(dir, logFile), "%", "%%")
	if strings.Contains(log, `\`) {
		log = os.DevNull
	}
	// The last of two options wins.
	args = slices.Concat(args, settings.Options, []string{
		"--parsable", "--job-name=" + name, "--chdir=" + dir, "--output=" + log, "--error=" + log, "--open-mode=append", filepath.Join(dir, scriptFile),
	})
	output, err := call(context.WithoutCancel(ctx), "sbatch", args...)
	if match := submitted.FindStringSubmatch(output); match != nil {
		id = match[1]
	}
	return id, err
}

// status is what Slurm says of a job.
type status struct {
	id, state, reason string
}

// Slurm's states that need a word of their own.
const (
	pending   = "PENDING"
	running   = "RUNNING"
	suspended = "SUSPENDED"
	completed = "COMPLETED"
	failed    = "FAILED"
)

// endings describes each state in which a job is over. In any other it may yet run.
var endings = map[string]string{
	completed:       "ended without its results",
	failed:          "failed",
	"CANCELLED":     "was cancelled",
	"PREEMPTED":     "was pre-empted",
	"NODE_FAIL":     "lost its node",
	"BOOT_FAIL":     "had a node that did not boot",
	"DEADLINE":      "could not start before its deadline",
	"TIMEOUT":       "reached its time limit, which `time` under [slurm] raises",
	"OUT_OF_MEMORY": `ran out of memory, which options = ["--mem=16G"] under [slurm] raises`,
}

// squeue returns, by name, those of this user's named jobs that the controller still knows.
// Names, unlike ids, are known before a job is submitted, and are never given to another.
func squeue(ctx context.Context, names []string) (map[string]status, error) {
	output, err := call(ctx, "squeue", "--noheader", "--all", "--states=all", "--user="+strconv.Itoa(os.Getuid()),
		"--name="+strings.Join(names, ","), "--format=%j|%i|%T|%r")
	known := map[string]status{}
	for line := range strings.Lines(output) {
		if fields := strings.SplitN(strings.TrimSpace(line), "|", 4); len(fields) == 4 {
			known[fields[0]] = status{fields[1], fields[2], fields[3]}
		}
	}
	return known, err
}

// sacct returns the state of a job that the controller has forgotten, or "" if the site keeps no accounts of it.
func sacct(ctx context.Context, id, name string) string {
	output, _ := call(ctx, "sacct", "--noheader", "--parsable2", "--allocations", "--jobs="+id, "--format=JobName,State")
	for line := range strings.Lines(output) {
		if rest, ours := strings.CutPrefix(strings.TrimSpace(line), name+"|"); ours {
			state, _, _ := strings.Cut(rest, " ") // "CANCELLED by 1000"
			return state
		}
	}
	return ""
}
