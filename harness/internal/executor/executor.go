// Package executor defines how the harness reaches the supervisor of a cell.
// Its sub-packages are the ways of starting one.
package executor

import (
	"context"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
)

// Executor starts supervisors. Its errors are faults of the rig, and say what to do about them.
type Executor interface {
	// Provide makes a runtime ready to start. The caller calls done after its last cell.
	Provide(ctx context.Context, runtime config.Runtime, task *progress.Task) (provided source.Runtime, done func(), err error)
	// Start starts the supervisor of a cell. The caller closes the session.
	Start(ctx context.Context, cell Cell) (*Session, error)
}

// Cell is what a supervisor is started for.
type Cell struct {
	Runtime source.Runtime
	// GPU is nil unless the cell has a physical AMD GPU.
	GPU *host.GPU
	// Setup has this machine's paths; the executor turns them into the supervisor's.
	Setup wire.Setup
}
