package proc

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// Sample looks at the process and its descendants. Whatever ends meanwhile is left out. A memory limit of 0 is none.
func (p *Process) Sample(memoryLimit int64) Sample {
	pids := family(append([]int{p.pid}, p.orphans()...)...)
	sample := Sample{Processes: len(pids), Threads: map[int]Thread{}}
	for _, pid := range pids {
		for _, id := range threadsOf(pid) {
			if thread, alive := readThread(threadDir(pid, id)); alive {
				sample.Threads[id] = thread
			}
		}
	}
	for _, id := range threadsOf(os.Getpid()) {
		if schedule := numbers(threadDir(os.Getpid(), id) + "/schedstat"); len(schedule) == 3 {
			sample.SupervisorQueued += time.Duration(schedule[1])
		}
	}
	sample.OverMemory = memoryLimit > 0 && holdMore(pids, memoryLimit)
	return sample
}

// orphans returns the descendants that were handed to the supervisor when their parents ended.
// They are known by their process group or, if they have left it, by their environment.
func (p *Process) orphans() []int {
	if p.mark == "" {
		return nil
	}
	var orphans []int
	for _, pid := range childrenOf(os.Getpid()) {
		if _, isJob := started.Load(pid); isJob || pid == p.pid {
			continue
		}
		fields := statFields(processDir(pid))
		if fields == nil || fields[stateField] == "Z" {
			continue
		}
		if fields[groupField] == strconv.Itoa(p.pid) || strings.Contains(contents(processDir(pid)+"/environ"), p.mark+"\x00") {
			orphans = append(orphans, pid)
		}
	}
	return orphans
}

func processDir(pid int) string { return "/proc/" + strconv.Itoa(pid) }

func threadDir(pid, id int) string { return processDir(pid) + "/task/" + strconv.Itoa(id) }

func threadsOf(pid int) []int {
	var ids []int
	entries, _ := os.ReadDir(processDir(pid) + "/task")
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

func childrenOf(pid int) []int {
	var children []int
	for _, id := range threadsOf(pid) {
		for _, child := range numbers(threadDir(pid, id) + "/children") {
			children = append(children, int(child))
		}
	}
	return children
}

// family returns the roots, then their descendants.
func family(roots ...int) []int {
	pids := roots
	for i := 0; i < len(pids) && i <= MaxProcesses; i++ {
		pids = append(pids, childrenOf(pids[i])...)
	}
	return pids
}

// holdMore reports whether the processes hold more memory than limit. Pages that
// they share after a fork count once, which is slow to find out and seldom needed.
func holdMore(pids []int, limit int64) bool {
	var resident int64
	for _, pid := range pids {
		// Mapped files are left out of the resident size: the runtime's libraries are large and shared.
		if pages := numbers(processDir(pid) + "/statm"); len(pages) > 2 {
			resident += (pages[1] - pages[2]) * int64(os.Getpagesize())
		}
	}
	if resident <= limit || len(pids) == 1 {
		return resident > limit
	}
	var held int64
	for _, pid := range pids {
		_, rest, _ := strings.Cut(contents(processDir(pid)+"/smaps_rollup"), "\nPss:")
		number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
		kibibytes, _ := strconv.ParseInt(number, 10, 64)
		held += kibibytes << 10
	}
	return held > limit
}

// The places of some fields of a stat file, counted from the first after the command's name.
const (
	stateField      = 0
	groupField      = 2
	minorFaultField = 7
	majorFaultField = 9
	userTimeField   = 11
	systemTimeField = 12
)

// statFields returns the fields of a stat file that follow the command's name, or nil if the thread is gone.
func statFields(dir string) []string {
	stat := contents(dir + "/stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= systemTimeField {
		return nil
	}
	return fields
}

func readThread(dir string) (Thread, bool) {
	const clockTick = 10 * time.Millisecond
	fields := statFields(dir)
	if fields == nil {
		return Thread{}, false
	}
	user, _ := strconv.Atoi(fields[userTimeField])
	system, _ := strconv.Atoi(fields[systemTimeField])
	minor, _ := strconv.Atoi(fields[minorFaultField])
	major, _ := strconv.Atoi(fields[majorFaultField])
	thread := Thread{CPU: time.Duration(user+system) * clockTick, Faults: int64(minor + major)}
	switch fields[stateField] {
	case "R":
		thread.State = Runnable
	case "D":
		thread.State = uninterruptibleState(contents(dir+"/wchan"), contents(dir+"/syscall"))
	case "T":
		thread.State = Held
	}
	if schedule := numbers(dir + "/schedstat"); len(schedule) == 3 {
		thread.Queued = time.Duration(schedule[1])
		thread.Turns = schedule[2]
	}
	return thread, true
}

// contents returns a file of /proc, or nothing if its process is gone.
func contents(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func numbers(path string) []int64 {
	var values []int64
	for field := range strings.FieldsSeq(contents(path)) {
		if value, err := strconv.ParseInt(field, 10, 64); err == nil {
			values = append(values, value)
		}
	}
	return values
}
