// Package slurm sends the cells of a run to a cluster as batch jobs, follows
// them, and merges their journals into the store. The store, the cache and
// hipmatrix itself must be on a file system that the nodes share.
package slurm

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/results"
)

// Params describe a run.
type Params struct {
	Settings config.Slurm
	Orders   []Order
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
	// unsent holds the orders that this process has yet to submit. It submits each once at most.
	unsent []Order
	// limit is how many jobs the site lets us have queued; 0 until it says.
	limit int
	// refusals holds why sbatch refused a job, by whether it was physical. The next would fare the same.
	refusals map[bool]error
	// underway is set once Slurm has taken a job of this run.
	underway bool
}

// Run carries out the orders. If ctx ends it cancels its jobs; if the process
// dies they go on, and a resumed run finds them. What was gathered is in the store either way.
func Run(ctx context.Context, p Params) (Summary, error) {
	r := &run{Params: p, unsent: slices.Clone(p.Orders), refusals: map[bool]error{}}
	if err := r.open(); err != nil {
		return Summary{}, err
	}
	defer r.close()
	// This journal has no results. It keeps the run incomplete until every job has reported.
	journal, err := r.Store.Create(r.Header)
	if err != nil {
		return Summary{}, err
	}
	r.Display.Say(fmt.Sprintf("run %s goes through Slurm, with its logs in %s", r.Run, r.dir))
	if err = r.follow(ctx); ctx.Err() != nil {
		err = r.cancel(context.WithoutCancel(ctx))
	} else if len(r.live()) > 0 {
		err = fmt.Errorf("%w; the jobs are left as they are, and the same command with --resume takes them up", err)
	}
	summary := Summary{Run: r.Run, Jobs: len(r.Orders), Unfinished: r.unfinished()}
	end := results.End{Time: time.Now().UTC(), Complete: err == nil && summary.Unfinished == 0}
	err = errors.Join(err, journal.Append(results.Record{End: &end}), journal.Close())
	if !slices.ContainsFunc(r.Jobs, func(j *job) bool { return j.live() || j.Loss != "" || len(j.Journals) > 0 }) {
		err = errors.Join(err, os.Remove(r.Store.Path(r.Header.ID))) // it has nothing to show, and would pass for the newest run
	}
	return summary, err
}

func (r *run) open() (err error) {
	if r.Resume {
		if r.folder, err = findFolder(r.Store, r.OnlyRun, r.OnlyHost, r.Header.Plan); err != nil {
			return err
		}
		if r.folder == nil {
			r.Display.Say("there is no Slurm run to resume in " + r.Store.Dir + ": starting one")
		}
	}
	if r.folder == nil {
		if r.folder, err = createFolder(r.Store, r.Header); err != nil {
			return err
		}
	}
	r.Header.Run, r.Header.Host, r.Plan = r.Run, r.Host, r.Header.Plan
	r.underway = len(r.live()) > 0
	if err = r.save(); err != nil {
		r.close()
	}
	return err
}

// jobFor returns the order's job, which it adds if need be.
func (r *run) jobFor(o Order) *job {
	i := slices.IndexFunc(r.Jobs, func(j *job) bool { return j.Folder == o.folder() })
	if i < 0 {
		i, r.Jobs = len(r.Jobs), append(r.Jobs, &job{Folder: o.folder(), Title: o.title()})
	}
	return r.Jobs[i]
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

// errQueueFull means that an order must wait for one of our jobs to end.
var errQueueFull = errors.New("the queue is full")

// submitAll submits the unsent orders, but for those that wait for an earlier attempt or for room in the queue.
func (r *run) submitAll(ctx context.Context) error {
	var waiting []Order
	for _, o := range r.unsent {
		var err error
		switch j := r.jobFor(o); {
		case ctx.Err() != nil:
			return ctx.Err()
		case j.live() || r.limit > 0 && len(r.live()) >= r.limit:
			err = errQueueFull
		case j.Done != o.key():
			err = r.submit(ctx, j, o)
		}
		if errors.Is(err, errQueueFull) {
			waiting = append(waiting, o)
		} else if err != nil {
			return err
		}
	}
	r.unsent = waiting
	return nil
}

func (r *run) submit(ctx context.Context, j *job, o Order) error {
	o.Run, o.Host, o.Store, o.Earlier = r.Run, r.Header.Host, r.Store, j.Journals
	err := r.refusals[o.Physical()]
	if err == nil {
		err = r.Prepare(ctx, o)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return r.notSubmitted(j, o, err)
	}
	if err := o.write(r.jobDir(j), r.Command, r.Cache); err != nil {
		return err
	}
	// The name is on disk first, so that no job is ever unaccounted for.
	j.Name, j.ID, j.Done, j.watch = "hipmatrix-"+j.Folder+"-"+strings.ToLower(rand.Text()[:8]), "", "", watch{}
	if err := r.save(); err != nil {
		j.Name = ""
		return err
	}
	j.ID, err = sbatch(ctx, r.Settings, o.Physical(), j.Name, r.jobDir(j))
	if err == nil || unanswered.MatchString(err.Error()) {
		j.watch, r.underway = watch{ours: j.ID != "", doubt: err}, true
		r.Display.Say(j.String() + " is submitted")
		return errors.Join(r.forgetLoss(j), r.save())
	}
	j.Name = ""
	switch queued := len(r.live()); {
	case submitLimit.MatchString(err.Error()) && queued > 0:
		r.Display.Say(fmt.Sprintf("the site takes no more than %d of our jobs at a time, so the others follow as those end", queued))
		r.limit, err = queued, errQueueFull
	case r.underway:
		r.refusals[o.Physical()] = err
		return r.notSubmitted(j, o, err)
	default: // most likely a slip, which should leave no column of errors in the store
		err = fmt.Errorf("%w; check [slurm] in matrix.toml", err)
	}
	return cmp.Or(r.save(), err)
}

func (r *run) notSubmitted(j *job, o Order, cause error) error {
	j.ID, j.Done = "", ""
	journals, _ := o.Journals(r.jobDir(j)) // without them, more is marked as not delivered
	return errors.Join(r.recordLoss(j, o, journals, fmt.Sprintf("%s was not submitted: %v", j, cause), false), r.save())
}
