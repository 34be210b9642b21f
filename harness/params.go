package harness

import (
	"io"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/results"
)

// Selection chooses cells and cases. Empty fields mean the defaults: the quick
// set, on the machine's AMD GPUs or else the set's virtual ones, with every case.
type Selection struct {
	// Config is the path of matrix.toml; the default is the one in the working folder, else the built-in one.
	Config string
	// Sets may hold "all". ROCm narrows them, X.Y standing for every patch, and GPUs replaces their GPUs.
	Sets, ROCm, GPUs []string
	// Cases holds ids, areas and globs.
	Cases []string
	// Variants names the variants to run, "none" standing for the plain cells.
	Variants []string
	// Shard is "I/N" for the I-th of N parts of the cells.
	Shard string
	// NoImages leaves out the runtimes that come as container images, which are large.
	NoImages bool
}

// Executor is a way of running cells.
type Executor string

// The executors. The zero value is Container if an engine answers, else Local.
const (
	Container Executor = "container"
	Local     Executor = "local"
	Slurm     Executor = "slurm"
)

// Reproducer is a C, C++ or HIP file, a script or a built program that runs as the case try/NAME,
// or the folder of a CMake project, whose tests run as try/DIR/TEST. A file passes if it
// exits with 0, prints everything in Expect and nothing in Reject. Each pattern
// is a piece of text or a regular expression: \Q...\E is only the one, and (?:...) only the other.
type Reproducer struct {
	Path           string
	Expect, Reject []string
	Timeout        time.Duration // 0 leaves the configured deadlines
	// Flags go to the compiler and the linker, and Args to the program.
	Flags, Args []string
	// With holds the paths of further sources, headers and data files.
	With []string
	// Targets narrow a project to these CMake targets and the tests that run them.
	Targets []string
	// Packages are Debian's, and are added to each runtime for a project.
	Packages []string
}

// Command is any command, which runs in each cell, in a copy of Dir, as the case try/NAME.
// Each test of the JUnit reports that it writes there becomes the case try/NAME/TEST.
type Command struct {
	Name string
	Argv []string
	Dir  string // the default is the working folder
	// Packages are Debian's, and are added to each runtime.
	Packages []string
	Timeout  time.Duration // 0 means 30 minutes
}

// Params describe a run.
type Params struct {
	Selection
	Store    results.Store
	Executor Executor
	// Reproducers and Commands, if any, run in place of the suite.
	Reproducers []Reproducer
	Commands    []Command
	// KnownTests are tests that the projects have on other releases, as [StoredCases] gives them.
	// They get a result even if no selected release builds or defines them.
	KnownTests []results.Case

	// Resume continues this machine's last run, and does only what that lacks.
	Resume bool
	// Changed leaves out what the store has already measured with the same runtime, case and device.
	Changed bool
	// Repeat, if not 0, is how often each case runs.
	Repeat int
	// Profiles reruns virtual cases under each device profile; a result that changes is provisional.
	Profiles bool
	// AllowExhaustion lets cases exhaust the memory of an APU or of a GPU that others use.
	AllowExhaustion bool
	// Devices, if not 0, is how many identical GPUs each virtual cell has.
	Devices int
	// Jobs is how many cases run at a time on virtual GPUs; 0 chooses by the number of cores.
	Jobs int
	// Recheck, if set, picks the results that run again to rule out a flake. It is called concurrently.
	Recheck func(results.Result) bool
	// Baseline, if set, is a baseline file, and replaces Recheck: what differs from it runs again. Only this form reaches Slurm's nodes.
	Baseline string

	// Host labels the machine in the journal, in place of a pseudonym.
	Host string
	// RunID lets several machines contribute to one run.
	RunID string
	// Progress receives progress and warnings; it may be nil.
	Progress io.Writer

	system host.System // the zero value is this machine
}

// Report is what a run did.
type Report struct {
	// Matrix holds the results of the run, those from before a resumption included.
	Matrix *results.Matrix
	// CPU is the processor time of the case processes on this machine.
	CPU time.Duration
}

// RigError means that the rig failed or the run is incomplete. What was measured is in the store.
type RigError struct {
	Err error
}

func (e *RigError) Error() string { return e.Err.Error() }
func (e *RigError) Unwrap() error { return e.Err }
