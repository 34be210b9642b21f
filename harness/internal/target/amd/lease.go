package amd

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/harness/internal/target/physical"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// lease is a cell's hold on one GPU.
type lease struct {
	physical.Guard
	owner  *Target
	rig    *target.Rig
	gpu    host.GPU
	unlock func()

	// These are set by Admit.
	arch       string
	integrated bool
}

func newLease(owner *Target, rig *target.Rig, gpu host.GPU, unlock func()) *lease {
	l := &lease{owner: owner, rig: rig, gpu: gpu, unlock: unlock}
	l.KernelLog = func() func() []string { return rig.System.KernelLog(gpu) }
	l.OtherUse = l.otherUse
	return l
}

func (l *lease) Arch() string { return l.arch }

func (l *lease) Release() {
	l.unlock()
	l.owner.takeBack(l.gpu, l.Unwell())
}

func (l *lease) SetUp(start *executor.Cell) error {
	start.GPU = &l.gpu
	start.Setup.Env = append(start.Setup.Env, "HIPMATRIX_RENDER_NODE="+l.gpu.NodeName())
	if l.gpu.APU {
		start.Setup.Env = append(start.Setup.Env, target.IsAPU)
	}
	return nil
}

func (l *lease) Admit(ctx context.Context, cell *target.Cell) (*results.Finding, error) {
	l.arch = reportedArch(l.gpu, cell.Variant.Env)
	newLines := l.KernelLog()
	health, err := l.Open(ctx, cell)
	log := newLines()
	if err != nil {
		return nil, err
	}
	l.integrated = health.Found.Integrated
	l.noteSupport(cell.Record)
	switch health.Outcome {
	case results.Pass:
		if err := l.checkDevice(*health.Found); err != nil {
			return nil, err
		}
		l.owner.noteWorking(l.gpu, cell.Record.ROCm)
		return nil, nil
	case results.Unsupported:
		return &health.Finding, nil
	}
	return l.diagnose(ctx, cell, health, log)
}

// reportedArch is the arch that the runtime should take the GPU for under a variant's variables.
func reportedArch(gpu host.GPU, env []string) string {
	for _, setting := range env {
		if version, overrides := strings.CutPrefix(setting, "HSA_OVERRIDE_GFX_VERSION="); overrides {
			return host.OverriddenArch(version)
		}
	}
	return gpu.Arch
}

// noteSupport marks a release that AMD does not support on this driver.
func (l *lease) noteSupport(record *results.CellRecord) {
	record.OutsideSupport = l.rig.Driver.OutsideSupport(record.ROCm)
	if record.OutsideSupport != "" {
		l.rig.Notify(fmt.Sprintf("note: %s is outside the supported window: %s", record.ROCm, record.OutsideSupport))
	}
}

// checkDevice makes sure that results are filed under the GPU that produced them.
func (l *lease) checkDevice(found wire.Found) error {
	if found.Devices != 1 {
		return fmt.Errorf("the runtime sees %d GPUs where it should see only %s: "+
			"check its name under [cdi], which must not be \"all\"", found.Devices, l.gpu.RenderNode)
	}
	if found.Arch != l.arch {
		return fmt.Errorf("the runtime reports %s for %s, which should be %s: "+
			"check [cdi] and the scheduler's GPU assignment", found.Arch, l.gpu.RenderNode, l.arch)
	}
	return nil
}

// otherUse says who else is using the GPU's memory, after giving the driver time to take back our last case's.
func (l *lease) otherUse(ctx context.Context) string {
	if l.integrated || l.gpu.APU {
		return physical.HostMemory
	}
	use := l.rig.System.OtherUse(l.gpu)
	for tries := 0; use != "" && tries < 10 && ctx.Err() == nil; tries++ {
		time.Sleep(200 * time.Millisecond)
		use = l.rig.System.OtherUse(l.gpu)
	}
	return use
}
