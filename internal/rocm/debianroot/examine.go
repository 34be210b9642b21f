package debianroot

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Examine looks for damage in a root's cache entry that has no manifest, as those of the first release have none.
//
// The description is written last, so a file or folder that is newer has been changed, or has lost a file. In a copy
// that did not keep the times, only the files without which nothing works can be checked.
func Examine(entry string) error {
	root, err := read(entry)
	if err != nil {
		return err
	}
	built, err := os.Stat(filepath.Join(entry, descriptionFile))
	if err != nil {
		return err
	}
	keptTimes := false
	for _, path := range []string{
		root.Loader(),
		filepath.Join(root.Libraries(), "libamdhip64.so"),
		filepath.Join(root.Include(), "hip/hip_runtime.h"),
	} {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		// A package's files carry the date of its upload.
		keptTimes = keptTimes || built.ModTime().Sub(info.ModTime()) > time.Hour
	}
	if !keptTimes {
		return nil
	}
	return fs.WalkDir(os.DirFS(entry), rootFolder+"/usr", func(name string, file fs.DirEntry, err error) error {
		if err != nil || file.Type() == fs.ModeSymlink {
			return err
		}
		info, err := file.Info()
		if err == nil && info.ModTime().After(built.ModTime()) {
			return fmt.Errorf("%s was changed after it was unpacked", name)
		}
		return err
	})
}
