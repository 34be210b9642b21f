package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/source"
)

// maxFileSize is the size in bytes of the largest file that is read.
const maxFileSize = 8 << 20

const languages = "C, C++, CMake, make, shell, Python or Julia"

var errUnknownLanguage = errors.New("the file's name does not say that it is " + languages)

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
		return nil, fmt.Errorf("there are no %s files in %s", languages, strings.Join(paths, ", "))
	}
	return files, nil
}
