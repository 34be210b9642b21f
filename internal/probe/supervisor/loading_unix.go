//go:build !windows

package supervisor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
)

// arrangeLoading decides how a process finds the runtime and the virtual GPU.
func (c *cell) arrangeLoading() error {
	dirs := c.tree.Dirs
	c.preload = c.setup.VirtualGPU
	if strings.ContainsAny(c.preload, " :") {
		// The loader would split it. By name it costs every process a search of one more folder for each library.
		dirs = slices.Insert(dirs, 0, filepath.Dir(c.preload))
		c.preload = filepath.Base(c.preload)
	}
	for _, dir := range dirs {
		if strings.ContainsAny(dir, ":;") {
			return fmt.Errorf("the loader cannot search %s: move it to a path without ':' or ';'", dir)
		}
	}
	if inherited := os.Getenv("LD_LIBRARY_PATH"); inherited != "" {
		dirs = append(dirs, inherited)
	}
	c.libraryPath = strings.Join(dirs, ":")
	return nil
}

func (c *cell) loaderVariables() []string {
	return []string{"LD_LIBRARY_PATH=" + c.libraryPath, "LD_PRELOAD=" + c.preload}
}

// systemVariables are those that every job needs on this system. dir is its home and its temporary folder.
func (c *cell) systemVariables(dir string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir,
		wire.EventFDVariable + "=" + strconv.Itoa(wire.EventFD),
	}
}
