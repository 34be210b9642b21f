package testrig

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

// Unpacked returns a root with packages of a Debian suite, which is kept in the cache.
func Unpacked(t testing.TB, suite string, packages ...string) string {
	t.Helper()
	Need(t, "mmdebstrap")
	dir := filepath.Join(Cache(t), "test", suite+"-"+strings.Join(packages, "-"))
	err := cache.Fill(t.Context(), dir, func(scratch string) error {
		return debianroot.Extract(t.Context(), debianroot.Params{Suites: []string{suite}}, packages, scratch)
	})
	if err != nil {
		t.Fatal(err)
	}
	return dir
}
