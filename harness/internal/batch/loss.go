package batch

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/hipmatrix/hipmatrix/results"
)

// recordLoss journals an error for each of the order's results that the
// journals lack. With keepErrors, an error of the job's own is not replaced.
func (r *run) recordLoss(j *job, o Order, journals []*results.Journal, cause string, keepErrors bool) error {
	if err := r.forgetLoss(j); err != nil {
		return err
	}
	now := time.Now().UTC()
	var records []results.Record
	for i, cell := range o.Cells {
		cell.N = i + 1
		cell.Cell = reported(cell.Cell, journals)
		var lost []results.Record
		for _, c := range o.Cases {
			if !delivered(journals, cell.Variant, c.Case, keepErrors) {
				finding := results.Finding{Outcome: results.Error, Reason: cause, Time: now}
				lost = append(lost, results.Record{Entry: &results.Entry{Cell: cell.N, Case: c.ID, Finding: finding}})
			}
		}
		if len(lost) > 0 {
			records = append(records, results.Record{Cell: &cell})
			records = append(records, lost...)
		}
	}
	if len(records) == 0 && keepErrors {
		return nil
	}
	r.say("error: %s", cause)
	header := r.Header
	header.ID, header.Started, header.Plan = results.NewID(now), now, o.Share()
	journal, err := r.Store.Create(header)
	if err != nil {
		return err
	}
	j.Loss = header.ID
	for _, c := range o.Cases {
		err = cmp.Or(err, journal.Append(results.Record{Case: &c.Case}))
	}
	for _, record := range append(records, results.Record{End: &results.End{Time: now}}) {
		err = cmp.Or(err, journal.Append(record))
	}
	return cmp.Or(err, journal.Close())
}

// forgetLoss removes the errors of the job's last attempt. If no node had named
// the GPU and driver, they stand in a cell that no measurement would ever replace.
func (r *run) forgetLoss(j *job) error {
	if j.Loss != "" {
		if err := os.Remove(r.Store.Path(j.Loss)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	j.Loss = ""
	return nil
}

// reported returns the cell as a node last described it, or one of its variants.
func reported(cell results.Cell, journals []*results.Journal) results.Cell {
	variant := cell.Variant
	for _, journal := range journals {
		for _, record := range journal.Cells {
			cell = record.Cell
		}
	}
	cell.Variant = variant
	return cell
}

// delivered reports whether the journals have a result of the case. With keepErrors, an error in the last one counts.
func delivered(journals []*results.Journal, variant string, c results.Case, keepErrors bool) bool {
	for i, journal := range journals {
		errorsCount := keepErrors && i == len(journals)-1
		for _, r := range journal.Results {
			same := r.Case == c.ID && r.CaseHash == c.Hash && r.Variant == variant
			if same && (r.Outcome != results.Error || errorsCount) {
				return true
			}
		}
	}
	return false
}
