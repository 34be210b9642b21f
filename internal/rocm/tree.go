// Package rocm finds the parts of a ROCm installation: AMD's classic and
// TheRock layouts, Spack and conda prefixes, and distributions' packages.
package rocm

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const multiarch = "lib/x86_64-linux-gnu"

// Tree is one installation.
type Tree struct {
	Prefix  string
	Library string   // libamdhip64, with links resolved
	Dirs    []string // the library search path that it needs
	// Loader is set if the tree is another system's root, whose C library works only with its own loader.
	Loader string
}

// Find returns the installation at prefix or, if prefix is empty, in the places where images keep it.
func Find(prefix string) (Tree, error) {
	if runtime.GOOS == "windows" {
		return FindDLL(prefix)
	}
	// usr comes first: in a system's root, lib is a link into it, and the headers are there alone.
	prefixes := []string{filepath.Join(prefix, "opt/rocm"), filepath.Join(prefix, "usr"), prefix, filepath.Join(prefix, "core")}
	if prefix == "" {
		prefixes = slices.Concat([]string{os.Getenv("ROCM_PATH"), "/opt/rocm", "/opt/rocm/core"},
			entries("/opt/rocm", "core-"), entries("/opt", "rocm-"), []string{"/usr/local", "/usr"})
	}
	for _, candidate := range prefixes {
		for _, dir := range []string{"lib", "lib64", multiarch, "hip/lib"} {
			// The shortest name comes first: the link that the installation itself treats as current.
			for _, name := range entries(filepath.Join(candidate, dir), "libamdhip64.so") {
				if library, err := filepath.EvalSymlinks(name); err == nil && candidate != "" {
					return describe(candidate, filepath.Dir(name), library), nil
				}
			}
		}
	}
	if prefix == "" {
		return Tree{}, fmt.Errorf("the image has no libamdhip64.so under /opt/rocm or /usr: use one with the HIP runtime, or set ROCM_PATH in it")
	}
	if _, err := os.Stat(prefix); err != nil {
		return Tree{}, fmt.Errorf("%w: correct `path` in matrix.toml", err)
	}
	return Tree{}, fmt.Errorf("%s has no lib/libamdhip64.so: `path` in matrix.toml must name the folder that holds ROCm's lib and include", prefix)
}

func describe(prefix, dir, library string) Tree {
	tree := Tree{Prefix: prefix, Library: library}
	dirs := []string{dir, filepath.Dir(library), filepath.Join(dir, "rocm_sysdeps/lib"), filepath.Join(prefix, "lib"), filepath.Join(prefix, "lib64")}
	if filepath.Base(prefix) == "usr" {
		dirs = append(dirs, filepath.Join(filepath.Dir(prefix), multiarch))
	}
	// AMD's layout in another system's root runs on that system's libraries.
	if root, isOpt := strings.CutSuffix(prefix, "/opt/rocm"); isOpt && root != "" {
		dirs = append(dirs, filepath.Join(root, "usr", multiarch))
	}
	system, _ := os.Stat("/lib64/ld-linux-x86-64.so.2")
	for _, dir := range dirs {
		if _, err := os.Stat(dir); err != nil || slices.Contains(tree.Dirs, dir) {
			continue
		}
		tree.Dirs = append(tree.Dirs, dir)
		loader := filepath.Join(dir, "ld-linux-x86-64.so.2")
		if info, err := os.Stat(loader); err == nil && tree.Loader == "" && !os.SameFile(info, system) {
			tree.Loader = loader
		}
	}
	return tree
}

// Include returns the folder that holds hip/, or "" if the headers are not installed.
func (t Tree) Include() string { return t.first("hip/hip_runtime_api.h", "include", "hip/include") }

// HIPCC returns the installation's own compiler, or "" if it has none that can run here.
func (t Tree) HIPCC() string {
	if runtime.GOOS == "windows" {
		return t.windowsHIPCC()
	}
	dir := t.first("hipcc", "bin", "hip/bin")
	if dir == "" || t.Loader != "" {
		return ""
	}
	return filepath.Join(dir, "hipcc")
}

// first returns the first of the prefix's folders that holds file.
func (t Tree) first(file string, dirs ...string) string {
	for _, dir := range dirs {
		if _, err := os.Stat(filepath.Join(t.Prefix, dir, file)); err == nil {
			return filepath.Join(t.Prefix, dir)
		}
	}
	return ""
}

// HashFile returns the SHA-256 of a file, as results record it.
func HashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), nil
}

// entries returns the paths in dir whose names start so, sorted. Unlike a glob, it is safe for any dir.
func entries(dir, start string) []string {
	var paths []string
	all, _ := os.ReadDir(dir)
	for _, entry := range all {
		if strings.HasPrefix(entry.Name(), start) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
