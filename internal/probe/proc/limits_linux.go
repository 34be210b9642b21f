package proc

import (
	"fmt"
	"io/fs"
	"strconv"

	"golang.org/x/sys/unix"
)

const unlimited = unix.RLIM_INFINITY

// jobLimits are the resource limits of every job, whatever the caller's are.
var jobLimits = []struct {
	name     string
	resource int
	wanted   uint64
	inBytes  bool
	// option is that of ulimit, for the limits under which a sound program may fail.
	option string
}{
	// Linux's default. It is also the size of each new thread's stack, so more would hide overflows that users meet.
	{"stack", unix.RLIMIT_STACK, 8 << 20, true, "-s"},
	{"open-files", unix.RLIMIT_NOFILE, 4096, false, "-n"},
	{"address-space", unix.RLIMIT_AS, unlimited, true, "-v"},
	{"data", unix.RLIMIT_DATA, unlimited, true, "-d"},
	{"file-size", unix.RLIMIT_FSIZE, unlimited, true, "-f"},
	// Nearly every machine has a hard limit on these, so a job gets as much as that allows.
	{"cpu-seconds", unix.RLIMIT_CPU, unlimited, false, ""},
	{"processes", unix.RLIMIT_NPROC, unlimited, false, ""},
	{"locked-memory", unix.RLIMIT_MEMLOCK, unlimited, true, ""},
	// Crashes are expected, and dumping gigabytes would look like a hang.
	{"core", unix.RLIMIT_CORE, 0, false, ""},
}

// setLimits sets this process's soft limits, which its children inherit. It leaves the hard limits alone.
func setLimits() (Limits, error) {
	var limits Limits
	for _, limit := range jobLimits {
		var value unix.Rlimit
		if err := unix.Getrlimit(limit.resource, &value); err != nil {
			return Limits{}, fmt.Errorf("reading the limit on %s: %w", limit.name, err)
		}
		value.Cur = min(limit.wanted, value.Max)
		if err := unix.Setrlimit(limit.resource, &value); err != nil {
			return Limits{}, fmt.Errorf("setting the limit on %s: %w", limit.name, err)
		}
		setting := limit.name + "=" + amount(value.Cur, limit.inBytes)
		limits.Settings = append(limits.Settings, setting)
		if value.Cur < limit.wanted && limit.option != "" && limits.Shortfall == "" {
			limits.Shortfall = fmt.Sprintf("the hard limit %s (ulimit -H %s) is below the %s that a job should have",
				setting, limit.option, amount(limit.wanted, limit.inBytes))
		}
	}
	return limits, nil
}

func amount(value uint64, inBytes bool) string {
	switch {
	case value == unlimited:
		return "unlimited"
	case inBytes && value%(1<<20) == 0:
		return fmt.Sprintf("%dMiB", value>>20)
	case inBytes:
		return fmt.Sprintf("%dKiB", value>>10)
	}
	return strconv.FormatUint(value, 10)
}

// HasRoom reports whether the file system of dir can take a few more files of that many bytes in all.
// One that does not tell its size has room, and the error says why it did not tell.
func HasRoom(dir string, size uint64) (bool, error) {
	const fewFiles = 32
	var info unix.Statfs_t
	if err := unix.Statfs(dir, &info); err != nil {
		return true, &fs.PathError{Op: "statfs", Path: dir, Err: err}
	}
	lacksBytes := info.Blocks > 0 && info.Bavail*uint64(info.Bsize) < size
	lacksFiles := info.Files > 0 && info.Ffree < fewFiles
	return !lacksBytes && !lacksFiles, nil
}
