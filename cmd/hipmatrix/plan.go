package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/internal/text"
)

func init() { commands = append(commands, planCommand) }

func planCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "plan",
		GroupID: groupNightly,
		Short:   "Print the cells that a run would measure, and the jobs for CI",
		Example: `  hipmatrix plan --set nightly
  hipmatrix plan --set stable      every release that AMD has published, and what each takes to download
  hipmatrix plan --format json     "jobs" has one entry for each shard of each [[host]]`,
		Args: cobra.NoArgs,
	}
	selected, format := addSelectFlags(command), formatFlag(command)
	shardFlag(command, selected)
	command.RunE = func(command *cobra.Command, _ []string) error {
		outline, err := harness.PlanWithDownloads(command.Context(), selected.selection(), command.ErrOrStderr())
		if err != nil {
			return withStatus(err)
		}
		if *format == "json" {
			return text.WriteJSON(command.OutOrStdout(), outline)
		}
		return printOutline(command.OutOrStdout(), outline)
	}
	return command
}

func printDownloads(table io.Writer, downloads []harness.Download) {
	if len(downloads) > 0 {
		fmt.Fprintln(table, "\nROCm\tto download\tfrom")
	}
	for _, d := range downloads {
		size, source := text.Size(d.Bytes), d.Source
		switch {
		case d.Cached:
			size = "nothing: cached"
		case d.Problem != "":
			size, source = "size unknown", text.Line(d.Problem)
		case d.Bytes == 0:
			size = "size unknown"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", d.ROCm, size, source)
	}
}

func printOutline(out io.Writer, outline *harness.Outline) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ROCm\tbuild\tGPU\tsource")
	for _, cell := range outline.Cells {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", cell.ROCm, cell.Build, strings.TrimSpace(cell.GPU+" "+cell.Variant), cell.Source)
	}
	printDownloads(table, outline.Downloads)
	fmt.Fprintf(table, "\ncells: %d, cases: %d", len(outline.Cells), len(outline.Cases))
	if len(outline.Downloads) > 0 && outline.Download > 0 {
		fmt.Fprintf(table, ", to download: about %s", text.Size(outline.Download))
	} else if outline.Download > 0 {
		fmt.Fprintf(table, ", images to download: about %s", text.Size(outline.Download))
	}
	fmt.Fprintln(table)
	var needs []string
	if outline.Disk.Engine > 0 {
		needs = append(needs, text.Size(outline.Disk.Engine)+" in the container engine")
	}
	if outline.Disk.Cache > 0 {
		needs = append(needs, text.Size(outline.Disk.Cache)+" in the cache")
	}
	if len(needs) > 0 {
		fmt.Fprintln(table, "disk: about", strings.Join(needs, ", and "))
	}
	return table.Flush()
}
