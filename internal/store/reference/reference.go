// Package reference holds the suite's results under CUDA on an NVIDIA GPU: what
// HIP promises to match, and a check on the cases themselves. docs/cases.md says
// how to refresh them.
package reference

import (
	_ "embed"
	"strings"

	"github.com/hipmatrix/hipmatrix/results"
)

// journal is what `hipmatrix run --gpu cuda` wrote, unedited.
//
//go:embed cuda.jsonl
var journal string

// Journal returns the reference run.
func Journal() (*results.Journal, error) {
	return results.ReadJournal("the CUDA reference", strings.NewReader(journal))
}
