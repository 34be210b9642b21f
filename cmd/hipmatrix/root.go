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
		Long: `hipmatrix runs small cases against real HIP runtimes, keeps the results as a
version × GPU matrix, and turns the matrix into version gates.

Exit status: 0 done (a ROCm bug is a result, not a failure); 1 changes against a
baseline, audit findings, or no sound gate; 2 bad usage or input; 3 the rig
failed or the run is incomplete.`,
		Example: `  hipmatrix run                      measure the quick set
  hipmatrix try bug.cpp              run a reproducer on every release
  hipmatrix gate async/zero-size     print the #if
  hipmatrix report --out site        write the matrix as HTML`,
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
