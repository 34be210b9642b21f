package testrig

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

var built struct {
	sync.Mutex
	dir string
}

// Binaries returns a folder, readable by every user, with hipmatrix and
// hipmatrix-probe built from the source tree. Test binaries share it, so that
// the commands are linked only when they have changed.
func Binaries(t testing.TB) string {
	t.Helper()
	built.Lock()
	defer built.Unlock()
	if built.dir != "" {
		return built.dir
	}
	tree := sha256.Sum256([]byte(Repository()))
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("hipmatrix-test-%d-%.6x", os.Getuid(), tree))
	unlock, err := cache.Lock(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	// A test binary never has a version from git, and the probe must have the same version as the test that starts it.
	build := exec.CommandContext(t.Context(),
		"go", "build", "-buildvcs=false", "-o", dir+string(filepath.Separator), "./cmd/...")
	build.Dir = Repository()
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the commands: %v\n%s", err, output)
	}
	built.dir = dir
	return dir
}
