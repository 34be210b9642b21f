// Package target says what a kind of GPU does for a run, and is the one place that
// builds a cell's identity. Its sub-packages virtual, amd and cuda are the kinds.
package target

import (
	"context"
	"sync"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/shortcut"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// Target is one column of the matrix: a virtual GPU, or the identical physical GPUs of a machine.
type Target interface {
	// Describe says what is known without a look at the machine.
	Describe() Description
	// Conditions says how cases run on this rig.
	Conditions(rig *Rig) Conditions
	// Claim waits until a cell may use the GPU. The caller releases the lease.
	Claim(ctx context.Context, rig *Rig) (Lease, error)
}

// Description is what a plan knows of a target.
type Description struct {
	Name    string
	Arch    string
	Device  results.Device
	Runtime results.Runtime
	// Build is set where the target brings a runtime of its own, and so needs no ROCm.
	Build string
	// Driver is Unknown where only the machine can tell.
	Driver string
	// Count is how many physical GPUs share the column's work.
	Count int
	OS    results.OS
	// Wine is the version of Wine, where that stands in for Windows.
	Wine string
}

// Unknown stands for an arch or a driver until a machine has told it.
const Unknown = "unknown"

// NeedsROCm reports whether the target runs the releases of matrix.toml.
func (d Description) NeedsROCm() bool { return d.Runtime == results.HIP }

// Conditions are how a target runs cases on one machine.
type Conditions struct {
	Driver string
	// Hardware changes with anything about the device that could change a result.
	Hardware  string
	Deadlines config.Deadlines
	// Workers is how many cases of one cell run at a time.
	Workers int
}

// Lease is one cell's hold on a GPU. As many goroutines use it as Conditions has Workers.
type Lease interface {
	// SetUp adds what the GPU needs to the start of the cell's supervisor.
	SetUp(start *executor.Cell) error
	// Admit checks the cell's health and completes its record. If the release cannot
	// use the GPU, it returns the finding that all cases get. An error may be a *Doubt.
	Admit(ctx context.Context, cell *Cell) (rejection *results.Finding, err error)
	// Arch is the arch that the runtime takes the GPU for, and that device code is compiled for.
	Arch() string
	// Refuse returns the finding that stands for a case which must not run now, or nil.
	Refuse(ctx context.Context, c results.Case) *results.Finding
	// Attempt runs one process, and makes sure that the GPU is not to blame for its end.
	Attempt(ctx context.Context, job wire.Job) wire.Attempt
	// Qualify marks a finding that this GPU cannot vouch for.
	Qualify(c results.Case, finding results.Finding) results.Finding
	// Variations lists other forms of the device, under which a sound result stays the same.
	Variations() []Variation
	Release()
}

// IsAPU is the variable that tells cases of an APU. Before ROCm 6.2, HIP calls every GPU discrete.
const IsAPU = "HIPMATRIX_APU=1"

// Variation is a form of the device that a job gets through its environment.
type Variation struct {
	Name string
	Env  []string
}

// Doubt is a failed health check that the rest of the run may yet explain.
type Doubt struct {
	// Settle gives the finding for all cases. It is called once every other cell has ended.
	Settle func() results.Finding
}

func (*Doubt) Error() string { return "the health check failed, and its cause is not known yet" }

// Rig is the machine, and the options of the run that concern its GPUs.
type Rig struct {
	Config *config.Config
	System host.System
	Driver host.Driver
	// VirtualGPU returns the virtual GPU's library.
	VirtualGPU func() (string, error)
	// Processors has one place for each process that may run on the host's cores.
	Processors Semaphore
	// Sessions has one place for each open cell whose cases need Processors.
	Sessions Semaphore
	// Profiles reruns virtual cases under each device profile.
	Profiles bool
	// Exhaust lets cases exhaust the memory of an APU or a shared GPU.
	Exhaust bool
	// Shortcuts save time on virtual GPUs.
	Shortcuts shortcut.Run
	// Notify passes a remark on to the user.
	Notify func(line string)

	// Accepting has a key for each installation that has passed a health check on some virtual GPU.
	Accepting sync.Map

	declared sync.Map // a *declaredNames for each runtime
}
