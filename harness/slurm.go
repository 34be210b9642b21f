package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hipmatrix/hipmatrix/cases"
	"github.com/hipmatrix/hipmatrix/harness/internal/batch"
	"github.com/hipmatrix/hipmatrix/harness/internal/batch/slurm"
	"github.com/hipmatrix/hipmatrix/harness/internal/job"
	"github.com/hipmatrix/hipmatrix/harness/internal/measure"
	"github.com/hipmatrix/hipmatrix/harness/internal/plan"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/internal/version"
	"github.com/hipmatrix/hipmatrix/results"
)

// runOnSlurm is the login node's part of a run.
// jobs is Params.Jobs as the user gave it, since each node has its own default.
func (w *work) runOnSlurm(ctx context.Context, header results.Header, jobs int) (*Report, error) {
	orders, err := w.orders(jobs)
	if err != nil {
		return nil, err
	}
	if _, err := w.Store.Headers(); err != nil && !errors.Is(err, results.ErrNoStore) {
		return nil, err
	}
	if err := w.screenForCluster(ctx); err != nil {
		return nil, err
	}
	header.Plan = batch.PlanHash([]string{w.config.Slurm.Partition, w.config.Slurm.GRES}, orders)
	header.Boot = ""
	summary, err := w.sendOrders(ctx, header, orders)
	if summary.Run == "" {
		return nil, &RigError{err}
	}
	if err == nil && summary.Unfinished > 0 {
		err = fmt.Errorf("hipmatrix or the machine failed in %d of %s, whose errors say nothing about ROCm: "+
			"fix the causes above, then add --resume", summary.Unfinished, text.Count(summary.Jobs, "job"))
	}
	matrix, loadErr := w.Store.Load(summary.Run)
	switch {
	case loadErr != nil || err != nil && len(matrix.Results) == 0:
		return nil, &RigError{errors.Join(err, loadErr)}
	case err != nil:
		return &Report{Matrix: matrix}, &RigError{err}
	}
	w.display.Say(fmt.Sprintf("run %s has %s from %s",
		summary.Run, text.Count(len(matrix.Results), "result"), text.Count(summary.Jobs, "job")))
	return &Report{Matrix: matrix}, nil
}

// orders plans the jobs. Its errors are about the input.
func (w *work) orders(jobs int) ([]batch.Order, error) {
	options := batch.Options{
		Version: version.String(), Build: version.Build(w.builtIn),
		Repeat: w.Repeat, Jobs: jobs, Profiles: w.Profiles, Exhaust: w.AllowExhaustion, Changed: w.Changed,
	}
	shard, err := plan.ParseShard(w.Shard)
	switch {
	case err != nil:
	case w.Baseline != "":
		options.Baseline, err = os.ReadFile(w.Baseline)
	case w.Recheck != nil:
		err = errors.New("a Recheck function cannot be sent to Slurm's nodes: set Baseline instead")
	}
	if err != nil {
		return nil, err
	}
	orders, err := batch.Orders(batch.Request{
		Options: options, Config: *w.config, Cases: w.plan.Cases, GrantsGPU: w.config.Slurm.GRES != "",
		Selection: plan.Selection{Sets: w.Sets, ROCm: w.ROCm, GPUs: w.GPUs, Variants: w.Variants, Shard: shard},
	})
	if err != nil {
		return nil, err
	}
	return orders, slurm.Check(w.config.Slurm, orders)
}

