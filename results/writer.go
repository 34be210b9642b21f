package results

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// NewID returns a name for a run or journal that sorts by time and is unique across machines.
func NewID(now time.Time) string {
	return now.UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}

// Writer appends to one journal. It is safe for concurrent use. Each record
// reaches the kernel at once, so it survives the death of the process; it
// survives that of the machine after Sync.
type Writer struct {
	mu   sync.Mutex
	file *os.File
	err  error // the first failed write: a record after a torn line would be unreadable
}

// Create starts a new journal, and the store if there is none. No other
// process ever writes to that journal, so concurrent runs need no lock.
func (s Store) Create(header Header) (*Writer, error) {
	if err := errors.Join(CheckID(header.ID), CheckID(header.Run)); err != nil {
		return nil, err
	}
	path := s.Path(header.ID)
	clock := s.readClock(header.Started)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, fmt.Errorf("creating the store: %w", err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o644)
	if err != nil {
		return nil, fmt.Errorf("creating the journal: %w", err)
	}
	w := &Writer{file: file}
	err = w.Append(Record{Format: Format, Header: &header})
	if err == nil && clock != nil {
		err = w.Append(Record{Clock: clock})
	}
	if err := errors.Join(err, w.Sync()); err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(path))
	}
	s.syncFolders()
	return w, nil
}

// syncFolders makes the names of new journals survive the death of the machine.
func (s Store) syncFolders() {
	for _, dir := range []string{filepath.Join(s.Dir, journalFolder), s.Dir} {
		if folder, err := os.Open(dir); err == nil {
			_ = folder.Sync() // not every file system can sync a folder
			folder.Close()
		}
	}
}

// Append writes one record, unless no reader would accept it. After a failed
// write, every later one fails too.
func (w *Writer) Append(record Record) error {
	if err := record.check(record.Format != 0 && record.Cell == nil); err != nil {
		return fmt.Errorf("writing the journal: %w", err)
	}
	line, err := json.Marshal(record.Versioned())
	if err != nil {
		return err
	}
	if len(line) >= MaxLine {
		return fmt.Errorf("a record of %d bytes is too long for a journal", len(line))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		if _, err := w.file.Write(append(line, '\n')); err != nil {
			w.err = fmt.Errorf("writing the journal: %w", err)
		}
	}
	return w.err
}

// Sync waits until all records are on disk.
func (w *Writer) Sync() error { return w.file.Sync() }

// Close syncs and closes the journal.
func (w *Writer) Close() error { return errors.Join(w.Sync(), w.file.Close()) }
