package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
)

// Link is the connection to a supervisor that has been started.
type Link struct {
	// Executor names the way it was started, for the record.
	Executor string
	Requests io.Writer
	Replies  io.Reader
	// Explain says why Replies ended early, and what to do.
	Explain func() error
	// Stop ends the supervisor and removes what was made for it.
	Stop func()
}

// Session is a supervisor that has found its runtime. It is safe for concurrent use.
type Session struct {
	Link
	Ready wire.Ready

	isVirtual bool

	sending sync.Mutex
	mu      sync.Mutex
	lastID  int
	waiting map[int]asker
	broken  chan struct{}
	cause   error // set before broken is closed
}

// asker is a request that waits for its reply.
type asker struct {
	job   *wire.Job
	reply chan wire.Reply
}

// Open sets the supervisor up. If that fails, it stops the link.
func Open(ctx context.Context, link Link, setup wire.Setup) (*Session, error) {
	s := &Session{Link: link, isVirtual: setup.VirtualGPU != "", waiting: map[int]asker{}, broken: make(chan struct{})}
	go s.receive()
	reply, err := s.Ask(ctx, wire.Request{Setup: &setup})
	if err != nil {
		link.Stop()
		return nil, err
	}
	s.Ready = *reply.Ready
	return s, nil
}

func (s *Session) receive() {
	defer close(s.broken)
	for decoder := json.NewDecoder(s.Replies); ; {
		var reply wire.Reply
		if err := decoder.Decode(&reply); err != nil {
			if _, garbled := errors.AsType[*json.SyntaxError](err); garbled {
				s.cause = fmt.Errorf("something other than the supervisor wrote to its output: %w", err)
			}
			return
		}
		s.deliver(reply)
	}
}

func (s *Session) deliver(reply wire.Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	asker, isWaiting := s.waiting[reply.ID]
	switch {
	case !isWaiting:
	case !reply.Waiting:
		asker.reply <- reply
		delete(s.waiting, reply.ID)
	case asker.job != nil && asker.job.OnWaiting != nil:
		asker.job.OnWaiting()
	}
}

// patience bounds the wait for a supervisor or engine that has frozen. It is
// well beyond what a busy machine can make of the request's own deadline.
func (s *Session) patience(request wire.Request) time.Duration {
	if request.Job == nil {
		return 20 * time.Minute
	}
	allowed := request.Job.CaseDeadline
	if s.isVirtual {
		allowed *= 5 // The judge gives three deadlines to a busy GPU, one to its last kernel, and one to the rest.
	}
	return 25*allowed + time.Minute
}

// Ask sends a request and waits for its reply.
func (s *Session) Ask(ctx context.Context, request wire.Request) (wire.Reply, error) {
	waiter := make(chan wire.Reply, 1)
	s.mu.Lock()
	s.lastID++
	request.ID = s.lastID
	s.waiting[request.ID] = asker{job: request.Job, reply: waiter}
	s.mu.Unlock()
	line, err := json.Marshal(request)
	if err != nil {
		return wire.Reply{}, err
	}
	go func() { // a frozen peer blocks the write; a dead one shows as the end of the replies
		s.sending.Lock()
		defer s.sending.Unlock()
		_, _ = s.Requests.Write(append(line, '\n'))
	}()
	var reply wire.Reply
	select {
	case reply = <-waiter:
	case <-s.broken:
		if len(waiter) == 0 {
			return wire.Reply{}, s.why()
		}
		reply = <-waiter
	case <-time.After(s.patience(request)):
		return wire.Reply{}, fmt.Errorf(
			"the supervisor has not answered for %s: the machine or the container engine is frozen", s.patience(request))
	case <-ctx.Done():
		return wire.Reply{}, ctx.Err()
	}
	if reply.Error != "" {
		return wire.Reply{}, errors.New(reply.Error)
	}
	return reply, nil
}

func (s *Session) why() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cause == nil {
		s.cause = s.Explain()
	}
	return s.cause
}

// Tail keeps the end of what a supervisor writes to its standard error.
type Tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	const size = 1000
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-size):]
	return len(p), nil
}

// Suffix returns the text, ready to end a message.
func (t *Tail) Suffix() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.text) == 0 {
		return ""
	}
	return "; it said: " + strings.TrimSpace(string(t.text))
}
