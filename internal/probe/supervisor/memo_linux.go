package supervisor

import (
	"bytes"
	"context"
	"errors"
	"os"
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

// recordMemo runs the health check with the stored memo, and keeps what it replayed or compiled for the other jobs.
func (c *cell) recordMemo(ctx context.Context, job wire.Job, id int) (*wire.Attempt, error) {
	stored := c.setup.Shortcuts.StoredMemo
	memo, memoErr := sealedFile(stored)
	if memoErr != nil {
		return c.run(ctx, job, id, proc.Start)
	}
	defer memo.Close()
	record, recordErr := proc.NewMemoryFile("memo")
	if recordErr != nil {
		return c.run(ctx, job, id, proc.Start)
	}

	recording := job
	recording.Env = slices.Concat(job.Env, []string{memoVariable + "=" + memo.Path, recordVariable + "=" + record.Path})
	attempt, err := c.run(ctx, recording, id, proc.Start)
	if err != nil || attempt.Outcome != results.Pass {
		record.Close()
		if err == nil && attempt.Outcome != results.Unsupported {
			return c.run(ctx, job, id, proc.Start) // No cell is called unwell for the memo's sake.
		}
		return attempt, err
	}
	if content, err := sealAndRead(record); err == nil {
		c.shortcuts.memo = record
		if !bytes.Equal(content, stored) {
			attempt.NewMemo = content
		}
	}
	return attempt, nil
}

func sealedFile(content []byte) (*proc.MemoryFile, error) {
	file, err := proc.NewMemoryFile("stored-memo")
	if err != nil {
		return nil, err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Seal()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func sealAndRead(file *proc.MemoryFile) ([]byte, error) {
	if err := file.Seal(); err != nil {
		return nil, err
	}
	return os.ReadFile(file.Path)
}
