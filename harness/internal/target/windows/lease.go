package windows

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/harness/internal/target/physical"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/results"
)

// lease is a cell's hold on the GPU.
type lease struct {
	physical.Guard
	owner  *Target
	rig    *target.Rig
	unlock func()
	// logWarning keeps a System log that cannot be read to one warning.
	logWarning sync.Once
}

func newLease(owner *Target, rig *target.Rig, unlock func()) *lease {
	l := &lease{owner: owner, rig: rig, unlock: unlock}
	l.OtherUse = func(context.Context) string {
		switch {
		case owner.wine != "":
			return ""
		case owner.gpu.IsAPU():
			return physical.HostMemory
		}
		return "Windows then lends it the host's"
	}
	return l
}

func (l *lease) Arch() string { return l.owner.gpu.Arch }

func (l *lease) Release() {
	l.unlock()
	l.owner.unwell = l.Unwell()
	l.owner.turn.Release()
}

func (l *lease) SetUp(start *executor.Cell) error {
	if l.owner.gpu.IsAPU() {
		start.Setup.Env = append(start.Setup.Env, target.IsAPU)
	}
	return nil
}

func (l *lease) Admit(ctx context.Context, cell *target.Cell) (*results.Finding, error) {
	if err := l.selectGPU(ctx, cell); err != nil {
		return nil, err
	}
	health, err := l.Open(ctx, cell)
	if err == nil {
		err = recordLoaded(cell.Record, health.Found.Library)
	}
	found, gpu := health.Found, l.owner.gpu
	switch {
	case err != nil:
		return nil, err
	case health.Outcome == results.Unsupported:
		return &health.Finding, nil
	case health.Outcome != results.Pass:
		return nil, target.Unhealthy(health.Finding)
	case found.Devices != 1 || found.Arch != gpu.Arch:
		return nil, fmt.Errorf("the runtime should see only the %s at PCI %s, and it sees %d GPUs, of which the first is %s",
			gpu.Arch, gpu.PCI, found.Devices, found.Arch)
	}
	return nil, nil
}

// selectGPU hides the other GPUs from the cell's jobs. A runtime that does not list this one is left with none.
func (l *lease) selectGPU(ctx context.Context, cell *target.Cell) error {
	listed, err := Surveyed(cell.Run(ctx, SurveyJob(cell.HealthJob().CallDeadline)))
	if err != nil {
		return err
	}
	index := slices.IndexFunc(listed.GPUs, func(gpu wire.GPU) bool { return gpu.PCI == l.owner.gpu.PCI })
	if index < 0 {
		index = len(listed.GPUs)
	}
	cell.Env = []string{"HIP_VISIBLE_DEVICES=" + strconv.Itoa(index)}
	return nil
}

// recordLoaded puts the file that answered in place of the one that was asked for, if Windows chose another.
func recordLoaded(record *results.CellRecord, loaded string) (err error) {
	if loaded == "" || strings.EqualFold(loaded, record.Library) {
		return nil
	}
	record.Library = loaded
	record.LibraryHash, err = rocm.HashFile(loaded)
	return err
}

// Attempt adds to the guard's check a look at the System log. Windows resets a stuck GPU by itself, after which the
// GPU is well again, and whatever ran on it has failed.
func (l *lease) Attempt(ctx context.Context, job wire.Job) wire.Attempt {
	started := time.Now()
	attempt := l.Guard.Attempt(ctx, job)
	if attempt.Outcome == results.Pass || attempt.Outcome == results.Missing {
		return attempt
	}
	resets, err := host.ResetsSince(ctx, started)
	if ctx.Err() != nil {
		return wire.Attempt{Finding: target.Fault(ctx.Err())}
	}
	if err != nil {
		l.logWarning.Do(func() { l.rig.Notify(fmt.Sprintf("warning: a reset of the driver may go unnoticed: %v", err)) })
	}
	attempt.Finding = afterResets(attempt.Finding, resets)
	return attempt
}

// afterResets takes the evidence from a finding that a reset may have caused. Any program can have brought the reset
// about, and the case is not run again to find out, because Windows stops the machine after a few resets in a row.
// A hang keeps its outcome, since it counts only if a second run hangs too.
func afterResets(finding results.Finding, resets []string) results.Finding {
	finding.KernelLog = resets
	if len(resets) == 0 || finding.Outcome == results.Hang {
		return finding
	}
	finding.Reason = target.Explain(finding) + ", which is no evidence: Windows reset the GPU's driver while the case ran"
	finding.Outcome = results.Error
	finding.Verdict = ""
	return finding
}

// Qualify makes a finding under Wine provisional if its case is decided below the runtime.
func (l *lease) Qualify(c results.Case, finding results.Finding) results.Finding {
	if l.owner.wine != "" && c.Layer == results.LayerBelow && finding.Outcome != results.Error {
		finding.Provisional = true
		finding.Caveat = cmp.Or(finding.Caveat, "the case is decided by the driver or the silicon, and Wine has neither")
	}
	return finding
}
