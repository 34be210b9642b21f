package proc

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// serverPatience is how long a fork server may take to load its libraries, or to fork.
const serverPatience = 30 * time.Second

// forkServer is the id of the fork server, or 0. Only the processes of its group are no strays while no job runs.
var forkServer atomic.Int64

// ForkServer is a process that forks on request: see package forkserver. A supervisor has at most one.
// It is safe for concurrent use.
type ForkServer struct {
	mu     sync.Mutex
	socket *os.File
}

// StartForkServer starts a server, which stops when ctx ends. The command's Output and Events are not used.
func StartForkServer(ctx context.Context, command Command) (*ForkServer, error) {
	printed, err := NewMemoryFile("output")
	if err != nil {
		return nil, err
	}
	defer printed.Close()
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	command.Output, command.Events = printed.File, theirs
	process, err := Start(command)
	theirs.Close()
	if err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	started.Delete(process.pid) // Only KillDescendants collects it.
	forkServer.Store(int64(process.pid))
	server := &ForkServer{socket: ours}
	context.AfterFunc(ctx, server.Stop)

	_ = ours.SetDeadline(time.Now().Add(serverPatience))
	if _, err = server.readID(); err == nil {
		err = checkForkable(process.pid, printed.File)
	}
	if err != nil {
		server.Stop()
		return nil, fmt.Errorf("starting the fork server: %w", err)
	}
	return server, nil
}

// checkForkable refuses libraries that did something, while they were loaded, which a forked process would lack.
func checkForkable(pid int, printed *os.File) error {
	if len(threadsOf(pid)) != 1 {
		return errors.New("a library has started a thread")
	}
	if size, err := printed.Seek(0, io.SeekEnd); err != nil || size > 0 {
		return errors.New("a library has printed something")
	}
	return nil
}

// socketPair returns two connected sockets. Only the first takes deadlines.
func socketPair() (ours, theirs *os.File, err error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_SEQPACKET|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	_ = syscall.SetNonblock(ends[0], true) // It cannot fail for an open descriptor.
	return os.NewFile(uintptr(ends[0]), "fork server"), os.NewFile(uintptr(ends[1]), "supervisor"), nil
}

// Fork is Start for a process that the server forks for an errand. After an error the server has stopped.
func (s *ForkServer) Fork(errand []byte, output, events *os.File) (*Process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.socket.SetDeadline(time.Now().Add(serverPatience))
	pid := 0
	err := s.send(errand, syscall.UnixRights(int(output.Fd()), int(events.Fd())))
	if err == nil {
		pid, err = s.readID()
	}
	if err != nil {
		s.Stop()
		return nil, fmt.Errorf("asking the fork server: %w", err)
	}
	started.Store(pid, true)
	return &Process{pid: pid}, nil
}

// send never has to wait, because the request before has been taken.
func (s *ForkServer) send(errand, rights []byte) error {
	raw, err := s.socket.SyscallConn()
	if err != nil {
		return err
	}
	var sendErr error
	err = raw.Control(func(socket uintptr) {
		sendErr = syscall.Sendmsg(int(socket), errand, rights, nil, syscall.MSG_NOSIGNAL)
	})
	return errors.Join(err, sendErr)
}

func (s *ForkServer) readID() (int, error) {
	var id int32
	err := binary.Read(s.socket, binary.NativeEndian, &id)
	return int(id), err
}

// Stop ends a server that listens, and leaves any other to KillDescendants.
func (s *ForkServer) Stop() {
	s.socket.Close()
	forkServer.Store(0)
}
