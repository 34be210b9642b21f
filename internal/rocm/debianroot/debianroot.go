// Package debianroot unpacks Debian's build of the HIP runtime, with everything
// that it needs, into a folder. It needs mmdebstrap, and no root.
package debianroot

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

// recipe changes whenever a root unpacked by an earlier release would no longer do.
const recipe = 1

// Params names one build.
type Params struct {
	Cache string
	// Release is the label, and only names the cache entry: a new label fetches the suite anew.
	Release string
	// Suites holds the base suite, then any overlay, whose packages win.
	Suites []string
	// Mirror is optional; the default is the host's Debian mirror, else mmdebstrap's.
	Mirror string
	// Progress, if set, is told each stage of a download.
	Progress func(stage string, done, total int)
}

// Root is an unpacked build.
type Root struct {
	Dir string `json:"-"`
	// Version is that of the runtime's package, such as "6.4.3-2".
	Version string `json:"version"`
	// ID is a hash of the names and versions of all packages.
	ID string `json:"id"`
}

// Kind is the folder of the cache that holds the roots.
const Kind = "debian"

// The two things in a root's cache entry.
const (
	rootFolder      = "root"
	descriptionFile = "root.json"
)

// Entry returns the folder in the cache that holds the root.
func (p Params) Entry() string {
	return filepath.Join(p.Cache, Kind, fmt.Sprintf("%s-%s-r%d", p.Release, strings.Join(p.Suites, "-"), recipe))
}

// Ensure returns the root, from the cache if it is there and intact.
func Ensure(ctx context.Context, p Params) (Root, error) {
	entry := cache.Entry{Dir: p.Entry(), Examine: Examine}
	entry.Build = func(scratch string) error { return build(ctx, p, rootPackages, scratch) }
	if err := entry.Fill(ctx); err != nil {
		return Root{}, err
	}
	return read(entry.Dir)
}

func build(ctx context.Context, p Params, wanted []string, entry string) error {
	packages, err := unpack(ctx, p, wanted, filepath.Join(entry, rootFolder))
	if err != nil {
		return err
	}
	root := Root{ID: fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(packages, "\n"))))}
	for _, file := range packages {
		if fields := strings.Split(file, "_"); len(fields) == 3 && fields[0] == runtimePackage {
			root.Version = fields[1]
		}
	}
	description, err := json.Marshal(root)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(entry, descriptionFile), description, 0o644)
}

func read(entry string) (Root, error) {
	root := Root{Dir: filepath.Join(entry, rootFolder)}
	description, err := os.ReadFile(filepath.Join(entry, descriptionFile))
	if err != nil {
		return Root{}, err
	}
	if json.Unmarshal(description, &root) != nil || root.ID == "" {
		return Root{}, fmt.Errorf("%s cannot be read", descriptionFile)
	}
	return root, nil
}

// LibraryDir is the folder of the libraries, relative to a root.
const LibraryDir = "usr/lib/x86_64-linux-gnu"

// Libraries returns the folder of the root's libraries.
func (r Root) Libraries() string { return filepath.Join(r.Dir, LibraryDir) }

// Include returns a folder with ROCm's headers and no others, for the host's compiler.
func (r Root) Include() string { return filepath.Join(r.Dir, includeDir) }

// Loader returns the root's own dynamic loader. A program started through it,
// with --library-path, uses the root's C library as it would in a container.
func (r Root) Loader() string { return filepath.Join(r.Libraries(), "ld-linux-x86-64.so.2") }
