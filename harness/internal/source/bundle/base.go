package bundle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/hipmatrix/hipmatrix/harness/internal/source/provider"
	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/internal/system/child"
)

// runsOnHost reports whether this machine's loader finds all that the libraries need, in the versions that they need.
func runsOnHost(ctx context.Context, prefix string, libraries []string) bool {
	tree, err := rocm.Find(prefix)
	if err != nil || tree.Loader != "" {
		return true // It is for another system, or brings its own C library. No base would help.
	}
	for _, library := range libraries {
		listing, err := child.Command(ctx, "/lib64/"+loaderName,
			"--library-path", strings.Join(tree.Dirs, ":"), "--list", filepath.Join(prefix, library)).CombinedOutput()
		if err != nil || bytes.Contains(listing, []byte("not found")) {
			return false
		}
	}
	return true
}

// stableSuites are Debian's, oldest first, with the newest versions of symbols that their C and C++ libraries have.
var stableSuites = []struct {
	name   string
	newest map[string]string
}{
	{"bookworm", map[string]string{"GLIBC": "2.36", "GLIBCXX": "3.4.30", "CXXABI": "1.3.13"}},
	{"trixie", map[string]string{"GLIBC": "2.41", "GLIBCXX": "3.4.33", "CXXABI": "1.3.15"}},
}

// chooseBase returns the oldest suite that has the needed versions of symbols, and a name for its root.
// Past the stable suites that is sid, which moves: its name holds the needs, so that greater ones fetch it anew.
func chooseBase(needs []string) (suite, name string) {
	var unmet []string
	for _, stable := range stableSuites {
		unmet = nil
		for _, need := range needs {
			family, version, _ := strings.Cut(need, "_")
			if newest, known := stable.newest[family]; known && semver.Compare("v"+version, "v"+newest) > 0 {
				unmet = append(unmet, need)
			}
		}
		if len(unmet) == 0 {
			return stable.name, stable.name
		}
	}
	return "sid", fmt.Sprintf("sid-%.100s", strings.Join(unmet, "-"))
}

func (b Bundle) baseParams(needs []string, what string) debianroot.Params {
	suite, name := chooseBase(needs)
	return debianroot.Params{
		Cache: b.Cache, Mirror: b.Mirror, Release: name, Suites: []string{suite},
		Progress: func(stage string, done, total int) {
			b.Task.Report(fmt.Sprintf("%s from Debian %s: %s", what, suite, stage), done, total)
		},
	}
}

// overBase returns the runtime as /opt/rocm of a small system. Many releases share that, so the root is made of links.
func (b Bundle) overBase(ctx context.Context, alone provider.Runtime, described description) (provider.Runtime, error) {
	base, baseEntry, err := debianroot.EnsureBase(ctx, b.baseParams(described.Needs, "a base system"))
	if err != nil {
		return provider.Runtime{}, provider.NotDownloaded(fmt.Errorf("its base system cannot be had: %w", err))
	}
	root := filepath.Join(b.Entry, "over-"+filepath.Base(baseEntry))
	err = cache.Fill(ctx, root, func(scratch string) error {
		return errors.Join(
			link(filepath.Join(b.Entry, "opt"), filepath.Join(scratch, "opt")),
			link(filepath.Join(base.Dir, "usr"), filepath.Join(scratch, "usr")))
	})
	return provider.Runtime{
		ID: alone.ID + "-" + base.ID, SHA256: alone.SHA256, Prefix: root,
		Layers: map[string]string{".": base.Dir, "opt": filepath.Join(b.Entry, "opt")},
		Cached: alone.Cached.And(cache.Watch(baseEntry)),
	}, err
}
