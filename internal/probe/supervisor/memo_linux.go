package supervisor

import (
	"context"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// The virtual GPU reads these variables: see virtualgpu/device/memo/memo.h.
const (
	memoVariable   = "HIPMATRIX_MEMO"
	recordVariable = "HIPMATRIX_MEMO_RECORD"
)

// withMemo returns the job with the variable that leads it to the memo, if it may use one.
func (c *cell) withMemo(job wire.Job) wire.Job {
	if c.shortcuts.memo != nil && !job.OwnProcess {
		job.Env = slices.Concat(job.Env, []string{memoVariable + "=" + c.shortcuts.memo.Path})
	}
	return job
}

// recordMemo runs the health check, and keeps what it compiled for the other jobs. The memo is sealed before any of
// them starts, and never reaches a disk, where a user's program could change it.
func (c *cell) recordMemo(ctx context.Context, job wire.Job, id int) (*wire.Attempt, error) {
	memo, err := proc.NewMemoryFile("memo")
	if err != nil {
		return c.run(ctx, job, id, proc.Start)
	}
	recording := job
	recording.Env = slices.Concat(job.Env, []string{recordVariable + "=" + memo.Path})
	attempt, err := c.run(ctx, recording, id, proc.Start)
	if err == nil && attempt.Outcome == results.Pass && memo.Seal() == nil {
		c.shortcuts.memo = memo
		return attempt, nil
	}
	memo.Close()
	if err != nil || attempt.Outcome == results.Unsupported {
		return attempt, err
	}
	return c.run(ctx, job, id, proc.Start) // No cell is called unwell for the memo's sake.
}
