package proc

import "fmt"

// killedCode is the exit code that Kill gives a process on Windows. It lies in the range that is left to applications.
const killedCode = 0xe0484950

// What can end a process on Windows without being its own fault or the runtime's.
const (
	jobTerminated = "TerminateJobObject"
	interrupted   = "STATUS_CONTROL_C_EXIT"
	loggedOff     = "DBG_TERMINATE_PROCESS"
	outOfMemory   = "STATUS_NO_MEMORY"
	outOfPageFile = "STATUS_COMMITMENT_LIMIT"
	unreadable    = "EXCEPTION_IN_PAGE_ERROR"
)

// OutsideExceptions lists the values of Exit.Signal on Windows that the user or the machine causes.
func OutsideExceptions() []string {
	return []string{jobTerminated, interrupted, loggedOff, outOfMemory, outOfPageFile, unreadable}
}

var exceptionNames = map[uint32]string{
	killedCode: jobTerminated,
	0x40000015: "STATUS_FATAL_APP_EXIT",
	0x40010004: loggedOff,
	0x80000003: "EXCEPTION_BREAKPOINT",
	0xc0000005: "EXCEPTION_ACCESS_VIOLATION",
	0xc0000006: unreadable,
	0xc0000017: outOfMemory,
	0xc000001d: "EXCEPTION_ILLEGAL_INSTRUCTION",
	0xc000007b: "STATUS_INVALID_IMAGE_FORMAT",
	0xc0000094: "EXCEPTION_INT_DIVIDE_BY_ZERO",
	0xc00000fd: "EXCEPTION_STACK_OVERFLOW",
	0xc000012d: outOfPageFile,
	0xc0000135: "STATUS_DLL_NOT_FOUND",
	0xc0000139: "STATUS_ENTRYPOINT_NOT_FOUND",
	0xc000013a: interrupted,
	0xc0000374: "STATUS_HEAP_CORRUPTION",
	0xc0000409: "STATUS_STACK_BUFFER_OVERRUN", // abort ends a process so too
	0xe06d7363: "an uncaught C++ exception",
}

// WindowsExit reads the exit code of a process on Windows, where an exception's code takes the place of the status.
func WindowsExit(code uint32) Exit {
	const warnings, errors = 0x80, 0xc0 // the first byte of the system's own exceptions
	if name, known := exceptionNames[code]; known {
		return Exit{Signal: name}
	}
	if code>>24 == warnings || code>>24 == errors {
		return Exit{Signal: fmt.Sprintf("exception %#x", code)}
	}
	status := int(int32(code))
	// Task Manager and taskkill give 1, and PowerShell's Stop-Process gives -1.
	return Exit{Status: status, LooksKilled: status == 1 || status == -1}
}
