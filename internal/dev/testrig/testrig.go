// Package testrig gives tests the real things that they run against.
package testrig

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

// Lacking skips the test for want of something, or fails it in CI, where nothing may be left untested.
func Lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s", what)
	}
	t.Skipf("needs %s", what)
}

// Slow leaves a test out of the quick loop, `go test -short ./...`.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// Need returns the path of a tool, or calls Lacking.
func Need(t testing.TB, tool string) string {
	t.Helper()
	path, err := exec.LookPath(tool)
	if err != nil {
		Lacking(t, tool)
	}
	return path
}

// startFolder is where `go test` started this process: the folder of the package. A test may change folder later.
var startFolder, _ = os.Getwd()

// Repository returns the root of the source tree. It does not rely on the paths that the compiler recorded,
// so that it also works under -trimpath.
func Repository() string {
	folder := startFolder
	for folder != filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			break
		}
		folder = filepath.Dir(folder)
	}
	return folder
}

// Shared returns the path of optional test data that is kept beside the
// repository, and skips the test if it is absent.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Repository(), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("no %s beside the repository", filepath.Join("shared", name))
	}
	return path
}

// Cache returns hipmatrix's cache. Tests share the user's, so that runtimes are downloaded once.
func Cache(t testing.TB) string {
	t.Helper()
	dir, err := cache.Dir()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Runtime is one of Debian's builds of HIP, unpacked.
type Runtime struct {
	Release string
	Suites  []string
	debianroot.Root
}

// Runtimes returns the four releases of the quick set, oldest first.
func Runtimes(t testing.TB) []Runtime {
	t.Helper()
	Need(t, "mmdebstrap")
	var runtimes []Runtime
	for _, p := range []debianroot.Params{
		{Release: "5.2.3", Suites: []string{"bookworm"}},
		{Release: "5.7.1", Suites: []string{"trixie"}},
		{Release: "6.4.3", Suites: []string{"forky"}},
		{Release: "7.2.4", Suites: []string{"sid", "experimental"}},
	} {
		p.Cache = Cache(t)
		root, err := debianroot.Ensure(t.Context(), p)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasPrefix(root.Version, p.Release) {
			t.Fatalf("Debian %v now has HIP %s, and the tests' expectations are for %s", p.Suites, root.Version, p.Release)
		}
		runtimes = append(runtimes, Runtime{Release: p.Release, Suites: p.Suites, Root: root})
	}
	return runtimes
}

// Library returns the path of libamdhip64.
func (r Runtime) Library() string { return filepath.Join(r.Libraries(), "libamdhip64.so") }

// Command runs a program of the host against the runtime's libraries, after those in firstDirs.
func (r Runtime) Command(ctx context.Context, firstDirs []string, program string, args ...string) *exec.Cmd {
	path := strings.Join(append(firstDirs[:len(firstDirs):len(firstDirs)], r.Libraries()), ":")
	return exec.CommandContext(ctx, r.Loader(), append([]string{"--library-path", path, program}, args...)...)
}
