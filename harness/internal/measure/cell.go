package measure

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/job"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// cell is one cell being measured.
type cell struct {
	target.Cell
	run        *run
	conditions target.Conditions
	jobs       []job.Job    // those still to do
	lease      target.Lease // set while the cell holds its GPU
	reported   reported
}

func (r *run) newCell(planned target.Planned, runtime source.Runtime) *cell {
	record := planned.RecordOn(r.Rig, runtime, r.Repeat)
	jobs := slices.DeleteFunc(slices.Clone(r.Jobs), func(j job.Job) bool {
		return r.Earlier.has(record.Fingerprint, j.Case())
	})
	r.Sink.Unchanged(len(r.Jobs) - len(jobs))
	return &cell{
		Cell:       target.Cell{Planned: planned, Rig: r.Rig, Provided: runtime, Record: &record, Spent: r.Sink.Spent},
		run:        r,
		conditions: planned.Target.Conditions(r.Rig),
		jobs:       jobs,
	}
}

func (c *cell) measure(ctx context.Context) {
	if len(c.jobs) == 0 {
		// The run still stands for this cell, and a baseline must judge the results that it keeps.
		if record, kept := c.run.Earlier.kept[c.Record.Fingerprint]; kept {
			record.Slot = c.Record.Slot
			c.run.Sink.Open(record).Close()
		}
		return
	}
	err := c.openAndRun(ctx)
	if doubt, undecided := errors.AsType[*target.Doubt](err); undecided {
		c.run.postpone(func() { c.fill(doubt.Settle()) })
	} else if err != nil {
		c.abandon(ctx, err)
	}
}

// openAndRun gives every job a finding, unless it returns the error that kept the cell from opening.
func (c *cell) openAndRun(ctx context.Context) error {
	return c.whileOpen(ctx, func(rejection *results.Finding) {
		if rejection != nil {
			c.fill(*rejection)
		} else {
			c.runJobs(ctx)
		}
	})
}

// whileOpen holds the GPU and the supervisor for the time of use. That gets the finding
// which stands for all jobs if the release cannot use the GPU, and else nil.
func (c *cell) whileOpen(ctx context.Context, use func(rejection *results.Finding)) (err error) {
	c.lease, err = c.Target.Claim(ctx, c.Rig)
	if err != nil {
		return err
	}
	defer c.lease.Release()

	start := executor.Cell{Runtime: c.Provided, Setup: wire.Setup{
		Runtime: c.Record.Runtime,
		Env:     slices.Clone(c.Variant.Env),
		Memory:  c.Rig.Config.Limits.Memory,
	}}
	if err := c.lease.SetUp(&start); err != nil {
		return err
	}
	c.Session, err = c.run.Executor.Start(ctx, start)
	if err != nil {
		return err
	}
	defer c.Session.Stop()

	rejection, err := c.lease.Admit(ctx, &c.Cell)
	if damage := c.Provided.Cached.Intact(); damage != nil {
		c.Record.Inventory = results.Inventory{} // It would say that the release lacks what was lost.
		return damage
	}
	if err != nil {
		return err
	}
	use(rejection)
	return nil
}

// abandon gives every job of a cell that could not be opened the rig's fault.
func (c *cell) abandon(ctx context.Context, err error) {
	if ctx.Err() == nil {
		c.fill(target.Fault(err))
	}
}

// fill gives every job the same finding.
func (c *cell) fill(finding results.Finding) {
	sink := c.run.Sink.Open(*c.Record)
	defer sink.Close()
	for _, j := range c.jobs {
		sink.Add(j.Case().ID, finding)
		finding.Trace, finding.Output = nil, "" // Once is enough.
	}
}

func (c *cell) runJobs(ctx context.Context) {
	release, err := job.ReserveBuilds(ctx, job.Cell{Cell: &c.Cell, Arch: c.lease.Arch()}, c.jobs)
	if err != nil {
		c.abandon(ctx, err)
		return
	}
	defer release()
	sink := c.run.Sink.Open(*c.Record)
	defer sink.Close()
	queue := make(chan job.Job, len(c.jobs))
	for _, j := range c.jobs {
		queue <- j
	}
	close(queue)
	var working sync.WaitGroup
	workers := c.conditions.Workers
	if slices.ContainsFunc(c.jobs, job.IsOrdered) {
		workers = 1
	}
	for range workers {
		working.Go(func() {
			for j := range queue {
				finding := c.unlessDamaged(c.decide(ctx, j, sink))
				// These come first, so that --resume never finds a command without its tests.
				c.addReported(j, finding, sink)
				// What an interrupt cut short is not recorded, so that --resume runs it.
				if ctx.Err() == nil || finding.Outcome != results.Error {
					sink.Add(j.Case().ID, finding)
				}
				if ctx.Err() != nil {
					return
				}
			}
		})
	}
	working.Wait()
}

// unlessDamaged returns a finding, or the rig's fault if the runtime lost a file while it was in use.
func (c *cell) unlessDamaged(finding results.Finding) results.Finding {
	if finding.Outcome == results.Pass {
		return finding
	}
	if damage := c.Provided.Cached.Intact(); damage != nil {
		return target.Fault(damage)
	}
	return finding
}

var errRebooted = errors.New("the machine rebooted while this case ran, so this run does not start it again")

// decide returns the finding for one job.
func (c *cell) decide(ctx context.Context, j job.Job, sink CellSink) results.Finding {
	definition := j.Case()
	if c.run.Earlier.tookMachineDown(c.Record.Slot, definition.ID) {
		return target.Fault(errRebooted)
	}
	if refusal := c.lease.Refuse(ctx, definition); refusal != nil {
		return *refusal
	}
	request, refusal, err := j.Prepare(ctx, job.Cell{Cell: &c.Cell, Arch: c.lease.Arch(), Deadlines: c.conditions.Deadlines})
	if err != nil {
		return target.Fault(err)
	}
	if refusal != nil {
		return *refusal
	}
	if err := sink.Launch(definition.ID); err != nil {
		return target.Fault(err)
	}
	return c.verdict(ctx, definition, request)
}
