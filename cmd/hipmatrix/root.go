package main

import (
	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/internal/version"
)

// Groups of commands in the help.
const (
	groupMeasure = "measure"
	groupRead    = "read"
	groupNightly = "nightly"
)

// commands holds the constructor of each command; its file adds it.
var commands []func() *cobra.Command

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "hipmatrix",
		Short: "Measure HIP runtime behaviour across ROCm releases and GPUs, and get the #if",
		Long: `hipmatrix measures which ROCm releases hang, crash or give wrong answers, and
writes the #if that keeps your HIP code off them.

It runs small programs, called cases, in each cell. A cell is one ROCm release on
one GPU. If the machine has no AMD GPU, a virtual one takes its place.

Exit status:
  0  The command did its work. A bug in ROCm is a result, and also gives 0.
  1  Results differ from the baseline, the audit found something, or no version
     condition is true to the results.
  2  The command line or an input file is wrong.
  3  hipmatrix or the machine failed, or the run is incomplete.`,
		Example: `  hipmatrix gate hipMallocAsync      say where it works, and print the #if
  hipmatrix try bug.hip              run a reproducer on every release
  hipmatrix try .                    run a CMake project's tests on every release
  hipmatrix run                      run the built-in cases on four releases
  hipmatrix report --out site        write the results as HTML`,
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddGroup(
		&cobra.Group{ID: groupMeasure, Title: "Measure:"},
		&cobra.Group{ID: groupRead, Title: "Use the results:"},
		&cobra.Group{ID: groupNightly, Title: "Run unattended:"})
	root.SetFlagErrorFunc(explainFlagError)
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}
