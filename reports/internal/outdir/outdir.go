// Package outdir replaces the files that hipmatrix wrote to a directory, and
// leaves every other file there as it is.
//
// The directory itself stays, because it may be a mount point, a git work tree
// or someone's current directory. The new files are written to a hidden folder
// inside it, and its few top-level entries are swapped only when all are there.
package outdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	marker   = ".hipmatrix-site" // also the lock
	manifest = ".hipmatrix-files"
	staging  = ".hipmatrix-staging"
	header   = "hipmatrix site files, format 1"
)

// Put writes one file from its pieces. Its name has slashes and is relative to the directory.
type Put func(name string, pieces ...[]byte) error

// Replace fills dir with the files that generate puts, in place of those from
// the last time. On an error, dir is as it was. A directory that holds files
// but was never filled by Replace is refused.
func Replace(ctx context.Context, dir string, generate func(Put) error) (err error) {
	release, err := claim(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { release(err != nil) }()

	stage := filepath.Join(dir, staging)
	if err := os.RemoveAll(stage); err != nil { // left by a process that was killed
		return err
	}
	defer os.RemoveAll(stage)
	fresh := filepath.Join(stage, "new")
	var names []string
	err = generate(func(name string, pieces ...[]byte) error {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("%q is outside the site", name)
		}
		names = append(names, name)
		path := filepath.Join(fresh, name)
		if err := errors.Join(ctx.Err(), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
			return err
		}
		return writePieces(path, pieces)
	})
	if err != nil {
		return err
	}
	return install(dir, stage, names)
}

func writePieces(path string, pieces [][]byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	for _, piece := range pieces {
		if _, err := file.Write(piece); err != nil {
			return errors.Join(err, file.Close())
		}
	}
	return file.Close()
}

// claim creates and locks dir. After a failure, release removes what claim created.
func claim(ctx context.Context, dir string) (release func(failed bool), err error) {
	entries, err := os.ReadDir(dir)
	existed := err == nil
	if !existed && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	// Hidden files alone, as in a new git work tree, leave a directory free.
	taken := slices.IndexFunc(entries, func(entry fs.DirEntry) bool { return !strings.HasPrefix(entry.Name(), ".") })
	if taken >= 0 && !has(marker) {
		return nil, fmt.Errorf("%s holds %q and is not a hipmatrix site: name a new or empty directory", dir, entries[taken].Name())
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, marker), flock.SetPermissions(0o644))
	release = func(failed bool) {
		_ = lock.Unlock() // the end of the process unlocks it too
		if _, err := os.Stat(filepath.Join(dir, manifest)); failed && err != nil && !has(marker) {
			_ = os.Remove(lock.Path())
			if !existed {
				_ = os.Remove(dir)
			}
		}
	}
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		release(true)
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	return release, nil
}

func install(dir, stage string, names []string) error {
	old, err := readManifest(dir)
	if err != nil {
		return err
	}
	var entries []string
	for _, name := range slices.Concat(old, names) {
		entry, _, _ := strings.Cut(name, "/")
		entries = append(entries, entry)
	}
	entries = sortedSet(entries)
	for _, entry := range entries {
		if err := carryOver(dir, filepath.Join(stage, "new"), entry, old); err != nil {
			return err
		}
	}
	// While the swap lasts both sets of files count as ours, so the next run can finish one that was killed.
	if err := writeManifest(dir, slices.Concat(old, names)); err != nil {
		return err
	}
	if err := swap(dir, stage, entries); err != nil {
		return errors.Join(err, writeManifest(dir, old))
	}
	return writeManifest(dir, names)
}

// carryOver links the files under an entry that are not ours into the new tree.
func carryOver(dir, fresh, entry string, ours []string) error {
	return filepath.WalkDir(filepath.Join(dir, entry), func(path string, found fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || found.IsDir() {
			return err
		}
		name, err := filepath.Rel(dir, path)
		if _, known := slices.BinarySearch(ours, filepath.ToSlash(name)); err != nil || known {
			return err
		}
		target := filepath.Join(fresh, name)
		if err = os.MkdirAll(filepath.Dir(target), 0o755); err == nil {
			err = os.Link(path, target)
		}
		if err != nil {
			return fmt.Errorf("%s is in the way and hipmatrix did not write it: move it elsewhere (%w)", path, err)
		}
		return nil
	})
}

// swap moves the entries of dir out and the new ones in, and moves all back if one fails.
func swap(dir, stage string, entries []string) error {
	if err := os.MkdirAll(filepath.Join(stage, "old"), 0o755); err != nil {
		return err
	}
	type move struct{ from, to string }
	var done []move
	for _, entry := range entries {
		live := filepath.Join(dir, entry)
		for _, next := range []move{{live, filepath.Join(stage, "old", entry)}, {filepath.Join(stage, "new", entry), live}} {
			err := rename(next.from, next.to)
			if err == nil {
				done = append(done, next)
			} else if !errors.Is(err, fs.ErrNotExist) {
				for _, back := range slices.Backward(done) {
					err = errors.Join(err, rename(back.to, back.from))
				}
				return err
			}
		}
	}
	return nil
}

// rename is a variable so that a test can make one fail.
var rename = os.Rename

// readManifest returns the names of our files, sorted.
func readManifest(dir string) ([]string, error) {
	path := filepath.Join(dir, manifest)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	lines := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	foreign := func(name string) bool { return !fs.ValidPath(name) || !filepath.IsLocal(name) || name[0] == '.' }
	if len(lines) == 0 || lines[0] != header || slices.ContainsFunc(lines[1:], foreign) {
		return nil, fmt.Errorf("%s is damaged or from a newer hipmatrix: name a new directory", path)
	}
	return sortedSet(lines[1:]), nil
}

func writeManifest(dir string, names []string) error {
	draft := filepath.Join(dir, staging, manifest)
	text := strings.Join(append([]string{header}, sortedSet(names)...), "\n") + "\n"
	if err := os.WriteFile(draft, []byte(text), 0o644); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(dir, manifest))
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
