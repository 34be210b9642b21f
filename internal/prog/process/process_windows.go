package process

import (
	"errors"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// The C library is the one that HIP and its users' programs have on Windows.
var (
	libc         = windows.NewLazySystemDLL("ucrtbase.dll")
	exit         = libc.NewProc("exit")
	malloc       = libc.NewProc("malloc")
	alignedAlloc = libc.NewProc("_aligned_malloc")
	free         = libc.NewProc("free")
	memset       = libc.NewProc("memset")
	memcpy       = libc.NewProc("memcpy")
)

// ExposeFaults makes an exception in the runtime the process's exit code, where Go would exit with 2.
// It has no use for a report: a fault in the program's own code is a panic.
func ExposeFaults(int, string) { debug.SetTraceback("crash") }

// Exit ends the process as a C program does, with the destructors of its libraries.
func Exit() { _, _, _ = exit.Call(0) }

// DieOf is never needed, since no process ends by a signal.
func DieOf(int) {}

// Allocate returns whole pages of C's heap, or 0.
func Allocate(size int64) int64 {
	const page = 4096
	address, _, _ := alignedAlloc.Call(uintptr((size+page-1)/page*page), page)
	return int64(address)
}

// Store returns the address of a lasting copy of data on C's heap, or 0.
func Store(data []byte) int64 {
	address, _, _ := malloc.Call(uintptr(len(data)))
	if address != 0 {
		_, _, _ = memcpy.Call(address, uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)))
	}
	return int64(address)
}

// ReuseHeap takes blocks of every size up to 2 KiB from C's heap, fills them with the int 1 and frees them.
func ReuseHeap() {
	const step, count = 16, 128
	var ones []byte
	var blocks []int64
	for range count {
		for range step / 4 {
			ones = append(ones, 1, 0, 0, 0)
		}
		blocks = append(blocks, Store(ones))
	}
	for _, block := range blocks {
		_, _, _ = free.Call(uintptr(block))
	}
}

// Fill is memset.
func Fill(address int64, value byte, size int64) {
	_, _, _ = memset.Call(uintptr(address), uintptr(value), uintptr(size))
}

// Read returns a copy of memory.
func Read(address, size int64) []byte {
	data := make([]byte, size)
	_, _, _ = memcpy.Call(uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(address), uintptr(size))
	return data
}

var (
	gateOpen  atomic.Bool
	hostCalls atomic.Int64

	// Windows has room for only so many callbacks, so each is made once.
	gateCallback = sync.OnceValue(func() uintptr { return windows.NewCallback(waitAtGate) })
	counter      = sync.OnceValue(func() uintptr { return windows.NewCallback(countCall) })
)

// waitAtGate lets a busy machine stretch its ticks, up to threefold, as it does on Linux.
func waitAtGate(_, _, ticks uintptr) uintptr {
	latest := time.Now().Add(3 * time.Duration(ticks) * time.Millisecond)
	for tick := uintptr(0); tick < ticks && !gateOpen.Load() && time.Now().Before(latest); tick++ {
		time.Sleep(time.Millisecond)
	}
	gateOpen.Store(true)
	return 0
}

func countCall(uintptr) uintptr {
	hostCalls.Add(1)
	return 0
}

// CloseGate closes the process's one gate.
func CloseGate() { gateOpen.Store(false) }

// GateCallback returns the hipStreamCallback_t that waits at the gate. Its argument is the most ticks to wait.
func GateCallback() int64 { return int64(gateCallback()) }

// OpenGate opens the gate and reports whether it was still closed.
func OpenGate() bool { return !gateOpen.Swap(true) }

// Counter returns a hipHostFn_t that counts its calls.
func Counter() int64 { return int64(counter()) }

// Counted returns how often Counter's function has run.
func Counted() int64 { return hostCalls.Load() }

// BeginCapture fails, because each library on Windows may have a C library, and so an output, of its own.
func BeginCapture() error { return errors.New("capturing the output needs Linux") }

// EndCapture has nothing to return.
func EndCapture() string { return "" }
