package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix"
)

func init() { commands = append(commands, initCommand) }

func initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "init",
		GroupID: groupMeasure,
		Short:   "Write the built-in configuration to matrix.toml, to edit it",
		Example: `  hipmatrix init
  hipmatrix init --config ci/matrix.toml`,
		Args: cobra.NoArgs,
	}
	path := command.Flags().String("config", "matrix.toml", "the `FILE` to write")
	command.RunE = func(command *cobra.Command, _ []string) error {
		file, err := os.OpenFile(*path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s exists, and is left as it is: name another file with --config", *path)
		}
		if err != nil {
			return err
		}
		_, err = file.WriteString(hipmatrix.DefaultConfig())
		if err = errors.Join(err, file.Close()); err != nil {
			return errors.Join(err, os.Remove(*path))
		}
		fmt.Fprintf(command.ErrOrStderr(), "wrote %s; `hipmatrix plan` shows what it selects\n", *path)
		return nil
	}
	return command
}
