//go:build linux

package supervisor

import (
	"testing"
	"time"
)

func TestOnlyServedTimeCounts(t *testing.T) {
	const elapsed, least = time.Second, time.Second / starvation
	for name, c := range map[string]struct {
		thread thread
		want   time.Duration
	}{
		"asleep":                     {thread{state: 'S'}, elapsed},
		"spinning alone":             {thread{state: 'R', cpu: elapsed}, elapsed},
		"computing on a full core":   {thread{state: 'R', cpu: 200 * time.Millisecond, slices: 60}, 200 * time.Millisecond},
		"yielding on a full core":    {thread{state: 'R', slices: 300}, 300 * timeSlice},
		"waiting for a core":         {thread{state: 'R'}, least},
		"waiting for a disk":         {thread{state: 'D', slices: 900}, least},
		"suspended by the scheduler": {thread{state: 'T'}, least},
	} {
		after := sample{threads: map[string]thread{"main": c.thread, "idle": {state: 'S'}}}
		if got := servedTime(sample{}, after, elapsed); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
