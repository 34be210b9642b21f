//go:build !linux && !windows

package proc

import (
	"errors"
	"os"
	"time"
)

const (
	// KillSignal is the Signal in the Exit of a process that Kill ended.
	KillSignal = "SIGKILL"
	// ProgramSuffix ends the name of a file that can be started.
	ProgramSuffix = ""
)

var errNotLinux = errors.New("jobs can be supervised only on Linux and Windows")

// Process is a process that was started.
type Process struct{}

// BecomeSupervisor reports that this system cannot supervise jobs.
func BecomeSupervisor() (Limits, error) { return Limits{}, errNotLinux }

// HasRoom finds no room, because no job can run.
func HasRoom(string, uint64) (bool, error) { return false, nil }

// WithoutForks reports that this system cannot supervise jobs.
func WithoutForks(func() error) error { return errNotLinux }

// PipePath reports that this system cannot supervise jobs.
func PipePath(*os.File) (string, error) { return "", errNotLinux }

// Start reports that this system cannot supervise jobs.
func Start(Command) (*Process, error) { return nil, errNotLinux }

// Wait reports that this system cannot supervise jobs.
func (*Process) Wait() (Exit, error) { return Exit{}, errNotLinux }

// Kill has nothing to kill, because no process can be started.
func (*Process) Kill() {}

// Sample has nothing to look at, because no process can be started.
func (*Process) Sample(int64) Sample { return Sample{} }

// KillDescendants has nothing to kill, because no process can be started.
func KillDescendants(time.Duration) {}
