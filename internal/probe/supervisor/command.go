package supervisor

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/probe/program"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
)

// GoSettings returns the variables for the Go runtime of a case's process. Its preemption signal would
// interrupt HIP's system calls. The rest spares a short process threads and file reads; HIP's threads are not Go's.
func GoSettings() []string {
	return []string{"GODEBUG=asyncpreemptoff=1,containermaxprocs=0,updatemaxprocs=0,decoratemappings=0", "GOMAXPROCS=1"}
}

// environment is built from nothing, so that no HSA_* or HIP_* variable of the host or the image can change a
// result unseen. The cell's and the job's own variables come last, and so win.
func (c *cell) environment(job wire.Job, dir string, more ...string) []string {
	common := append(c.systemVariables(dir), program.LibraryVariable+"="+c.tree.Library)
	return slices.Concat(GoSettings(), common, more, c.setup.Env, job.Env)
}

// caseArguments have the probe run a "case" by its id, or the "steps" in a file.
func (c *cell) caseArguments(kind, subject string) []string {
	return []string{kind, subject, string(c.setup.Runtime), c.tree.Library}
}

// probeCommand starts the probe in the cell's runtime.
func (c *cell) probeCommand(job wire.Job, arguments []string) proc.Command {
	argv := append([]string{c.probe}, arguments...)
	dir := c.scratch.dir
	if c.setup.Shortcuts.BesideUsersCode {
		// comgr has a cache of its own in the scratch folder, and would replay whatever a user's program put there.
		job.Env = slices.Concat(job.Env, []string{"AMD_COMGR_CACHE=0"})
	}
	if c.tree.Loader == "" {
		return proc.Command{Argv: argv, Dir: dir, Env: c.environment(job, dir, c.loaderVariables()...)}
	}
	launcher := []string{c.tree.Loader, "--library-path", c.libraryPath, "--preload", c.preload}
	return proc.Command{Argv: slices.Concat(launcher, argv), Dir: dir, Env: c.environment(job, dir)}
}

// programCommand writes a user's program and its files into dir, which is also its home and temporary folder.
func (c *cell) programCommand(job wire.Job, dir string) (proc.Command, error) {
	if err := errors.Join(os.Mkdir(dir, 0o700), program.WriteFiles(dir, job.Files)); err != nil {
		return proc.Command{}, err
	}
	mark := "HIPMATRIX_JOB=" + dir
	variables := append(c.loaderVariables(), mark)
	binary := job.Binary
	if c.tree.Loader != "" {
		var err error
		if binary, err = program.UseLoader(binary, c.tree.Loader, dir); err != nil {
			return proc.Command{}, err
		}
		variables = append(variables, program.LoaderVariables(c.libraryPath, c.preload)...)
	}
	path := filepath.Join(dir, "reproducer"+proc.ProgramSuffix)
	command := proc.Command{
		Argv: append([]string{path}, job.Args...), Dir: dir, Env: c.environment(job, dir, variables...), Mark: mark,
	}
	return command, proc.WriteProgram(path, binary)
}
