// Package cuda is the NVIDIA GPU on which the reference is measured. It runs the host's CUDA runtime, and no ROCm.
package cuda

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/harness/internal/target/physical"
	"github.com/hipmatrix/hipmatrix/results"
)

// Name is the target's name.
const Name = "cuda"

const vendor = "nvidia"

// Target implements target.Target.
type Target struct{}

// Describe implements target.Target.
func (Target) Describe() target.Description {
	return target.Description{
		Name:    Name,
		Arch:    target.Unknown,
		Device:  results.Physical,
		Runtime: results.CUDA,
		Build:   vendor,
		Driver:  vendor,
	}
}

// Conditions implements target.Target.
func (Target) Conditions(rig *target.Rig) target.Conditions {
	return target.Conditions{Driver: vendor, Hardware: rig.Driver.Kernel, Deadlines: rig.Config.Limits.Physical, Workers: 1}
}

// Claim locks the machine's NVIDIA GPU against other runs.
func (Target) Claim(ctx context.Context, rig *target.Rig) (target.Lease, error) {
	const control = "/dev/nvidiactl"
	if _, err := os.Stat(control); err != nil {
		return nil, fmt.Errorf(
			"this machine has no NVIDIA GPU (%w): `hipmatrix show --gpu cuda` prints the shipped reference", err)
	}
	unlock, err := host.LockPath(ctx, control, func() {
		rig.Notify("waiting for the NVIDIA GPU, which another hipmatrix is using")
	})
	if err != nil {
		return nil, err
	}
	return &lease{library: cmp.Or(rig.Config.CUDALibrary, toolkitLibrary()), unlock: unlock}, nil
}

// toolkitLibrary returns the toolkit's runtime, else a name for the loader to find.
func toolkitLibrary() string {
	const name = "libcudart.so"
	for _, home := range []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), "/usr/local/cuda"} {
		if path, err := filepath.EvalSymlinks(filepath.Join(home, "lib64", name)); err == nil && home != "" {
			return path
		}
	}
	return name
}

type lease struct {
	physical.Guard
	library string
	unlock  func()
	arch    string // set by Admit
}

func (l *lease) Release()     { l.unlock() }
func (l *lease) Arch() string { return l.arch }

func (l *lease) SetUp(start *executor.Cell) error {
	start.Setup.Library = l.library
	if granted, set := os.LookupEnv("CUDA_VISIBLE_DEVICES"); set {
		start.Setup.Env = append(start.Setup.Env, "CUDA_VISIBLE_DEVICES="+granted)
	}
	return nil
}

func (l *lease) Admit(ctx context.Context, cell *target.Cell) (*results.Finding, error) {
	health, err := l.Open(ctx, cell)
	found := health.Found
	l.arch = cmp.Or(found.Arch, target.Unknown)
	cell.Record.Arch = l.arch
	cell.Record.Driver = fmt.Sprintf("nvidia for CUDA %d.%d", found.DriverVersion/1000, found.DriverVersion%1000/10)
	switch {
	case err != nil:
		return nil, err
	case health.Outcome == results.Unsupported:
		return nil, fmt.Errorf("CUDA finds no GPU (%s): check `nvidia-smi`", health.Reason)
	case health.Outcome != results.Pass:
		return nil, target.Unhealthy(health.Finding)
	}
	l.OtherUse = func(context.Context) string {
		switch {
		case found.Integrated:
			return physical.HostMemory
		case found.FreeMemory < found.TotalMemory/10*9:
			return "others are using it"
		}
		return ""
	}
	return nil, nil
}
