package batch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/results"
)

// fileLag is how long a network file system may hide what a node has written: NFS caches a folder for up to a minute.
const fileLag = 90 * time.Second

// delivery is what a job's folder holds.
type delivery struct {
	order Order
	// journals are those of all attempts, and fresh those that have not been gathered.
	journals, fresh []*results.Journal
}

func (r *run) inspect(j *job) (delivery, error) {
	order, err := ReadOrder(r.jobDir(j))
	if err != nil {
		return delivery{}, err
	}
	order.Store = r.Store // The store may have been moved.
	journals, err := order.Journals(r.jobDir(j))
	gathered := func(journal *results.Journal) bool { return slices.Contains(order.Earlier, journal.ID) }
	return delivery{order, journals, slices.DeleteFunc(slices.Clone(journals), gathered)}, err
}

func (d delivery) complete() bool {
	return slices.ContainsFunc(d.fresh, func(j *results.Journal) bool { return j.End != nil && j.End.Complete })
}

// merge takes the delivery into the store, and the job off the live ones.
func (r *run) merge(j *job, d delivery) error {
	var files, ids []string
	for _, journal := range d.fresh {
		// An empty journal matters only as the end of an earlier one.
		if len(journal.Results)+len(journal.Launches)+len(ids)+len(j.Journals) > 0 {
			files = append(files, results.Store{Dir: r.jobDir(j)}.Path(journal.ID))
			ids = append(ids, journal.ID)
		}
	}
	if _, err := r.Store.Merge(files...); err != nil {
		return fmt.Errorf("gathering %s: %w", r.describe(j), err)
	}
	j.Name = ""
	j.Journals = append(j.Journals, ids...)
	if !d.complete() {
		return r.save()
	}
	j.Done = d.order.key()
	if err := errors.Join(r.forgetLoss(j), r.save()); err != nil {
		return err
	}
	_ = os.RemoveAll(r.jobDir(j)) // All of it is in the store, and quotas count files.
	return nil
}

// keep gathers a job that we cancelled. As with any interrupt, what it lacks is no error.
func (r *run) keep(j *job) error {
	d, err := r.inspect(j)
	if err == nil {
		err = r.merge(j, d)
	}
	j.Name = ""
	return errors.Join(err, r.save())
}

// gather takes in a job that is over, and records an error for each result that it owes.
func (r *run) gather(j *job, ending Status) error {
	d, unreadable := r.inspect(j)
	if j.watch.ended.IsZero() {
		j.watch.ended = time.Now()
	}
	if ending.State == Completed && !d.complete() && time.Since(j.watch.ended) < fileLag {
		r.say("%s has ended; waiting for its files to show", r.describe(j))
		return nil
	}
	if len(d.order.Cells) == 0 {
		// Its folder is gone, and with it what the job owed.
		r.say("error: %s cannot be gathered: %v", r.describe(j), unreadable)
		j.Name = ""
		return r.save()
	}
	log := r.readLog(j)
	log.relay(r.Display)
	if err := r.merge(j, d); err != nil {
		return err
	}
	if d.complete() {
		r.say("%s is done: %s", r.describe(j), outcomes(d.fresh))
		return nil
	}
	cause := r.describe(j) + " " + r.howItEnded(ending)
	if problem := errors.Join(unreadable, j.watch.doubt); problem != nil {
		cause += " (" + problem.Error() + ")"
	}
	cause += log.advice(j, ending.State == Failed, r.terms)
	// A job that failed by itself knows best what was wrong. One that was killed saw only its processes die.
	keepErrors := ending.State == Failed && len(d.fresh) > 0
	return errors.Join(r.recordLoss(j, d.order, d.journals, cause, keepErrors), r.save())
}

// howItEnded continues a sentence about a job that did not finish its order.
func (r *run) howItEnded(ending Status) string {
	switch ending.State {
	case Completed:
		return "ended without its results"
	case Failed:
		return "failed"
	case Killed:
		return ending.Reason
	default:
		return "is lost: " + r.terms.Name + " no longer knows it, and it did not finish"
	}
}

func outcomes(journals []*results.Journal) string {
	counts := map[results.Outcome]int{}
	for _, journal := range journals {
		for _, result := range journal.Results {
			counts[result.Outcome]++
		}
	}
	var parts []string
	for _, outcome := range results.Outcomes() {
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], outcome))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "the store had it all")
}
