//go:build linux

package supervisor

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// sample is the state of a process and its descendants at one moment.
type sample struct {
	pids     []int // the root first
	resident int64 // bytes
	threads  map[string]thread
}

type thread struct {
	state  byte // as in ps: R runnable, S sleeping, D waiting for a disk or a driver, T stopped
	cpu    time.Duration
	slices int64 // how often it got a processor
}

// sampleTree reads /proc. Whatever ends meanwhile is left out.
func sampleTree(root int) sample {
	s := sample{pids: []int{root}, threads: map[string]thread{}}
	for i := 0; i < len(s.pids) && i <= maxProcesses; i++ {
		dir := "/proc/" + strconv.Itoa(s.pids[i])
		// Mapped files are left out of the resident size: the runtime's libraries are large and shared.
		if pages := numbers(dir + "/statm"); len(pages) > 2 {
			s.resident += (pages[1] - pages[2]) * int64(os.Getpagesize())
		}
		tasks, _ := os.ReadDir(dir + "/task")
		for _, task := range tasks {
			path := dir + "/task/" + task.Name()
			if t, alive := readThread(path); alive {
				s.threads[task.Name()] = t
			}
			for _, child := range numbers(path + "/children") {
				s.pids = append(s.pids, int(child))
			}
		}
	}
	return s
}

// exceeds reports whether the processes hold more memory than limit. Pages that
// they share after a fork count once, which is slow to find out and seldom needed.
func (s sample) exceeds(limit int64) bool {
	if s.resident <= limit || len(s.pids) == 1 {
		return s.resident > limit
	}
	var held int64
	for _, pid := range s.pids {
		rollup, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/smaps_rollup")
		_, rest, _ := strings.Cut(string(rollup), "\nPss:")
		number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
		kibibytes, _ := strconv.ParseInt(number, 10, 64)
		held += kibibytes << 10
	}
	return held > limit
}

func readThread(path string) (thread, bool) {
	const userTime, systemTime, clockTick = 11, 12, 10 * time.Millisecond // fields after the command's name
	stat, _ := os.ReadFile(path + "/stat")
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= systemTime {
		return thread{}, false
	}
	user, _ := strconv.Atoi(fields[userTime])
	system, _ := strconv.Atoi(fields[systemTime])
	t := thread{state: fields[0][0], cpu: time.Duration(user+system) * clockTick}
	if schedule := numbers(path + "/schedstat"); len(schedule) == 3 {
		t.slices = schedule[2]
	}
	return t, true
}

func numbers(path string) []int64 {
	text, _ := os.ReadFile(path)
	var values []int64
	for field := range strings.FieldsSeq(string(text)) {
		if value, err := strconv.ParseInt(field, 10, 64); err == nil {
			values = append(values, value)
		}
	}
	return values
}
