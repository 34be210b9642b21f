package results

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/hipmatrix/hipmatrix/internal/store/archive"
)

// MergeReport counts the journals that a merge was given.
type MergeReport struct {
	Added     int `json:"added"`
	Updated   int `json:"updated"` // the store had a shorter or an exported copy
	Unchanged int `json:"unchanged"`
	Empty     int `json:"empty"` // their writers died before the first line
}

// Merge copies into the store the journals of other stores, of archives and of
// single journal files. The order and repetition of merges make no difference.
//
// Each file is checked first, and then taken whole or not at all. A file that
// is refused does not hold up the others: the report counts what was merged,
// and the error joins the reasons for what was not.
func (s Store) Merge(from ...string) (MergeReport, error) {
	var report MergeReport
	var files []string
	var refusals []error
	for _, source := range from {
		found, err := sourceFiles(source)
		files, refusals = append(files, found...), append(refusals, err)
	}
	if len(files) == 0 {
		return report, errors.Join(refusals...)
	}
	scratch, finish, err := s.beginMerge()
	if err != nil {
		return report, err
	}
	defer finish()
	for _, file := range files {
		step := mergeStep{store: s, scratch: scratch, staged: map[string]bool{}, report: report}
		if err := step.run(file); err != nil {
			refusals = append(refusals, err)
			continue
		}
		report = step.report
	}
	s.syncFolders()
	return report, errors.Join(refusals...)
}

// sourceFiles lists the files of a store or of its folder of journals, or gives source itself if it is a file.
func sourceFiles(source string) ([]string, error) {
	info, err := os.Stat(source)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: no such store, archive or journal", source)
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return []string{source}, nil
	case !info.IsDir():
		return nil, fmt.Errorf("%s: not a plain file or a folder", source)
	}
	dir := filepath.Join(source, journalFolder)
	entries, err := journalEntries(dir)
	if errors.Is(err, fs.ErrNotExist) {
		dir = source
		if entries, err = journalEntries(dir); err == nil && len(entries) == 0 {
			err = fmt.Errorf("%w in %s: it has no folder %q", ErrNoStore, source, journalFolder)
		}
	}
	var files []string
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.Type().IsRegular() {
			files = append(files, path)
		} else {
			err = errors.Join(err, fmt.Errorf("%s: a link or a device, not a plain file", path))
		}
	}
	return files, err
}

// beginMerge waits for other merges, and makes a scratch folder on the store's file system.
func (s Store) beginMerge() (scratch string, finish func(), err error) {
	const scratchPattern = ".merging-*"
	if err := os.MkdirAll(filepath.Join(s.Dir, journalFolder), 0o755); err != nil {
		return "", nil, fmt.Errorf("creating the store: %w", err)
	}
	lock := flock.New(filepath.Join(s.Dir, ".merge.lock"), flock.SetPermissions(0o666))
	// Some cluster file systems have no locks. Without one, the worst that two
	// merges at once can do is keep the shorter copy of a journal until the next.
	if lock.Lock() == nil {
		abandoned, _ := fs.Glob(os.DirFS(s.Dir), scratchPattern)
		for _, name := range abandoned {
			_ = os.RemoveAll(filepath.Join(s.Dir, name))
		}
	}
	if scratch, err = os.MkdirTemp(s.Dir, scratchPattern); err != nil {
		return "", nil, errors.Join(fmt.Errorf("writing to the store: %w", err), lock.Unlock())
	}
	return scratch, func() { _, _ = os.RemoveAll(scratch), lock.Unlock() }, nil
}

// mergeStep merges one file: it stages all its journals, then renames them into the store.
type mergeStep struct {
	store   Store
	scratch string
	staged  map[string]bool // by id
	report  MergeReport
}

func (m *mergeStep) run(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err = archive.Walk(file, m.stage); errors.Is(err, archive.ErrNotArchive) {
		err = m.stage(path, info.Size(), file)
	}
	if err != nil {
		return err
	}
	for id := range m.staged {
		if err := os.Rename(m.stagedPath(id), m.store.Path(id)); err != nil {
			return err
		}
	}
	return nil
}

func (m *mergeStep) stagedPath(id string) string { return filepath.Join(m.scratch, id+journalSuffix) }

func (m *mergeStep) stage(name string, size int64, r io.Reader) error {
	next, err := readCopy(name, size, r)
	if errors.Is(err, ErrEmptyJournal) {
		m.report.Empty++
		return nil
	}
	if err != nil {
		return err
	}
	path := m.store.Path(next.id)
	if m.staged[next.id] {
		path = m.stagedPath(next.id)
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	current, err := readCopy(path, int64(len(text)), bytes.NewReader(text))
	if err != nil && !errors.Is(err, ErrEmptyJournal) {
		return fmt.Errorf("%s: the store's own copy is damaged; remove it and merge again: %w", name, err)
	}
	joined, changed, err := current.join(next)
	switch {
	case err != nil:
		return fmt.Errorf("%s: it has the id of %s and other content: %w", name, m.store.Path(next.id), err)
	case !changed:
		m.report.Unchanged++
		return nil
	case len(current.lines) == 0:
		m.report.Added++
	default:
		m.report.Updated++
	}
	if err := writeSynced(m.stagedPath(next.id), joined.text()); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	m.staged[next.id] = true
	return nil
}

func writeSynced(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Sync(), file.Close())
}
