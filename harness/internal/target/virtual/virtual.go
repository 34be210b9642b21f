// Package virtual is the kind of GPU that is made of host memory. Its cases need only
// the host's cores, so several run at a time, and none can harm the next.
package virtual

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// Target implements target.Target.
type Target struct {
	Spec virtualgpu.Spec
}

// Describe implements target.Target.
func (t Target) Describe() target.Description {
	driver := results.DriverVirtual + strings.TrimPrefix(t.Spec.String(), virtualgpu.Spec{Arch: t.Spec.Arch}.String())
	return target.Description{
		Name:    t.Spec.String(),
		Arch:    t.Spec.Arch,
		Device:  results.Virtual,
		Runtime: results.HIP,
		Driver:  driver,
	}
}

// Conditions implements target.Target.
func (t Target) Conditions(rig *target.Rig) target.Conditions {
	workers := cap(rig.Processors)
	if rig.Shortcuts.Overlap {
		workers *= 2 // As many may sleep as run.
	}
	return target.Conditions{
		Driver:    t.Describe().Driver,
		Hardware:  fmt.Sprint(virtualgpu.SourceHash(), t.Spec.Env(), rig.Profiles),
		Deadlines: rig.Config.Limits.Virtual,
		Workers:   workers,
	}
}

// Claim waits for room among the open virtual cells.
func (t Target) Claim(ctx context.Context, rig *target.Rig) (target.Lease, error) {
	if err := rig.Sessions.Acquire(ctx); err != nil {
		return nil, err
	}
	return &lease{spec: t.Spec, rig: rig}, nil
}

type lease struct {
	spec virtualgpu.Spec
	rig  *target.Rig
	cell *target.Cell // set by Admit
}

func (l *lease) Release()     { l.rig.Sessions.Release() }
func (l *lease) Arch() string { return l.spec.Arch }

func (l *lease) SetUp(start *executor.Cell) (err error) {
	start.Setup.Env = append(start.Setup.Env, l.spec.Env()...)
	if l.spec.IsAPU() {
		start.Setup.Env = append(start.Setup.Env, target.IsAPU)
	}
	run := l.rig.Shortcuts
	start.Setup.Shortcuts = wire.Shortcuts{
		Memo: run.Memo, Fork: run.Fork, Overlap: run.Overlap, BesideUsersCode: run.BesideUsersCode,
	}
	start.Setup.VirtualGPU, err = l.rig.VirtualGPU()
	return err
}

func (l *lease) Admit(ctx context.Context, cell *target.Cell) (*results.Finding, error) {
	l.cell = cell
	cell.Record.Model = virtualgpu.Model
	cell.Record.KFD = l.spec.KFD()
	if l.spec.Devices > 1 {
		cell.Record.Devices = l.spec.Devices
	}
	if err := l.rig.Processors.Acquire(ctx); err != nil {
		return nil, err
	}
	defer l.rig.Processors.Release()
	health, err := cell.CheckHealth(ctx)
	switch {
	case err != nil:
		return nil, err
	case health.Outcome == results.Pass:
		l.rig.Accepting.Store(l.installation(), true)
		return nil, nil
	case health.Outcome == results.Unsupported:
		return &health.Finding, l.checkControl(ctx)
	case health.Outcome != results.Error && strings.Contains(health.Caveat, queueRefusal):
		return new(target.NoQueue(health.Finding, health.Caveat)), nil
	}
	return nil, target.Unhealthy(health.Finding)
}

// queueRefusal is in the note that the virtual GPU sends where Linux would write a line to its log.
const queueRefusal = "the driver refused a queue"

// installation names the cell without its GPU.
func (l *lease) installation() string {
	return fmt.Sprint(l.cell.Runtime.Source(), l.cell.Provided.ID, l.cell.Session.Executor, l.cell.Variant.Env)
}

// checkControl tells a release that rejects one arch from an installation that
// accepts none, as happens when it cannot load its code object manager.
func (l *lease) checkControl(ctx context.Context) error {
	if _, isKnown := l.rig.Accepting.Load(l.installation()); isKnown {
		return nil
	}
	job := l.cell.HealthJob()
	for _, arch := range []string{"gfx90a", "gfx1030", "gfx942"} {
		job.Env = virtualgpu.Spec{Arch: arch}.Env()
		if l.cell.Run(ctx, job).Outcome == results.Pass {
			return nil
		}
	}
	return fmt.Errorf("%s accepts no virtual GPU at all: check that libamd_comgr and what it needs are installed beside it",
		l.cell.Record.Library)
}

// Refuse refuses nothing: a virtual GPU's memory is its process's own.
func (l *lease) Refuse(context.Context, results.Case) *results.Finding { return nil }

func (l *lease) Attempt(ctx context.Context, job wire.Job) wire.Attempt {
	if err := l.rig.Processors.Acquire(ctx); err != nil {
		return wire.Attempt{Finding: target.Fault(err)}
	}
	// A process that sleeps, as one that hangs may do for seconds, leaves its place to another.
	job.OnWaiting = sync.OnceFunc(l.rig.Processors.Release)
	defer job.OnWaiting()
	return l.cell.Run(ctx, job)
}

// Qualify makes a finding provisional if its case is decided by what is only modelled.
func (l *lease) Qualify(c results.Case, finding results.Finding) results.Finding {
	if c.Layer == results.LayerBelow && finding.Outcome != results.Error {
		finding.Provisional = true
		// The model's own note, if it sent one, says more exactly what the result rests on.
		finding.Caveat = cmp.Or(finding.Caveat,
			"the case is decided by the driver or the silicon, of which the virtual GPU is only a model")
	}
	return finding
}

// Variations gives the device profiles, if the run asks for them and the GPU has no profile of its own.
func (l *lease) Variations() []target.Variation {
	if !l.rig.Profiles || len(l.spec.Profiles) > 0 {
		return nil
	}
	var variations []target.Variation
	for _, profile := range virtualgpu.DeviceProfiles() {
		spec := l.spec
		spec.Profiles = []string{profile}
		variations = append(variations, target.Variation{Name: profile, Env: spec.Env()})
	}
	return variations
}
