// Package channel finds out which builds AMD has published, so that a new release needs no new hipmatrix.
package channel

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/internal/system/download"
	"github.com/hipmatrix/hipmatrix/internal/system/replace"
	"github.com/hipmatrix/hipmatrix/results"
)

// Lister reads channels.
type Lister struct {
	// Cache is hipmatrix's cache. The last list of each address is kept there, for a machine that has no network.
	Cache string
	// Windows picks the builds for Windows in place of those for Linux.
	Windows bool
	Client  download.Client
	Warn    func(string)
}

// Fill adds the releases of the named sets to the configuration, as far as channels provide those sets.
func (l Lister) Fill(ctx context.Context, c *config.Config, names []string) error {
	for _, name := range names {
		set, isChannel := c.ChannelSet(name)
		if !isChannel {
			continue
		}
		builds, err := l.list(ctx, c.Channels.Addresses[set.Channel], set.Stage)
		if err != nil {
			return fmt.Errorf("the set %s cannot be listed: %w; `%s` under [channels] in matrix.toml holds its addresses",
				set.Name, err, set.Channel)
		}
		if set.NewestOnly {
			builds = builds[len(builds)-1:]
		}
		var runtimes []config.Runtime
		for _, b := range builds {
			runtimes = append(runtimes, b.runtime(c))
		}
		c.AddSet(set, runtimes)
	}
	return nil
}

// build is one file or repository that a page lists.
type build struct {
	Version string `json:"version"`
	// Link is relative to the page, so that a stored list holds no password.
	Link    string `json:"link"`
	SHA256  string `json:"sha256,omitempty"`
	Apt     bool   `json:"apt,omitempty"`
	Windows bool   `json:"windows,omitempty"`

	page string
}

func (b build) runtime(c *config.Config) config.Runtime {
	address := resolve(b.page, b.Link)
	if b.Apt {
		return c.AptRuntime(b.Version, strings.TrimSuffix(address, "/"))
	}
	return config.Runtime{Release: b.Version, Build: results.BuildAMD, Archive: address, SHA256: b.SHA256}
}

// list returns one build of each version of a stage, oldest first. Of two addresses that have one, the first wins.
func (l Lister) list(ctx context.Context, addresses []string, stage results.Stage) ([]build, error) {
	var builds []build
	for _, address := range addresses {
		listed, err := l.read(ctx, address)
		if err != nil {
			return nil, err
		}
		for _, b := range listed {
			if release, _ := results.ParseRelease(b.Version); release.Stage == stage && b.Windows == l.Windows {
				b.page = address
				builds = append(builds, b)
			}
		}
	}
	if len(builds) == 0 {
		return nil, errors.New("no address lists such a build for this system")
	}
	slices.SortStableFunc(builds, func(a, b build) int { return results.CompareReleases(a.Version, b.Version) })
	return slices.CompactFunc(builds, func(a, b build) bool { return a.Version == b.Version }), nil
}

// storedList is what an address listed when it last answered.
type storedList struct {
	Format int       `json:"format"`
	Time   time.Time `json:"time"`
	Builds []build   `json:"builds"`
}

const storedFormat = 1

// read returns what an address lists or, if it cannot be read now, what it listed last.
func (l Lister) read(ctx context.Context, address string) ([]build, error) {
	path := filepath.Join(l.Cache, "channels", fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(download.Shown(address)))))
	var stored storedList
	content, _ := os.ReadFile(path) // One that cannot be read counts as absent.
	isStored := json.Unmarshal(content, &stored) == nil && stored.Format == storedFormat
	client := l.Client
	if isStored {
		client.Attempts = 2 // A machine with no network should not wait long.
	}
	builds, err := readAddress(ctx, client, address)
	switch {
	case err == nil:
		stored = storedList{Format: storedFormat, Time: time.Now().UTC(), Builds: builds}
		// A cache that cannot be written only has no list to fall back on.
		_ = replace.File(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(stored) })
	case isStored && ctx.Err() == nil:
		l.Warn(fmt.Sprintf("warning: %v; using its list of %s", err, stored.Time.Format("2006-01-02 15:04 UTC")))
	default:
		return nil, err
	}
	return stored.Builds, nil
}
