package judge

import (
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
)

func TestOnlyServedTimeCounts(t *testing.T) {
	const elapsed, least = time.Second, time.Second / starvation
	for name, c := range map[string]struct {
		thread proc.Thread
		want   time.Duration
	}{
		"asleep":                   {proc.Thread{State: proc.Asleep}, elapsed},
		"spinning alone":           {proc.Thread{State: proc.Runnable, CPU: elapsed}, elapsed},
		"computing on a full core": {proc.Thread{State: proc.Runnable, CPU: elapsed / 5, Turns: 60}, elapsed / 5},
		"yielding on a full core":  {proc.Thread{State: proc.Runnable, Turns: 300}, 300 * turnLength},
		"waiting for a core":       {proc.Thread{State: proc.Runnable}, least},
		"waiting for a disk":       {proc.Thread{State: proc.Held, Turns: 900}, least},
	} {
		after := proc.Sample{Threads: map[int]proc.Thread{1: c.thread, 2: {State: proc.Asleep}}}
		if got := servedTime(proc.Sample{}, after, elapsed); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
