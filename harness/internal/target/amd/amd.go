// Package amd is the kind of GPU that the amdgpu driver offers. Identical GPUs make
// one target, and each cell has one of them to itself.
package amd

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/results"
)

// Target implements target.Target. It serves one run.
type Target struct {
	name, arch string
	gpus       []host.GPU
	idle       chan host.GPU // closed when no GPU is left

	mu      sync.Mutex
	retired int
	cause   error // why the last one was retired
	// working holds, for each GPU, a release that passed its health check there.
	working map[host.GPU]string
}

// Targets groups identical GPUs. Partitions of one GPU count once, as only one case at a time may use it.
func Targets(gpus []host.GPU) []*Target {
	var targets []*Target
	for _, gpu := range gpus {
		if gpu.Arch == "" {
			continue
		}
		i := slices.IndexFunc(targets, func(t *Target) bool { return t.name == gpu.Name })
		if i < 0 {
			i = len(targets)
			targets = append(targets, &Target{
				name:    gpu.Name,
				arch:    gpu.Arch,
				idle:    make(chan host.GPU, len(gpus)),
				working: map[host.GPU]string{},
			})
		}
		targets[i].add(gpu)
	}
	return targets
}

func (t *Target) add(gpu host.GPU) {
	if gpu.Partition && slices.ContainsFunc(t.gpus, func(other host.GPU) bool { return other.PCI == gpu.PCI }) {
		return
	}
	t.gpus = append(t.gpus, gpu)
	t.idle <- gpu
}

// Elsewhere returns a GPU of another machine, by a name such as gfx1100 or gfx1100-744c.
// It can be planned, but not measured.
func Elsewhere(name string) *Target {
	arch, _, _ := strings.Cut(name, "-")
	return &Target{name: name, arch: arch}
}

// Describe implements target.Target.
func (t *Target) Describe() target.Description {
	return target.Description{
		Name:    t.name,
		Arch:    t.arch,
		Device:  results.Physical,
		Runtime: results.HIP,
		Driver:  target.Unknown,
		Count:   len(t.gpus),
	}
}

// Conditions implements target.Target.
func (t *Target) Conditions(rig *target.Rig) target.Conditions {
	return target.Conditions{
		Driver:    rig.Driver.String(),
		Hardware:  rig.Driver.Kernel + t.gpus[0].DeviceID,
		Deadlines: rig.Config.Limits.Physical,
		Workers:   1,
	}
}

// Claim waits for one of the GPUs, and locks it against other runs.
func (t *Target) Claim(ctx context.Context, rig *target.Rig) (target.Lease, error) {
	select {
	case gpu, anyLeft := <-t.idle:
		if !anyLeft {
			return nil, t.cause
		}
		unlock, err := rig.System.Lock(ctx, gpu, func() {
			rig.Notify("waiting for " + gpu.RenderNode + ", which another hipmatrix is using")
		})
		if err != nil {
			t.idle <- gpu
			return nil, err
		}
		return newLease(t, rig, gpu, unlock), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// takeBack makes a GPU idle again. Given a cause, it retires the GPU for the rest of the run.
func (t *Target) takeBack(gpu host.GPU, unwell error) {
	if unwell == nil {
		t.idle <- gpu
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.working, gpu)
	t.retired++
	if t.retired == len(t.gpus) {
		t.cause = unwell
		close(t.idle)
	}
}

func (t *Target) noteWorking(gpu host.GPU, release string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.working[gpu] = release
}

// workedWith returns a release that has used the GPU in this run, unless none has or the GPU has since been retired.
func (t *Target) workedWith(gpu host.GPU) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.working[gpu]
}
