package measure

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/plan"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

const resetAdvice = "reset the GPU or reboot, then `hipmatrix run --resume`"

var errStuck = errors.New("a process on the GPU will not die: " + resetAdvice)

// attemptOnHardware runs one process on a physical GPU. After anything but a
// pass it checks that the GPU still works, since a wedged one fails every case.
func (c *cell) attemptOnHardware(ctx context.Context, job wire.Job) wire.Attempt {
	if c.unwell != nil {
		return wire.Attempt{Finding: fault(c.unwell)}
	}
	kernelLog := func() []string { return nil }
	if c.gpu != nil {
		kernelLog = c.System.KernelLog(*c.gpu)
	}
	attempt := c.ask(ctx, job)
	if attempt.Stuck {
		c.unwell = errStuck
	} else if attempt.Outcome != results.Pass && attempt.Outcome != results.Missing && ctx.Err() == nil {
		if health := c.ask(ctx, c.healthJob()); health.Outcome != results.Pass {
			c.unwell = fmt.Errorf("the GPU failed its health check after %s (%s): %s", job.Case, explain(health.Finding), resetAdvice)
		}
	}
	if lines := kernelLog(); attempt.Outcome != results.Pass {
		attempt.KernelLog = lines
	}
	if attempt.Outcome != results.Pass && attempt.Outcome != results.Hang && (c.unwell != nil || ctx.Err() != nil) {
		// Nothing shows that the GPU was well when the case began. A hang becomes an error for want of its second run.
		attempt.Reason = fmt.Sprintf("%s, which is no evidence: %v", explain(attempt.Finding), errors.Join(c.unwell, ctx.Err()))
		attempt.Outcome, attempt.Verdict = results.Error, ""
	}
	return attempt
}

// otherUse says who else is using the GPU, after giving the driver time to take back our last case's memory.
func (c *cell) otherUse(ctx context.Context) string {
	if c.shared != "" || c.gpu == nil {
		return c.shared
	}
	use := c.System.OtherUse(*c.gpu)
	for tries := 0; use != "" && tries < 10 && ctx.Err() == nil; tries++ {
		time.Sleep(200 * time.Millisecond)
		use = c.System.OtherUse(*c.gpu)
	}
	return use
}

// gpuPool hands the identical GPUs of a column to its cells, one each.
type gpuPool struct {
	system  host.System
	display *progress.Display
	columns map[string]*column
}

type column struct {
	idle chan host.GPU // closed when no GPU is left

	mu      sync.Mutex
	healthy int
	cause   error // why the last one was retired
}

func newGPUPool(p Params) *gpuPool {
	pool := &gpuPool{p.System, p.Display, map[string]*column{}}
	for _, cell := range p.Plan.Cells {
		nodes := cell.Target.Nodes
		pool.columns[cell.Target.Name] = &column{idle: make(chan host.GPU, len(nodes)), healthy: len(nodes)}
		for _, gpu := range nodes {
			pool.columns[cell.Target.Name].idle <- gpu
		}
	}
	return pool
}

// take waits for a GPU and locks it. Given a cause, free retires it for the rest of the run.
func (p *gpuPool) take(ctx context.Context, target plan.Target) (gpu host.GPU, free func(unwell error), err error) {
	col := p.columns[target.Name]
	var left bool
	select {
	case gpu, left = <-col.idle:
	case <-ctx.Done():
		return gpu, nil, ctx.Err()
	}
	if !left {
		return gpu, nil, col.cause
	}
	unlock, err := p.system.Lock(ctx, gpu, func() { p.display.Say("waiting for " + gpu.RenderNode + ", which another hipmatrix is using") })
	if err != nil {
		col.idle <- gpu
		return gpu, nil, err
	}
	return gpu, func(unwell error) {
		unlock()
		if unwell == nil {
			col.idle <- gpu
			return
		}
		col.mu.Lock()
		defer col.mu.Unlock()
		if col.healthy--; col.healthy == 0 {
			col.cause = unwell
			close(col.idle)
		}
	}, nil
}

func claimCUDA(ctx context.Context, display *progress.Display) (release func(), err error) {
	const control = "/dev/nvidiactl"
	if _, err := os.Stat(control); err != nil {
		return nil, fmt.Errorf("this machine has no NVIDIA GPU (%w): `hipmatrix show --gpu cuda` prints the shipped reference", err)
	}
	return host.LockPath(ctx, control, func() { display.Say("waiting for the NVIDIA GPU, which another hipmatrix is using") })
}

// cudaLibrary returns the configured CUDA runtime, else the toolkit's, else a name for the loader to find.
func cudaLibrary(c *config.Config) string {
	const name = "libcudart.so"
	if c.CUDALibrary != "" {
		return c.CUDALibrary
	}
	for _, home := range []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), "/usr/local/cuda"} {
		if path, err := filepath.EvalSymlinks(filepath.Join(home, "lib64", name)); err == nil && home != "" {
			return path
		}
	}
	return name
}
