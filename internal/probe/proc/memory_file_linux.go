package proc

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// MemoryFile is a file that lies in no folder. The processes of this user can open it at Path until it is closed.
type MemoryFile struct {
	*os.File
	Path string
}

// NewMemoryFile returns an empty file, which no process inherits.
func NewMemoryFile(name string) (*MemoryFile, error) {
	descriptor, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(descriptor), name)
	path, err := PipePath(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &MemoryFile{File: file, Path: path}, nil
}

// Seal has Linux refuse every further change to the file's content, even one by root.
func (f *MemoryFile) Seal() error {
	const seals = unix.F_SEAL_WRITE | unix.F_SEAL_SHRINK | unix.F_SEAL_GROW | unix.F_SEAL_SEAL
	_, err := unix.FcntlInt(f.Fd(), unix.F_ADD_SEALS, seals)
	return os.NewSyscallError("fcntl", err)
}
