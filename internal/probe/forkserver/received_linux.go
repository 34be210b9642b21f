package forkserver

/*
#cgo CFLAGS: -Wall -Wextra -Wno-unused-parameter
#cgo LDFLAGS: -ldl
#include <sys/types.h>

ssize_t fork_server_take_errand(void *errand, size_t room);
*/
import "C"

import "unsafe"

// received waits for the message for which this process was forked. It returns nil if it was started by itself.
func received() []byte {
	message := make([]byte, 16<<10)
	size := C.fork_server_take_errand(unsafe.Pointer(&message[0]), C.size_t(len(message)))
	if size == 0 {
		return nil
	}
	return message[:size]
}
