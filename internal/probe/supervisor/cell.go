package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/results"
)

// cell is the runtime and device that a supervisor serves.
type cell struct {
	probe   string
	scratch *scratch
	limits  proc.Limits

	// These are fixed by prepare, before any other request arrives.
	setup    wire.Setup
	tree     rocm.Tree
	compiler string
	// libraryPath and preload are the loader's settings for each job.
	libraryPath, preload string

	shortcuts shortcuts

	// busy is read-locked while a child of ours is meant to run. Under the write lock, every child is a stray.
	busy sync.RWMutex
}

func (c *cell) prepare(setup wire.Setup) (*wire.Ready, error) {
	c.setup = setup
	for _, device := range setup.Devices {
		node, err := os.OpenFile(device, os.O_RDWR, 0)
		if err != nil {
			return nil, fmt.Errorf("the GPU does not open: %w; `hipmatrix doctor` gives the remedy", err)
		}
		node.Close()
	}
	ready := &wire.Ready{Library: setup.Library}
	c.tree = rocm.Tree{Library: setup.Library}
	if setup.Runtime == results.HIP {
		var err error
		if c.tree, err = rocm.Find(setup.Prefix); err != nil {
			return nil, err
		}
		c.compiler = c.findCompiler()
		ready = &wire.Ready{Library: c.tree.Library, Release: c.tree.Release(), ROCr: c.tree.ROCr(), Compiler: c.compiler}
	}
	if filepath.IsAbs(ready.Library) {
		var err error
		if ready.LibraryHash, err = rocm.HashFile(ready.Library); err != nil {
			return nil, err
		}
	}
	ready.Limits = c.limits.Settings
	return ready, c.arrangeLoading()
}

var errNoHeaders = errors.New("this runtime comes without HIP's headers, so no reproducer can be compiled against it")

func (c *cell) build(ctx context.Context, source wire.Build) (*wire.Built, error) {
	c.busy.RLock()
	defer c.busy.RUnlock()
	built, err := c.compile(ctx, source)
	return &built, err
}

func (c *cell) headers() (map[string][]byte, error) {
	if c.tree.Include() == "" {
		return nil, errNoHeaders
	}
	include := os.DirFS(c.tree.Include())
	headers := map[string][]byte{}
	err := fs.WalkDir(include, "hip", func(path string, _ fs.DirEntry, err error) error {
		if info, statErr := fs.Stat(include, path); err != nil || statErr != nil || info.IsDir() {
			return err // a dangling link is no header
		}
		headers[path], err = fs.ReadFile(include, path)
		return err
	})
	return headers, err
}
