package site

import (
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/results"
)

// fold says which of its boxes a reader ticks to see a release. It is also the CSS class that hides the release.
type fold string

const (
	unfolded  fold = ""
	patches   fold = "patches"
	nightlies fold = "nightlies" // and the other prereleases
)

// foldAway leaves unfolded only the newest patch of each minor release for each system.
// If a system has nothing but prereleases, the newest of them stands in.
func foldAway(all []*release) {
	type series struct {
		major, minor int
		system       string
	}
	newest := map[series]*release{}
	newestOfAll, hasRelease := map[string]*release{}, map[string]bool{}
	for _, r := range all {
		number, _ := results.ParseRelease(r.Release)
		r.Fold = patches
		if r.Prerelease() {
			r.Fold = nightlies
		}
		for _, system := range r.systems {
			newestOfAll[system] = r
			if !r.Prerelease() {
				newest[series{number.Major, number.Minor, system}] = r
				hasRelease[system] = true
			}
		}
	}
	for _, r := range newest {
		r.Fold = unfolded
	}
	for system, r := range newestOfAll {
		if !hasRelease[system] {
			r.Fold = unfolded
		}
	}
}

// Prerelease reports whether r is a nightly, a release candidate or a development build.
func (r *release) Prerelease() bool { return results.IsPrerelease(r.Release) }

// InFold returns the releases of one fold, oldest first.
func (s *site) InFold(f fold) []*release {
	return slices.DeleteFunc(slices.Clone(s.Columns), func(r *release) bool { return r.Fold != f })
}

// Folds reports whether some release is folded away.
func (s *site) Folds() bool { return len(s.InFold(unfolded)) < len(s.Columns) }

// linkNeighbours chooses the pairs of releases that get a page: at most two for each release, so that the site grows
// in step with their number. One neighbour is the release just before. The other is the nearest that shares a system
// with it, where a release passes over the prereleases.
func linkNeighbours(all []*release) {
	for i, to := range all {
		to.At = i
		for j, from := range slices.Backward(all[:i]) {
			shares := slices.ContainsFunc(from.systems, func(system string) bool {
				return slices.Contains(to.systems, system)
			})
			tells := shares && (to.Prerelease() || !from.Prerelease())
			if tells || j == i-1 {
				to.older = slices.Insert(to.older, 0, from)
				from.newer = append(from.newer, to)
			}
			if tells {
				break
			}
		}
	}
}

// Neighbours lists the older releases with which r has a page.
func (r *release) Neighbours() string {
	var names []string
	for _, from := range r.older {
		names = append(names, from.Release)
	}
	return strings.Join(names, " ")
}
