package batch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/hipmatrix/hipmatrix/results"
)

// stateFile is in a run's folder, beside a folder for each job.
const stateFile = "state.json"

// state is what a later process needs to take up a run. Its fields' names are those of the file.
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

// folder is a run's folder, which this process has locked.
type folder struct {
	dir  string
	lock *flock.Flock
	state
}

var errFollowed = errors.New(
	"another hipmatrix is following its jobs: wait for it, or end it with SIGHUP, which leaves the jobs running")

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

// createFolder starts the folder of a new run, in the folder that holds all of a scheduler's runs.
func createFolder(runs string, header results.Header) (*folder, error) {
	dir := filepath.Join(runs, header.ID)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("%w; name a writable folder with --store", err)
	}
	f, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	f.state = state{Format: format, Run: header.Run, Host: header.Host}
	return f, nil
}

// findFolder returns the last run with the plan, else the last one that nobody
// follows, else nil. run and host narrow the search unless they are empty: which
// machine started a run does not count, as the next login may land on another.
func findFolder(runs, run, host, plan string) (*folder, error) {
	entries, _ := os.ReadDir(runs)
	type candidate struct {
		dir      string
		samePlan bool
		saved    time.Time
	}
	var candidates []candidate
	for _, entry := range entries {
		dir := filepath.Join(runs, entry.Name())
		info, err := os.Stat(filepath.Join(dir, stateFile))
		if err != nil {
			continue
		}
		s, err := readState(dir)
		if err != nil {
			return nil, err
		}
		if (run == "" || run == s.Run) && (host == "" || host == s.Host) {
			candidates = append(candidates, candidate{dir, s.Plan == plan, info.ModTime()})
		}
	}
	if slices.ContainsFunc(candidates, func(c candidate) bool { return c.samePlan }) {
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return !c.samePlan })
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return a.saved.Compare(b.saved) })
	for _, c := range slices.Backward(candidates) {
		f, err := lockFolder(c.dir)
		switch {
		case err != nil && c.samePlan:
			return nil, fmt.Errorf("the run in %s cannot be resumed: %w", c.dir, err)
		case err != nil:
			continue
		}
		// The run may have moved on before it was locked.
		f.state, err = readState(c.dir)
		if err != nil {
			f.close()
			return nil, err
		}
		return f, nil
	}
	return nil, nil
}

func readState(dir string) (state, error) {
	path := filepath.Join(dir, stateFile)
	s, err := readFile[state](path)
	if err == nil && slices.ContainsFunc(s.Jobs, isDamaged) {
		err = fmt.Errorf("%s is damaged: a job has no folder or journal of its own", path)
	}
	if err != nil {
		return s, fmt.Errorf("%w; to give up that run, cancel its jobs and remove its folder", err)
	}
	return s, nil
}

// isDamaged reports whether a job names files that are not safe to remove.
func isDamaged(j *job) bool {
	return j == nil || results.CheckID(j.Folder) != nil || j.Loss != "" && results.CheckID(j.Loss) != nil
}
