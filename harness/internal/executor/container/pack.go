package container

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// packFiles packs files, by their names inside, without the compression that testcontainers would spend time on.
func packFiles(files map[string]string) (io.Reader, error) {
	var buffer bytes.Buffer
	writer := tar.NewWriter(&buffer)
	for name, from := range files {
		if err := packFile(writer, name, from); err != nil {
			return nil, err
		}
	}
	return &buffer, writer.Close()
}

// packTree packs a root file system so that any user can read it, whoever
// unpacked it and under whatever umask.
func packTree(w io.Writer, root string) error { return packLayers(w, map[string]string{".": root}) }

// packLayers is packTree for a root that is made of several folders, by their places in it.
func packLayers(w io.Writer, layers map[string]string) error {
	writer := tar.NewWriter(w)
	for _, place := range slices.Sorted(maps.Keys(layers)) {
		if err := packLayer(writer, place, layers[place]); err != nil {
			return err
		}
	}
	return writer.Close()
}

func packLayer(writer *tar.Writer, place, dir string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		name = filepath.Join(place, name)
		if err != nil || name == "." {
			return err
		}
		switch {
		case name == "tmp":
			return writer.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777})
		case entry.IsDir():
			return writer.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o755})
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(path)
			if err != nil {
				return err
			}
			return writer.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target, Mode: 0o777})
		case entry.Type().IsRegular():
			return packFile(writer, name, path)
		}
		return nil
	})
}

func packFile(writer *tar.Writer, name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := writer.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: info.Size()}); err != nil {
		return err
	}
	_, err = io.Copy(writer, file)
	return err
}
