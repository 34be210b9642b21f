package audit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/hipmatrix/hipmatrix/gates/internal/source"
)

// maxFileSize is the size in bytes of the largest file that is read.
const maxFileSize = 8 << 20

var errUnknownLanguage = errors.New("the file's name does not say that it is C, C++, CMake, Python or Julia")

// sourceFiles returns the named files and the source files in the named folders, each once.
// Links inside a folder are not followed: they lead to a duplicate, or out of the project.
func sourceFiles(paths []string) ([]string, error) {
	var files []string
	seen := map[string]bool{}
	add := func(path string) {
		if absolute, err := filepath.Abs(path); err != nil || !seen[absolute] {
			seen[absolute], files = true, append(files, filepath.Clean(path))
		}
	}
	for _, root := range paths {
		info, err := os.Stat(root)
		switch {
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			add(root)
			continue
		case !info.IsDir():
			return nil, fmt.Errorf("%s is neither a file nor a folder", root)
		}
		// The separator makes the walk enter a root that is itself a link.
		start := root + string(filepath.Separator)
		err = filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() && path != start && strings.HasPrefix(entry.Name(), ".") {
				return filepath.SkipDir
			}
			if _, known := source.DialectOf(path); known && entry.Type().IsRegular() {
				add(path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("there are no C, C++, CMake, Python or Julia files in %s", strings.Join(paths, ", "))
	}
	return files, nil
}

// readText reads a file in UTF-8, or in UTF-16 with a byte-order mark.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var buffer bytes.Buffer
	if info, err := file.Stat(); err == nil {
		buffer.Grow(int(min(info.Size(), maxFileSize)) + bytes.MinRead)
	}
	if _, err := buffer.ReadFrom(io.LimitReader(file, maxFileSize+1)); err != nil {
		return "", err
	}
	data := buffer.Bytes()
	if len(data) > maxFileSize {
		return "", fmt.Errorf("the file is larger than %d MiB", maxFileSize>>20)
	}
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) >= 2 && len(data)%2 == 0 && order.Uint16(data) == '\ufeff' {
			var units []uint16
			for pair := range slices.Chunk(data[2:], 2) {
				units = append(units, order.Uint16(pair))
			}
			return string(utf16.Decode(units)), nil
		}
	}
	return strings.TrimPrefix(string(data), "\ufeff"), nil
}
