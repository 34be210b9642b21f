package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hipmatrix/hipmatrix/harness/internal/job"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// Held is a cell that takes jobs one by one, from a caller whose next job depends on the last. It is safe for
// concurrent use.
type Held struct {
	Record results.CellRecord
	// Variations are the other forms of the cell's device.
	Variations []target.Variation

	// with gives a function the open cell.
	with func(ctx context.Context, use func(*cell)) error
}

// Hold opens the cells of the options, which have no Jobs, for the time of use. A cell whose release rejects its
// GPU goes to the sink with that finding, under the health check's id, and use does not get it.
//
// With takesTurns, a cell is opened anew for each job. That lets releases share a GPU which one cell has to itself.
func Hold(ctx context.Context, options Options, takesTurns bool, use func([]*Held) error) error {
	h := &holder{run: &run{Options: options}, takesTurns: takesTurns, released: make(chan struct{})}
	defer h.holding.Wait()
	defer close(h.released)
	for _, cells := range options.Cells {
		h.opening.Add(len(cells))
		h.holding.Go(func() { h.holdRuntime(ctx, cells) })
	}
	h.opening.Wait()
	if err := errors.Join(h.faults...); err != nil {
		return err
	}
	return use(h.cells)
}

type holder struct {
	*run
	takesTurns       bool
	opening, holding sync.WaitGroup
	released         chan struct{}

	// These are guarded by the run's mutex.
	cells  []*Held
	faults []error
}

// opened records how the opening of one cell ended.
func (h *holder) opened(held *Held, fault error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if held != nil {
		h.cells = append(h.cells, held)
	}
	h.faults = append(h.faults, fault)
	h.opening.Done()
}

func (h *holder) holdRuntime(ctx context.Context, cells []target.Planned) {
	runtime, done, err := h.Executor.Obtain(ctx, cells[0].Runtime)
	if err != nil {
		for range cells {
			h.opened(nil, fmt.Errorf("%s cannot be had: %w", cells[0].Runtime.Source(), err))
		}
		return
	}
	defer done()
	var holding sync.WaitGroup
	for _, planned := range cells {
		holding.Go(func() { h.holdCell(ctx, planned, runtime) })
	}
	holding.Wait()
	<-h.released
}

func (h *holder) holdCell(ctx context.Context, planned target.Planned, runtime source.Runtime) {
	c := h.newCell(planned, runtime)
	err := c.whileOpen(ctx, func(rejection *results.Finding) {
		if rejection != nil {
			sink := h.Sink.Open(*c.Record)
			sink.Add(wire.HealthCase, *rejection)
			sink.Close()
			h.opened(nil, nil)
			return
		}
		held := &Held{Record: *c.Record, Variations: c.lease.Variations()}
		if h.takesTurns {
			held.with = func(ctx context.Context, use func(*cell)) error { return h.newCell(planned, runtime).visit(ctx, use) }
			h.opened(held, nil)
			return
		}
		held.with = func(_ context.Context, use func(*cell)) error {
			use(c)
			return nil
		}
		h.opened(held, nil)
		<-h.released
	})
	if err != nil {
		h.opened(nil, fmt.Errorf("%s: %w", planned.Slot(), err))
	}
}

// visit opens a cell that has been open before, for the time of use.
func (c *cell) visit(ctx context.Context, use func(*cell)) error {
	var refusal error
	err := c.whileOpen(ctx, func(rejection *results.Finding) {
		if rejection != nil {
			refusal = target.Unhealthy(*rejection)
			return
		}
		use(c)
	})
	return errors.Join(err, refusal)
}

// Manner says how Held runs a job.
type Manner struct {
	// Hurried takes a quarter of the call's deadline for a hang.
	Hurried bool
	// MayFork lets the process be a forked one.
	MayFork bool
	// OwnProcess has the process take no shortcut at all.
	OwnProcess bool
	// Env is that of one of the cell's Variations, if any.
	Env []string
}

// Attempt runs one process of a job.
func (h *Held) Attempt(ctx context.Context, j job.Job, manner Manner) wire.Attempt {
	var attempt wire.Attempt
	err := h.with(ctx, func(c *cell) {
		attempt = c.attemptOnce(ctx, j, manner)
		attempt.Finding = c.unlessDamaged(attempt.Finding)
	})
	if err != nil {
		return wire.Attempt{Finding: target.Fault(err)}
	}
	return attempt
}

func (c *cell) attemptOnce(ctx context.Context, j job.Job, manner Manner) wire.Attempt {
	if refusal := c.lease.Refuse(ctx, j.Case()); refusal != nil {
		return wire.Attempt{Finding: *refusal}
	}
	request, refusal, err := j.Prepare(ctx, job.Cell{Cell: &c.Cell, Arch: c.lease.Arch(), Deadlines: c.conditions.Deadlines})
	if err != nil {
		return wire.Attempt{Finding: target.Fault(err)}
	}
	if refusal != nil {
		return wire.Attempt{Finding: *refusal}
	}
	request.Env = slices.Concat(request.Env, manner.Env)
	request.NoFork = request.NoFork || !manner.MayFork
	request.OwnProcess = request.OwnProcess || manner.OwnProcess
	if manner.Hurried {
		request.CallDeadline /= 4
	}
	return c.lease.Attempt(ctx, request)
}
