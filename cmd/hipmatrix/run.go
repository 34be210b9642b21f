package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/internal/store/baseline"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/reports"
	"github.com/hipmatrix/hipmatrix/results"
)

func init() { commands = append(commands, runCommand) }

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "run",
		GroupID: groupMeasure,
		Short:   "Run the cases against real HIP runtimes, and sum up what works",
		Long: `Run the cases against each selected ROCm release, keep the results in the
store, and print a line for each feature. With --case, it prints the matrix.

AMD GPUs found on this machine are used. Without one, virtual GPUs stand in:
they show what HIP and ROCr decide, and nothing about real drivers or silicon.
On virtual GPUs, hipmatrix takes some shortcuts to save time. Set
HIPMATRIX_SHORTCUTS=none to run without them.`,
		Example: `  hipmatrix run                                  Debian's four releases, no registry needed
  hipmatrix run --set nightly                    AMD's image of every minor release
  hipmatrix run --rocm 7.2 --case 'async/*' --gpu virtual:gfx1101+vmm-fails
  hipmatrix run --baseline baseline.toml         exit with 1 on a change`,
		Args: cobra.NoArgs,
	}
	flags, expected := addMeasureFlags(command), addBaselineFlag(command)
	format := formatFlag(command, string(reports.Markdown), string(reports.CSV), string(reports.JUnit))
	shardFlag(command, flags.selectFlags)
	command.Flags().BoolVar(&flags.options.Changed, "changed", false, "skip cases that the store already has for the same runtime and GPU")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := expected.load(); err != nil {
			return err
		}
		p := flags.params(command)
		p.Baseline = expected.path
		report, err := harness.Run(command.Context(), p)
		if report == nil || command.Context().Err() != nil {
			return withStatus(err)
		}
		if err := writeRun(command, report.Matrix, p, reports.Format(*format)); err != nil {
			return err
		}
		judged := report.Matrix
		if p.Changed && expected.expected != nil {
			var loadErr error
			if judged, loadErr = baseline.WithSpared(judged, p.Store); loadErr != nil {
				return loadErr
			}
		}
		whole := p.Shard == "" && !p.Changed && len(p.ROCm)+len(p.GPUs)+len(p.Cases)+len(p.Variants) == 0
		return cmp.Or(withStatus(err), expected.judge(command.ErrOrStderr(), judged, whole))
	}
	return command
}

// writeRun prints what a run measured. As text, a run of all the cases is summed up by feature.
func writeRun(command *cobra.Command, run *results.Matrix, p harness.Params, format reports.Format) error {
	run = measuredPart(run)
	switch {
	case format == reports.Text && len(run.Results) == 0:
		return nil
	case format != reports.Text || len(p.Cases) > 0 || p.Changed:
		return reports.Write(command.OutOrStdout(), run, format)
	case command.Flags().Changed("store"):
		return reports.WriteSummary(command.OutOrStdout(), run, " --store "+text.Word(p.Store.Dir))
	}
	return reports.WriteSummary(command.OutOrStdout(), run, "")
}

// measuredPart leaves out the cells for which --changed found nothing to do.
func measuredPart(m *results.Matrix) *results.Matrix {
	measured := map[results.Cell]bool{}
	for i := range m.Results {
		measured[m.Results[i].Cell] = true
	}
	return m.Filter(func(string) bool { return true }, func(cell results.Cell) bool { return measured[cell] })
}

func shardFlag(command *cobra.Command, s *selectFlags) {
	command.Flags().StringVar(&s.shard, "shard", "", "measure only part I of N of the cells, written `I/N`")
}
