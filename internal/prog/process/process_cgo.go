//go:build cgo && linux

package process

/*
// This uses none of the functions that glibc moved in 2.32 to 2.34.
#cgo CFLAGS: -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

extern const char __executable_start[], etext[];
static int fault_fd;
static const char *fault_report;

static int in_probe(const ucontext_t *context) {
#if defined(__x86_64__)
	uintptr_t pc = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
	uintptr_t pc = (uintptr_t)context->uc_mcontext.pc;
#else
	uintptr_t pc = 0;
#endif
	return pc >= (uintptr_t)__executable_start && pc < (uintptr_t)etext;
}

static void on_fault(int number, siginfo_t *info, void *context) {
	if (info->si_code > 0 && in_probe(context) && write(fault_fd, fault_report, strlen(fault_report)) < 0) _exit(1);
	signal(number, SIG_DFL);
	raise(number); // delivered when the handler returns
}

static void expose_faults(int fd, const char *report) {
	static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
	struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
	fault_fd = fd;
	fault_report = report;
	for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigaction(faults[i], &action, NULL);
}

static uintptr_t allocate(size_t size) { return (uintptr_t)aligned_alloc(4096, (size + 4095) / 4096 * 4096); }
static void fill(uintptr_t address, int byte, size_t size) { memset((void *)address, byte, size); }
static void copy_out(void *to, uintptr_t address, size_t size) { memcpy(to, (void *)address, size); }

static uintptr_t store(const void *data, size_t size) {
	void *copy = malloc(size);
	return copy ? (uintptr_t)memcpy(copy, data, size) : 0;
}

static void reuse_heap(void) {
	enum { step = 16, count = 128 };
	static int *volatile blocks[count]; // or the compiler would drop allocations that nothing reads
	for (size_t i = 0; i < count; i++) {
		blocks[i] = malloc((i + 1) * step);
		for (size_t j = 0; blocks[i] && j < (i + 1) * step / sizeof(int); j++) ((volatile int *)blocks[i])[j] = 1;
	}
	for (size_t i = 0; i < count; i++) free(blocks[i]);
}

static void flush_output(void) { fflush(stdout); }

static void die_of(int number) {
	signal(number, SIG_DFL);
	raise(number);
}

static atomic_int gate_open, host_calls;

static int64_t milliseconds(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// A busy machine stretches the ticks, which gives a slowed case its time. Beyond threefold, the wait would pass for a hang.
static void wait_at_gate(void *stream, int status, void *ticks) {
	int64_t latest = milliseconds() + 3 * (int64_t)(uintptr_t)ticks;
	for (uintptr_t tick = 0; tick < (uintptr_t)ticks && !gate_open && milliseconds() < latest; tick++) usleep(1000);
	gate_open = 1;
}
static uintptr_t gate_callback(void) { return (uintptr_t)wait_at_gate; }
static void close_gate(void) { gate_open = 0; }
static int open_gate(void) { return !atomic_exchange(&gate_open, 1); }

static void count_call(void *unused) { host_calls++; }
static uintptr_t counter(void) { return (uintptr_t)count_call; }
static int counted(void) { return host_calls; }
*/
import "C"

import "unsafe"

// ExposeFaults takes the fault signals from Go's runtime, so that the process
// dies of the real one. If the fault is in the program's own code, report is written to fd first.
func ExposeFaults(fd int, report string) { C.expose_faults(C.int(fd), C.CString(report)) }

// Exit ends the process as a C program does, with the destructors of its libraries.
func Exit() { C.exit(0) }

// Allocate returns whole pages of C's heap, or 0.
func Allocate(size int64) int64 { return int64(C.allocate(C.size_t(size))) }

// DieOf ends the process by a signal.
func DieOf(signal int) { C.die_of(C.int(signal)) }

// Store returns the address of a lasting copy of data on C's heap, or 0.
func Store(data []byte) int64 {
	return int64(C.store(unsafe.Pointer(unsafe.SliceData(data)), C.size_t(len(data))))
}

// ReuseHeap takes blocks of every size up to 2 KiB from C's heap, fills them with the int 1 and frees them.
func ReuseHeap() { C.reuse_heap() }

func flushOutput() { C.flush_output() }

// Fill is memset.
func Fill(address int64, value byte, size int64) {
	C.fill(C.uintptr_t(address), C.int(value), C.size_t(size))
}

// Read returns a copy of memory.
func Read(address, size int64) []byte {
	data := make([]byte, size)
	C.copy_out(unsafe.Pointer(unsafe.SliceData(data)), C.uintptr_t(address), C.size_t(size))
	return data
}

// CloseGate closes the process's one gate.
func CloseGate() { C.close_gate() }

// GateCallback returns the hipStreamCallback_t that waits at the gate. Its argument is the most ticks to wait.
func GateCallback() int64 { return int64(C.gate_callback()) }

// OpenGate opens the gate and reports whether it was still closed.
func OpenGate() bool { return C.open_gate() != 0 }

// Counter returns a hipHostFn_t that counts its calls.
func Counter() int64 { return int64(C.counter()) }

// Counted returns how often Counter's function has run.
func Counted() int64 { return int64(C.counted()) }
