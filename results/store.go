package results

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	journalFolder = "journals"
	journalSuffix = ".jsonl"
)

// ErrNoStore is the error for a folder that holds no store.
var ErrNoStore = errors.New("no hipmatrix store")

// Store is a folder of journals.
type Store struct {
	Dir string
}

// Path returns the file of the journal with the given id.
func (s Store) Path(id string) string { return filepath.Join(s.Dir, journalFolder, id+journalSuffix) }

// Headers returns the header of every journal, oldest first. Journals that a wrong clock dated in the future come
// before all others, since their true time is unknown.
func (s Store) Headers() ([]Header, error) {
	journals, err := s.datedHeaders()
	var headers []Header
	for _, journal := range journals {
		headers = append(headers, journal.Header)
	}
	return headers, err
}

// Misdated returns, by id, the journals that a wrong clock dated in the future, each with the time by which it is
// known to have begun.
func (s Store) Misdated() (map[string]time.Time, error) {
	journals, err := s.datedHeaders()
	bounds := map[string]time.Time{}
	for _, journal := range journals {
		if start := journal.start(); start.doubtful {
			bounds[journal.ID] = start.bound
		}
	}
	return bounds, err
}

func (s Store) datedHeaders() ([]datedHeader, error) {
	entries, err := journalEntries(filepath.Join(s.Dir, journalFolder))
	if info, statErr := os.Stat(s.Dir); statErr == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, and a store is a folder: add an archive or a journal to one with `hipmatrix merge`", s.Dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w in %s: measure with `hipmatrix run`, or name another with --store", ErrNoStore, s.Dir)
	}
	if err != nil {
		return nil, err
	}
	var headers []datedHeader
	for _, entry := range entries {
		id := strings.TrimSuffix(entry.Name(), journalSuffix)
		header, err := readHeader(s.Path(id))
		if errors.Is(err, ErrEmptyJournal) {
			continue
		}
		if err != nil {
			return nil, unreadable(err)
		}
		if header.ID != id {
			return nil, fmt.Errorf("%s holds the journal %s: move it out of the store, and add it with `hipmatrix merge`", s.Path(id), header.ID)
		}
		headers = append(headers, header)
	}
	sortByTrueTime(headers, time.Now())
	return headers, nil
}

// journalEntries lists the files in dir that are named like journals.
func journalEntries(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || !strings.HasSuffix(entry.Name(), journalSuffix)
	}), err
}

// readHeader reads a journal's first record, and the second if that is a Clock.
func readHeader(path string) (datedHeader, error) {
	file, err := os.Open(path)
	if err != nil {
		return datedHeader{}, err
	}
	defer file.Close()
	var header datedHeader
	enough := errors.New("enough")
	err = ScanJournal(path, file, func(record Record) error {
		if record.Header != nil {
			header.Header = *record.Header
			return nil
		}
		header.clock = record.Clock
		return enough
	})
	if header.ID != "" {
		return header, nil // damage after the header is reported to whoever reads on
	}
	return header, err
}

// Read reads the journal with the given id.
func (s Store) Read(id string) (*Journal, error) {
	file, err := os.Open(s.Path(id))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadJournal(s.Path(id), file)
}

// readResult is a journal as readApart returns it.
type readResult struct {
	journal      *Journal
	observations []*observation
	err          error
}

func (s Store) readApart(id string) readResult {
	file, err := os.Open(s.Path(id))
	if err != nil {
		return readResult{err: err}
	}
	defer file.Close()
	journal, observations, err := readApart(s.Path(id), file)
	return readResult{journal, observations, err}
}

// Load folds the journals of the named runs, or of all runs if none is named,
// into a matrix. It holds a few journals in memory at a time.
//
// A journal that cannot be read is an error, never passed over: a matrix that
// lacks its failures would give a wrong gate.
func (s Store) Load(runs ...string) (*Matrix, error) {
	headers, err := s.datedHeaders()
	if err != nil {
		return nil, err
	}
	headers = slices.DeleteFunc(headers, func(h datedHeader) bool {
		return len(runs) > 0 && !slices.Contains(runs, h.Run)
	})
	// Decoding takes nearly all the time, so the next journals are read while one is folded.
	const readAhead = 4
	var slots [readAhead]chan readResult
	start := func(i int) {
		if i < len(headers) {
			done := make(chan readResult, 1)
			slots[i%readAhead] = done
			go func() { done <- s.readApart(headers[i].ID) }()
		}
	}
	for i := range readAhead {
		start(i)
	}
	var fold Fold
	for i := range headers {
		read := <-slots[i%readAhead]
		if read.err != nil {
			return nil, unreadable(read.err)
		}
		fold.add(read.journal, read.observations, headers[i].calendar)
		start(i + readAhead)
	}
	return fold.matrix(true), nil
}

func unreadable(err error) error {
	return fmt.Errorf("%w; to use the other results, move that file out of the store", err)
}
