package supervisor

import (
	"io"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/judge"
)

const (
	// batchPause is well below a tick, so the watch still sees the call in progress.
	batchPause = judge.Tick / 8
	// batchLimit is half of a pipe's capacity: a process that writes more is read at once, lest it wait for us.
	batchLimit = 32 << 10
)

// batched reads a process's pipe after a pause, until the process has ended. Waking for
// each event would take processor time from the cases, and pre-empt them between their calls.
type batched struct {
	pipe  io.Reader
	ended <-chan struct{}
	total int
	more  bool // the last read filled its buffer
}

func (b *batched) Read(buffer []byte) (int, error) {
	if !b.more && b.total < batchLimit {
		select {
		case <-b.ended:
		case <-time.After(batchPause):
		}
	}
	n, err := b.pipe.Read(buffer)
	b.total += n
	b.more = n == len(buffer)
	return n, err
}
