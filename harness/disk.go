package harness

import (
	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/executor/container"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/results"
)

// Disk is an estimate of the room that runtimes need, in bytes. Images that state no `download` are not counted.
type Disk struct {
	// Engine is for images in a container engine, as far as `disk` under [limits] lets them add up.
	Engine int64 `json:"engine"`
	// Cache is for hipmatrix's cache.
	Cache int64 `json:"cache"`
}

// debianFootprint allows for a root of up to 290 MiB, and for its packages and their lists while it is unpacked.
// What is kept of one of AMD's archives or apt repositories is reckoned at the same.
const debianFootprint = 500e6

// diskPlace is where runtimes are to be kept. Its zero value is a machine that has an engine, and nothing fetched yet.
type diskPlace struct {
	// limit is `disk` under [limits].
	limit    int64
	noEngine bool
	// pulled and fetcher, if set, tell what is there already.
	pulled  func(image string) bool
	fetcher *source.Fetcher
}

func (p diskPlace) need(runtimes []config.Runtime) Disk {
	var need Disk
	var images, largest, prereleases int64
	for _, r := range runtimes {
		cached := p.fetcher != nil && p.fetcher.Has(r)
		switch {
		case !source.Downloads(r):
		case r.Image != "" && !p.noEngine:
			if p.pulled == nil || !p.pulled(r.Image) {
				images += container.Footprint(r)
				largest = max(largest, container.Footprint(r))
			}
		case cached:
		case r.Image != "":
			need.Cache += r.Download // A file for Apptainer stays compressed.
		case r.IsBundle() && results.IsPrerelease(r.Release):
			prereleases += debianFootprint
			if !p.noEngine {
				images += debianFootprint
				largest = max(largest, debianFootprint)
			}
		default:
			need.Cache += debianFootprint
			if !p.noEngine {
				need.Engine += debianFootprint // The root is imported as an image.
			}
		}
	}
	if p.limit > 0 {
		images = min(images, max(p.limit, largest))
		prereleases = min(prereleases, max(p.limit, debianFootprint))
	}
	need.Engine += images
	need.Cache += prereleases
	return need
}
