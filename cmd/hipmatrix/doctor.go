package main

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/internal/text"
)

func init() { commands = append(commands, doctorCommand) }

func doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "doctor",
		GroupID: groupMeasure,
		Short:   "Check that this machine is ready to measure",
		Long: `List this machine's GPUs, its driver and its container engine, and check the
permissions and the free disk space. Each problem comes with a way to fix it.`,
		Example: `  hipmatrix doctor
  hipmatrix doctor --set nightly                       is there room for AMD's images?
  hipmatrix doctor --sysroot capture --format json     the GPUs in a copy of another machine's /sys`,
		Args: cobra.NoArgs,
	}
	sysroot := command.Flags().String("sysroot", "", "read sys/ below this `DIR` instead of /sys")
	var selected harness.Selection
	configFlag(command, &selected.Config)
	command.Flags().StringSliceVar(&selected.Sets, "set", nil, "check the disk for the set called `NAME`; repeatable")
	command.Flags().StringSliceVar(&selected.ROCm, "rocm", nil, "check the disk for only this `RELEASE`; repeatable")
	format := formatFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		diagnosis, err := harness.DiagnoseFor(command.Context(), selected, *sysroot)
		if err != nil {
			return err
		}
		if *format == "json" {
			return text.WriteJSON(command.OutOrStdout(), diagnosis)
		}
		return printDiagnosis(command.OutOrStdout(), diagnosis)
	}
	return command
}

func printDiagnosis(out io.Writer, diagnosis *harness.Diagnosis) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if len(diagnosis.GPUs) == 0 {
		fmt.Fprintln(table, "No AMD GPU.")
	}
	for _, gpu := range diagnosis.GPUs {
		fmt.Fprintf(table, "%s\t%s\tPCI %s, id %s", cmp.Or(gpu.Name, "unknown arch"), gpu.RenderNode, gpu.PCI, gpu.DeviceID)
		if gpu.Memory > 0 {
			fmt.Fprintf(table, ", %.0f GiB", float64(gpu.Memory)/(1<<30))
		}
		if gpu.APU {
			fmt.Fprint(table, ", APU")
		}
		if gpu.Partition {
			fmt.Fprint(table, ", partition")
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintln(table)
	for _, check := range diagnosis.Checks {
		if check.OK {
			fmt.Fprintf(table, "ok\t%s\t%s\n", check.Name, check.Detail)
		} else {
			fmt.Fprintf(table, "PROBLEM\t%s\t%s\n\t\tfix: %s\n", check.Name, check.Detail, check.Fix)
		}
	}
	return table.Flush()
}
