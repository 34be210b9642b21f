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

const (
	// leastRoom is several times what a runtime writes while it compiles its own kernels.
	leastRoom = 16 << 20
	// lookHolds is how long a look counts as fresh. The look after one job then serves as the look before the next.
	lookHolds = 5 * time.Millisecond
)

// scratch is the folder that the jobs of a cell share. A runtime that cannot write there crashes or fails, so the
// folder remembers when it was last seen to be unfit.
//
// In a container on FUSE, each path that starts at the root is dear. So a job uses the folder's path only once.
type scratch struct {
	dir string

	mu          sync.Mutex
	root        *os.Root // nil until the first job
	lastFit     time.Time
	lastTrouble time.Time
	trouble     error
}

// note remembers what a look at the folder has found: its trouble, or with nil that it was fit.
func (s *scratch) note(trouble error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noteLocked(trouble)
}

func (s *scratch) noteLocked(trouble error) {
	if trouble == nil {
		s.lastFit = time.Now()
		return
	}
	s.lastTrouble = time.Now()
	s.trouble = trouble
}

// open looks at the folder and returns it. If something that cleans the temporary folder has taken it, it is made anew.
func (s *scratch) open() (*os.Root, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.root != nil && time.Since(s.lastFit) < lookHolds && s.lastFit.After(s.lastTrouble) {
		return s.root, nil
	}
	trouble := s.findTrouble()
	if s.root == nil || errors.Is(trouble, fs.ErrNotExist) {
		if err := os.MkdirAll(s.dir, 0o700); err != nil {
			return nil, fmt.Errorf("making a scratch folder: %w", err)
		}
		root, err := os.OpenRoot(s.dir)
		if err != nil {
			return nil, fmt.Errorf("opening the scratch folder: %w", err)
		}
		s.root = root // Jobs may still use the earlier one, which closes when it is collected.
		trouble = s.findTrouble()
	}
	s.noteLocked(trouble)
	return s.root, nil
}

// remove takes the folder away, once no job runs any more.
func (s *scratch) remove() {
	if s.root != nil {
		s.root.Close() // Windows keeps a folder that is open.
	}
	os.RemoveAll(s.dir)
}

// look notes whether the folder is gone or full.
func (s *scratch) look() { s.note(s.findTrouble()) }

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
