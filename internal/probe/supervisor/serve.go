// Package supervisor runs a fresh process for each case of one cell, and is the
// one place that starts, watches and kills such processes. It is the first
// process of a container, or a child of the harness, and speaks package wire.
package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
)

// Serve answers requests until the input or ctx ends, then kills all that it
// started. So nothing outlives the harness, however that dies. probe is the
// program that runs a built-in case.
func Serve(ctx context.Context, probe string, in io.Reader, out io.Writer) error {
	limits, err := proc.BecomeSupervisor()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "hipmatrix-cell-")
	if err != nil {
		return fmt.Errorf("making a scratch folder: %w", err)
	}
	c := &cell{probe: probe, scratch: &scratch{dir: dir}, limits: limits}
	defer c.scratch.remove()
	ctx, stop := context.WithCancel(ctx)
	var working sync.WaitGroup
	defer proc.KillDescendants(stopGrace)
	defer c.shortcuts.stop()
	defer working.Wait()
	defer stop()

	requests := make(chan wire.Request)
	go func() {
		defer stop()
		decoder := json.NewDecoder(in)
		for {
			var request wire.Request
			if decoder.Decode(&request) != nil {
				return
			}
			requests <- request
		}
	}()
	var writing sync.Mutex
	encoder := json.NewEncoder(out)
	send := func(reply wire.Reply) {
		writing.Lock()
		defer writing.Unlock()
		if ctx.Err() != nil || encoder.Encode(reply) != nil {
			stop()
		}
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case request := <-requests:
			if request.Job != nil && c.setup.Shortcuts.Overlap {
				request.Job.OnWaiting = func() {
					working.Go(func() { send(wire.Reply{ID: request.ID, Waiting: true}) })
				}
			}
			working.Go(func() {
				reply, err := c.answer(ctx, request)
				reply.ID = request.ID
				if err != nil {
					reply.Error = err.Error()
				}
				send(reply)
			})
		}
	}
}

func (c *cell) answer(ctx context.Context, request wire.Request) (reply wire.Reply, err error) {
	switch {
	case request.Setup != nil:
		reply.Ready, err = c.prepare(*request.Setup)
	case request.Job != nil:
		reply.Attempt, err = c.runJob(ctx, *request.Job, request.ID)
	case request.Build != nil:
		reply.Built, err = c.build(ctx, *request.Build)
	case request.Headers:
		reply.Headers, err = c.headers()
	case request.Declared:
		reply.Declared, err = c.declared()
	default:
		err = errors.New("an empty request")
	}
	return reply, err
}
