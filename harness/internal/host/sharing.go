package host

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

func (s System) exists(name string) bool {
	_, err := os.Stat(s.path(name))
	return err == nil
}

// Lock takes the whole physical GPU from other hipmatrix processes, calling
// waiting if it has to wait. The lock is on the device's folder in sysfs: every
// user can take it, a private /tmp does not split it, and it leaves no file.
func (s System) Lock(ctx context.Context, gpu GPU, waiting func()) (unlock func(), err error) {
	path := s.nodePath(gpu.Node, "")
	if device := filepath.Join("sys/bus/pci/devices", gpu.PCI); s.exists(device) {
		path = s.path(device)
	}
	return LockPath(ctx, path, waiting)
}

// LockPath is Lock for a device that is known by an existing file or folder.
func LockPath(ctx context.Context, path string, waiting func()) (unlock func(), err error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		waiting()
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("locking the GPU: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// OtherUse says who else holds memory on the GPU, or returns "" if nobody is
// seen to. It is meant for moments when no case runs.
func (s System) OtherUse(gpu GPU) string {
	number := func(parts ...string) uint64 {
		n, _ := strconv.ParseUint(readText(s.path(parts...)), 10, 64)
		return n
	}
	processes, _ := os.ReadDir(s.path("sys/class/kfd/kfd/proc"))
	for _, process := range processes {
		if number("sys/class/kfd/kfd/proc", process.Name(), "vram_"+gpu.kfdID) > 0 {
			return "process " + process.Name() + " is computing on it"
		}
	}
	// The driver keeps a few hundred MiB for itself; a desktop session takes more.
	device := filepath.Join("sys/class/drm", gpu.NodeName(), "device")
	if used := number(device, "mem_info_vram_used"); used > max(256<<20, number(device, "mem_info_vram_total")/100) {
		return fmt.Sprintf("%d MiB of its memory are in use", used>>20)
	}
	return ""
}

// CanReadKernelLog tells a log with nothing new in it from one that is closed to this user.
func (s System) CanReadKernelLog() bool {
	log, err := os.Open(s.path("dev/kmsg"))
	if err != nil {
		return false
	}
	log.Close()
	return true
}

// Pseudonym names the machine without revealing anything about it.
func (s System) Pseudonym() string {
	name, _ := os.Hostname()
	return "host-" + pseudonym(s.machineID()+name)
}

// Boot names the time since the machine last started.
func (s System) Boot() string { return pseudonym(s.bootID()) }

func pseudonym(secret string) string {
	hash := hmac.New(sha256.New, []byte(secret))
	hash.Write([]byte("hipmatrix"))
	return fmt.Sprintf("%.4x", hash.Sum(nil))
}
