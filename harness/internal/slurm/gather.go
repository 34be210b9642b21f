package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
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

func (r *run) inspect(j *job) (d delivery, err error) {
	if d.order, err = ReadOrder(r.jobDir(j)); err != nil {
		return d, err
	}
	d.order.Store = r.Store // it may have been moved
	d.journals, err = d.order.Journals(r.jobDir(j))
	d.fresh = slices.DeleteFunc(slices.Clone(d.journals), func(journal *results.Journal) bool { return slices.Contains(d.order.Earlier, journal.ID) })
	return d, err
}

func (d delivery) complete() bool {
	return slices.ContainsFunc(d.fresh, func(journal *results.Journal) bool { return journal.End != nil && journal.End.Complete })
}

// merge takes the delivery into the store, and the job off the live ones.
func (r *run) merge(j *job, d delivery) error {
	var files, ids []string
	for _, journal := range d.fresh {
		// An empty journal matters only as the end of an earlier one.
		if len(journal.Results)+len(journal.Launches)+len(ids)+len(j.Journals) > 0 {
			files, ids = append(files, results.Store{Dir: r.jobDir(j)}.Path(journal.ID)), append(ids, journal.ID)
		}
	}
	if _, err := r.Store.Merge(files...); err != nil {
		return fmt.Errorf("gathering %s: %w", j, err)
	}
	j.Name, j.Journals = "", append(j.Journals, ids...)
	if !d.complete() {
		return r.save()
	}
	j.Done = d.order.key()
	if err := errors.Join(r.forgetLoss(j), r.save()); err != nil {
		return err
	}
	_ = os.RemoveAll(r.jobDir(j)) // all of it is in the store, and quotas count files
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
func (r *run) gather(j *job, state string) error {
	d, unreadable := r.inspect(j)
	if j.watch.ended.IsZero() {
		j.watch.ended = time.Now()
	}
	if state == completed && !d.complete() && time.Since(j.watch.ended) < fileLag {
		r.Display.Say(j.String() + " has ended; waiting for its files to show")
		return nil
	}
	if len(d.order.Cells) == 0 { // its folder is gone, and with it what the job owed
		r.Display.Say(fmt.Sprintf("error: %s cannot be gathered: %v", j, unreadable))
		j.Name = ""
		return r.save()
	}
	log := r.readLog(j)
	log.relay(r.Display)
	if err := r.merge(j, d); err != nil {
		return err
	}
	if d.complete() {
		r.Display.Say(fmt.Sprintf("%s is done: %s", j, outcomes(d.fresh)))
		return nil
	}
	cause := j.String() + " " + cmp.Or(endings[state], "is lost: Slurm no longer knows it, and it did not finish")
	if problem := errors.Join(unreadable, j.watch.doubt); problem != nil {
		cause += " (" + problem.Error() + ")"
	}
	// A job that failed by itself knows best what was wrong. One that was killed saw only its processes die.
	return errors.Join(r.recordLoss(j, d.order, d.journals, cause+log.advice(j, state), state == failed && len(d.fresh) > 0), r.save())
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

// recordLoss journals an error for each of the order's results that the
// journals lack. With keepErrors, an error of the job's own is not replaced.
func (r *run) recordLoss(j *job, o Order, journals []*results.Journal, cause string, keepErrors bool) error {
	if err := r.forgetLoss(j); err != nil {
		return err
	}
	now := time.Now().UTC()
	var records []results.Record
	for i, cell := range o.Cells {
		cell.N, cell.Cell = i+1, reported(cell.Cell, journals)
		introduction := []results.Record{{Cell: &cell}}
		for _, c := range o.Cases {
			if !delivered(journals, cell.Variant, c.Case, keepErrors) {
				entry := results.Entry{Cell: cell.N, Case: c.ID, Finding: results.Finding{Outcome: results.Error, Reason: cause, Time: now}}
				records, introduction = append(append(records, introduction...), results.Record{Entry: &entry}), nil
			}
		}
	}
	if len(records) == 0 && keepErrors {
		return nil
	}
	r.Display.Say("error: " + cause)
	header := r.Header
	header.ID, header.Started, header.Plan = results.NewID(now), now, o.Share()
	journal, err := r.Store.Create(header)
	if err != nil {
		return err
	}
	j.Loss = header.ID
	for _, c := range o.Cases {
		err = cmp.Or(err, journal.Append(results.Record{Case: &c.Case}))
	}
	for _, record := range append(records, results.Record{End: &results.End{Time: now}}) {
		err = cmp.Or(err, journal.Append(record))
	}
	return cmp.Or(err, journal.Close())
}

// forgetLoss removes the errors of the job's last attempt. If no node had named
// the GPU and driver, they stand in a cell that no measurement would ever replace.
func (r *run) forgetLoss(j *job) error {
	if j.Loss != "" {
		if err := os.Remove(r.Store.Path(j.Loss)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	j.Loss = ""
	return nil
}

// reported returns the cell as a node last described it, or one of its variants.
func reported(cell results.Cell, journals []*results.Journal) results.Cell {
	variant := cell.Variant
	for _, journal := range journals {
		for _, record := range journal.Cells {
			cell = record.Cell
		}
	}
	cell.Variant = variant
	return cell
}

func delivered(journals []*results.Journal, variant string, c results.Case, keepErrors bool) bool {
	for i, journal := range journals {
		errorsCount := keepErrors && i == len(journals)-1
		if slices.ContainsFunc(journal.Results, func(r results.Result) bool {
			return r.Case == c.ID && r.CaseHash == c.Hash && r.Variant == variant && (r.Outcome != results.Error || errorsCount)
		}) {
			return true
		}
	}
	return false
}
