package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/internal/text/duration"
	"github.com/hipmatrix/hipmatrix/reports"
)

func init() { commands = append(commands, execCommand, shellCommand) }

const packageUsage = "add the Debian package `NAME` to each runtime; repeatable"

func execCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "exec --name NAME [flags] -- COMMAND...",
		GroupID: groupMeasure,
		Short:   "Run any command across the matrix",
		Long: `Run a command in every selected cell, in a copy of the current folder, with the
release's hipcc, headers and libraries first on every path. Exit status 0 is a
pass. The result is kept as the case try/NAME. If the command writes JUnit XML
into the folder, each of its tests becomes the case try/NAME/TEST.`,
		Example: `  hipmatrix exec --name check -- make check
  hipmatrix exec --name rand --package librocrand-dev --rocm 7.2 -- sh -c 'hipcc rand.cpp -lrocrand && ./a.out'`,
	}
	flags := addMeasureFlags(command)
	command.Flags().BoolVar(&flags.options.Changed, "changed", false, changedUsage)
	format := formatFlag(command, string(reports.Markdown), string(reports.CSV), string(reports.JUnit))
	var wanted harness.Command
	var timeout string
	command.Flags().StringVar(&wanted.Name, "name", "", "keep the result as the case try/`NAME`")
	command.Flags().StringArrayVar(&wanted.Packages, "package", nil, packageUsage)
	command.Flags().StringVar(&timeout, "timeout", "", "the `TIME` after which the command counts as hanging (default 30m)")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := completeCommand(&wanted, command, args, timeout); err != nil {
			return err
		}
		p := flags.params(command)
		p.Commands = []harness.Command{wanted}
		return runAndShow(command, p, reports.Format(*format))
	}
	return command
}

// completeCommand gives a command that the flags have begun its words, which follow --, and its deadline.
func completeCommand(wanted *harness.Command, command *cobra.Command, args []string, timeout string) (err error) {
	wanted.Argv = args
	switch {
	case command.ArgsLenAtDash() != 0 || len(args) == 0:
		return fmt.Errorf("give the command after --, as in `%s --name check -- make check`", command.CommandPath())
	case wanted.Name == "":
		return errors.New("give --name NAME, under which the results are kept")
	case timeout != "":
		if wanted.Timeout, err = duration.Parse(timeout); err != nil {
			return fmt.Errorf("--timeout: %w", err)
		}
	}
	return nil
}

func shellCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "shell [flags] [-- COMMAND...]",
		GroupID: groupMeasure,
		Short:   "Open a shell or a debugger in one cell",
		Long: `Start a shell, or the given command, with the compiler, runtime and GPU of one
cell. It works in the current folder itself, has no deadline, and stores nothing.
The exit status is the command's.`,
		Example: `  hipmatrix shell --rocm 6.4 --gpu virtual:gfx90a
  hipmatrix shell --rocm 6.4 --gpu virtual:gfx90a -- sh -c 'hipcc -g bug.hip && gdb ./a.out'`,
	}
	selected := addSelectFlags(command)
	var wanted harness.Command
	var devices int
	command.Flags().StringArrayVar(&wanted.Packages, "package", nil, packageUsage)
	command.Flags().IntVar(&devices, "devices", 0, "give a virtual cell `N` identical GPUs (default 1)")
	command.RunE = func(command *cobra.Command, args []string) error {
		if wanted.Argv = args; len(args) == 0 {
			wanted.Argv = []string{cmp.Or(os.Getenv("SHELL"), "sh")}
		}
		p := harness.Params{Selection: selected.selection(), Devices: devices, Progress: command.ErrOrStderr()}
		process, leave, err := harness.Enter(command.Context(), p, wanted)
		if err != nil {
			return withStatus(err)
		}
		defer leave()
		process.Stdin = command.InOrStdin()
		process.Stdout = os.Stdout
		process.Stderr = os.Stderr
		// Ctrl-C is for the debugger or the shell, however often it is pressed.
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
		err = process.Run()
		if exit, ended := errors.AsType[*exec.ExitError](err); ended && exit.Exited() {
			return exitError{status: exit.ExitCode()}
		} else if ended {
			return exitError{status: statusFindings, err: err}
		}
		return err
	}
	return command
}
