package loader

import (
	"encoding/binary"
	"errors"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Open loads a library for the rest of the process. It takes only a full path, because for
// a bare name Windows prefers the driver's copy in System32 to any on the search path.
func Open(path string) (Library, error) {
	if !filepath.IsAbs(path) {
		return 0, errors.New("on Windows a runtime is loaded only by its full path")
	}
	// The runtime loads its code object manager by name, and must get its own and not the driver's.
	if err := windows.SetDllDirectory(filepath.Dir(path)); err != nil {
		return 0, err
	}
	module, err := windows.LoadLibraryEx(filepath.Clean(path), 0, windows.LOAD_WITH_ALTERED_SEARCH_PATH)
	return Library(module), err
}

// Find returns an exported function, or 0.
func (l Library) Find(symbol string) Function {
	address, _ := windows.GetProcAddress(windows.Handle(l), symbol)
	return Function(address)
}

var (
	kernel32          = windows.NewLazySystemDLL("kernel32.dll")
	getModuleHandleEx = kernel32.NewProc("GetModuleHandleExW")
	captureContext    = kernel32.NewProc("RtlCaptureContext")
)

// File returns the path of the library that holds f, which is another than the one opened if that forwards f.
func (f Function) File() string {
	const flags = windows.GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | windows.GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT
	var module windows.Handle
	if found, _, _ := getModuleHandleEx.Call(flags, uintptr(f), uintptr(unsafe.Pointer(&module))); found == 0 {
		return ""
	}
	name := make([]uint16, windows.MAX_LONG_PATH)
	length, _ := windows.GetModuleFileName(module, &name[0], uint32(len(name)))
	return windows.UTF16ToString(name[:length])
}

// localWords is the size of the variable on the C stack. It is passed as further arguments, which f ignores.
const localWords = 8

// Call calls f. Unless onStack is negative, that argument becomes the address of a variable on the C stack.
func (f Function) Call(arguments [MaxArguments]int64, onStack int) int32 {
	var words [MaxArguments + localWords]uintptr
	for i, argument := range arguments {
		words[i] = uintptr(argument)
	}
	if onStack >= 0 {
		words[onStack] = argumentsAddress() + MaxArguments*unsafe.Sizeof(words[0])
	}
	status, _, _ := syscall.SyscallN(uintptr(f), words[:]...)
	return int32(status)
}

// argumentsAddress returns where on this thread's C stack Call lays out its arguments.
// It is the stack pointer that a function which is called in the same way returns to.
func argumentsAddress() uintptr {
	const contextSize, stackPointerOffset = 1232, 0x98 // of CONTEXT on x86-64
	context, address, err := Allocate(contextSize)
	if err != nil {
		panic(err)
	}
	words := [MaxArguments + localWords]uintptr{uintptr(address)}
	_, _, _ = syscall.SyscallN(captureContext.Addr(), words[:]...)
	return uintptr(binary.NativeEndian.Uint64(context[stackPointerOffset:]))
}

// Allocate returns zeroed memory outside both heaps that is never freed, and its address.
func Allocate(size int) (memory []byte, address int64, err error) {
	start, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, 0, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, start)), size), int64(start), nil
}
