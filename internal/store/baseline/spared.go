package baseline

import (
	"slices"

	"github.com/hipmatrix/hipmatrix/results"
)

// WithSpared returns a run's matrix together with the stored results that `run --changed` did not measure again.
// Without them, a regression would count only on the night that first saw it. The results come from the named
// runs, or from the whole store if none is named.
func WithSpared(run *results.Matrix, store results.Store, runs ...string) (*results.Matrix, error) {
	if len(run.Results) == len(run.Cases)*len(run.Cells) {
		return run, nil
	}
	stored, err := store.Load(runs...)
	if err != nil {
		return nil, err
	}
	measured := map[results.Key]bool{}
	for i := range run.Results {
		measured[run.Results[i].Key()] = true
	}
	fingerprints := map[results.Cell]string{}
	for _, cell := range run.Cells {
		fingerprints[cell.Cell] = cell.Fingerprint
	}
	joined := *run
	joined.Results = slices.Clone(run.Results)
	for _, result := range stored.Results {
		definition, planned := run.Case(result.Case)
		sameCell := result.Fingerprint != "" && result.Fingerprint == fingerprints[result.Cell]
		if planned && sameCell && definition.Hash == result.CaseHash && !measured[result.Key()] {
			result.Outdated = false
			joined.Results = append(joined.Results, result)
		}
	}
	slices.SortFunc(joined.Results, results.Result.Compare)
	return &joined, nil
}
