package supervisor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/probe/forkserver"
	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// mayFork reports whether nothing is known of the job that must be settled before the runtime's libraries are loaded.
func (c *cell) mayFork(job wire.Job) bool {
	if !c.setup.Shortcuts.Fork || job.OwnProcess || job.NoFork || job.IsUsersCode() || job.IsHealthCheck() {
		return false
	}
	concernsRuntime := func(setting string) bool { return !strings.HasPrefix(setting, wire.HashVariable+"=") }
	if slices.ContainsFunc(job.Env, concernsRuntime) {
		return false
	}
	if job.Steps == nil {
		return true
	}
	program, err := prog.Read(job.Steps)
	return err == nil && len(program.Env) == 0
}

// librariesOf returns the libraries that a job would load by itself. A program without steps loads none.
func (c *cell) librariesOf(job wire.Job) []string {
	if program, err := prog.Read(job.Steps); err == nil && len(program.Steps) == 0 {
		return nil
	}
	return append([]string{c.tree.Library}, c.compilerLibrary()...)
}

// forkServer returns the cell's server, or nil if there can be none. It starts with the first job that needs it, and
// loads that job's libraries. A later job that needs more loads them in its own process.
func (c *cell) forkServer(ctx context.Context, job wire.Job) *proc.ForkServer {
	c.shortcuts.serverStart.Do(func() {
		arguments := append([]string{forkserver.Command}, c.librariesOf(job)...)
		c.busy.RLock()
		defer c.busy.RUnlock()
		server, _ := proc.StartForkServer(ctx, c.probeCommand(c.withMemo(wire.Job{}), arguments))
		c.shortcuts.server.Store(server)
	})
	return c.shortcuts.server.Load()
}

// compilerLibrary returns the path of comgr, which takes the longest to load, or nothing if that is in doubt.
func (c *cell) compilerLibrary() []string {
	var paths []string
	var first os.FileInfo
	for _, dir := range c.tree.Dirs {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			// A soname ends in one number, and is what the runtime asks the loader for.
			version, isComgr := strings.CutPrefix(entry.Name(), "libamd_comgr.so.")
			if !isComgr || strings.Contains(version, ".") {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			info, err := os.Stat(path)
			if err != nil || first != nil && !os.SameFile(first, info) {
				return nil
			}
			if first == nil {
				first, paths = info, []string{path}
			}
		}
	}
	return paths
}

// errNotForked means that the job has yet to be started.
var errNotForked = errors.New("the cell has no fork server")

// runForked carries out a job in a process of the fork server's.
func (c *cell) runForked(ctx context.Context, job wire.Job, id int) (*wire.Attempt, error) {
	server := c.forkServer(ctx, job)
	if server == nil {
		return nil, errNotForked
	}
	attempt, err := c.run(ctx, job, id, func(command proc.Command) (*proc.Process, error) {
		arguments := command.Argv[slices.Index(command.Argv, c.probe)+1:]
		errand := forkserver.Errand{Args: arguments, Dir: command.Dir, Env: job.Env}
		process, err := server.Fork(errand.Message(), command.Output, command.Events)
		if err != nil {
			c.shortcuts.server.Store(nil)
			return nil, errors.Join(errNotForked, err)
		}
		return process, nil
	})
	if err == nil {
		attempt.Forked = true
	}
	return attempt, err
}
