package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hipmatrix/hipmatrix/internal/probe/program"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/results"
)

// cell is the runtime and device that a supervisor serves.
type cell struct {
	probe, scratch string

	// These are fixed by prepare, before any other request arrives.
	setup    wire.Setup
	tree     rocm.Tree
	compiler string
	launcher []string // goes before each program
	env      []string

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
		c.compiler = cmp.Or(c.tree.HIPCC(), program.HostCompiler())
		ready = &wire.Ready{Library: c.tree.Library, Release: c.tree.Release(), ROCr: c.tree.ROCr(), Compiler: c.compiler}
	}
	if filepath.IsAbs(ready.Library) {
		var err error
		if ready.LibraryHash, err = rocm.HashFile(ready.Library); err != nil {
			return nil, err
		}
	}
	return ready, c.arrangeLoading()
}

// GoSettings returns the variables for the Go runtime of a case's process. Its preemption signal would
// interrupt HIP's system calls. The rest spares a short process threads and file reads; HIP's threads are not Go's.
func GoSettings() []string {
	return []string{"GODEBUG=asyncpreemptoff=1,containermaxprocs=0,updatemaxprocs=0,decoratemappings=0", "GOMAXPROCS=1"}
}

// arrangeLoading decides how a process finds the runtime and the virtual GPU.
// The environment is built from nothing, so that no HSA_* or HIP_* variable of
// the host or the image can change a result unseen.
func (c *cell) arrangeLoading() error {
	c.env = append(GoSettings(),
		"PATH="+os.Getenv("PATH"), "HOME="+c.scratch, "TMPDIR="+c.scratch,
		wire.EventFDVariable+"="+strconv.Itoa(wire.EventFD), program.LibraryVariable+"="+c.tree.Library)
	dirs, preload := c.tree.Dirs, c.setup.VirtualGPU
	if strings.ContainsAny(preload, " :") {
		// The loader would split it. By name it costs every process a search of one more folder for each library.
		dirs, preload = slices.Insert(dirs, 0, filepath.Dir(preload)), filepath.Base(preload)
	}
	if i := slices.IndexFunc(dirs, func(dir string) bool { return strings.ContainsAny(dir, ":;") }); i >= 0 {
		return fmt.Errorf("the loader cannot search %s: move it to a path without ':' or ';'", dirs[i])
	}
	if inherited := os.Getenv("LD_LIBRARY_PATH"); inherited != "" {
		dirs = append(dirs, inherited)
	}
	path := strings.Join(dirs, ":")
	if c.tree.Loader != "" {
		c.launcher = []string{c.tree.Loader, "--library-path", path, "--preload", preload}
	} else {
		c.env = append(c.env, "LD_LIBRARY_PATH="+path, "LD_PRELOAD="+preload)
	}
	c.env = append(c.env, c.setup.Env...)
	return nil
}

var errNoHeaders = errors.New("this runtime comes without HIP's headers, so no reproducer can be compiled against it")

func (c *cell) build(ctx context.Context, source wire.Build) (*wire.Built, error) {
	if c.tree.Include() == "" {
		return nil, errNoHeaders
	}
	c.busy.RLock()
	defer c.busy.RUnlock()
	built, err := program.Toolchain{Compiler: c.compiler, Include: c.tree.Include()}.Build(ctx, source)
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
