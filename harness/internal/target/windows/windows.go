// Package windows is the kind of GPU that AMD's driver for Windows offers. Only a HIP runtime can tell such a GPU's
// arch, and each runtime numbers the GPUs in its own way, so a GPU is known by its place on the PCI bus.
//
// Under Wine the same code runs against whatever stands in for the runtime, and its cells are filed as virtual.
package windows

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// GPU is a device that a runtime has listed, with what Windows says about it.
type GPU struct {
	wire.GPU
	// Name is the column that the GPU fills, as on Linux.
	Name string
	// Adapter is zero if Windows lists none that can be this GPU.
	Adapter host.Adapter
}

// IsAPU reports whether the GPU shares the host's memory.
func (g GPU) IsAPU() bool { return g.Integrated || host.IsAPU(g.Arch) }

// Join matches the devices that runtimes have listed, of which many are the same, with Windows's adapters.
func Join(devices []wire.GPU, adapters []host.Adapter) []GPU {
	var gpus []GPU
	for _, device := range devices {
		if slices.ContainsFunc(gpus, func(known GPU) bool { return known.PCI == device.PCI }) {
			continue
		}
		gpu := GPU{GPU: device, Name: device.Arch}
		for _, adapter := range adapters {
			if adapter.PCI == device.PCI || len(adapters) == 1 {
				gpu.Adapter = adapter
			}
		}
		gpus = append(gpus, gpu)
	}
	for i, gpu := range gpus {
		isOtherModel := func(other GPU) bool { return other.Arch == gpu.Arch && other.Adapter.DeviceID != gpu.Adapter.DeviceID }
		if gpu.Adapter.DeviceID != "" && slices.ContainsFunc(gpus, isOtherModel) {
			gpus[i].Name += "-" + gpu.Adapter.DeviceID
		}
	}
	return gpus
}

// Target implements target.Target. It serves one run.
type Target struct {
	gpu  GPU
	wine string
	// turn is held by the cell that uses the GPU, and guards unwell.
	turn   target.Semaphore
	unwell error
}

// Targets returns a target for the first GPU of each name. wine is Wine's version, or "" on Windows itself.
func Targets(gpus []GPU, wine string) []target.Target {
	var targets []target.Target
	for i, gpu := range gpus {
		if slices.IndexFunc(gpus, func(other GPU) bool { return other.Name == gpu.Name }) == i {
			targets = append(targets, &Target{gpu: gpu, wine: wine, turn: make(target.Semaphore, 1)})
		}
	}
	return targets
}

// Describe implements target.Target.
func (t *Target) Describe() target.Description {
	description := target.Description{
		Name:    t.gpu.Name,
		Arch:    t.gpu.Arch,
		Device:  results.Physical,
		Runtime: results.HIP,
		Driver:  target.Unknown,
		Count:   1,
		OS:      results.Windows,
		Wine:    t.wine,
	}
	switch {
	case t.wine != "":
		description.Device = results.Virtual
		description.Driver = results.DriverWine
	case t.gpu.Adapter.DriverVersion != "":
		description.Driver = t.gpu.Adapter.Driver()
	}
	return description
}

// Conditions implements target.Target.
func (t *Target) Conditions(rig *target.Rig) target.Conditions {
	conditions := target.Conditions{
		Driver:    t.Describe().Driver,
		Hardware:  fmt.Sprint(rig.Driver.Kernel, t.gpu.Product, t.gpu.Adapter.DeviceID, t.wine),
		Deadlines: rig.Config.Limits.Physical,
		Workers:   1,
	}
	if t.wine != "" {
		conditions.Deadlines = rig.Config.Limits.Virtual
	}
	return conditions
}

// Claim waits for the GPU, and locks it against other runs.
func (t *Target) Claim(ctx context.Context, rig *target.Rig) (target.Lease, error) {
	if t.Describe().Driver == target.Unknown {
		return nil, errors.New("no driver version is known for the GPU at PCI " + t.gpu.PCI +
			", and results on Windows follow the driver: see `hipmatrix doctor`")
	}
	if err := t.turn.Acquire(ctx); err != nil {
		return nil, err
	}
	if unwell := t.unwell; unwell != nil {
		t.turn.Release()
		return nil, unwell
	}
	unlock, err := host.LockAdapter(ctx, t.gpu.PCI, func() {
		rig.Notify("waiting for " + t.gpu.Name + ", which another hipmatrix is using")
	})
	if err != nil {
		t.turn.Release()
		return nil, err
	}
	return newLease(t, rig, unlock), nil
}

// SurveyJob returns the job that lists a runtime's GPUs.
func SurveyJob(deadline time.Duration) wire.Job {
	return wire.Job{Case: wire.SurveyCase, CallDeadline: deadline, CaseDeadline: 2 * deadline}
}

// Surveyed returns what a survey found. Its list stands even if the runtime then failed in its teardown.
func Surveyed(survey wire.Attempt) (wire.Found, error) {
	if survey.Found == nil {
		return wire.Found{}, fmt.Errorf("the runtime did not list its GPUs: %s", target.Explain(survey.Finding))
	}
	return *survey.Found, nil
}
