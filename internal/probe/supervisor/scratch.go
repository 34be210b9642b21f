package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
)

// leastRoom is several times what a runtime writes while it compiles its own kernels.
const leastRoom = 16 << 20

// scratch is the folder that the jobs of a cell share. A runtime that cannot write there crashes or fails, so the
// folder remembers when it was last seen to be unfit.
type scratch struct {
	dir string

	mu          sync.Mutex
	lastTrouble time.Time
	trouble     error
}

// note remembers the trouble, if there is any.
func (s *scratch) note(trouble error) {
	if trouble == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastTrouble = time.Now()
	s.trouble = trouble
}

// open makes the folder anew if something that cleans the temporary folder has taken it, and then looks at it.
func (s *scratch) open() error {
	trouble := s.findTrouble()
	if errors.Is(trouble, fs.ErrNotExist) {
		if err := os.MkdirAll(s.dir, 0o700); err != nil {
			return fmt.Errorf("making a scratch folder: %w", err)
		}
		trouble = s.findTrouble()
	}
	s.note(trouble)
	return nil
}

// look notes whether the folder is gone or full.
func (s *scratch) look() { s.note(s.findTrouble()) }

// findTrouble takes one system call. In a container on FUSE, each path that is looked up is dear.
func (s *scratch) findTrouble() error {
	room, err := proc.HasRoom(s.dir, leastRoom)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the scratch folder was removed: %w", err)
	}
	if !room {
		return fmt.Errorf("the scratch folder %s was full, or had less than %d MiB left: "+
			"make room there, or set TMPDIR (a container's holds 1 GiB)", s.dir, leastRoom>>20)
	}
	return nil
}

// tryWriting notes what only a write shows, such as a quota or a file system that has turned read-only.
func (s *scratch) tryWriting() {
	file, err := os.CreateTemp(s.dir, "trial-")
	if err == nil {
		_, err = file.Write(make([]byte, 64<<10))
		err = errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	if err != nil {
		s.note(fmt.Errorf("the scratch folder cannot be written: %w", err))
	}
}

// troubleSince returns what was wrong with the folder at any look since then, or nil.
func (s *scratch) troubleSince(start time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lastTrouble.Before(start) {
		return nil
	}
	return s.trouble
}
