// Package source gets runtimes onto this machine's file system. Each way to obtain one is a package below this one.
// Images in a container engine are the container executor's business.
package source

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/apt"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/archive"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/bundle"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/debian"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/installed"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/provider"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/sif"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

var providers = []provider.Provider{
	debian.Provider{}, apt.Provider{}, archive.Provider{}, installed.Provider{}, sif.Provider{},
}

// Runtime is a runtime that is at hand.
type Runtime = provider.Runtime

// Fetcher fills the cache.
type Fetcher struct {
	Cache, Mirror string
	Limits        config.Limits
	// WholeRoot asks for runtimes that take nothing from this machine, as containers need.
	WholeRoot bool
}

// NewFetcher returns a fetcher for the cache in a folder.
func NewFetcher(cache string, c *config.Config) Fetcher {
	return Fetcher{Cache: cache, Mirror: c.Mirror, Limits: c.Limits}
}

func (f Fetcher) request(r config.Runtime, task *progress.Task) provider.Request {
	return provider.Request{
		Runtime: r, Cache: f.Cache, Mirror: f.Mirror, Limits: f.Limits, WholeRoot: f.WholeRoot, Task: task,
	}
}

// Provide is Fetch within `disk` under [limits]: old nightlies make room. The runtime stays until done is called.
func (f Fetcher) Provide(ctx context.Context, r config.Runtime, task *progress.Task) (Runtime, func(), error) {
	done := func() {}
	if r.IsBundle() {
		done = cache.Hold(ctx, f.entry(r))
	}
	runtime, err := f.Fetch(ctx, r, task)
	if err != nil {
		done()
		return Runtime{}, func() {}, err
	}
	if r.IsBundle() && f.Limits.Disk > 0 {
		for _, version := range bundle.Trim(f.Cache, f.Limits.Disk) {
			task.Say("removed " + version + " from the cache to stay within `disk` under [limits]")
		}
	}
	return runtime, done, nil
}

// Compiler returns the compiler of one of AMD's archives or apt repositories.
func (f Fetcher) Compiler(ctx context.Context, r config.Runtime, task *progress.Task) (debianroot.Compiler, error) {
	return bundleProvider(r).Compiler(ctx, f.request(r, task))
}

// Size returns the bytes that one of AMD's archives or apt repositories takes to download, or 0 if that is unknown.
func (f Fetcher) Size(ctx context.Context, r config.Runtime) (int64, error) {
	if r.Download > 0 {
		return r.Download, nil
	}
	return bundleProvider(r).Size(ctx, f.request(r, nil))
}

func bundleProvider(r config.Runtime) provider.WithCompiler {
	if r.Apt != "" {
		return apt.Provider{}
	}
	return archive.Provider{}
}

// Fetch returns the runtime, and uses the network only if it is not in the cache.
func (f Fetcher) Fetch(ctx context.Context, r config.Runtime, task *progress.Task) (Runtime, error) {
	for _, p := range providers {
		if p.Serves(r) {
			return p.Fetch(ctx, f.request(r, task))
		}
	}
	return Runtime{}, fmt.Errorf("%s names no source that this hipmatrix knows", r.Name())
}

// Has reports whether the cache has an intact entry for the runtime.
func (f Fetcher) Has(r config.Runtime) bool {
	entry := f.entry(r)
	return entry != "" && CheckEntry(entry) == nil
}

// Downloads reports whether the runtime comes from the network into the cache.
func Downloads(r config.Runtime) bool { return Fetcher{}.entry(r) != "" }

func (f Fetcher) entry(r config.Runtime) string {
	for _, p := range providers {
		if p.Serves(r) {
			return p.Entry(f.Cache, r)
		}
	}
	return ""
}

// examiners judge the kinds of entry that the first release made, which have no manifest.
var examiners = map[string]func(entry string) error{debianroot.Kind: debianroot.Examine, sif.Kind: sif.Examine}

// CheckEntry returns what is wrong with a cache entry of any kind, and changes nothing.
func CheckEntry(dir string) error {
	return cache.Entry{Dir: dir, Examine: examiners[filepath.Base(filepath.Dir(dir))]}.Check()
}

// Apptainer returns the program that runs the file in [Runtime].SIF.
func Apptainer() (string, error) { return sif.Apptainer() }
