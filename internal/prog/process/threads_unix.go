//go:build !windows

package process

import (
	"bytes"
	"os"
)

func runnableThreads() (count int) {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		if stat, _ := os.ReadFile("/proc/self/task/" + thread.Name() + "/stat"); bytes.Contains(stat, []byte(") R ")) {
			count++
		}
	}
	return count
}
