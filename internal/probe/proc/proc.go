// Package proc starts, samples and kills the processes of jobs. All that depends on the operating system is here,
// in files of its own for each.
package proc

import (
	"os"
	"time"
)

// Command describes a process to start. Its standard input is empty.
type Command struct {
	Argv []string
	Dir  string
	// Env is the whole environment. Of two settings of a variable, the later counts.
	Env []string
	// Mark, if set, is a setting in Env that no other job has. It identifies descendants that have lost their parent.
	Mark string
	// Output takes standard output and standard error, and Events is the process's descriptor 3.
	// On Windows it is a handle, whose number is in the variable wire.EventFDVariable.
	Output, Events *os.File
}

// Limits are the resource limits that jobs run under.
type Limits struct {
	Settings []string // such as "stack=8MiB"
	// Shortfall names a limit that could not be set as high as it should be, if there is one.
	Shortfall string
}

// Exit is how a process ended.
type Exit struct {
	// Signal names the signal that killed it, such as "SIGSEGV", or on Windows the exception.
	// If it is empty, Status is the exit status.
	Signal string
	Status int
	// LooksKilled means that Status is the one that Windows's own tools give to a process that they end.
	LooksKilled bool
	CPU         time.Duration
}

// Sample is the state of a process and its descendants at one moment.
type Sample struct {
	Processes int
	Threads   map[int]Thread // by id
	// SupervisorQueued is Queued for the supervisor. While that waits, a process may sleep on a full pipe.
	SupervisorQueued time.Duration
	// OverMemory means that together they hold more memory than the limit that was asked about.
	OverMemory bool
}

// Thread is one thread of a Sample. Its times and counts are from its start.
type Thread struct {
	State  State
	CPU    time.Duration
	Queued time.Duration // how long it waited for a processor, up to its last turn
	Turns  int64         // how often it got a processor
	Faults int64         // how often it touched a page that it did not have yet
}

// State says what a thread is doing.
type State int

// The states of a thread.
const (
	Asleep   State = iota // it waits for something of the program's own
	Runnable              // it runs, or waits for a processor
	InDriver              // it waits inside the GPU's driver, where no signal reaches it
	Held                  // the machine keeps it waiting: for a disk, or because it was suspended
)

// MaxProcesses is the most processes that a job may have. A sample stops counting soon after.
const MaxProcesses = 128

// WriteProgram writes a file that can be executed, while other goroutines start processes.
func WriteProgram(path string, content []byte) error {
	return WithoutForks(func() error { return os.WriteFile(path, content, 0o755) })
}
