// Package kit finds the two files that every cell needs: the probe and the virtual GPU.
package kit

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// ProbeName is the probe's file name.
const ProbeName = "hipmatrix-probe"

const remedy = "build both from one clone with `go install ./cmd/...` (on Linux, with a C compiler), or unpack one release archive"

// FindProbe returns the probe beside this program, else the one on the search
// path, after checking that it is of the given build.
func FindProbe(ctx context.Context, build string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	path, err := exec.LookPath(filepath.Join(filepath.Dir(self), ProbeName))
	if err != nil {
		if path, err = exec.LookPath(ProbeName); err != nil {
			return "", fmt.Errorf("%s is not beside %s: %s", ProbeName, self, remedy)
		}
	}
	answer, err := exec.CommandContext(ctx, path, "identify").CombinedOutput()
	theirs := strings.TrimSpace(string(answer))
	if err != nil {
		return "", fmt.Errorf("%s does not start (%w) %.200s: %s", path, err, theirs, remedy)
	}
	if theirs != build {
		return "", fmt.Errorf("%s (%.200s) does not match hipmatrix (%s): %s", path, theirs, build, remedy)
	}
	return filepath.Abs(path)
}

// VirtualGPU returns the virtual GPU's library: the one that a release archive
// keeps beside the probe, else one compiled into the cache.
func VirtualGPU(ctx context.Context, probe, cache string) (string, error) {
	prebuilt := filepath.Join(filepath.Dir(probe), "hipmatrix-virtualgpu", virtualgpu.SourceHash(), virtualgpu.FileName)
	if _, err := os.Stat(prebuilt); err == nil {
		return prebuilt, nil
	}
	return virtualgpu.Library(ctx, cache)
}
