package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/job"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/probe/attach"
	"github.com/hipmatrix/hipmatrix/internal/text"
)

// Enter returns a process, not yet started, that runs a command in the one selected cell. It has the environment
// that a [Command] would have there, but no supervisor, no limits and no copy of the folder, and nothing is stored.
// The caller calls leave when the process has ended.
func Enter(ctx context.Context, p Params, command Command) (process *exec.Cmd, leave func(), err error) {
	if p.system.IsWindows() {
		return nil, nil, &RigError{errors.New("a shell in a cell needs Linux")}
	}
	// The folder is not copied, so it need not be read either.
	definition, err := config.ReadCommand("shell", ".", command.Argv, command.Packages, config.ProgramOptions{})
	if err != nil {
		return nil, nil, err
	}
	p.Executor = Local
	w, err := prepare(ctx, p, false)
	if err != nil {
		return nil, nil, err
	}
	defer w.display.Close()
	if len(w.plan.Cells) != 1 {
		return nil, nil, fmt.Errorf("the selection has %s: choose one with --rocm, --gpu and --variant", text.Count(len(w.plan.Cells), "cell"))
	}
	if cell := w.plan.Cells[0]; !cell.NeedsROCm() || cell.Runtime.Image != "" {
		return nil, nil, errors.New("a shell needs the host's tools, and so a release from any source but an image")
	}
	env, leave, err := w.enter(ctx, definition.Hosted)
	if err != nil {
		return nil, nil, &RigError{err}
	}
	// The shell searches the cell's PATH.
	process = exec.Command("/bin/sh", append([]string{"-c", `exec "$@"`, "sh"}, command.Argv...)...)
	process.Env = env
	return process, leave, nil
}

// enter claims the GPU of the plan's one cell, and returns the cell's whole environment.
func (w *work) enter(ctx context.Context, hosted *config.Hosted) (env []string, leave func(), err error) {
	rig, err := w.rig(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer rig.close()
	cell := target.Cell{Planned: w.plan.Cells[0], Rig: w.targetRig(rig)}
	provided, done, err := rig.Obtain(ctx, cell.Runtime)
	if err != nil {
		return nil, nil, err
	}
	defer done()
	cell.Provided = provided
	lease, err := cell.Target.Claim(ctx, cell.Rig)
	if err != nil {
		return nil, nil, err
	}
	start := executor.Cell{Runtime: provided}
	start.Setup.Env = slices.Clone(cell.Variant.Env)
	env, err = job.Environment(ctx, job.Cell{Cell: &cell, Arch: cell.Target.Describe().Arch}, hosted)
	if err = errors.Join(err, lease.SetUp(&start)); err != nil {
		lease.Release()
		return nil, nil, err
	}
	if start.GPU != nil {
		env = append(env, start.GPU.Selector())
	}
	terminal := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return !slices.Contains([]string{"TERM", "USER", "LOGNAME", "SHELL", "TMPDIR"}, name)
	})
	env = slices.Concat(terminal, provided.Env, start.Setup.Env, env, attach.Preload(start.Setup.VirtualGPU))
	return env, lease.Release, nil
}
