//go:build linux

package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
)

const (
	// killGrace is how long a killed process may take to go. A driver needs seconds to free a full GPU.
	killGrace = 30 * time.Second
	// stopGrace replaces it when the supervisor itself must stop.
	stopGrace = 2 * time.Second
	// drainGrace is how long a stray may hold the pipes of a process that has ended.
	drainGrace = 2 * time.Second
)

// ending is how a process ended.
type ending struct {
	status  syscall.WaitStatus
	cpu     time.Duration
	stopped *breach // set if we killed it
	stuck   bool
	strays  bool // it left processes that hold its pipes
}

// run carries out one job in a process of its own.
func (c *cell) run(ctx context.Context, job wire.Job, id int) (*wire.Attempt, error) {
	argv, dir := []string{c.probe, "case", job.Case, string(c.setup.Runtime), c.tree.Library}, c.scratch
	if job.Binary != nil {
		dir = filepath.Join(c.scratch, strconv.Itoa(id))
		defer os.RemoveAll(dir)
		argv = []string{filepath.Join(dir, "reproducer")}
		if err := writeProgram(argv[0], job.Binary); err != nil {
			return nil, err
		}
	}
	story, output := &story{slow: map[string]time.Duration{}}, &output{}
	started := time.Now()
	c.busy.RLock()
	end, err := c.execute(ctx, slices.Concat(c.launcher, argv), dir, job, story, output)
	c.busy.RUnlock()
	if err != nil {
		return nil, err
	}
	if end.strays {
		c.busy.Lock()
	}
	if end.strays || c.busy.TryLock() {
		killChildren()
		c.busy.Unlock()
	}
	attempt := judge(job, story, output, end)
	attempt.Time, attempt.Millis = time.Now().UTC(), time.Since(started).Milliseconds()
	return attempt, nil
}

func writeProgram(path string, binary []byte) error {
	// A fork while the file is open for writing would make its exec fail with "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, binary, 0o700))
}

var emptyInput = sync.OnceValues(func() (*os.File, error) { return os.Open(os.DevNull) })

func (c *cell) execute(ctx context.Context, argv []string, dir string, job wire.Job, story *story, output *output) (ending, error) {
	input, err := emptyInput()
	if err != nil {
		return ending{}, err
	}
	events, eventsEnd, err := os.Pipe()
	if err != nil {
		return ending{}, err
	}
	defer events.Close()
	printed, printedEnd, err := os.Pipe()
	if err != nil {
		return ending{}, errors.Join(err, eventsEnd.Close())
	}
	defer printed.Close()
	pid, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{
		Dir: dir, Env: lastWins(slices.Concat(c.env, job.Env)),
		Files: []uintptr{0: input.Fd(), 1: printedEnd.Fd(), 2: printedEnd.Fd(), wire.EventFD: eventsEnd.Fd()},
		Sys:   &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL},
	})
	eventsEnd.Close()
	printedEnd.Close()
	if err != nil {
		return ending{}, fmt.Errorf("starting %s: %w", argv[0], err)
	}

	var reading sync.WaitGroup
	var eventsErr, outputErr error
	ended := make(chan struct{})
	reading.Go(func() { eventsErr = story.read(&batched{pipe: events, ended: ended}) })
	reading.Go(func() { outputErr = output.read(&batched{pipe: printed, ended: ended}) })
	end := await(ctx, pid, &watch{pid: pid, job: job, memory: c.setup.Memory, story: story})
	close(ended)
	// What the process wrote is in the pipes by now, and ends at once unless a stray holds them.
	_ = events.SetReadDeadline(time.Now().Add(drainGrace))
	_ = printed.SetReadDeadline(time.Now().Add(drainGrace))
	reading.Wait()
	end.strays = errors.Is(errors.Join(eventsErr, outputErr), os.ErrDeadlineExceeded)
	return end, ctx.Err()
}

// await watches the process until it ends or breaks a limit, and leaves its group dead.
func await(ctx context.Context, pid int, w *watch) ending {
	ended := make(chan ending, 1)
	go func() { ended <- reap(pid) }()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	w.last = time.Now()
	var stopped *breach
	for stopped == nil && ctx.Err() == nil {
		select {
		case end := <-ended:
			return end
		case <-ticker.C:
			stopped = w.check()
		case <-ctx.Done():
		}
	}
	_ = syscall.Kill(-pid, syscall.SIGKILL)
	_ = syscall.Kill(pid, syscall.SIGKILL) // it may have left its group
	for waited := time.Duration(0); waited < killGrace && (ctx.Err() == nil || waited < stopGrace); waited += tick {
		select {
		case end := <-ended:
			if end.status.Signal() == syscall.SIGKILL { // otherwise it ended by itself in the last moment
				end.stopped = stopped
			}
			return end
		case <-ticker.C:
		}
	}
	return ending{stopped: stopped, stuck: true}
}

// reap waits for the process and kills the rest of its group. It does so before
// collecting the process, while the group's id cannot belong to anyone else.
func reap(pid int) ending {
	var info unix.Siginfo
	for errors.Is(unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOWAIT, nil), syscall.EINTR) {
	}
	_ = syscall.Kill(-pid, syscall.SIGKILL)
	var end ending
	var usage syscall.Rusage
	if _, err := syscall.Wait4(pid, &end.status, 0, &usage); err != nil {
		end.stopped = &breach{reason: "the process was lost: " + err.Error()}
	}
	end.cpu = time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	return end
}

// killChildren kills and collects every descendant. Each death hands us the
// next generation; one that will not die is given up on.
func killChildren() {
	for deadline := time.Now().Add(stopGrace); time.Now().Before(deadline); {
		switch collected, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); {
		case errors.Is(err, syscall.ECHILD):
			return
		case collected > 0:
			continue
		}
		for _, child := range sampleTree(os.Getpid()).pids[1:] {
			_ = syscall.Kill(child, syscall.SIGKILL)
		}
		time.Sleep(time.Millisecond)
	}
}

// lastWins drops the earlier of two settings of a variable; getenv would take the first.
func lastWins(env []string) []string {
	var kept []string
	for i, setting := range env {
		name, _, _ := strings.Cut(setting, "=")
		if !slices.ContainsFunc(env[i+1:], func(later string) bool { return strings.HasPrefix(later, name+"=") }) {
			kept = append(kept, setting)
		}
	}
	return kept
}
