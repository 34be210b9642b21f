package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix"
	"github.com/hipmatrix/hipmatrix/internal/ci/workflow"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/internal/version"
)

func init() { commands = append(commands, initCommand) }

func initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "init",
		GroupID: groupMeasure,
		Short:   "Write matrix.toml to edit it, or set up CI for a project",
		Long: `Init writes the built-in configuration to matrix.toml.

With --ci it writes a workflow instead, and a short matrix.toml if there is none.
The workflow checks each pull request on virtual GPUs, and each night keeps the
results and publishes the site. No file is ever overwritten.`,
		Example: `  hipmatrix init
  hipmatrix init --config ci/matrix.toml
  hipmatrix init --ci github`,
		Args: cobra.NoArgs,
	}
	path := command.Flags().String("config", "matrix.toml", "the `FILE` to write")
	const noCI = "none"
	system := choiceFlag(command, "ci", "the CI system to set up", noCI, workflow.GitHub, workflow.GitLab)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *system == noCI {
			return initConfig(command, *path)
		}
		return initCI(command, workflow.Params{System: *system, Config: *path, Version: version.String()})
	}
	return command
}

func initConfig(command *cobra.Command, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is left as it is: name another file with --config", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(hipmatrix.DefaultConfig())
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	command.PrintErrf("wrote %s; `hipmatrix plan` shows what it selects\n", path)
	return nil
}

func initCI(command *cobra.Command, p workflow.Params) error {
	setup, err := workflow.Plan(p)
	if err != nil {
		return err
	}
	if err := workflow.Create(setup.Files...); err != nil {
		return err
	}
	for _, file := range setup.Files {
		command.PrintErrln("wrote", file.Path)
	}
	command.PrintErrln()
	for _, sentence := range setup.Advice {
		command.PrintErrln("-", text.Inline(sentence))
	}
	config := ""
	if command.Flags().Changed("config") {
		config = " --config " + text.Word(p.Config)
	}
	command.PrintErrf("- `hipmatrix run%s && hipmatrix baseline` records today's results as the expected ones. "+
		"Commit baseline.toml with these files.\n", config)
	return nil
}
