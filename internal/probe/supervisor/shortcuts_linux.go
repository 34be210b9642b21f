package supervisor

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
)

// shortcuts holds what a cell's jobs share to save time. A shortcut that cannot be had is left out.
type shortcuts struct {
	// These two change only during the first health check, while no other job runs.
	hasOpened bool
	memo      *proc.MemoryFile

	serverStart sync.Once
	server      atomic.Pointer[proc.ForkServer]
}

// runJob carries out a job, with the shortcuts that it may take.
func (c *cell) runJob(ctx context.Context, job wire.Job, id int) (*wire.Attempt, error) {
	if job.IsHealthCheck() && c.setup.Shortcuts.Memo && !c.shortcuts.hasOpened {
		c.shortcuts.hasOpened = true
		return c.recordMemo(ctx, job, id)
	}
	if c.mayFork(job) {
		if attempt, err := c.runForked(ctx, job, id); !errors.Is(err, errNotForked) {
			return attempt, err
		}
	}
	return c.run(ctx, c.withMemo(job), id, proc.Start)
}

// stop is called once no job runs any more.
func (s *shortcuts) stop() {
	if server := s.server.Load(); server != nil {
		server.Stop()
	}
}
