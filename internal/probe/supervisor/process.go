package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/attach"
	"github.com/hipmatrix/hipmatrix/internal/probe/judge"
	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

const (
	// killGrace is how long a killed process may take to go. A driver needs seconds to free a full GPU.
	killGrace = 30 * time.Second
	// stopGrace replaces it when the supervisor itself must stop.
	stopGrace = 2 * time.Second
	// drainGrace is how long a stray may hold the pipes of a process that has ended.
	drainGrace = 2 * time.Second
)

// starter starts a command, or something that does the same.
type starter func(proc.Command) (*proc.Process, error)

// run carries out one job in a new process.
func (c *cell) run(ctx context.Context, job wire.Job, id int, start starter) (*wire.Attempt, error) {
	started := time.Now()
	folder, err := c.scratch.open()
	if err != nil {
		return nil, err
	}
	command := c.probeCommand(job, c.caseArguments("case", job.Case))
	if job.Steps != nil {
		name := strconv.Itoa(id) + ".steps"
		defer func() { _ = folder.Remove(name) }()
		if err := folder.WriteFile(name, job.Steps, 0o600); err != nil {
			return nil, fmt.Errorf("putting the program into the scratch folder: %w", err)
		}
		// The scratch folder is its working folder.
		command = c.probeCommand(job, c.caseArguments("steps", name))
	}
	if job.Binary != nil || job.Command != nil {
		dir := filepath.Join(c.scratch.dir, strconv.Itoa(id))
		defer os.RemoveAll(dir)
		prepare := c.programCommand
		if job.Command != nil {
			prepare = c.hostedCommand
		}
		if command, err = prepare(job, dir); err != nil {
			return nil, fmt.Errorf("putting the program into the scratch folder: %w", err)
		}
	}
	readsReports := job.Command != nil && job.Command.Copy != nil
	var earlierReports map[string]time.Time
	if readsReports {
		earlierReports = reportFiles(command.Dir)
	}
	run := judge.Run{Job: job, Story: &judge.Story{}, Output: &judge.Output{}, Shortfall: c.limits.Shortfall}
	c.busy.RLock()
	leftStrays, err := c.execute(ctx, command, start, &run)
	c.busy.RUnlock()
	if err != nil {
		return nil, err
	}
	if leftStrays {
		c.busy.Lock()
	}
	if leftStrays || c.busy.TryLock() {
		proc.KillDescendants(stopGrace)
		c.busy.Unlock()
	}
	attempt := judge.Attempt(run)
	if attempt.Outcome != results.Pass {
		c.scratch.tryWriting()
	}
	c.scratch.look() // while the job's files are there, so that its neighbours learn of them too
	if trouble := c.scratch.troubleSince(started); trouble != nil {
		run.Trouble = trouble.Error()
		attempt = judge.Attempt(run)
	}
	if readsReports && attempt.Outcome.IsEvidence() {
		// A report that a crash cut short says nothing, but one that cannot be read after a pass may hide failures.
		if attempt.Tests, err = newTests(command.Dir, earlierReports); err != nil && attempt.Outcome == results.Pass {
			return nil, err
		}
	}
	attempt.Time = time.Now().UTC()
	attempt.Millis = time.Since(started).Milliseconds()
	return &attempt, nil
}

// execute runs the command and fills in what happened. It reports whether other processes still hold its pipes.
func (c *cell) execute(
	ctx context.Context, command proc.Command, start starter, run *judge.Run,
) (leftStrays bool, err error) {
	var events, printed *os.File
	if events, command.Events, err = os.Pipe(); err != nil {
		return false, err
	}
	defer events.Close()
	if printed, command.Output, err = os.Pipe(); err != nil {
		return false, errors.Join(err, command.Events.Close())
	}
	defer printed.Close()
	process, err := start.forJob(command, run.Job, events)
	command.Events.Close()
	command.Output.Close()
	if err != nil {
		return false, err
	}

	var reading sync.WaitGroup
	var eventsErr, outputErr error
	ended := make(chan struct{})
	reading.Go(func() { eventsErr = run.Story.Collect(&batched{pipe: events, ended: ended}) })
	reading.Go(func() { outputErr = run.Output.Collect(&batched{pipe: printed, ended: ended}) })
	c.await(ctx, process, run)
	close(ended)
	// What the process wrote is in the pipes by now, and ends at once unless a stray holds them.
	giveUp := time.AfterFunc(drainGrace, func() { _, _ = events.Close(), printed.Close() })
	defer giveUp.Stop()
	reading.Wait()
	return errors.Is(errors.Join(eventsErr, outputErr), os.ErrClosed), ctx.Err()
}

// forJob starts the process. That of a host's command is also told how its descendants reach the pipe for events.
func (start starter) forJob(command proc.Command, job wire.Job, events *os.File) (*proc.Process, error) {
	if job.Command != nil {
		path, err := proc.PipePath(events)
		if err != nil {
			return nil, err
		}
		command.Env = append(command.Env, attach.EventPathVariable+"="+path)
	}
	return start(command)
}

// ending is what waiting for a process gave.
type ending struct {
	exit proc.Exit
	err  error
}

func (e ending) recordIn(run *judge.Run) {
	run.Exit = e.exit
	if e.err != nil {
		run.Stopped = &judge.Breach{Outcome: results.Error, Reason: "the process was lost: " + e.err.Error()}
	}
}

// await watches the process until it ends or breaks a limit, and leaves its group dead.
func (c *cell) await(ctx context.Context, process *proc.Process, run *judge.Run) {
	ended := make(chan ending, 1)
	go func() {
		exit, err := process.Wait()
		ended <- ending{exit, err}
	}()
	ticker := time.NewTicker(judge.Tick)
	defer ticker.Stop()
	watch := judge.Watch{Job: run.Job, Story: run.Story, Memory: c.setup.Memory}
	last := time.Now()
	onWaiting := run.Job.OnWaiting
	var breach *judge.Breach
	for breach == nil && ctx.Err() == nil {
		select {
		case end := <-ended:
			end.recordIn(run)
			return
		case <-ticker.C:
			c.scratch.look()
			now := time.Now()
			sample := process.Sample(watch.Memory)
			breach = watch.Check(sample, now.Sub(last))
			last = now
			if onWaiting != nil && isAsleep(sample) {
				onWaiting()
				onWaiting = nil
			}
		case <-ctx.Done():
		}
	}
	process.Kill()
	for waited := time.Duration(0); waited < killGrace && (ctx.Err() == nil || waited < stopGrace); waited += judge.Tick {
		select {
		case end := <-ended:
			end.recordIn(run)
			if end.exit.Signal == proc.KillSignal { // otherwise it ended by itself in the last moment
				run.Stopped = breach
			}
			return
		case <-ticker.C:
		}
	}
	run.Stopped = breach
	run.Stuck = true
}

func isAsleep(sample proc.Sample) bool {
	for _, thread := range sample.Threads {
		if thread.State != proc.Asleep {
			return false
		}
	}
	return len(sample.Threads) > 0
}
