package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/system/unpack"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

// hipPlace matches HIP's library, and gives the installation's folder. Up to ROCm 5.1 the library lies in hip/lib.
var hipPlace = lazyregexp.New(`^(|.*?/)((hip/)?lib(64)?/libamdhip64\.so[^/]*|(?i:bin/amdhip64(_\d+)?\.dll))$`)

// findPrefix returns the folder of the installation among the unpacked files: "", or a name that ends in '/'.
func findPrefix(folder *unpack.Folder) (string, error) {
	found := map[string]bool{}
	for name := range folder.Files {
		if match := hipPlace().FindStringSubmatch(name); match != nil {
			found[match[1]] = true
		}
	}
	prefixes := slices.Sorted(maps.Keys(found))
	switch {
	case len(prefixes) == 0:
		return "", errors.New("it holds no HIP runtime: there is no lib/libamdhip64.so or bin/amdhip64*.dll in it; " +
			"of AMD's wheels, the one with the runtime is rocm-sdk-core")
	case !strings.HasPrefix(prefixes[len(prefixes)-1], prefixes[0]):
		return "", fmt.Errorf("it holds several installations, so which to measure is not clear: %.300q", prefixes)
	}
	return prefixes[0], nil
}

// installation is what was unpacked below a prefix. Its names are relative to that.
type installation struct {
	dir string
	// files says of each file whether it is kept.
	files map[string]bool
	// links holds where each link ends, if that is in the installation.
	links map[string]string
}

func installationIn(folder *unpack.Folder, prefix string) installation {
	in := installation{
		dir:   filepath.Join(folder.Dir, filepath.FromSlash(prefix)),
		files: map[string]bool{}, links: map[string]string{},
	}
	for name := range folder.Files {
		if below, inside := strings.CutPrefix(name, prefix); inside {
			in.files[below] = !isLibrary(below)
		}
	}
	for name := range folder.Links {
		end, _ := folder.Links.Resolve(name)
		below, inside := strings.CutPrefix(name, prefix)
		if target, endsInside := strings.CutPrefix(end, prefix); inside && endsInside && target != "" {
			in.links[below] = target
		}
	}
	return in
}

func (in installation) path(name string) string {
	return filepath.Join(in.dir, filepath.FromSlash(name))
}

// arrangeRuntime moves what the runtime needs from the unpacked files to dir.
func arrangeRuntime(folder *unpack.Folder, dir string) (description, error) {
	prefix, err := findPrefix(folder)
	if err != nil {
		return description{}, err
	}
	described := description{Prefix: prefix}
	in := installationIn(folder, prefix)
	for name := range in.files {
		if strings.EqualFold(path.Ext(name), ".dll") {
			in.files[name] = true
		}
	}
	libraries := newLibraries(in)
	libraries.keepMatching(openedLibrary())
	for _, soname := range libraries.lacking {
		if coreLibrary().MatchString(soname) {
			return description{}, fmt.Errorf("its HIP needs %s, which it does not hold", soname)
		}
	}
	described.Libraries = libraries.core()
	described.Needs = libraries.systemVersions()
	libraries.addNamesForLinking()
	return described, in.moveTo(dir)
}

// moveTo moves the kept files to dir, and makes the links that lead to one of them or to a folder that holds one.
func (in installation) moveTo(dir string) error {
	moved := installation{dir: dir}
	present := map[string]bool{}
	for name, kept := range in.files {
		if !kept {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(moved.path(name)), 0o755); err != nil {
			return err
		}
		if err := os.Rename(in.path(name), moved.path(name)); err != nil {
			return err
		}
		for ; name != "."; name = path.Dir(name) {
			present[name] = true
		}
	}
	for name, target := range in.links {
		if present[target] && !present[name] && !in.liesInLink(name) {
			if err := link(moved.path(target), moved.path(name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// liesInLink reports whether a folder on the way to name is a link. A link made there would point elsewhere than meant.
func (in installation) liesInLink(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, isLink := in.links[dir]; isLink {
			return true
		}
	}
	return false
}

// link makes a relative link, so that the cache can move. Whatever has the name already stays.
func link(target, name string) error {
	relative, err := filepath.Rel(filepath.Dir(name), target)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if err := os.Symlink(relative, name); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
