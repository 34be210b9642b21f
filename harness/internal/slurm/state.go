package slurm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/hipmatrix/hipmatrix/internal/system/replace"
	"github.com/hipmatrix/hipmatrix/results"
)

const (
	// format is the version of the state and order files.
	format = 1
	// runsFolder is in the store, and has a folder for each run, which has one for each job.
	runsFolder = "slurm"
	stateFile  = "state.json"
)

// state is what a later process needs to take up a run.
type state struct {
	Format          int
	Run, Host, Plan string
	Jobs            []*job
}

// job is the latest attempt at an order.
type job struct {
	Folder, Title string
	// Name is set from just before the job is submitted until it is gathered.
	Name string `json:",omitempty"`
	ID   string `json:",omitempty"`
	// Done is the key of the order that the job has completed.
	Done string `json:",omitempty"`
	// Journals have been gathered into the store, oldest first.
	Journals []string `json:",omitempty"`
	// Loss is the journal of errors for what the last attempt did not deliver.
	Loss string `json:",omitempty"`

	watch watch
}

func (j *job) live() bool { return j.Name != "" }

func (j *job) String() string {
	if j.ID == "" {
		return "the Slurm job for " + j.Title
	}
	return fmt.Sprintf("Slurm job %s for %s", j.ID, j.Title)
}

// folder is a run's folder, which this process has locked.
type folder struct {
	dir  string
	lock *flock.Flock
	state
}

var errFollowed = errors.New("another hipmatrix is following its jobs: wait for it, or end it with SIGHUP, which leaves the jobs running")

func lockFolder(dir string) (*folder, error) {
	f := &folder{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	// An error means a file system without locks, as some clusters have.
	if locked, err := f.lock.TryLock(); err == nil && !locked {
		return nil, errFollowed
	}
	return f, nil
}

func (f *folder) close() { _ = f.lock.Unlock() }

func (f *folder) save() error { return writeFile(filepath.Join(f.dir, stateFile), f.state) }

func (f *folder) jobDir(j *job) string { return filepath.Join(f.dir, j.Folder) }

// createFolder starts the folder of a new run.
func createFolder(store results.Store, header results.Header) (*folder, error) {
	dir := filepath.Join(store.Dir, runsFolder, header.ID)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("%w; name a writable folder with --store", err)
	}
	f, err := lockFolder(dir)
	if err == nil {
		f.state = state{Format: format, Run: header.Run, Host: header.Host}
	}
	return f, err
}

// findFolder returns the last run with the plan, else the last one that nobody
// follows, else nil. run and host narrow the search unless they are empty: which
// machine started a run does not count, as the next login may land on another.
func findFolder(store results.Store, run, host, plan string) (*folder, error) {
	entries, _ := os.ReadDir(filepath.Join(store.Dir, runsFolder))
	type candidate struct {
		dir     string
		planned bool
		saved   int64
	}
	var candidates []candidate
	for _, entry := range entries {
		dir := filepath.Join(store.Dir, runsFolder, entry.Name())
		info, err := os.Stat(filepath.Join(dir, stateFile))
		if err != nil {
			continue
		}
		s, err := readState(dir)
		if err != nil {
			return nil, err
		}
		if (run == "" || run == s.Run) && (host == "" || host == s.Host) {
			candidates = append(candidates, candidate{dir, s.Plan == plan, info.ModTime().UnixNano()})
		}
	}
	if slices.ContainsFunc(candidates, func(c candidate) bool { return c.planned }) {
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return !c.planned })
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.saved, b.saved) })
	for _, c := range slices.Backward(candidates) {
		f, err := lockFolder(c.dir)
		switch {
		case err != nil && c.planned:
			return nil, fmt.Errorf("the run in %s cannot be resumed: %w", c.dir, err)
		case err != nil:
			continue
		}
		if f.state, err = readState(c.dir); err != nil { // it may have moved on before the lock
			f.close()
			return nil, err
		}
		return f, nil
	}
	return nil, nil
}

func readState(dir string) (state, error) {
	s, err := readFile[state](filepath.Join(dir, stateFile))
	if err == nil && slices.ContainsFunc(s.Jobs, func(j *job) bool {
		return j == nil || results.CheckID(j.Folder) != nil || j.Loss != "" && results.CheckID(j.Loss) != nil
	}) {
		err = fmt.Errorf("%s is damaged: a job has no folder or journal of its own", filepath.Join(dir, stateFile))
	}
	if err != nil {
		return s, fmt.Errorf("%w; to give up that run, cancel its jobs and remove its folder", err)
	}
	return s, nil
}

func readFile[T state | Order](path string) (value T, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	var version struct{ Format int }
	if err = json.Unmarshal(text, &version); err == nil && version.Format != format {
		return value, fmt.Errorf("%s has format %d, and this hipmatrix reads %d", path, version.Format, format)
	}
	if err = json.Unmarshal(text, &value); err != nil {
		return value, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}

func writeFile[T state | Order](path string, value T) error {
	return replace.File(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", " ")
		return encoder.Encode(value)
	})
}
