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
	return choiceFlag(command, "executor", "where cells run (auto is container if an engine answers, else local)",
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
	flags.IntVar(&m.options.Repeat, "repeat", 0, "run each case `N` times; disagreement is flaky")
	flags.IntVarP(&m.options.Jobs, "jobs", "j", 0, "run `N` cases at a time on virtual GPUs (default: one more than the cores)")
	flags.IntVar(&m.options.Devices, "devices", 0, "give each virtual cell `N` identical GPUs (default 1)")
	flags.BoolVar(&m.options.Profiles, "profiles", false, "rerun virtual cases under each device profile; a result that changes is provisional")
	flags.BoolVar(&m.options.AllowExhaustion, "allow-exhaustion", false, "let cases exhaust the memory of an APU or of a GPU that others use")
	flags.BoolVar(&m.options.Resume, "resume", false, "do only what this machine's last run lacks")
	flags.StringVar(&m.options.Host, "host", "", "a `LABEL` for this machine in the results (default: a pseudonym)")
	flags.StringVar(&m.options.RunID, "run-id", "", "an `ID` under which several machines make one run")
	return m
}

// params returns what the flags ask of the harness.
func (m *measureFlags) params(command *cobra.Command) harness.Params {
	p := m.options
	p.Selection, p.Store, p.Executor, p.Progress = m.selection(), *m.store, executorOf(*m.executor), command.ErrOrStderr()
	return p
}

// withStatus gives a fault of the rig its exit status.
func withStatus(err error) error {
	if _, isRig := errors.AsType[*harness.RigError](err); isRig {
		return exitError{statusRig, err}
	}
	return err
}
