package results

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// Headers returns the header of every journal, oldest first.
func (s Store) Headers() ([]Header, error) {
	entries, err := journalEntries(filepath.Join(s.Dir, journalFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w in %s: measure with `hipmatrix run`, or name another with --store", ErrNoStore, s.Dir)
	}
	if err != nil {
		return nil, err
	}
	var headers []Header
	for _, entry := range entries {
		id := strings.TrimSuffix(entry.Name(), journalSuffix)
		header, err := readHeader(s.Path(id))
		if errors.Is(err, ErrEmptyJournal) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if header.ID != id {
			return nil, fmt.Errorf("%s holds the journal %s: rename it to %s", s.Path(id), header.ID, header.ID+journalSuffix)
		}
		headers = append(headers, header)
	}
	slices.SortFunc(headers, func(a, b Header) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	return headers, nil
}

// journalEntries lists the files in dir that are named like journals.
func journalEntries(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || !strings.HasSuffix(entry.Name(), journalSuffix)
	}), err
}

func readHeader(path string) (Header, error) {
	file, err := os.Open(path)
	if err != nil {
		return Header{}, err
	}
	defer file.Close()
	var header Header
	found := errors.New("found")
	err = ScanJournal(path, file, func(first Record) error {
		header = *first.Header
		return found
	})
	if errors.Is(err, found) {
		err = nil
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

// Load folds the journals of the named runs, or of all runs if none is named,
// into a matrix. It holds one journal in memory at a time.
func (s Store) Load(runs ...string) (*Matrix, error) {
	headers, err := s.Headers()
	if err != nil {
		return nil, err
	}
	var fold Fold
	for _, header := range headers {
		if len(runs) > 0 && !slices.Contains(runs, header.Run) {
			continue
		}
		journal, err := s.Read(header.ID)
		if err != nil {
			return nil, err
		}
		fold.Add(journal)
	}
	return fold.Matrix(), nil
}
