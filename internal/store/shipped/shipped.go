// Package shipped holds the results of the quick set that come with hipmatrix, so that a question has an answer before
// anything was measured. scripts/ship-results measures them; they are never edited.
package shipped

import (
	"bytes"
	"cmp"
	"compress/gzip"
	_ "embed"
	"fmt"
	"slices"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

//go:embed quick.jsonl.gz
var packed []byte

// Matrix returns the shipped results.
func Matrix() (*results.Matrix, error) {
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("the shipped results: %w", err)
	}
	journal, err := results.ReadJournal("the shipped results", unpacked)
	if err != nil {
		return nil, err
	}
	var fold results.Fold
	fold.Add(journal)
	return fold.Matrix(), nil
}

// Describe names the shipped results m, with their age at the given time.
func Describe(m *results.Matrix, now time.Time) string {
	measured := m.Runs[0].Started
	days := max(0, int(now.Sub(measured).Hours()/24))
	return fmt.Sprintf("the results shipped with hipmatrix, measured on %s (%s ago)",
		measured.UTC().Format(time.DateOnly), text.Count(days, "day"))
}

// Fill returns own with the shipped results of the given cases, for each release on which own has not tried the case
// under the same system. It also returns how many results it took.
func Fill(own, shipped *results.Matrix, cases []string) (*results.Matrix, int) {
	joined := own.Filter(func(string) bool { return true }, func(results.Cell) bool { return true })
	needed := map[results.Cell]bool{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(cases))) {
		definition, known := own.Case(id)
		if !known {
			if definition, known = shipped.Case(id); known {
				joined.Cases = append(joined.Cases, definition)
			}
		}
		for _, result := range shipped.Of(id) {
			tried := func(r results.Result) bool { return r.ROCm == result.ROCm && r.OS == result.OS }
			if !slices.ContainsFunc(own.Of(id), tried) {
				result.Outdated = result.CaseHash != definition.Hash
				joined.Results = append(joined.Results, result)
				needed[result.Cell] = true
			}
		}
	}
	for _, cell := range own.Cells {
		delete(needed, cell.Cell)
	}
	for _, cell := range shipped.Cells {
		if needed[cell.Cell] {
			joined.Cells = append(joined.Cells, cell)
		}
	}
	slices.SortFunc(joined.Cases, func(a, b results.Case) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(joined.Cells, func(a, b results.CellState) int { return a.Compare(b.Cell) })
	slices.SortFunc(joined.Results, results.Result.Compare)
	return joined, len(joined.Results) - len(own.Results)
}
