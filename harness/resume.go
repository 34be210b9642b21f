package harness

import (
	"errors"
	"slices"

	"github.com/hipmatrix/hipmatrix/harness/internal/measure"
	"github.com/hipmatrix/hipmatrix/results"
)

// lookBack finds what --changed and --resume spare the run, and puts a resumed run's id in the header.
func (w *work) lookBack(header *results.Header) (earlier measure.Earlier, err error) {
	headers, err := w.Store.Headers() // a store that cannot be read is better found now than after the run
	if err != nil && !errors.Is(err, results.ErrNoStore) {
		return earlier, err
	}
	if w.Changed && len(headers) > 0 {
		matrix, err := w.Store.Load()
		if err != nil {
			return earlier, err
		}
		earlier.Keep(matrix.Results)
	}
	if !w.Resume {
		return earlier, nil
	}
	headers = slices.DeleteFunc(headers, func(h results.Header) bool {
		return h.Host != header.Host || w.RunID != "" && h.Run != w.RunID
	})
	if len(headers) == 0 {
		w.display.Say("this machine has no run to resume in " + w.Store.Dir + ": starting one")
		return earlier, nil
	}
	// The last run with this very plan, even if a smaller one came between; else simply the last.
	header.Run = headers[len(headers)-1].Run
	for _, h := range headers {
		if h.Plan == header.Plan {
			header.Run = h.Run
		}
	}
	var journals []*results.Journal
	for _, h := range headers {
		if h.Run == header.Run {
			journal, err := w.Store.Read(h.ID)
			if err != nil {
				return earlier, err
			}
			journals = append(journals, journal)
		}
	}
	earlier.Resume(journals, header.Boot)
	return earlier, nil
}
