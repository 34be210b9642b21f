package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/plan"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/version"
	"github.com/hipmatrix/hipmatrix/results"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// cell is one cell being measured.
type cell struct {
	*run
	plan.Cell
	runtime   source.Runtime
	identity  results.CellRecord
	cases     []config.Program // those still to do
	deadlines config.Deadlines

	gpu     *host.GPU // set while the cell holds a physical AMD GPU
	session *executor.Session
	// unwell is set once a physical GPU has failed its health check. Such a cell runs one case at a time.
	unwell error
	// shared says why the device's memory is not ours to exhaust, if it is not.
	shared string

	fetchHeaders sync.Once
	headerFiles  map[string][]byte
	headersErr   error
}

func (r *run) newCell(planned plan.Cell, runtime source.Runtime) *cell {
	c := &cell{run: r, Cell: planned, runtime: runtime, deadlines: r.Config.Limits.Physical}
	id := &c.identity
	id.Slot = planned.Slot()
	id.Cell = results.Cell{
		ROCm: cmp.Or(runtime.Release, planned.Runtime.Release), Build: planned.Runtime.Build, Runtime: results.HIP,
		GPU: planned.Target.Name, Device: planned.Target.Device(), Variant: planned.Variant.Name,
	}
	id.Identity = results.Identity{Image: runtime.Image, ImageID: runtime.ImageID, Kernel: r.driver.Kernel, Environment: planned.Variant.Env}
	device := r.driver.Kernel
	switch spec := planned.Target.Virtual; {
	case spec != nil:
		id.Arch, id.Driver, c.deadlines = spec.Arch, results.DriverVirtual, r.Config.Limits.Virtual
		for _, profile := range spec.Profiles {
			id.Driver += "+" + profile
		}
		device = fmt.Sprint(virtualgpu.SourceHash(), spec.Env(), r.Profiles)
	case planned.Target.IsCUDA():
		id.Runtime, id.Build, id.Arch, id.Driver = results.CUDA, "nvidia", "unknown", "nvidia"
	default:
		id.Arch, id.Driver = planned.Target.Nodes[0].Arch, r.driver.String()
		device += planned.Target.Nodes[0].DeviceID
	}
	id.Fingerprint = digest(version.String(), id.Slot, runtime.ID, id.Driver, device, fmt.Sprint(planned.Variant.Env, c.deadlines, r.Repeat, r.Exhaust))
	c.cases = slices.DeleteFunc(slices.Clone(r.Plan.Cases), func(p config.Program) bool { return r.Earlier.has(id.Fingerprint, p.Case) })
	r.record.unchanged(len(r.Plan.Cases) - len(c.cases))
	return c
}

func (c *cell) measure(ctx context.Context) {
	if len(c.cases) == 0 {
		return
	}
	release, err := c.claim(ctx)
	if err != nil {
		c.abandon(ctx, err)
		return
	}
	defer release()
	if err := c.open(ctx); err != nil {
		c.abandon(ctx, err)
		return
	}
	defer c.session.Stop()
	rejection, err := c.admit(ctx)
	switch {
	case err != nil:
		c.abandon(ctx, err)
	case rejection != nil:
		c.fill(*rejection)
	default:
		c.runCases(ctx)
	}
}

// claim waits for the cell's turn: for a GPU of its own, or for room among the virtual cells.
func (c *cell) claim(ctx context.Context) (release func(), err error) {
	switch {
	case c.Target.Virtual != nil:
		if !acquire(ctx, c.sessions) {
			return nil, ctx.Err()
		}
		return func() { <-c.sessions }, nil
	case c.Target.IsCUDA():
		return claimCUDA(ctx, c.Display)
	}
	gpu, free, err := c.gpus.take(ctx, c.Target)
	c.gpu = &gpu
	return func() { free(c.unwell) }, err
}

func (c *cell) open(ctx context.Context) (err error) {
	setup := wire.Setup{Runtime: c.identity.Runtime, Env: slices.Clone(c.Variant.Env), Memory: c.Config.Limits.Memory}
	switch {
	case c.Target.Virtual != nil:
		setup.Env = append(setup.Env, c.Target.Virtual.Env()...)
		if setup.VirtualGPU, err = c.VirtualGPU(); err != nil {
			return err
		}
	case c.Target.IsCUDA():
		setup.Library = cudaLibrary(c.Config)
		if granted, set := os.LookupEnv("CUDA_VISIBLE_DEVICES"); set {
			setup.Env = append(setup.Env, "CUDA_VISIBLE_DEVICES="+granted)
		}
	default:
		setup.Env = append(setup.Env, "HIPMATRIX_RENDER_NODE="+c.gpu.NodeName())
	}
	c.session, err = c.Executor.Start(ctx, executor.Cell{Runtime: c.runtime, GPU: c.gpu, Setup: setup})
	return err
}

// abandon gives every case of a cell that could not be opened the rig's fault.
func (c *cell) abandon(ctx context.Context, err error) {
	if ctx.Err() == nil {
		c.fill(fault(err))
	}
}

func (c *cell) fill(finding results.Finding) {
	ledger := c.record.cell(c.identity)
	defer ledger.close()
	for _, p := range c.cases {
		ledger.add(p, finding)
		finding.Trace, finding.Output = nil, "" // once is enough
	}
}

func (c *cell) runCases(ctx context.Context) {
	ledger := c.record.cell(c.identity)
	defer ledger.close()
	workers := 1
	if c.Target.Virtual != nil {
		workers = c.Jobs
	}
	queue := make(chan config.Program, len(c.cases))
	for _, p := range c.cases {
		queue <- p
	}
	close(queue)
	var working sync.WaitGroup
	for range workers {
		working.Go(func() {
			for p := range queue {
				finding := c.decide(ctx, p, ledger)
				// What an interrupt cut short is not recorded, so that --resume runs it.
				if ctx.Err() == nil || finding.Outcome != results.Error {
					ledger.add(p, finding)
				}
				if ctx.Err() != nil {
					return
				}
			}
		})
	}
	working.Wait()
}

var errRebooted = errors.New("the machine rebooted while this case ran, so this run does not start it again")

// decide returns the finding for one case.
func (c *cell) decide(ctx context.Context, p config.Program, ledger *ledger) results.Finding {
	switch {
	case c.Earlier.tookMachineDown(c.identity.Slot, p.ID):
		return fault(errRebooted)
	case c.unwell != nil:
		return fault(c.unwell)
	case p.Exhausts && !c.Exhaust:
		if use := c.otherUse(ctx); use != "" {
			return skipped("the case exhausts the GPU's memory, and " + use + ": --allow-exhaustion runs it")
		}
	}
	job := wire.Job{Case: p.ID, Env: p.Env, Judge: p.Judge, CallDeadline: c.deadlines.Call, CaseDeadline: c.deadlines.Case}
	if p.Deadline > 0 {
		job.CallDeadline, job.CaseDeadline = 2*p.Deadline, p.Deadline // so that only the case's deadline counts
	}
	if p.File != "" {
		built, err := c.build(ctx, p)
		if err != nil {
			return fault(err)
		}
		if built.Refusal != nil {
			return stamped(*built.Refusal)
		}
		job.Binary = built.Binary
	} else {
		job.Env = slices.Concat(p.Env, []string{wire.HashVariable + "=" + p.Hash})
	}
	if c.Target.Virtual == nil {
		if err := ledger.launch(p); err != nil {
			return fault(err)
		}
	}
	return c.verdict(ctx, p, job)
}
