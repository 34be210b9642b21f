package judge

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

const (
	maxEvent = 1 << 20
	// A long trace keeps its first and last calls.
	traceHead, traceTail = 24, 24
	maxOpenInTrace       = 128
	maxTranscript        = 100_000
)

// invalidDevice holds the ways in which a case and a program's tracer write that status.
var invalidDevice = []string{"hipErrorInvalidDevice", "error 101"}

// Story folds the events of one process. Collect may run while a Watch checks it.
type Story struct {
	mu         sync.Mutex
	started    bool
	head, tail []*call
	calls      int
	open       []*call // in progress, oldest first
	slow       map[string]time.Duration

	transcript []wire.Entry

	verdict *wire.Event
	found   *wire.Found
	// The first reason of each kind.
	fault, skip, caveat, inexact string
	// signalled is the thread that got a fatal signal, if that is known.
	signalled    int
	wantsDevices bool
	// progress is the interpreter's latest report, until a Watch takes it.
	progress string
	// busy means that the virtual GPU has begun new work since a Watch last asked.
	busy bool
}

type call struct {
	results.Call
	thread, number int
	served         time.Duration
}

// Collect takes events until their stream ends.
func (s *Story) Collect(events io.Reader) error {
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, maxEvent)
	for lines.Scan() {
		var event wire.Event
		if json.Unmarshal(lines.Bytes(), &event) != nil {
			reason := fmt.Sprintf("the process wrote %.80q to hipmatrix's own descriptor", lines.Bytes())
			event = wire.Event{Kind: wire.Error, Text: reason}
		}
		s.add(event)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		s.add(wire.Event{Kind: wire.Error, Text: "the process flooded hipmatrix's own descriptor"})
		_, err := io.Copy(io.Discard, events)
		return err
	}
	return lines.Err()
}

func (s *Story) add(event wire.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started = true
	if len(s.transcript) < maxTranscript {
		s.transcript = append(s.transcript, event.Transcript...)
	}
	switch event.Kind {
	case wire.Call:
		s.wantsDevices = s.wantsDevices || event.Call == "hipGetDeviceCount"
		s.enter(&call{Call: results.Call{Name: event.Call, Args: event.Args}, thread: event.Thread, number: s.calls})
	case wire.Return:
		s.wantsDevices = s.wantsDevices || slices.Contains(invalidDevice, event.Status)
		for i, c := range slices.Backward(s.open) {
			if c.thread == event.Thread {
				c.Status = event.Status
				c.Out = event.Out
				s.open = slices.Delete(s.open, i, i+1)
				break
			}
		}
	case wire.Verdict:
		s.verdict = cmp.Or(s.verdict, &event)
	case wire.Inventory:
		s.found = event.Found
	case wire.Skip:
		s.skip = cmp.Or(s.skip, event.Text, "not modelled")
	case wire.Error:
		s.fault = cmp.Or(s.fault, event.Text, "hipmatrix or the machine failed")
	case wire.Provisional:
		s.caveat = cmp.Or(s.caveat, event.Text, "reached below HIP")
	case wire.Inexact:
		s.inexact = cmp.Or(s.inexact, event.Text, "a kernel used inexact arithmetic")
	case wire.Working:
		s.progress = cmp.Or(event.Text, "a kernel was still running")
	case wire.Busy:
		s.busy = true
	case wire.Signal:
		s.signalled = event.Thread
	}
}

func (s *Story) enter(c *call) {
	s.calls++
	s.open = append(s.open, c)
	if len(s.head) < traceHead {
		s.head = append(s.head, c)
		return
	}
	s.tail = append(s.tail, c)
	if len(s.tail) > traceTail {
		s.tail = s.tail[1:]
	}
}

// serve charges time to the calls in progress, or gives some back, and returns the one that has taken longest.
// It passes over the calls of threads that have ended.
func (s *Story) serve(step time.Duration, hasEnded func(thread int) bool) (name string, served time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.slow == nil {
		s.slow = map[string]time.Duration{}
	}
	for _, c := range s.open {
		if hasEnded(c.thread) {
			continue
		}
		c.served = max(0, c.served+step)
		s.slow[c.Name] = max(s.slow[c.Name], c.served)
		if name == "" {
			name, served = c.Name, c.served
		}
	}
	return name, served
}

// callsBegun counts the calls so far.
func (s *Story) callsBegun() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// takeProgress returns what the interpreter has reported since the last time, or "".
func (s *Story) takeProgress() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	progress := s.progress
	s.progress = ""
	return progress
}

// takeBusy reports whether the virtual GPU has begun new work since the last time.
func (s *Story) takeBusy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	busy := s.busy
	s.busy = false
	return busy
}

// restartCalls takes back all time that the calls in progress were charged.
func (s *Story) restartCalls() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.open {
		c.served = 0
	}
}

// crashedIn returns the call to blame for a crash: that of the thread which got the signal. If that thread is
// unknown or one of the runtime's own, it is the call that began last.
func (s *Story) crashedIn() string {
	if s.signalled == 0 {
		return s.current()
	}
	for _, c := range slices.Backward(s.open) {
		if c.thread == s.signalled {
			return c.Name
		}
	}
	if _, exiting := s.exitStatus(); exiting {
		return results.CallExit
	}
	return ""
}

// inProgress returns the functions that are in progress, oldest first, and a phrase that counts their threads.
// It returns nothing if there is nothing to add to the call that is blamed.
func (s *Story) inProgress(blamed string) (names []string, phrase string) {
	threads := map[string]int{}
	others := 0
	for _, c := range s.open {
		if threads[c.Name] == 0 {
			names = append(names, c.Name)
		}
		threads[c.Name]++
		if c.Name != results.CallExit {
			others++
		}
	}
	if others == 0 || others == 1 && threads[blamed] == 1 && blamed != results.CallExit {
		return nil, ""
	}
	var parts []string
	for _, name := range names {
		parts = append(parts, name+" in "+text.Count(threads[name], "thread"))
	}
	return names, "in progress: " + strings.Join(parts, ", ")
}

// current returns the call that began last of those in progress, or "".
func (s *Story) current() string {
	if len(s.open) == 0 {
		return ""
	}
	return s.open[len(s.open)-1].Name
}

// exitStatus returns the status with which the process announced its exit, if it came to that.
func (s *Story) exitStatus() (status int, announced bool) {
	for _, c := range s.open {
		if c.Name == results.CallExit {
			status, _ = strconv.Atoi(c.Args)
			return status, true
		}
	}
	return 0, false
}

// trace returns the calls. The exit of a process that ended well is left out, as it never returns.
func (s *Story) trace(endedWell bool) []results.Call {
	var trace []results.Call
	next := 0
	kept := slices.Concat(s.head, s.tail)
	if !endedWell { // a call that never returned stays, however long ago it began
		kept = append(kept, s.open[:min(len(s.open), maxOpenInTrace)]...)
		slices.SortFunc(kept, func(a, b *call) int { return a.number - b.number })
		kept = slices.Compact(kept)
	}
	for _, c := range kept {
		if c.Name == results.CallExit && endedWell {
			continue
		}
		c.Omitted = c.number - next
		next = c.number + 1
		trace = append(trace, c.Call)
	}
	return trace
}
