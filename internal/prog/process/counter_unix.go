//go:build !windows

package process

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// DriverCounter returns one of amdgpu's memory counters for the cell's GPU, or -1 where there is none.
func DriverCounter(name string) int64 {
	return readCounter("/sys/class/drm", os.Getenv("HIPMATRIX_RENDER_NODE"), name)
}

func readCounter(drm, node, counter string) int64 {
	text, err := os.ReadFile(filepath.Join(drm, node, "device", counter))
	if err != nil {
		return -1
	}
	bytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		return -1
	}
	return bytes
}
