package measure

import (
	"time"

	"github.com/hipmatrix/hipmatrix/results"
)

// Sink receives all that a run finds. Its methods, and those of a CellSink, are called concurrently.
type Sink interface {
	// Open introduces a cell. The run closes it after its last finding.
	Open(cell results.CellRecord) CellSink
	// Unchanged counts cases that earlier runs have spared a cell.
	Unchanged(cases int)
	// Spent counts the processor time of a process.
	Spent(cpu time.Duration)
}

// CellSink receives the findings of one cell.
type CellSink interface {
	// Launch says that a case is about to start. If it returns an error, the case does not.
	Launch(id string) error
	// Introduce defines a case that the plan could not know, before a finding is added for it.
	Introduce(definition results.Case)
	Add(id string, finding results.Finding)
	Close()
}
