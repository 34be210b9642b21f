//go:build !linux

package supervisor

import (
	"context"

	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
)

// shortcuts is empty, because they are for virtual GPUs, which only Linux has.
type shortcuts struct{}

func (c *cell) runJob(ctx context.Context, job wire.Job, id int) (*wire.Attempt, error) {
	return c.run(ctx, job, id, proc.Start)
}

func (*shortcuts) stop() {}