func (w *work) sendOrders(ctx context.Context, header results.Header, orders []batch.Order) (batch.Summary, error) {
	if err := slurm.Installed(); err != nil {
		return batch.Summary{}, err
	}
	rig, err := w.rig(ctx)
	if err != nil {
		return batch.Summary{}, err
	}
	defer rig.close()
	command, err := commandBeside(rig.local.Probe)
	if err != nil {
		return batch.Summary{}, err
	}
	store, err := filepath.Abs(w.Store.Dir)
	if err != nil {
		return batch.Summary{}, err
	}
	fetched := map[string]error{}
	// No runtime leaves the cache while a job may still need it.
	var releases []func()
	defer func() {
		for _, release := range releases {
			release()
		}
	}()
	return batch.Run(ctx, batch.Params{
		Scheduler: slurm.Scheduler{Settings: w.config.Slurm}, Poll: w.config.Slurm.Poll,
		Orders: orders, Store: results.Store{Dir: store}, Header: header,
		Resume: w.Resume, OnlyRun: w.RunID, OnlyHost: w.Host,
		Command: command, Cache: rig.local.Fetcher.Cache, Display: w.display,
		Prepare: func(ctx context.Context, order batch.Order) error {
			if !order.Physical() {
				if _, err := rig.virtualGPU(); err != nil {
					return err
				}
			}
			runtime, needed := order.Download()
			if !needed {
				return nil
			}
			if _, tried := fetched[runtime.Name()]; !tried {
				task := w.display.Start(runtime.Name())
				defer task.End()
				provided, release, err := rig.local.Provide(ctx, runtime, task)
				releases = append(releases, release)
				if err == nil {
					err = job.FetchCompiler(ctx, w.plan.Cases, w.config, runtime, provided, w.display.Say)
				}
				fetched[runtime.Name()] = err
			}
			return fetched[runtime.Name()]
		},
	})
}

// commandBeside returns the hipmatrix that jobs run. This program may be another that uses the package.
func commandBeside(probe string) (string, error) {
	path, err := exec.LookPath(filepath.Join(filepath.Dir(probe), "hipmatrix"))
	if err != nil {
		return "", fmt.Errorf("jobs run the hipmatrix beside %s: %w", probe, err)
	}
	return path, nil
}

// RunSlurmJob is a node's part of a run with the [Slurm] executor: it measures
// what the job's folder orders, into that folder. Batch scripts reach it through hipmatrix.
func RunSlurmJob(ctx context.Context, dir string, log io.Writer) error {
	order, err := batch.ReadOrder(dir)
	if err != nil {
		return &RigError{err}
	}
	p := Params{
		Store: results.Store{Dir: dir}, Executor: Local, Baseline: order.BaselineFile(dir),
		Repeat: order.Repeat, Profiles: order.Profiles, AllowExhaustion: order.Exhaust,
	}
	w := &work{Params: p, config: &order.Config, builtIn: cases.All(), display: progress.New(log)}
	defer w.display.Close()
	w.Jobs = w.jobsAtOnce(order.Jobs)
	now := time.Now().UTC()
	header := results.Header{
		ID: results.NewID(now), Run: order.Run, Started: now, Host: order.Host,
		Boot: w.system.Boot(), Plan: order.Share(), Version: version.String(),
	}
	earlier, err := w.takeOrder(order, header.Boot)
	if err != nil {
		return &RigError{err}
	}
	_, err = w.runHere(ctx, header, earlier)
	return err
}

// takeOrder plans the order for this node, and finds what earlier attempts and --changed spare it.
func (w *work) takeOrder(order batch.Order, boot string) (earlier measure.Earlier, err error) {
	if err := order.Adopt(version.String(), version.Build(w.builtIn), w.builtIn); err != nil {
		return earlier, err
	}
	var machine plan.Machine
	if order.NeedsAMD() {
		var warnings []string
		if machine, warnings, err = w.machine(); err != nil {
			return earlier, err
		}
		for _, warning := range warnings {
			w.display.Say("warning: " + warning)
		}
		if err := slurm.CheckGrant(machine.GPUs); err != nil {
			return earlier, err
		}
	}
	if w.plan, err = order.Plan(machine); err != nil {
		return earlier, err
	}
	if order.Changed {
		matrix, err := order.Store.Load()
		if err != nil {
			return earlier, err
		}
		earlier.Keep(matrix.Results)
	}
	journals, err := order.Journals(w.Store.Dir)
	earlier.Resume(journals, boot)
	return earlier, errors.Join(err, w.readBaseline())
}
