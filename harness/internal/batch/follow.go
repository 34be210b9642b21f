package batch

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
	// maxFailedPolls is how many polls in a row may fail before the jobs are left to a resumed run.
	maxFailedPolls = 20
	// lostAfter is how many polls in a row must lack a job before it counts as gone.
	lostAfter = 2
	// cancelPolls bounds the wait for cancelled jobs, which Slurm gives 30 s to end by default.
	cancelPolls = 40
)

// watch is what this process has seen of a job.
type watch struct {
	// ours is set once the scheduler has tied the id to the job. An id from the state file may be another's by now.
	ours bool
	// doubt is the error of the submission, if it left open whether the job exists.
	doubt          error
	ran, cancelled bool
	// absent counts the polls in a row that lacked the job.
	absent int
	// earlierLog is how long the log was when the job was last requeued.
	earlierLog int
	// ended is when the job was first seen to be over.
	ended time.Time
}

// follow submits and polls until no job is left.
func (r *run) follow(ctx context.Context) error {
	task := r.Display.Start("jobs")
	defer task.End()
	failedPolls := 0
	for pause := min(firstPoll, r.Poll); ; pause = min(pause*3/2, r.Poll) {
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
			failedPolls = 0
		case failedPolls == maxFailedPolls:
			return err
		default:
			failedPolls++
			r.say("warning: %v; trying again", err)
			continue
		}
		for _, j := range r.live() {
			if ending, over := r.observe(ctx, j, known[j.Name]); over {
				if err := r.gather(j, ending); err != nil {
					return err
				}
			}
		}
	}
}

// poll asks once about all live jobs.
func (r *run) poll(ctx context.Context) (map[string]Status, error) {
	var names []string
	for _, j := range r.live() {
		names = append(names, j.Name)
	}
	known, err := r.Scheduler.Poll(ctx, names)
	for _, j := range r.live() {
		if status, listed := known[j.Name]; listed {
			j.ID = status.ID
			j.watch.ours = true
			j.watch.doubt = nil
		}
	}
	return known, err
}

// observe tells the user how the job stands. If it is over, ending says how it ended, as far as anybody knows.
func (r *run) observe(ctx context.Context, j *job, status Status) (ending Status, over bool) {
	if status.State == Unknown {
		j.watch.absent++
		if j.watch.absent < lostAfter {
			return status, false
		}
		if j.ID != "" {
			status = r.Scheduler.Recall(ctx, j.ID, j.Name)
		}
		return status, true
	}
	j.watch.absent = 0
	switch name := r.describe(j); {
	case status.State == Running:
		j.watch.ran = true
		r.say("%s is running", name)
	case status.State == Suspended:
		r.say("%s is suspended", name)
	case status.State == Waiting && j.watch.ran:
		j.watch.ran = false
		j.watch.earlierLog = len(r.readLog(j).text)
		r.say("%s was stopped and requeued; it will go on where it was", name)
	case status.Release != "":
		r.say("warning: %s is held (%s): `%s` frees it", name, status.Reason, status.Release)
	case status.State == Waiting && status.Reason != "":
		r.say("%s is waiting: %s", name, status.Reason)
	}
	return status, status.ended()
}

// cancel ends the run's jobs and gathers what they had measured.
func (r *run) cancel(ctx context.Context) error {
	r.say("cancelling the jobs")
	var err error
	for polls := 0; err == nil && len(r.live()) > 0 && polls < cancelPolls; polls++ {
		if polls > 0 {
			time.Sleep(min(firstPoll, r.Poll))
		}
		err = r.cancelOnce(ctx)
	}
	var left []string
	for _, j := range r.live() {
		if !j.watch.cancelled {
			left = append(left, j.Name)
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("interrupted, but the jobs named %s may go on (%w): `%s` ends one, and --resume takes them up",
			strings.Join(left, ", "), err, r.terms.CancelByName)
	}
	return errors.New("interrupted; the jobs are cancelled and their results are kept: " +
		"the same command with --resume does the rest")
}

// cancelOnce gathers the jobs that are over, and cancels the others that are known to be ours.
func (r *run) cancelOnce(ctx context.Context) error {
	known, pollErr := r.poll(ctx)
	var ids []string
	for _, j := range r.live() {
		status := known[j.Name]
		switch {
		case pollErr == nil && (status.State == Unknown || status.ended()):
			if err := r.keep(j); err != nil {
				r.say("warning: %v", err)
			}
		case j.watch.ours && !j.watch.cancelled:
			ids = append(ids, j.ID)
		}
	}
	if len(ids) == 0 {
		return pollErr
	}
	if err := r.Scheduler.Cancel(ctx, ids); err != nil {
		return err
	}
	for _, j := range r.live() {
		j.watch.cancelled = j.watch.ours
	}
	return pollErr
}
