package cache

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hipmatrix/hipmatrix/internal/system/replace"
)

// ManifestName is the file in each entry that lists the others.
const ManifestName = ".manifest.json"

const manifestFormat = 1

// ErrNoManifest is the fault of an entry that has lost its manifest, or was made by the first release.
var ErrNoManifest = errors.New("its list of files is gone")

// manifest is what an entry held when it was built.
type manifest struct {
	Format int    `json:"format"`
	Files  []file `json:"files"`
}

// file is a regular file or a symbolic link. Folders count only through what they hold.
type file struct {
	Name       string `json:"name"`
	Link       string `json:"link,omitempty"`
	Size       int64  `json:"size,omitempty"`
	Executable bool   `json:"executable,omitempty"`
	// Modified is in nanoseconds since 1970. While it stays, the file is not read.
	Modified int64 `json:"modified,omitempty"`
	// Checksum guards against accidents, not against someone who may write to the cache.
	Checksum uint32 `json:"crc32,omitempty"`
}

func readManifest(dir string) (manifest, error) {
	var m manifest
	content, err := os.ReadFile(filepath.Join(dir, ManifestName))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return m, ErrNoManifest
	case err != nil:
		return m, err
	case json.Unmarshal(content, &m) != nil || m.Format != manifestFormat:
		return m, errors.New("its list of files cannot be read")
	}
	return m, nil
}

func writeManifest(dir string) error {
	m := manifest{Format: manifestFormat}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == ManifestName || !entry.Type().IsRegular() && entry.Type() != fs.ModeSymlink {
			return err
		}
		f, err := describe(dir, name)
		if err == nil && f.Link == "" {
			f.Checksum, err = checksum(filepath.Join(dir, name))
		}
		m.Files = append(m.Files, f)
		return err
	})
	if err != nil {
		return err
	}
	return m.save(dir)
}

// renewManifest records the present times of an intact entry's files, or lists an entry that has no manifest.
func renewManifest(dir string) error {
	m, err := readManifest(dir)
	if err != nil {
		return writeManifest(dir)
	}
	for i, listed := range m.Files {
		present, err := describe(dir, listed.Name)
		if err != nil {
			return err
		}
		m.Files[i].Modified = present.Modified
	}
	return m.save(dir)
}

func (m manifest) save(dir string) error {
	path := filepath.Join(dir, ManifestName)
	if err := replace.File(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(m) }); err != nil {
		return err
	}
	return os.Chmod(path, 0o644) // Whoever may use the entry must be able to check it.
}

// describe returns all about a file but its checksum.
func describe(dir, name string) (file, error) {
	path := filepath.Join(dir, name)
	info, err := os.Lstat(path)
	if err != nil {
		return file{}, err
	}
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := os.Readlink(path)
		return file{Name: name, Link: target}, err
	}
	executable := info.Mode()&0o100 != 0
	return file{Name: name, Size: info.Size(), Executable: executable, Modified: info.ModTime().UnixNano()}, nil
}

func checksum(path string) (uint32, error) {
	content, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer content.Close()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, content)
	return sum.Sum32(), err
}

// compare returns the first difference between the folder and the manifest. It reads only files whose time has changed,
// as in a copy of the cache, and reports with retimed that there were some.
func (m manifest) compare(dir string) (retimed bool, fault error) {
	for _, want := range m.Files {
		got, err := describe(dir, want.Name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return false, fmt.Errorf("%s is gone", want.Name)
		case err != nil:
			return false, err
		case got.Link != want.Link:
			return false, fmt.Errorf("%s was replaced", want.Name)
		case got.Size != want.Size:
			return false, fmt.Errorf("%s has %d bytes, and had %d", want.Name, got.Size, want.Size)
		case want.Executable && !got.Executable:
			return false, fmt.Errorf("%s is no longer executable", want.Name)
		case got.Modified == want.Modified:
			continue
		}
		if sum, err := checksum(filepath.Join(dir, want.Name)); err != nil || sum != want.Checksum {
			return false, errors.Join(fmt.Errorf("%s was changed", want.Name), err)
		}
		retimed = true
	}
	return retimed, nil
}
