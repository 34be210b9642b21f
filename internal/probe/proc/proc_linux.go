package proc

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// KillSignal is the Signal in the Exit of a process that Kill ended.
	KillSignal = "SIGKILL"
	// ProgramSuffix ends the name of a file that can be started.
	ProgramSuffix = ""
)

// BecomeSupervisor prepares this process to start jobs, so that they inherit nothing that depends on its caller.
func BecomeSupervisor() (Limits, error) {
	// A process that leaves its group becomes our child when its parent dies, and can be found.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return Limits{}, fmt.Errorf("becoming a subreaper: %w", err)
	}
	unix.Umask(0o022)
	return setLimits()
}

// WithoutForks calls write, which may make files that will be executed, while no goroutine starts a process.
// A fork while such a file is open for writing would make its exec fail with "text file busy".
func WithoutForks(write func() error) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return write()
}

// PipePath returns a path at which another process of this user can open a pipe, for as long as this end is open.
func PipePath(end *os.File) (path string, err error) {
	raw, err := end.SyscallConn() // Fd would turn deadlines off
	if err != nil {
		return "", err
	}
	err = raw.Control(func(descriptor uintptr) { path = fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), descriptor) })
	return path, err
}

// Process is a process that was started. It leads a process group of its own.
type Process struct {
	pid  int
	mark string
}

// started holds the ids of the processes that Start made and Wait has not collected.
var started sync.Map

var emptyInput = sync.OnceValues(func() (*os.File, error) { return os.Open(os.DevNull) })

// Start starts a process that dies when this one does.
func Start(command Command) (*Process, error) {
	input, err := emptyInput()
	if err != nil {
		return nil, err
	}
	pid, err := syscall.ForkExec(command.Argv[0], command.Argv, &syscall.ProcAttr{
		Dir:   command.Dir,
		Env:   lastWins(command.Env),
		Files: []uintptr{input.Fd(), command.Output.Fd(), command.Output.Fd(), command.Events.Fd()},
		Sys:   &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL},
	})
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", command.Argv[0], err)
	}
	started.Store(pid, true)
	return &Process{pid: pid, mark: command.Mark}, nil
}

// lastWins drops the earlier of two settings of a variable; getenv would take the first.
func lastWins(env []string) []string {
	var kept []string
	for i, setting := range env {
		name, _, _ := strings.Cut(setting, "=")
		setsName := func(later string) bool { return strings.HasPrefix(later, name+"=") }
		if !slices.ContainsFunc(env[i+1:], setsName) {
			kept = append(kept, setting)
		}
	}
	return kept
}

// Wait waits for the process and kills the rest of its group. It does so before
// collecting the process, while the group's id cannot belong to anyone else.
func (p *Process) Wait() (Exit, error) {
	var info unix.Siginfo
	for errors.Is(unix.Waitid(unix.P_PID, p.pid, &info, unix.WEXITED|unix.WNOWAIT, nil), syscall.EINTR) {
	}
	_ = syscall.Kill(-p.pid, syscall.SIGKILL)
	started.Delete(p.pid)
	var status syscall.WaitStatus
	var usage syscall.Rusage
	if _, err := syscall.Wait4(p.pid, &status, 0, &usage); err != nil {
		return Exit{}, err
	}
	exit := Exit{CPU: time.Duration(usage.Utime.Nano() + usage.Stime.Nano())}
	if status.Signaled() {
		exit.Signal = signalName(status.Signal())
	} else {
		exit.Status = status.ExitStatus()
	}
	return exit, nil
}

func signalName(signal syscall.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return fmt.Sprintf("signal %d", signal)
}

// Kill kills the process and its group.
func (p *Process) Kill() {
	_ = syscall.Kill(-p.pid, syscall.SIGKILL)
	_ = syscall.Kill(p.pid, syscall.SIGKILL) // it may have left its group
}

// KillDescendants kills and collects every descendant of this process, but for a fork server that has not been stopped
// and its spares. Each death hands us the next generation.
// One that has not died when the patience ends is given up on.
func KillDescendants(patience time.Duration) {
	deadline := time.Now().Add(patience)
	for time.Now().Before(deadline) {
		collected, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if collected > 0 {
			forkServer.CompareAndSwap(int64(collected), 0) // Its id may pass to another process now.
			continue
		}
		server := int(forkServer.Load())
		strays := slices.DeleteFunc(family(os.Getpid())[1:], func(pid int) bool {
			group, _ := syscall.Getpgid(pid)
			return server != 0 && group == server
		})
		if server != 0 && len(strays) == 0 {
			return
		}
		for _, stray := range strays {
			_ = syscall.Kill(stray, syscall.SIGKILL)
		}
		time.Sleep(time.Millisecond)
	}
}
