// Package debian provides Debian's builds of ROCm, unpacked into the cache.
package debian

import (
	"context"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/provider"
	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

// Provider implements provider.Provider.
type Provider struct{}

// Serves implements provider.Provider.
func (Provider) Serves(r config.Runtime) bool { return len(r.Debian) > 0 }

// Entry implements provider.Provider.
func (Provider) Entry(cache string, r config.Runtime) string {
	return debianroot.Params{Cache: cache, Release: r.Release, Suites: r.Debian}.Entry()
}

// Fetch implements provider.Provider.
func (Provider) Fetch(ctx context.Context, request provider.Request) (provider.Runtime, error) {
	params := debianroot.Params{
		Cache: request.Cache, Mirror: request.Mirror, Progress: request.Task.Report,
		Release: request.Runtime.Release, Suites: request.Runtime.Debian,
	}
	root, err := debianroot.Ensure(ctx, params)
	if err != nil {
		return provider.Runtime{}, provider.NotDownloaded(err)
	}
	return provider.Runtime{
		ID: root.ID, Release: rocm.ReleaseIn(root.Version), Prefix: root.Dir, Cached: cache.Watch(params.Entry()),
	}, nil
}
