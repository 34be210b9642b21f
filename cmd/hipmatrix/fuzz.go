package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/finding"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/internal/text/duration"
)

func init() { commands = append(commands, fuzzCommand) }

func fuzzCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "fuzz",
		GroupID: groupMeasure,
		Short:   "Find regressions with random sequences of HIP calls",
		Long: `Run random programs on each selected release, and compare the releases with
each other and with a model of what memory must hold. Each finding is confirmed,
shrunk, and written to the folder as a C++ reproducer and a draft bug report.
Nothing is sent anywhere.

The folder also keeps the corpus, so the next run goes on from this one.
Without --gpu, the programs run on the first virtual GPU of the set.`,
		Example: `  hipmatrix fuzz --rocm 6.4 --rocm 7.2 --for 10m
  hipmatrix fuzz --seed 1 --for 1h --out nightly-fuzz --format json
  hipmatrix fuzz replay --gpu gfx90a`,
		Args: cobra.NoArgs,
	}
	selected, executor, format := addSelectFlags(command), executorFlag(command), formatFlag(command)
	var p harness.FuzzParams
	flags := command.Flags()
	flags.Lookup("case").Usage = "only cases that match this `GLOB` may cover a finding; repeatable"
	fuzzFolderFlag(command, &p.Out)
	flags.Uint64Var(&p.Seed, "seed", 0, "the `N` from which the programs are made (default: a random one)")
	limit := flags.String("for", "10m", "the `TIME` that the whole run may take")
	flags.IntVar(&p.Programs, "programs", 0, "end the search after `N` programs")
	flags.IntVarP(&p.Jobs, "jobs", "j", 0, "run `N` processes at a time (default: one more than the cores)")
	flags.BoolVar(&p.AllowPhysical, "allow-physical", false,
		"let random programs run on a physical GPU, which they can wedge")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if p.For, err = duration.Parse(*limit); err != nil {
			return fmt.Errorf("--for: %w", err)
		}
		if !flags.Changed("seed") {
			p.Seed = uint64(rand.Uint32())
		}
		p.Selection, p.Executor, p.Progress = selected.selection(), executorOf(*executor), command.ErrOrStderr()
		names, err := harness.Fuzz(command.Context(), p)
		if err != nil && len(names) == 0 && command.Context().Err() == nil {
			return withStatus(err)
		}
		folder := finding.In(p.Out)
		all, readErr := folder.All(func(string) {}) // The run has told of what it could not read.
		all = slices.DeleteFunc(all, func(f finding.Finding) bool { return !slices.Contains(names, f.Name) })
		return errors.Join(withStatus(err), readErr, writeFindings(command, folder, all, *format))
	}
	command.AddCommand(fuzzShowCommand(), fuzzReplayCommand(), fuzzAdoptCommand())
	return command
}

func fuzzFolderFlag(command *cobra.Command, out *string) {
	command.Flags().StringVar(out, "out", "./hipmatrix-fuzz", "the `DIR` that holds the corpus and the findings")
	_ = command.MarkFlagDirname("out") // fails only for a flag that does not exist
}

func writeFindings(command *cobra.Command, folder finding.Folder, findings []finding.Finding, format string) error {
	if format == "json" {
		return folder.WriteJSON(command.OutOrStdout(), findings)
	}
	return folder.WriteText(command.OutOrStdout(), findings)
}

// namedFindings returns the findings that a command's arguments name, or all for none.
func namedFindings(command *cobra.Command, folder finding.Folder, names []string) ([]finding.Finding, error) {
	return folder.Named(names, func(warning string) { command.PrintErrln(text.Inline(warning)) })
}
