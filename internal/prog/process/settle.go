package process

import (
	"bytes"
	"os"
	"time"
)

// Settle gives the process's other threads a moment to fall asleep. A runtime
// tidies up after a synchronisation on a thread of its own, and an exit that
// raced it would make any case crash now and then.
func Settle() {
	for tries := 0; tries < 200 && runnableThreads() > 1; tries++ {
		time.Sleep(time.Millisecond)
	}
}

func runnableThreads() (count int) {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		if stat, _ := os.ReadFile("/proc/self/task/" + thread.Name() + "/stat"); bytes.Contains(stat, []byte(") R ")) {
			count++
		}
	}
	return count
}
