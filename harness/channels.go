package harness

import (
	"context"
	"io"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/hipmatrix/hipmatrix/harness/internal/channel"
	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/internal/system/download"
	"github.com/hipmatrix/hipmatrix/results"
)

// offerRuntimes gives the configuration the runtimes that the selection chooses from, and returns the sets to select.
func offerRuntimes(ctx context.Context, c *config.Config, s Selection, log io.Writer) ([]string, error) {
	if s.NoImages {
		c.Runtimes = slices.DeleteFunc(c.Runtimes, func(r config.Runtime) bool { return r.Image != "" })
	}
	return listChannels(ctx, c, s, log)
}

// listChannels adds to the configuration what the selection needs of AMD's channels, and returns the sets to select.
// It uses the network only if the selection names a channel's set, or a prerelease that the configuration lacks.
func listChannels(ctx context.Context, c *config.Config, s Selection, log io.Writer) ([]string, error) {
	sets := s.Sets
	if len(sets) == 0 {
		sets = setsOfPrereleases(c, s.ROCm)
	}
	isChannel := func(name string) bool {
		_, found := c.ChannelSet(name)
		return found
	}
	if !slices.ContainsFunc(sets, isChannel) {
		return sets, nil
	}
	display := progress.New(log)
	defer display.Close()
	dir, err := cache.Dir()
	if err == nil {
		lister := channel.Lister{
			Cache: dir, Windows: runtime.GOOS == "windows", Client: download.Client{Notify: display.Say},
			Warn: display.Say,
		}
		err = lister.Fill(ctx, c, sets)
	}
	if err != nil {
		return nil, &RigError{err}
	}
	return sets, nil
}

// setsOfPrereleases returns the sets in which to look for releases, if some are prereleases that only a channel can have.
func setsOfPrereleases(c *config.Config, releases []string) []string {
	var sets []string
	for _, name := range releases {
		release, _ := results.ParseRelease(name) // The plan reports one that is malformed.
		if slices.ContainsFunc(c.Runtimes, func(r config.Runtime) bool { return r.Release == release.String() }) {
			continue
		}
		switch release.Stage {
		case results.Nightly:
			sets = append(sets, "nightlies")
		case results.Candidate:
			sets = append(sets, "candidates")
		}
	}
	if _, hasDefault := c.SetGPUs[config.DefaultSet]; hasDefault && len(sets) > 0 {
		sets = append(sets, config.DefaultSet)
	}
	return sets
}

// Download is one of AMD's archives or apt repositories that a run needs.
type Download struct {
	ROCm   string `json:"rocm"`
	Build  string `json:"build"`
	Source string `json:"source"`
	// Cached means that the cache has it, so nothing would be downloaded.
	Cached bool `json:"cached"`
	// Bytes is what would be downloaded, without the compiler. It is 0 if that is unknown, and Problem may say why.
	Bytes   int64  `json:"bytes"`
	Problem string `json:"problem,omitempty"`
}

// downloads asks the servers how large the plan's archives and packages are.
func (w *work) downloads(ctx context.Context) ([]Download, error) {
	runtimes := slices.DeleteFunc(w.plan.Runtimes(), func(r config.Runtime) bool { return !r.IsDownloadedBundle() })
	all := make([]Download, len(runtimes))
	if len(all) == 0 {
		return all, nil
	}
	dir, err := cache.Dir()
	if err != nil {
		return nil, err
	}
	fetcher := source.NewFetcher(dir, w.config)
	var group errgroup.Group
	group.SetLimit(8)
	for i, r := range runtimes {
		group.Go(func() error {
			all[i] = describeDownload(ctx, fetcher, r)
			return ctx.Err()
		})
	}
	return all, group.Wait()
}

func describeDownload(ctx context.Context, fetcher source.Fetcher, r config.Runtime) Download {
	d := Download{ROCm: r.Release, Build: r.Build, Source: r.Source(), Cached: fetcher.Has(r)}
	if d.Cached {
		return d
	}
	var err error
	if d.Bytes, err = fetcher.Size(ctx, r); err != nil {
		d.Problem = err.Error()
	}
	return d
}
