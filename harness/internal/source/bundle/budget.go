package bundle

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/results"
)

// Trim removes the oldest nightlies and release candidates from a cache until all of AMD's builds in it fit into
// limit bytes, and returns their versions. It leaves releases, and entries that any process holds.
func Trim(cacheDir string, limit int64) (removed []string) {
	excess := -limit
	sizes := map[string]int64{}
	var prereleases []string
	for _, entry := range cache.Entries(cacheDir) {
		if filepath.Base(filepath.Dir(entry)) != Kind {
			continue
		}
		sizes[entry] = sizeOf(entry)
		excess += sizes[entry]
		if results.IsPrerelease(versionOf(entry)) {
			prereleases = append(prereleases, entry)
		}
	}
	slices.SortFunc(prereleases, func(a, b string) int { return results.CompareReleases(versionOf(a), versionOf(b)) })
	for _, entry := range prereleases {
		if excess > 0 && cache.Evict(entry) {
			excess -= sizes[entry]
			removed = append(removed, versionOf(entry))
		}
	}
	return removed
}

func versionOf(entry string) string {
	version, _, _ := strings.Cut(filepath.Base(entry), "-")
	return version
}

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // Another process is removing it.
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return nil
	})
	return size
}
