package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Watched is an entry that is in use. Its zero value stands for something that is not in the cache.
type Watched struct {
	dir    string
	folder fs.FileInfo
	listed *manifest
	// other is a further entry that must stay intact.
	other *Watched
}

// Watch remembers an entry that has just been filled.
func Watch(dir string) Watched {
	folder, _ := os.Stat(dir) // Intact reports an entry that is gone.
	// An entry of the first release in a read-only cache has no manifest, and then no file is watched.
	listed, _ := readManifest(dir)
	return Watched{dir: dir, folder: folder, listed: &listed}
}

// And returns a watch over this entry and another.
func (w Watched) And(other Watched) Watched {
	w.other = &other
	return w
}

// Intact reports an error if the entry has been damaged since, even if another process has then rebuilt it.
// What went wrong in between says nothing about the entry's software. It costs one lstat for each file.
func (w Watched) Intact() error {
	if w.dir == "" {
		return nil
	}
	_, fault := w.listed.compare(w.dir)
	if folder, err := os.Stat(w.dir); fault == nil && (err != nil || !os.SameFile(folder, w.folder)) {
		fault = errors.New("it was removed or rebuilt")
	}
	if fault != nil {
		return fmt.Errorf("the cache entry %s was damaged while in use (%w); the next run rebuilds it", w.dir, fault)
	}
	if w.other != nil {
		return w.other.Intact()
	}
	return nil
}
