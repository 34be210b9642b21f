package proc

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

// These match the names of kernel functions in which a thread sleeps.
var (
	driverFunction  = lazyregexp.New(`^_*(amdgpu|amdkcl|amddrm|amdttm|kcl|kfd|kgd|svm_range|dma_fence|dma_resv|drm|ttm)_`)
	storageFunction = lazyregexp.New(`folio|page_bit|lock_page|io_schedule|swap|reclaim|congestion|refrigerator`)
)

// uninterruptibleState says who keeps a thread waiting where no signal reaches it. It takes the kernel function in
// which the thread sleeps and the line that gives its system call. Where they do not tell, it is the machine.
func uninterruptibleState(function, systemCall string) State {
	number, _, _ := strings.Cut(systemCall, " ")
	call, err := strconv.Atoi(number)
	switch {
	case driverFunction().MatchString(function):
		return InDriver
	case err != nil || storageFunction().MatchString(function):
		return Held
	case call == unix.SYS_IOCTL:
		return InDriver // it may wait for one of the driver's locks, in a function that is not the driver's
	case function == "kernel_clone" || function == "wait_for_vfork_done" || function == "_do_fork":
		return Asleep // it waits for its own child, which is sampled too
	}
	return Held
}
