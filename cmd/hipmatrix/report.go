package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/reports"
	"github.com/hipmatrix/hipmatrix/results"
)

func init() { commands = append(commands, reportCommand) }

// reportMemory is the size in bytes near which the garbage collector works harder. Left alone, it lets the process
// grow to twice what the matrix needs. A larger matrix still gets its memory, and only takes longer.
const reportMemory = 420e6

func reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "report --out DIR",
		GroupID: groupRead,
		Short:   "Write the matrix as a static site",
		Long: `Write the matrix as a static site that works from file://, a CI artifact or
GitHub Pages.

DIR must be new, empty, or an earlier site. That is replaced only once the new
one is complete, and files that hipmatrix did not write stay.

The selection narrows what the site shows. Its gates still rest on every
release that was measured on the selected GPUs and systems.`,
		Example: `  hipmatrix report --out site
  hipmatrix report --out site --gpu gfx90a --case 'async/*'`,
		Args: cobra.NoArgs,
	}
	source, selected := addResultSource(command), addReadFlags(command)
	out := command.Flags().String("out", "", "the `DIR` to write the site to")
	_ = command.MarkFlagDirname("out") // fails only for a flag that does not exist
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *out == "" {
			return errors.New("say where the site goes: hipmatrix report --out DIR")
		}
		debug.SetMemoryLimit(reportMemory)
		site, err := siteOf(source, selected)
		if err != nil {
			return err
		}
		site.Dir = *out
		err = reports.WriteSite(command.Context(), site)
		if errors.Is(err, context.Canceled) {
			return exitError{statusRig, fmt.Errorf("interrupted: %s is as it was", *out)}
		}
		if err != nil {
			return err
		}
		if len(site.Evidence.Results) == 0 {
			fmt.Fprintf(command.ErrOrStderr(), "hipmatrix: %s has no results yet, and the site says so\n", source.store.Dir)
		}
		_, err = fmt.Fprintln(command.OutOrStdout(), filepath.Join(*out, "index.html"))
		return err
	}
	return command
}

// siteOf chooses what a site shows, and what its gates rest on.
func siteOf(source *resultSource, selected *selectFlags) (reports.SiteParams, error) {
	all, err := source.load()
	// An empty folder is a store before its first run. A missing one is more
	// likely a typing mistake, which must not replace a good site.
	if _, missing := os.Stat(source.store.Dir); errors.Is(err, results.ErrNoStore) && missing == nil {
		all, err = &results.Matrix{}, nil
	}
	if err != nil {
		return reports.SiteParams{}, err
	}
	site := reports.SiteParams{Matrix: all, Evidence: all}
	everyCase := func(string) bool { return true }
	if !selected.whole() {
		if site.Matrix, err = selected.narrow(all); err != nil {
			return reports.SiteParams{}, err
		}
	}
	if len(selected.gpus)+len(selected.systems) > 0 {
		gpus, systems := map[string]bool{}, map[results.OS]bool{}
		for _, cell := range site.Matrix.Cells {
			gpus[cell.GPU], systems[cell.OS] = true, true
		}
		site.Evidence = all.Filter(everyCase, func(cell results.Cell) bool {
			return (len(selected.gpus) == 0 || gpus[cell.GPU]) && (len(selected.systems) == 0 || systems[cell.OS])
		})
	}
	onCUDA := all.Filter(everyCase, func(cell results.Cell) bool { return cell.Runtime == results.CUDA })
	site.Reference, err = withReference(onCUDA)
	return site, err
}
