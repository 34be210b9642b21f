package rocm

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
	"github.com/hipmatrix/hipmatrix/results"
)

// runtimeDLLs are the names that the runtime has had on Windows, newest first.
var runtimeDLLs = []string{"amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"}

// FindDLL returns the Windows installation at a path, which names its root, the folder of its runtime, or that file.
func FindDLL(path string) (Tree, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Tree{}, fmt.Errorf("%w: correct `path` in matrix.toml", err)
	}
	libraries := []string{filepath.Clean(path)} // The loader takes only backslashes.
	if info.IsDir() {
		libraries = slices.Concat(dllsIn(filepath.Join(path, "bin")), dllsIn(path))
	}
	if len(libraries) == 0 {
		return Tree{}, fmt.Errorf(`%s has none of %s, in it or in its bin: `+
			"`path` in matrix.toml must name a HIP SDK, an unpacked archive for Windows, or such a file",
			path, strings.Join(runtimeDLLs, ", "))
	}
	dir := filepath.Dir(libraries[0])
	tree := Tree{Prefix: dir, Library: libraries[0], Dirs: []string{dir}}
	if strings.EqualFold(filepath.Base(dir), "bin") {
		tree.Prefix = filepath.Dir(dir)
	}
	return tree, nil
}

func dllsIn(dir string) []string {
	var paths []string
	for _, name := range runtimeDLLs {
		if path := filepath.Join(dir, name); exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Installed is a runtime that was found on a Windows machine.
type Installed struct {
	Tree
	// Build is results.BuildDriver for the driver's own, and else results.BuildAMD.
	Build string
}

// InstalledOnWindows returns the runtimes of the HIP SDKs, of unpacked archives and of the driver.
// env is the environment, which names the places to look in.
func InstalledOnWindows(env []string) []Installed {
	var found []Installed
	for _, prefix := range windowsPrefixes(env) {
		if tree, err := FindDLL(prefix); err == nil {
			found = append(found, Installed{tree, results.BuildAMD})
		}
	}
	// A driver brings a runtime for each major version that it serves.
	for _, library := range dllsIn(filepath.Join(variable(env, "SystemRoot"), "System32")) {
		if tree, err := FindDLL(library); err == nil {
			found = append(found, Installed{tree, results.BuildDriver})
		}
	}
	return found
}

// prefixVariable matches the settings with which installers and users point to an installation.
var prefixVariable = lazyregexp.New(`(?i)^(?:HIP_PATH(?:_\d+)?|ROCM_PATH|ROCM_HOME)="?([^"]+)"?$`)

// windowsPrefixes returns the folders that may hold an installation, each once.
func windowsPrefixes(env []string) []string {
	candidates := entries(filepath.Join(variable(env, "ProgramFiles"), "AMD", "ROCm"), "")
	for _, setting := range env {
		if match := prefixVariable().FindStringSubmatch(setting); match != nil {
			candidates = append(candidates, match[1])
		}
	}
	// These are where AMD's instructions put TheRock's tarball, and where pip puts its wheel.
	candidates = append(candidates, filepath.Join(variable(env, "SystemDrive")+`\`, "TheRock", "build"))
	if python := variable(env, "VIRTUAL_ENV"); python != "" {
		candidates = append(candidates, filepath.Join(python, "Lib", "site-packages", "_rocm_sdk_core"))
	}
	for _, dir := range filepath.SplitList(variable(env, "PATH")) {
		if prefix := filepath.Dir(filepath.Clean(dir)); exists(filepath.Join(prefix, ".info", "version")) {
			candidates = append(candidates, prefix)
		}
	}
	candidates = append(candidates, entries(".", "therock")...)

	var prefixes []string
	var seen []os.FileInfo
	for _, candidate := range candidates {
		info, err := os.Stat(candidate)
		if err != nil || !info.IsDir() || slices.ContainsFunc(seen, func(s os.FileInfo) bool { return os.SameFile(s, info) }) {
			continue
		}
		if prefix, err := filepath.Abs(candidate); err == nil {
			prefixes, seen = append(prefixes, prefix), append(seen, info)
		}
	}
	return prefixes
}

// variable looks a name up as Windows does, in any letter case.
func variable(env []string, name string) string {
	for _, setting := range env {
		if key, value, _ := strings.Cut(setting, "="); strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// windowsHIPCC returns the installation's compiler, or "". In the first SDKs, the plain name is a script for Perl.
func (t Tree) windowsHIPCC() string {
	for _, name := range []string{"hipcc.exe", "hipcc.bin.exe"} {
		if path := filepath.Join(t.Prefix, "bin", name); exists(path) {
			return path
		}
	}
	return ""
}

// SDKsWithHIPCC returns the installations on a Windows machine that can compile.
// An SDK that leaves the runtime to the driver has no Library.
func SDKsWithHIPCC(env []string) []Tree {
	var sdks []Tree
	for _, prefix := range windowsPrefixes(env) {
		tree, _ := FindDLL(prefix)
		tree.Prefix = cmp.Or(tree.Prefix, prefix)
		if tree.windowsHIPCC() != "" && tree.Include() != "" {
			sdks = append(sdks, tree)
		}
	}
	return sdks
}

// Suits reports whether programs that the SDK compiles can run on another runtime.
// A major version has one ABI and one name for its library.
func (t Tree) Suits(runtime Tree) bool {
	oldest := runtimeDLLs[len(runtimeDLLs)-1]
	return strings.EqualFold(filepath.Base(cmp.Or(t.Library, oldest)), filepath.Base(runtime.Library))
}
