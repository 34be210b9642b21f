package forkserver

/*
#cgo CFLAGS: -Wall -Wextra -Wno-unused-parameter
#cgo LDFLAGS: -ldl
#include <sys/types.h>

extern char fork_server_errand[];
extern ssize_t fork_server_errand_size;
static char *errand(void) { return fork_server_errand; }
*/
import "C"

import "unsafe"

// received returns the message for which this process was forked, or nil if it was started by itself.
func received() []byte {
	if C.fork_server_errand_size <= 0 {
		return nil
	}
	return C.GoBytes(unsafe.Pointer(C.errand()), C.int(C.fork_server_errand_size))
}
