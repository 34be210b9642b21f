package proc

import (
	"errors"
	"iter"
	"os"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// systemThread is SYSTEM_THREAD_INFORMATION. A process's threads follow its own record.
type systemThread struct {
	kernelTime, userTime, _ int64
	_                       uint32
	_, _, id                uintptr
	_, _                    int32
	switches, state, reason uint32
}

// The values of systemThread.state that matter here.
const (
	stateUntold        = 0 // Wine says this of every thread
	stateReady         = 1
	stateRunning       = 2
	stateStandby       = 3
	stateWaiting       = 5
	stateTransition    = 6 // its kernel stack is being read from disk
	stateDeferredReady = 7
)

// heldReasons are the waits for a free page, for a page from disk, and of a suspended thread, each in its two forms.
var heldReasons = []uint32{1, 8, 2, 9, 5, 12}

func (t systemThread) describe() Thread {
	thread := Thread{CPU: time.Duration(t.kernelTime+t.userTime) * timeUnit, Turns: int64(t.switches)}
	switch t.state {
	case stateReady, stateRunning, stateStandby, stateDeferredReady:
		thread.State = Runnable
	case stateTransition:
		thread.State = Held
	case stateWaiting:
		if slices.Contains(heldReasons, t.reason) {
			thread.State = Held
		}
	}
	return thread
}

// Sample looks at the process and its descendants. Whatever ends meanwhile is left out. A memory limit of 0 is none.
func (p *Process) Sample(memoryLimit int64) Sample {
	members := p.members()
	sample := Sample{Processes: len(members), Threads: map[int]Thread{}}
	used := map[int]time.Duration{}
	var resident int64
	for process, threads := range systemProcesses() {
		if !slices.Contains(members, process.UniqueProcessID) {
			continue
		}
		resident += process.WorkingSetPrivateSize
		for _, listed := range threads {
			id, thread := int(listed.id), listed.describe()
			thread.Faults = int64(process.PageFaultCount) // Windows counts them only for the whole process.
			if listed.state == stateUntold && thread.CPU > p.used[id] {
				thread.State = Runnable
			}
			sample.Threads[id], used[id] = thread, thread.CPU
		}
	}
	p.used = used
	sample.OverMemory = memoryLimit > 0 && resident > memoryLimit
	return sample
}

// RunnableThreads counts the threads of this process that run or wait for a processor.
func RunnableThreads() (count int) {
	for process, threads := range systemProcesses() {
		for _, thread := range threads {
			if process.UniqueProcessID == uintptr(os.Getpid()) && thread.describe().State == Runnable {
				count++
			}
		}
	}
	return count
}

// systemProcesses yields every process of the machine with its threads. Only this list tells what a thread is doing.
func systemProcesses() iter.Seq2[*windows.SYSTEM_PROCESS_INFORMATION, []systemThread] {
	return func(yield func(*windows.SYSTEM_PROCESS_INFORMATION, []systemThread) bool) {
		for next := processList(); next != nil; {
			process := (*windows.SYSTEM_PROCESS_INFORMATION)(next)
			first := (*systemThread)(unsafe.Add(next, unsafe.Sizeof(*process)))
			if !yield(process, unsafe.Slice(first, process.NumberOfThreads)) || process.NextEntryOffset == 0 {
				return
			}
			next = unsafe.Add(next, process.NextEntryOffset)
		}
	}
}

// processList returns the first record of that list, or nil if Windows refuses.
func processList() unsafe.Pointer {
	const headroom = 256 << 10 // for the processes that start meanwhile
	for size := uint32(headroom); ; size += headroom {
		list := unsafe.Pointer(unsafe.SliceData(make([]uint64, size/8+1)))
		err := windows.NtQuerySystemInformation(windows.SystemProcessInformation, list, size, &size)
		if err == nil {
			return list
		}
		if !errors.Is(err, windows.STATUS_INFO_LENGTH_MISMATCH) {
			return nil
		}
	}
}
