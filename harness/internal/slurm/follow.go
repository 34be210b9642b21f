package slurm

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	// firstPoll is the first pause between polls. Each is half as long again, up to the configured one.
	firstPoll = time.Second
	// maxSilences is how many polls in a row may fail before the jobs are left to a resumed run.
	maxSilences = 20
	// lostAfter is how many polls in a row must lack a job before it counts as gone.
	lostAfter = 2
	// cancelPolls bounds the wait for cancelled jobs, which Slurm gives 30 s to end by default.
	cancelPolls = 40
)

// watch is what this process has seen of a job.
type watch struct {
	// ours is set once Slurm has tied the id to the job. An id from the state file may be another's by now.
	ours bool
	// doubt is sbatch's error, if it left open whether the job exists.
	doubt          error
	ran, cancelled bool
	absent         int
	// earlierLog is how long the log was when the job was last requeued.
	earlierLog int
	// ended is when the job was first seen to be over.
	ended time.Time
}

// follow submits and polls until no job is left.
func (r *run) follow(ctx context.Context) error {
	task := r.Display.Start("jobs")
	defer task.End()
	for pause, silences := min(firstPoll, r.Settings.Poll), 0; ; pause = min(pause*3/2, r.Settings.Poll) {
		if err := r.submitAll(ctx); err != nil || len(r.live()) == 0 {
			return err
		}
		task.Report("", max(0, len(r.Orders)-len(r.unsent)-len(r.live())), len(r.Orders))
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
		known, err := r.poll(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			silences = 0
		case silences == maxSilences:
			return err
		default:
			silences++
			r.Display.Say(fmt.Sprintf("warning: %v; trying again", err))
			continue
		}
		for _, j := range r.live() {
			if state, over := r.observe(ctx, j, known[j.Name]); over {
				if err := r.gather(j, state); err != nil {
					return err
				}
			}
		}
	}
}

// poll asks once about all live jobs.
func (r *run) poll(ctx context.Context) (map[string]status, error) {
	var names []string
	for _, j := range r.live() {
		names = append(names, j.Name)
	}
	known, err := squeue(ctx, names)
	for _, j := range r.live() {
		if s, listed := known[j.Name]; listed {
			j.ID, j.watch.ours, j.watch.doubt = s.id, true, nil
		}
	}
	return known, err
}

// observe tells the user how the job stands. If it is over, state says how it ended, or is empty if nobody knows.
func (r *run) observe(ctx context.Context, j *job, s status) (state string, over bool) {
	if s.state == "" {
		if j.watch.absent++; j.watch.absent < lostAfter {
			return "", false
		}
		if j.ID != "" {
			state = sacct(ctx, j.ID, j.Name)
		}
		return state, true
	}
	j.watch.absent = 0
	switch {
	case s.state == running:
		j.watch.ran = true
		r.Display.Say(j.String() + " is running")
	case s.state == suspended:
		r.Display.Say(j.String() + " is suspended")
	case s.state == pending && j.watch.ran:
		j.watch.ran, j.watch.earlierLog = false, len(r.readLog(j).text)
		r.Display.Say(j.String() + " was stopped and requeued; it will go on where it was")
	case strings.Contains(strings.ToLower(s.reason), "held"):
		r.Display.Say(fmt.Sprintf("warning: %s is held (%s): `scontrol release %s` frees it", j, s.reason, j.ID))
	case s.state == pending && s.reason != "None":
		r.Display.Say(fmt.Sprintf("%s is waiting: %s", j, s.reason))
	}
	return s.state, endings[s.state] != ""
}

// cancel ends the run's jobs and gathers what they had measured.
func (r *run) cancel(ctx context.Context) error {
	r.Display.Say("cancelling the jobs")
	var err error
	for polls := 0; err == nil && len(r.live()) > 0 && polls < cancelPolls; polls++ {
		if polls > 0 {
			time.Sleep(min(firstPoll, r.Settings.Poll))
		}
		var known map[string]status
		known, err = r.poll(ctx)
		var ids []string
		for _, j := range r.live() {
			if s := known[j.Name]; err == nil && (s.state == "" || endings[s.state] != "") {
				if err := r.keep(j); err != nil {
					r.Display.Say("warning: " + err.Error())
				}
			} else if j.watch.ours && !j.watch.cancelled {
				ids = append(ids, j.ID)
			}
		}
		if len(ids) == 0 {
			continue
		}
		if _, refusal := call(ctx, "scancel", append([]string{"--quiet"}, ids...)...); refusal != nil {
			err = refusal
			break
		}
		for _, j := range r.live() {
			j.watch.cancelled = j.watch.ours
		}
	}
	var left []string
	for _, j := range r.live() {
		if !j.watch.cancelled {
			left = append(left, j.Name)
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("interrupted, but the jobs named %s may go on (%w): `scancel --name` ends one, and --resume takes them up", strings.Join(left, ", "), err)
	}
	return errors.New("interrupted; the jobs are cancelled and their results are kept: the same command with --resume does the rest")
}
