package host

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// Group returns the numeric group of a device node. Images number their
// "render" and "video" groups as they please, so names would not do.
func (s System) Group(device string) (int, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(s.path(device), &stat); err != nil {
		return 0, &os.PathError{Op: "stat", Path: device, Err: err}
	}
	return int(stat.Gid), nil
}

// FreeSpace returns the bytes that a user can still write to the file system that holds path.
func FreeSpace(path string) (uint64, error) {
	var stat syscall.Statfs_t
	err := syscall.Statfs(path, &stat)
	return stat.Bavail * uint64(stat.Bsize), err
}

var (
	driverLine = regexp.MustCompile(`amdgpu|amdkfd|\bkfd\b|\[drm`)
	pciAddress = regexp.MustCompile(`[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.`)
)

// KernelLog starts to follow the kernel's log. The function that it returns
// must be called once, and gives the driver's lines since then that are not
// about another GPU; none if the log is not readable.
func (s System) KernelLog(gpu GPU) func() []string {
	const maxLines = 60
	log, err := syscall.Open(s.path("dev/kmsg"), syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return func() []string { return nil }
	}
	_, _ = syscall.Seek(log, 0, 2)
	return func() []string {
		defer syscall.Close(log)
		var lines []string
		for record := make([]byte, 8192); len(lines) < maxLines; {
			n, err := syscall.Read(log, record)
			if errors.Is(err, syscall.EPIPE) { // records were overwritten; reading goes on with the oldest
				continue
			}
			if n <= 0 {
				break
			}
			for line := range strings.SplitSeq(string(record[:n]), "\n") {
				_, message, _ := strings.Cut(line, ";")
				addresses := pciAddress.FindAllString(message, -1)
				if driverLine.MatchString(message) && (addresses == nil || slices.Contains(addresses, strings.TrimSuffix(gpu.PCI, "0"))) {
					lines = append(lines, message)
				}
			}
		}
		return lines
	}
}
