// Package folder lists, hashes and copies a user's project, and never writes into it.
package folder

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The limits on a project.
const (
	MaxFiles = 50_000
	MaxBytes = 1 << 30
)

// Folder is a project. It is sent to the supervisor and stored in a batch job's order.
type Folder struct {
	Dir string `json:"dir"`
	// Skip holds the absolute paths of what lies in Dir and is no part of the project.
	Skip []string `json:"skip,omitempty"`
	// SkipBuilds leaves out CMake's build folders.
	SkipBuilds bool `json:"skip_builds,omitempty"`
}

// entry is a file, a folder or a link, by its path below Dir.
type entry struct {
	name string
	info fs.FileInfo
}

func (f Folder) skips(name string, isDir bool) bool {
	path := filepath.Join(f.Dir, name)
	isOurs := strings.HasPrefix(name, "hipmatrix-") || strings.HasPrefix(name, ".hipmatrix") || name == "baseline.toml"
	if isOurs || filepath.Base(name) == ".git" || filepath.Base(name) == "__pycache__" || slices.Contains(f.Skip, path) {
		return true
	}
	if !isDir || !f.SkipBuilds {
		return false
	}
	_, err := os.Stat(filepath.Join(path, "CMakeCache.txt"))
	return err == nil
}

// list returns the project's entries, parents first. It stops as soon as they pass a limit.
func (f Folder) list() ([]entry, error) {
	var entries []entry
	var size int64
	err := fs.WalkDir(os.DirFS(f.Dir), ".", func(name string, found fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case f.skips(name, found.IsDir()) && found.IsDir():
			return fs.SkipDir
		case f.skips(name, false) || found.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
			return nil // sockets and the like too
		}
		info, err := found.Info()
		if err != nil {
			return err
		}
		entries = append(entries, entry{name, info})
		if size += info.Size(); len(entries) > MaxFiles || size > MaxBytes {
			return fmt.Errorf("it has more than %d files or %d MiB, which is too much to copy for each cell", MaxFiles, MaxBytes>>20)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Dir, err)
	}
	return entries, nil
}

// Digest changes with the name, the content or the right to execute of any file, and with nothing else.
func (f Folder) Digest() (string, error) {
	entries, err := f.list()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, e := range entries {
		content, err := e.digest(f.Dir)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(hash, "%q %s\n", e.name, content)
	}
	return fmt.Sprintf("%.16x", hash.Sum(nil)), nil
}

// digest describes the entry of that name below dir.
func (e entry) digest(dir string) (string, error) {
	path := filepath.Join(dir, e.name)
	if e.info.IsDir() {
		return "folder", nil
	}
	if !e.info.Mode().IsRegular() {
		target, err := os.Readlink(path)
		return "link " + target, err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("file %o %x", e.info.Mode()&0o100, hash.Sum(nil)), err
}

// Mirror makes dir a copy of the project. A file that is there already keeps its
// time if its content is the same, so that a build from the copy is incremental.
func (f Folder) Mirror(dir string) error {
	entries, err := f.list()
	if err := errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	wanted := map[string]entry{}
	for _, e := range entries {
		wanted[e.name] = e
	}
	present, err := Folder{Dir: dir}.list()
	if err != nil {
		return err
	}
	kept := map[string]bool{}
	for _, old := range present {
		if e, known := wanted[old.name]; known && isSame(e, f.Dir, old, dir) {
			kept[old.name] = true
		} else if err := os.RemoveAll(filepath.Join(dir, old.name)); err != nil {
			return err
		}
	}
	for _, e := range entries {
		if !kept[e.name] {
			if err := e.copy(f.Dir, dir); err != nil {
				return err
			}
		}
	}
	return nil
}

func isSame(a entry, aDir string, b entry, bDir string) bool {
	first, firstErr := a.digest(aDir)
	second, secondErr := b.digest(bDir)
	return firstErr == nil && secondErr == nil && first == second
}

func (e entry) copy(fromDir, toDir string) error {
	from, to := filepath.Join(fromDir, e.name), filepath.Join(toDir, e.name)
	if e.info.IsDir() {
		return os.Mkdir(to, 0o700)
	}
	if !e.info.Mode().IsRegular() {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		if !filepath.IsAbs(target) && !filepath.IsLocal(filepath.Join(filepath.Dir(e.name), target)) {
			target = filepath.Join(filepath.Dir(from), target) // it leads out of the project
		}
		return os.Symlink(target, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600|e.info.Mode()&0o100)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
