package process

import "time"

// Settle gives the process's other threads a moment to fall asleep. A runtime
// tidies up after a synchronisation on a thread of its own, and an exit that
// raced it would make any case crash now and then.
func Settle() {
	for tries := 0; tries < 200 && runnableThreads() > 1; tries++ {
		time.Sleep(time.Millisecond)
	}
}
