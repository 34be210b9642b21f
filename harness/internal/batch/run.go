// Package batch sends the cells of a run to a cluster as batch jobs, follows
// them, and merges their journals into the store. The store, the cache and
// hipmatrix itself must be on a file system that the nodes share.
//
// It owns the orders, the state on disk, gathering and resuming. A [Scheduler], in a package below this one, talks to
// the cluster's queue.
package batch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/results"
)

// Params describe a run.
type Params struct {
	Scheduler Scheduler
	// Poll is the longest pause between two polls.
	Poll   time.Duration
	Orders []Order
	// Store has an absolute path.
	Store results.Store
	// Header is for a new run; a resumed one keeps its own Run and Host.
	Header results.Header
	// Resume takes up an earlier run, which OnlyRun and OnlyHost narrow unless they are empty.
	Resume            bool
	OnlyRun, OnlyHost string
	// Command is the path of hipmatrix, and Cache that of its cache.
	Command, Cache string
	// Prepare puts in the cache what the order's job will need.
	Prepare func(context.Context, Order) error
	Display *progress.Display
}

// Summary is what became of a run.
type Summary struct {
	Run string
	// Jobs counts the orders, and Unfinished those that are not done.
	Jobs, Unfinished int
}

type run struct {
	Params
	*folder
	terms Terms
	// unsent holds the orders that this process has yet to submit. It submits each once at most.
	unsent []Order
	// limit is how many jobs the site lets us have queued; 0 until it says.
	limit int
	// refusals holds why a job was refused, by whether it was physical. The next would fare the same.
	refusals map[bool]error
	// underway is set once the scheduler has taken a job of this run.
	underway bool
}

// Run carries out the orders. If ctx ends it cancels its jobs; if the process
// dies they go on, and a resumed run finds them. What was gathered is in the store either way.
func Run(ctx context.Context, p Params) (Summary, error) {
	r := &run{Params: p, terms: p.Scheduler.Terms(), unsent: slices.Clone(p.Orders), refusals: map[bool]error{}}
	if err := r.open(); err != nil {
		return Summary{}, err
	}
	defer r.close()
	// This journal has no results. It keeps the run incomplete until every job has reported.
	journal, err := r.Store.Create(r.Header)
	if err != nil {
		return Summary{}, err
	}
	r.say("run %s goes through %s, with its logs in %s", r.Run, r.terms.Name, r.dir)
	err = r.follow(ctx)
	if ctx.Err() != nil {
		err = r.cancel(context.WithoutCancel(ctx))
	} else if len(r.live()) > 0 {
		err = fmt.Errorf("%w; the jobs are left as they are, and the same command with --resume takes them up", err)
	}
	summary := Summary{Run: r.Run, Jobs: len(r.Orders), Unfinished: r.unfinished()}
	end := results.End{Time: time.Now().UTC(), Complete: err == nil && summary.Unfinished == 0}
	err = errors.Join(err, journal.Append(results.Record{End: &end}), journal.Close())
	if !slices.ContainsFunc(r.Jobs, func(j *job) bool { return j.live() || j.Loss != "" || len(j.Journals) > 0 }) {
		// The run has nothing to show, and would pass for the newest one.
		err = errors.Join(err, os.Remove(r.Store.Path(r.Header.ID)))
	}
	return summary, err
}

// open locks the folder of the run that is resumed, or of a new one.
func (r *run) open() (err error) {
	runs := filepath.Join(r.Store.Dir, r.terms.Key)
	if r.Resume {
		r.folder, err = findFolder(runs, r.OnlyRun, r.OnlyHost, r.Header.Plan)
		if err != nil {
			return err
		}
		if r.folder == nil {
			r.say("there is no %s run to resume in %s: starting one", r.terms.Name, r.Store.Dir)
		}
	}
	if r.folder == nil {
		r.folder, err = createFolder(runs, r.Header)
		if err != nil {
			return err
		}
	}
	r.Header.Run, r.Header.Host = r.Run, r.Host
	r.Plan = r.Header.Plan
	r.underway = len(r.live()) > 0
	if err := r.save(); err != nil {
		r.close()
		return err
	}
	return nil
}

func (r *run) say(format string, args ...any) { r.Display.Say(fmt.Sprintf(format, args...)) }

// describe names a job in a message.
func (r *run) describe(j *job) string {
	if j.ID == "" {
		return fmt.Sprintf("the %s job for %s", r.terms.Name, j.Title)
	}
	return fmt.Sprintf("%s job %s for %s", r.terms.Name, j.ID, j.Title)
}

// jobFor returns the order's job, which it adds if need be.
func (r *run) jobFor(o Order) *job {
	name := o.folder()
	for _, j := range r.Jobs {
		if j.Folder == name {
			return j
		}
	}
	added := &job{Folder: name, Title: o.title()}
	r.Jobs = append(r.Jobs, added)
	return added
}

func (r *run) live() []*job {
	return slices.DeleteFunc(slices.Clone(r.Jobs), func(j *job) bool { return !j.live() })
}

func (r *run) unfinished() (count int) {
	for _, o := range r.Orders {
		if r.jobFor(o).Done != o.key() {
			count++
		}
	}
	return count
}
