package measure

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hipmatrix/hipmatrix/harness/internal/job"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// reported holds the tests that a cell's commands have reported, until their own verdicts are reached.
type reported struct {
	mu sync.Mutex
	// runs is by the command's case, then by the test's name.
	runs map[string]map[string][]results.Finding
}

// attempt runs one process, and keeps the tests that it reports.
func (c *cell) attempt(ctx context.Context, request wire.Job) wire.Attempt {
	attempt := c.lease.Attempt(ctx, request)
	r := &c.reported
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, test := range attempt.Tests {
		if r.runs == nil {
			r.runs = map[string]map[string][]results.Finding{}
		}
		if r.runs[request.Case] == nil {
			r.runs[request.Case] = map[string][]results.Finding{}
		}
		// Nothing says which test a caveat is about, so it holds for all.
		test.Provisional = attempt.Provisional
		test.Caveat = attempt.Caveat
		test.Time = cmp.Or(test.Time, attempt.Time)
		r.runs[request.Case][test.Name] = append(r.runs[request.Case][test.Name], test.Finding)
	}
	return attempt
}

// addReported gives the sink a case for each test that a job's runs have reported. They are
// dropped if the job itself gave no evidence, since what spoiled it may have spoiled them.
func (c *cell) addReported(j job.Job, finding results.Finding, sink CellSink) {
	c.reported.mu.Lock()
	tests := c.reported.runs[j.Case().ID]
	delete(c.reported.runs, j.Case().ID)
	c.reported.mu.Unlock()
	if !finding.Outcome.IsEvidence() {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		definition := job.TestOf(j, name)
		sink.Introduce(definition)
		sink.Add(definition.ID, fold(tests[name]))
	}
}
