package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/finding"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/text"
)

func fuzzShowCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "show [FINDING...]",
		Short:   "Print the findings that the folder keeps",
		Example: "  hipmatrix fuzz show --out nightly-fuzz --format json",
	}
	var out string
	fuzzFolderFlag(command, &out)
	format := formatFlag(command)
	command.RunE = func(command *cobra.Command, names []string) error {
		findings, err := namedFindings(command, finding.In(out), names)
		if err != nil {
			return err
		}
		return writeFindings(command, finding.In(out), findings, *format)
	}
	return command
}

func fuzzReplayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "replay [FINDING...]",
		Short: "Run the findings on a physical GPU, on CUDA or on other releases",
		Long: `Run each finding's program in the selected cells, and add the results to its
draft bug report. Nothing is compiled. As for "hipmatrix run", AMD GPUs found on
this machine are used, and the results are kept in the store, as try/FINDING.`,
		Example: `  hipmatrix fuzz replay --gpu gfx90a --rocm 7.2
  hipmatrix fuzz replay --gpu cuda`,
	}
	var out string
	fuzzFolderFlag(command, &out)
	flags, format := addMeasureFlags(command), formatFlag(command)
	command.RunE = func(command *cobra.Command, names []string) error {
		folder := finding.In(out)
		findings, err := namedFindings(command, folder, names)
		if err != nil {
			return err
		}
		p := flags.params(command)
		for _, f := range findings {
			p.Reproducers = append(p.Reproducers, harness.Reproducer{Path: folder.Steps(f)})
		}
		report, runErr := harness.Run(command.Context(), p)
		if report == nil {
			return withStatus(runErr)
		}
		for i := range findings {
			for _, result := range report.Matrix.Of(selection.TryPrefix + findings[i].Name) {
				findings[i].AddReplay(result)
			}
			err = cmp.Or(err, folder.Update(findings[i]))
		}
		return errors.Join(withStatus(runErr), err, writeFindings(command, folder, findings, *format))
	}
	return command
}

func fuzzAdoptCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "adopt FINDING",
		Short: "Turn a finding into a case of your own",
		Long: `Copy a finding's reproducer into the folder "cases" beside matrix.toml, and add
a [[case]] for it to that file, which is made if there is none. From then on
"hipmatrix run" measures it, and "hipmatrix gate" gives its #if.`,
		Example: "  hipmatrix fuzz adopt mallocasync-crash-3fa2c1 --id myproject/alloc-in-capture",
		Args:    cobra.ExactArgs(1),
	}
	var out string
	fuzzFolderFlag(command, &out)
	config := command.Flags().String("config", "matrix.toml", "the configuration `FILE` that gets the case")
	id := command.Flags().String("id", "", "the case's `ID`, as area/name (default fuzz/FINDING)")
	command.RunE = func(command *cobra.Command, names []string) error {
		findings, err := namedFindings(command, finding.In(out), names)
		if err != nil {
			return err
		}
		adoption := finding.Adoption{ID: cmp.Or(*id, "fuzz/"+findings[0].Name), Config: *config}
		adoption.Check = func(path string) error {
			_, err := harness.Plan(harness.Selection{Config: path, Sets: []string{"all"}, Cases: []string{adoption.ID}})
			return err
		}
		copied, err := finding.In(out).Adopt(findings[0], adoption)
		if err != nil {
			return err
		}
		command.PrintErrf("wrote %s, and added the case %s to %s; `hipmatrix run --case %[2]s` measures it\n",
			text.Inline(copied), adoption.ID, text.Inline(*config))
		return nil
	}
	return command
}
