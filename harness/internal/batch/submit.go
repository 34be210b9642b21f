package batch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
)

// submitAll submits the unsent orders, but for those that wait for an earlier attempt or for room in the queue.
func (r *run) submitAll(ctx context.Context) error {
	var waiting []Order
	for _, o := range r.unsent {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		j := r.jobFor(o)
		mustWait := j.live() || r.limit > 0 && len(r.live()) >= r.limit
		if !mustWait && j.Done != o.key() {
			var err error
			mustWait, err = r.submit(ctx, j, o)
			if err != nil {
				return err
			}
		}
		if mustWait {
			waiting = append(waiting, o)
		}
	}
	r.unsent = waiting
	return nil
}

// submit queues the order, or records why that failed. With mustWait, one of our jobs has to end first.
func (r *run) submit(ctx context.Context, j *job, o Order) (mustWait bool, err error) {
	o.Run, o.Host, o.Store, o.Earlier = r.Run, r.Header.Host, r.Store, j.Journals
	err = r.refusals[o.Physical()]
	if err == nil {
		err = r.Prepare(ctx, o)
	}
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	if err != nil {
		return false, r.notSubmitted(j, o, err)
	}
	submission, err := r.writeJob(j, o)
	if err != nil {
		return false, err
	}
	// The name is on disk first, so that no job is ever unaccounted for.
	submission.Name = "hipmatrix-" + j.Folder + "-" + strings.ToLower(rand.Text()[:8])
	j.Name, j.ID, j.Done, j.watch = submission.Name, "", "", watch{}
	if err := r.save(); err != nil {
		j.Name = ""
		return false, err
	}
	j.ID, err = r.Scheduler.Submit(ctx, submission)
	if err != nil && !errors.Is(err, ErrUnanswered) {
		return r.refused(j, o, err)
	}
	j.watch = watch{ours: j.ID != "", doubt: err}
	r.underway = true
	r.say("%s is submitted", r.describe(j))
	return false, errors.Join(r.forgetLoss(j), r.save())
}

// refused deals with a job that the scheduler did not take.
func (r *run) refused(j *job, o Order, refusal error) (mustWait bool, err error) {
	j.Name = ""
	switch queued := len(r.live()); {
	case errors.Is(refusal, ErrQueueFull) && queued > 0:
		r.say("the site takes no more than %d of our jobs at a time, so the others follow as those end", queued)
		r.limit = queued
		return true, r.save()
	case r.underway:
		r.refusals[o.Physical()] = refusal
		return false, r.notSubmitted(j, o, refusal)
	}
	// Most likely the settings have a slip, which should leave no column of errors in the store.
	return false, cmp.Or(r.save(), fmt.Errorf("%w; check [%s] in matrix.toml", refusal, r.terms.Key))
}

func (r *run) notSubmitted(j *job, o Order, cause error) error {
	j.ID, j.Done = "", ""
	journals, _ := o.Journals(r.jobDir(j)) // Without them, more is marked as not delivered.
	reason := fmt.Sprintf("%s was not submitted: %v", r.describe(j), cause)
	return errors.Join(r.recordLoss(j, o, journals, reason, false), r.save())
}
