package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/results"
)

// measureFlags are the flags of every command that runs cases.
type measureFlags struct {
	*selectFlags
	store    *results.Store
	executor *string
	options  harness.Params
}

const autoExecutor = "auto"

func executorFlag(command *cobra.Command) *string {
	return choiceFlag(command, "executor", "how to start cells; auto uses Docker or Podman if one answers",
		autoExecutor, string(harness.Container), string(harness.Local), string(harness.Slurm))
}

func executorOf(word string) harness.Executor {
	if word == autoExecutor {
		return ""
	}
	return harness.Executor(word)
}

func addMeasureFlags(command *cobra.Command) *measureFlags {
	m := &measureFlags{selectFlags: addSelectFlags(command), store: storeFlag(command), executor: executorFlag(command)}
	flags := command.Flags()
	flags.IntVar(&m.options.Repeat, "repeat", 0, "run each case `N` times, and call it flaky if the runs disagree")
	flags.IntVarP(&m.options.Jobs, "jobs", "j", 0,
		"run `N` cases at a time on virtual GPUs (default: one more than the cores)")
	flags.IntVar(&m.options.Devices, "devices", 0, "give each virtual cell `N` identical GPUs (default 1)")
	flags.BoolVar(&m.options.Profiles, "profiles", false,
		"rerun each case under each device profile, and mark it provisional if the result changes")
	flags.BoolVar(&m.options.AllowExhaustion, "allow-exhaustion", false,
		"let cases use up the memory of an APU, or of a GPU that others use")
	flags.BoolVar(&m.options.Resume, "resume", false, "continue this machine's last run, and keep the results that it has")
	flags.StringVar(&m.options.Host, "host", "", "call this machine `LABEL` in the results (default: a pseudonym)")
	flags.StringVar(&m.options.RunID, "run-id", "", "file the results under the run `ID`, which machines can share")
	return m
}

// params returns what the flags ask of the harness.
func (m *measureFlags) params(command *cobra.Command) harness.Params {
	p := m.options
	p.Selection, p.Store, p.Executor, p.Progress = m.selection(), *m.store, executorOf(*m.executor), command.ErrOrStderr()
	return p
}

// withStatus gives a failure of hipmatrix or of the machine its exit status.
func withStatus(err error) error {
	if _, isRig := errors.AsType[*harness.RigError](err); isRig {
		return exitError{statusRig, err}
	}
	return err
}
