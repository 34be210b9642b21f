// Package slurm submits, polls and cancels batch jobs with Slurm's commands.
package slurm

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/harness/internal/batch"
	"github.com/hipmatrix/hipmatrix/harness/internal/config"
)

// Scheduler implements batch.Scheduler.
type Scheduler struct {
	Settings config.Slurm
}

// Terms implements batch.Scheduler.
func (Scheduler) Terms() batch.Terms {
	return batch.Terms{Name: "Slurm", Key: "slurm", ShowJob: "scontrol show job", CancelByName: "scancel --name"}
}

var (
	// submitLimit is how sbatch says that the user has as many jobs queued as the site allows.
	submitLimit = regexp.MustCompile(`(Max|Grp)Submit`)
	// unanswered is how it says that the controller may or may not have taken the job.
	unanswered = regexp.MustCompile(`(?i)timed out|zero bytes|signal: `)
	// submitted finds the id among whatever a site's wrapper prints.
	submitted = regexp.MustCompile(`(?m)^(\d+)(;\S+)?$`)
)

// Submit implements batch.Scheduler.
func (s Scheduler) Submit(ctx context.Context, job batch.Submission) (id string, err error) {
	output, err := call(context.WithoutCancel(ctx), "sbatch", s.arguments(job)...)
	if match := submitted.FindStringSubmatch(output); match != nil {
		id = match[1]
	}
	switch {
	case err == nil:
	case unanswered.MatchString(err.Error()):
		err = fmt.Errorf("%w: %w", batch.ErrUnanswered, err)
	case submitLimit.MatchString(err.Error()):
		err = fmt.Errorf("%w: %w", batch.ErrQueueFull, err)
	}
	return id, err
}

func (s Scheduler) arguments(job batch.Submission) []string {
	args := []string{"--nodes=1", "--ntasks=1"}
	add := func(option, value string) {
		if value != "" {
			args = append(args, option+"="+value)
		}
	}
	add("--partition", s.Settings.Partition)
	add("--account", s.Settings.Account)
	if job.NeedsGPU {
		add("--gres", s.Settings.GRES)
	}
	add("--time", s.Settings.Time)
	// The last of two options wins, so the user's come after those above and before those that must hold.
	args = append(args, s.Settings.Options...)
	// Slurm reads the log's path as a pattern, in which a backslash cannot be written.
	// Only its own remarks are then lost.
	log := strings.ReplaceAll(job.Log, "%", "%%")
	if strings.Contains(log, `\`) {
		log = os.DevNull
	}
	return append(args, "--parsable", "--job-name="+job.Name, "--chdir="+job.Dir,
		"--output="+log, "--error="+log, "--open-mode=append", job.Script)
}

// Poll implements batch.Scheduler.
func (Scheduler) Poll(ctx context.Context, names []string) (map[string]batch.Status, error) {
	output, err := call(ctx, "squeue", "--noheader", "--all", "--states=all", "--user="+strconv.Itoa(os.Getuid()),
		"--name="+strings.Join(names, ","), "--format=%j|%i|%T|%r")
	known := map[string]batch.Status{}
	for line := range strings.Lines(output) {
		if fields := strings.SplitN(strings.TrimSpace(line), "|", 4); len(fields) == 4 {
			known[fields[0]] = translate(fields[1], fields[2], fields[3])
		}
	}
	return known, err
}

// Recall implements batch.Scheduler.
func (Scheduler) Recall(ctx context.Context, id, name string) batch.Status {
	output, _ := call(ctx, "sacct", "--noheader", "--parsable2", "--allocations", "--jobs="+id, "--format=JobName,State")
	for line := range strings.Lines(output) {
		if rest, ours := strings.CutPrefix(strings.TrimSpace(line), name+"|"); ours {
			state, _, _ := strings.Cut(rest, " ") // as in "CANCELLED by 1000"
			return translate(id, state, "")
		}
	}
	return batch.Status{ID: id}
}

// Cancel implements batch.Scheduler.
func (Scheduler) Cancel(ctx context.Context, ids []string) error {
	_, err := call(ctx, "scancel", append([]string{"--quiet"}, ids...)...)
	return err
}

var states = map[string]batch.State{
	"PENDING":   batch.Waiting,
	"RUNNING":   batch.Running,
	"SUSPENDED": batch.Suspended,
	"COMPLETED": batch.Completed,
	"FAILED":    batch.Failed,
}

// kills describes each state in which Slurm has ended a job.
var kills = map[string]string{
	"CANCELLED":     "was cancelled",
	"PREEMPTED":     "was pre-empted",
	"NODE_FAIL":     "lost its node",
	"BOOT_FAIL":     "had a node that did not boot",
	"DEADLINE":      "could not start before its deadline",
	"TIMEOUT":       "reached its time limit, which `time` under [slurm] raises",
	"OUT_OF_MEMORY": `ran out of memory, which options = ["--mem=16G"] under [slurm] raises`,
}

// translate reads Slurm's state and reason. In a state that is not listed here, a job may yet run.
func translate(id, state, reason string) batch.Status {
	if description, killed := kills[state]; killed {
		return batch.Status{ID: id, State: batch.Killed, Reason: description}
	}
	status := batch.Status{ID: id, State: batch.Changing}
	if known, listed := states[state]; listed {
		status.State = known
	}
	if reason != "None" {
		status.Reason = reason
	}
	if strings.Contains(strings.ToLower(reason), "held") {
		status.Release = "scontrol release " + id
	}
	return status
}
