// Package cache locates hipmatrix's cache, fills its entries safely while other
// processes do the same, and rebuilds those that have been damaged.
package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Dir returns the absolute path of the cache: HIPMATRIX_CACHE, or a folder in
// the user's cache folder.
func Dir() (string, error) {
	if dir := os.Getenv("HIPMATRIX_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder: %w; set HIPMATRIX_CACHE", err)
	}
	return filepath.Join(dir, "hipmatrix"), nil
}

// Fill makes sure that the folder dir exists and is as it was built. If it is absent or damaged, build fills a scratch
// folder that then takes its name, so a reader never sees half an entry. An intact entry needs no write access.
//
// Nothing may change or remove an entry's files afterwards. Files that are added are ignored.
func Fill(ctx context.Context, dir string, build func(scratch string) error) error {
	return Entry{Dir: dir, Build: build}.Fill(ctx)
}

// Entry is a folder in the cache, with the way to build it.
type Entry struct {
	Dir   string
	Build func(scratch string) error
	// Examine, if set, judges an entry that has no manifest, as those of the first release have none.
	// If it finds no fault the entry is kept, and given one. Without Examine, such an entry counts as damaged.
	Examine func(dir string) error
}

// Fill is the function [Fill] for this entry.
func (e Entry) Fill(ctx context.Context) error {
	outdated, fault := e.check()
	if fault == nil && !outdated {
		return nil
	}
	unlock, err := Lock(ctx, e.Dir)
	if err != nil {
		if fault == nil {
			return nil // A read-only cache does without a new manifest.
		}
		return e.explain(fault, err)
	}
	defer unlock()
	// Another process may have done the work meanwhile.
	outdated, fault = e.check()
	switch {
	case fault != nil:
		err := e.rebuild()
		if err != nil {
			_ = os.Remove(e.Dir + lockSuffix) // A failure leaves nothing.
		}
		return e.explain(fault, err)
	case outdated:
		_ = renewManifest(e.Dir) // Without it, the next check is only slower.
	}
	return nil
}

// Check returns what is wrong with the entry, and changes nothing.
func (e Entry) Check() error {
	_, fault := e.check()
	return fault
}

var errAbsent = errors.New("it is gone")

// check returns the entry's fault. If there is none, outdated says whether a new manifest would speed up the next check.
func (e Entry) check() (outdated bool, fault error) {
	if _, err := os.Lstat(e.Dir); errors.Is(err, fs.ErrNotExist) {
		return false, errAbsent
	}
	listed, err := readManifest(e.Dir)
	switch {
	case errors.Is(err, ErrNoManifest) && e.Examine != nil:
		return true, e.Examine(e.Dir)
	case err != nil:
		return false, err
	}
	return listed.compare(e.Dir)
}

// explain adds the damage, if that was the reason to build, to the error of a build.
func (e Entry) explain(fault, err error) error {
	if err == nil || errors.Is(fault, errAbsent) {
		return err
	}
	return fmt.Errorf("the cache entry %s is damaged (%w), and cannot be rebuilt: %w", e.Dir, fault, err)
}

// rebuild needs the entry's lock. A damaged entry stays until its replacement is whole.
func (e Entry) rebuild() error {
	scratch, discarded := e.Dir+scratchSuffix, e.Dir+discardedSuffix
	if err := errors.Join(os.RemoveAll(scratch), os.RemoveAll(discarded), os.Mkdir(scratch, 0o755)); err != nil {
		return err
	}
	err := e.Build(scratch)
	if err == nil {
		err = writeManifest(scratch)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(scratch))
	}
	if err := os.Rename(e.Dir, discarded); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(scratch, e.Dir); err != nil {
		return err
	}
	_ = os.RemoveAll(discarded) // On NFS, files that are in use stay until the next rebuild.
	return nil
}

// These end the names of what lies beside an entry while it is built.
const (
	scratchSuffix   = ".partial"
	discardedSuffix = ".discarded"
	lockSuffix      = ".lock"
)

// WorkKind is the folder of the cache that holds the incremental builds of projects. They change, and have no manifest.
const WorkKind = "projects"

// Entries returns the folders of all entries in a cache, which lie at KIND/NAME.
func Entries(cache string) []string {
	var dirs []string
	names, _ := fs.Glob(os.DirFS(cache), "*/*") // Only a malformed pattern fails.
	for _, name := range names {
		dir := filepath.Join(cache, name)
		suffix := filepath.Ext(name)
		if info, err := os.Stat(dir); err == nil && info.IsDir() && suffix != scratchSuffix && suffix != discardedSuffix {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Lock waits until no other process or goroutine works on the entry at path.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	lock, err := acquire(ctx, path+lockSuffix, (*flock.Flock).TryLockContext)
	if err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// locker takes a lock, alone or shared.
type locker func(*flock.Flock, context.Context, time.Duration) (bool, error)

// acquire locks the file at path. Whoever has it alone may remove it, so it starts again if that has happened.
func acquire(ctx context.Context, path string, take locker) (*flock.Flock, error) {
	for {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return nil, fmt.Errorf("cannot write the cache: %w; set HIPMATRIX_CACHE to a writable folder", err)
		}
		lock := flock.New(path)
		if _, err := take(lock, ctx, 100*time.Millisecond); err != nil {
			return nil, fmt.Errorf("locking %s: %w", path, err)
		}
		locked, lockedErr := lock.Stat()
		named, err := os.Stat(path)
		if !errors.Is(err, fs.ErrNotExist) && (lockedErr != nil || err != nil || os.SameFile(locked, named)) {
			return lock, nil
		}
		_ = lock.Unlock()
	}
}
