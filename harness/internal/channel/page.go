package channel

import (
	"cmp"
	"context"
	"errors"
	"html"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/system/download"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
	"github.com/hipmatrix/hipmatrix/results"
)

const (
	maxPage = 64e6
	// corePackage is the folder of a Python index that lists the wheels with the runtime.
	corePackage = "rocm-sdk-core"
)

var (
	// A Python index and a web server's list of a folder have links. TheRock's index of tarballs has names in a script.
	linkPattern    = lazyregexp.New(`(?i)(?:href\s*=|"name"\s*:)\s*["']([^"']+)["']`)
	wheelName      = lazyregexp.New(`^rocm_sdk_core-([^-]+)-.*-(?:\w*linux\w*_x86_64|(win)_amd64)\.whl$`)
	tarballName    = lazyregexp.New(`^therock-dist-(?:linux|(windows))-.+-([^-]+)\.tar\.(?:gz|xz|zst)$`)
	repositoryName = lazyregexp.New(`^\d+\.\d+(\.\d+)?$`)
	checksumPart   = lazyregexp.New(`^sha256=([0-9a-f]{64})$`)
)

// firstAptRelease is the first whose packages have today's names.
var firstAptRelease = results.Release{Major: 4, Minor: 5}

// readAddress returns the builds that a page or a folder lists, with the smallest of each version first.
func readAddress(ctx context.Context, client download.Client, address string) ([]build, error) {
	links, err := linksAt(ctx, client, address)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(links, func(link string) bool { return path.Base(link) == corePackage }); i >= 0 {
		folder := strings.TrimSuffix(links[i], "/") + "/"
		if links, err = linksAt(ctx, client, resolve(address, folder)); err != nil {
			return nil, err
		}
		for i, link := range links {
			if !download.IsURL(link) && !path.IsAbs(link) {
				links[i] = folder + link
			}
		}
	}
	var builds []build
	for _, link := range links {
		if b, isBuild := buildAt(link); isBuild {
			builds = append(builds, b)
		}
	}
	if len(builds) == 0 {
		return nil, download.File{Address: address}.Blame(errors.New(
			"it lists no wheel of " + corePackage + ", no tarball and no apt repository, so it may be an error page"))
	}
	slices.SortStableFunc(builds, func(a, b build) int { return cmp.Compare(a.bulk(), b.bulk()) })
	return builds, nil
}

// bulk orders the files of one version. Each has the same runtime, and the tarballs add the kernels of some GPUs or all.
func (b build) bulk() int {
	switch {
	case strings.Contains(b.Link, "-multiarch-") || strings.Contains(b.Link, "-tests-"):
		return 2
	case strings.Contains(b.Link, "therock-dist-"):
		return 1
	}
	return 0
}

func linksAt(ctx context.Context, client download.Client, address string) ([]string, error) {
	var links []string
	if !download.IsURL(address) {
		entries, err := os.ReadDir(address)
		for _, entry := range entries {
			links = append(links, url.PathEscape(entry.Name()))
		}
		return links, err
	}
	page, err := client.Read(ctx, download.File{Address: address, Limit: maxPage})
	for _, match := range linkPattern().FindAllSubmatch(page, -1) {
		links = append(links, html.UnescapeString(string(match[1])))
	}
	return links, err
}

// buildAt reads a link. Development builds and other products' files count as none.
func buildAt(link string) (build, bool) {
	parsed, err := url.Parse(link)
	if err != nil || parsed.Scheme != "" && !download.IsURL(link) {
		return build{}, false
	}
	b := build{}
	b.Link, _, _ = strings.Cut(link, "#")
	if match := checksumPart().FindStringSubmatch(strings.ToLower(parsed.Fragment)); match != nil {
		b.SHA256 = match[1]
	}
	name := path.Base(parsed.Path)
	if match := wheelName().FindStringSubmatch(name); match != nil {
		b.Version, b.Windows = match[1], match[2] != ""
	} else if match := tarballName().FindStringSubmatch(name); match != nil {
		b.Version, b.Windows = match[2], match[1] != ""
	} else if repositoryName().MatchString(name) {
		b.Version, b.Apt = name, true
	}
	release, err := results.ParseRelease(b.Version)
	b.Version = release.String()
	return b, err == nil && release.Compare(firstAptRelease) >= 0
}

// resolve returns the address that a link on a page leads to. A page's address is a folder, unless it names an HTML file.
func resolve(page, link string) string {
	target, err := url.Parse(link)
	if err != nil {
		return link
	}
	if !download.IsURL(page) {
		return filepath.Join(page, filepath.FromSlash(target.Path))
	}
	base, _ := url.Parse(page) // The configuration has checked it.
	if !strings.HasSuffix(base.Path, ".html") {
		base = base.JoinPath("/")
	}
	return base.ResolveReference(target).String()
}
