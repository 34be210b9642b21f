package wire

import (
	"time"

	"github.com/hipmatrix/hipmatrix/internal/system/folder"
	"github.com/hipmatrix/hipmatrix/results"
)

// Request is one line from the harness. One field beside ID is set. Setup comes
// first and once; the others may overlap, and their replies come in any order.
// The end of the input tells the supervisor to kill everything and exit.
type Request struct {
	ID    int    `json:"id"`
	Setup *Setup `json:"setup,omitempty"`
	Job   *Job   `json:"job,omitempty"`
	Build *Build `json:"build,omitempty"`
	// Headers asks for the runtime's headers, to compile on the host.
	Headers bool `json:"headers,omitempty"`
	// Declared asks for the names in those headers.
	Declared bool `json:"declared,omitempty"`
}

// Reply answers the request with the same ID. Error is a fault of the rig.
type Reply struct {
	ID      int               `json:"id"`
	Error   string            `json:"error,omitempty"`
	Ready   *Ready            `json:"ready,omitempty"`
	Attempt *Attempt          `json:"attempt,omitempty"`
	Built   *Built            `json:"built,omitempty"`
	Headers map[string][]byte `json:"headers,omitempty"` // by path below the include folder
	// Declared is as in results.Inventory, and empty if the runtime comes without headers.
	Declared string `json:"declared,omitempty"`
	// Waiting marks a reply that only stands for a call of Job.OnWaiting. The answer follows later.
	Waiting bool `json:"waiting,omitempty"`
}

// Setup describes a cell, with paths as the supervisor sees them.
type Setup struct {
	Runtime results.Runtime `json:"runtime"`
	// Prefix is where ROCm is installed; empty means the usual places of an image.
	Prefix string `json:"prefix,omitempty"`
	// Library is the CUDA runtime's path or soname.
	Library string `json:"library,omitempty"`
	// VirtualGPU is the library to preload.
	VirtualGPU string `json:"virtual_gpu,omitempty"`
	// Env is all that a case process gets, apart from its search paths and scratch folder.
	Env []string `json:"env,omitempty"`
	// Devices must open, or the cell is an error.
	Devices []string `json:"devices,omitempty"`
	// Memory is the most host memory that a case may touch, in bytes.
	Memory int64 `json:"memory"`
	// Shortcuts are for a virtual GPU.
	Shortcuts Shortcuts `json:"shortcuts,omitzero"`
}

// Ready describes the runtime that the supervisor found.
type Ready struct {
	Library     string `json:"library"`
	LibraryHash string `json:"library_hash,omitempty"`
	Release     string `json:"release,omitempty"`  // empty if the installation does not say
	ROCr        string `json:"rocr,omitempty"`     // likewise
	Compiler    string `json:"compiler,omitempty"` // empty if there is none
	// Limits are the resource limits of the cell's jobs, such as "stack=8MiB".
	Limits []string `json:"limits,omitempty"`
}

// Job asks for one process: a built-in case, or the program in Binary.
type Job struct {
	Case   string   `json:"case"`
	Binary []byte   `json:"binary,omitempty"`
	Judge  Judge    `json:"judge,omitzero"`
	Env    []string `json:"env,omitempty"`
	// Steps is a written program of package prog, which the probe runs as it does a built-in case.
	Steps []byte `json:"steps,omitempty"`
	// Command, if set, runs in place of a Binary. Only a supervisor on the harness's own machine can take one.
	Command *Command `json:"command,omitempty"`
	// Args are the program's arguments, and Files lie in its working folder.
	Args  []string          `json:"args,omitempty"`
	Files map[string][]byte `json:"files,omitempty"`
	// OwnProcess has the job take no shortcut. NoFork only gives it a process with an address layout of its own.
	OwnProcess bool `json:"own_process,omitempty"`
	NoFork     bool `json:"no_fork,omitempty"`
	// OnWaiting, if set, is called when the process is first seen with all its threads asleep. It must not block.
	// The call travels as a Reply, where the cell's Shortcuts ask for that.
	OnWaiting func() `json:"-"`
	// The deadlines count the time in which the machine served the process.
	CallDeadline time.Duration `json:"call_deadline"`
	CaseDeadline time.Duration `json:"case_deadline"`
}

// Command is a program of the host, which the job's Env attaches to the runtime (see package attach).
type Command struct {
	Argv []string `json:"argv"`
	// Dir is its working folder. The default is a fresh one that holds the job's Files.
	Dir string `json:"dir,omitempty"`
	// Copy, if set, is copied into the fresh folder. The JUnit reports that the command writes there are read.
	Copy *folder.Folder `json:"copy,omitempty"`
}

// Test is one test of a JUnit report.
type Test struct {
	Name string `json:"name"`
	results.Finding
}

// Judge says how a program's end is read, beyond "0 is a pass". Package pattern says what a pattern matches.
type Judge struct {
	Expect     []string `json:"expect,omitempty"`
	Reject     []string `json:"reject,omitempty"`
	SkipStatus int      `json:"skip_status,omitempty"`
	// These three are ctest's. A match of SkipOn is a skip. If PassOn is set, a match of any
	// of it takes the place of exit status 0. WillFail exchanges pass and fail.
	SkipOn   []string `json:"skip_on,omitempty"`
	PassOn   []string `json:"pass_on,omitempty"`
	WillFail bool     `json:"will_fail,omitempty"`
}

// Attempt is what one process showed. A hang is not yet confirmed.
type Attempt struct {
	results.Finding
	Found *Found `json:"found,omitempty"`
	// Slow holds the longest served time of each function that was ever seen in progress.
	Slow map[string]time.Duration `json:"slow,omitempty"`
	// CPU is the processor time that the process used.
	CPU time.Duration `json:"cpu,omitempty"`
	// Forked means that the process came from the fork server.
	Forked bool `json:"forked,omitempty"`
	// WantsDevices means that the process counted the GPUs, or asked for one that is not there.
	WantsDevices bool `json:"wants_devices,omitempty"`
	// Tests are those that a Command reported.
	Tests []Test `json:"tests,omitempty"`
	// Transcript is what a program of steps did, if it asks for one.
	Transcript []Entry `json:"transcript,omitempty"`
	// Stuck means that the process outlived SIGKILL, as it does on a wedged GPU.
	Stuck bool `json:"stuck,omitempty"`
}

// Build asks for a reproducer to be compiled.
type Build struct {
	Name   string `json:"name"` // the file's name, whose extension tells C from C++
	Source string `json:"source"`
	Arch   string `json:"arch"`
	// With holds further sources, headers and data, and Flags go to the compiler and the linker.
	With  []results.File `json:"with,omitempty"`
	Flags []string       `json:"flags,omitempty"`
}

// Built is a program, or the finding that takes the place of its run.
type Built struct {
	Binary []byte `json:"binary,omitempty"`
	// Files must lie beside the program when it runs.
	Files   map[string][]byte `json:"files,omitempty"`
	Refusal *results.Finding  `json:"refusal,omitempty"`
	// Malformed means that the refusal looks like a slip of the author's, and not like something that the release lacks.
	Malformed bool `json:"malformed,omitempty"`
}
