//go:build cgo && linux

package loader

/*
// Of the functions that glibc moved in 2.32 to 2.34, this uses dlopen, dlsym, dladdr and dlerror.
#cgo CFLAGS: -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stddef.h>

enum { max_words = 14 };
typedef uintptr_t word;
typedef int (*status_function)(word, word, word, word, word, word, word, word, word, word, word, word, word, word);

// dlerror is per thread, so it is read in the same C call as the dlopen.
static word open_library(const char *path, const char **problem) {
	void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
	*problem = library ? NULL : dlerror();
	return (word)library;
}

static word find_function(word library, const char *name) { return (word)dlsym((void *)library, name); }

static const char *file_of(word address) {
	Dl_info info;
	return dladdr((void *)address, &info) ? info.dli_fname : "";
}

static int call_function(word function, word *w, int on_stack) {
	char local[64] = {0};
	if (on_stack >= 0) w[on_stack] = (word)local;
	int status = ((status_function)function)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9],
		w[10], w[11], w[12], w[13]);
	if (on_stack >= 0) w[on_stack] = 0;
	return status;
}
*/
import "C"

import (
	"errors"
	"syscall"
	"unsafe"
)

// Open loads a shared library for the rest of the process.
func Open(path string) (Library, error) {
	var problem *C.char
	library := C.open_library(terminated(path), &problem)
	if library == 0 {
		return 0, errors.New(C.GoString(problem))
	}
	return Library(library), nil
}

// Find returns an exported function, or 0.
func (l Library) Find(symbol string) Function {
	return Function(C.find_function(C.word(l), terminated(symbol)))
}

func terminated(text string) *C.char {
	return (*C.char)(unsafe.Pointer(unsafe.StringData(text + "\x00")))
}

// File returns the path of the library that holds f.
func (f Function) File() string { return C.GoString(C.file_of(C.word(f))) }

// Call calls f. Unless onStack is negative, that argument becomes the address of a variable on the C stack.
func (f Function) Call(arguments [MaxArguments]int64, onStack int) int32 {
	var words [C.max_words]C.word
	for i, argument := range arguments {
		words[i] = C.word(argument)
	}
	return int32(C.call_function(C.word(f), &words[0], C.int(onStack)))
}

// Allocate returns zeroed memory outside both heaps that is never freed, and its address.
func Allocate(size int) (memory []byte, address int64, err error) {
	memory, err = syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANONYMOUS)
	return memory, int64(uintptr(unsafe.Pointer(unsafe.SliceData(memory)))), err
}
