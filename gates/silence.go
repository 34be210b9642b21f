package gates

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hipmatrix/hipmatrix/results"
)

// This file is about releases that were tried and gave no evidence. They are never called untested.

// troubled reports whether a result without evidence still gives reason to fear a failure. A program that the rig
// had to kill may have been driven to it by the release, and an edit that makes a case skip mends nothing.
func troubled(result *results.Result) bool {
	return result.Outcome == results.Error || result.Earlier != nil ||
		result.Later != nil && result.Later.Outcome == results.Error
}

// troubles returns the troubled results of a release that has no verdict to outweigh them.
func (s subject) troubles(release string) []*results.Result {
	if s.rulings[release].verdict() != Unknown {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.silent[release]), func(r *results.Result) bool { return !troubled(r) })
}

// troubledOn reports whether trouble with some subject keeps the gate closed on a release.
func (g Gate) troubledOn(release string) bool {
	return slices.ContainsFunc(g.subjects, func(s subject) bool { return len(s.troubles(release)) > 0 })
}

// triedOn reports whether some subject without a verdict on the release was run there.
func (g Gate) triedOn(release string) bool {
	return slices.ContainsFunc(g.subjects, func(s subject) bool {
		return s.rulings[release].verdict() == Unknown && len(s.silent[release]) > 0
	})
}

// seen says what a result without evidence showed.
func seen(r *results.Result) string {
	finding := r.Finding
	if r.Later != nil && (r.Outcome == results.Pass || r.Later.Outcome == results.Error) {
		finding = *r.Later
	}
	words := string(finding.Outcome)
	if finding.Reason != "" {
		words += fmt.Sprintf(" (%.200s)", finding.Reason)
	}
	if r.Earlier != nil {
		words += " after " + r.Earlier.Summary() + " under an earlier definition of the case"
	}
	return words
}

// silenceNotes tells of attempts without evidence that no verdict shows.
func (s subject) silenceNotes() []string {
	var notes []string
	releases := slices.SortedFunc(maps.Keys(s.silent), results.CompareReleases)
	if len(s.rulings) == 0 && len(releases) > 0 {
		last := s.silent[releases[len(releases)-1]][0]
		if last.GPU != "" {
			notes = append(notes, fmt.Sprintf("%s gave no evidence, as in %s: %s.", s.ID, last.Cell, seen(last)))
		}
	}
	for _, release := range releases {
		found := slices.DeleteFunc(slices.Clone(s.silent[release]), func(r *results.Result) bool { return !troubled(r) })
		if len(found) > 0 && s.rulings[release].verdict() == Holds {
			notes = append(notes, fmt.Sprintf("%s passes on ROCm %s, but gave no evidence there on %s: %s.",
				s.ID, release, list(distinct(found, gpu)), seen(found[0])))
		}
	}
	return notes
}

// refusalNotes names the cells in which nothing works, although the release accepts the GPU.
func (g Gate) refusalNotes() []string {
	var refused []*results.Result
	for _, s := range g.subjects {
		for _, release := range slices.SortedFunc(maps.Keys(s.silent), results.CompareReleases) {
			for _, result := range s.silent[release] {
				if result.RefusedByDriver() {
					refused = append(refused, result)
				}
			}
		}
	}
	if len(refused) == 0 {
		return nil
	}
	places := list(distinct(refused, place))
	return []string{fmt.Sprintf("Whatever the gate says, nothing runs in %s: %.400s", places, refused[0].Reason)}
}

// triedWithoutEvidence describes the releases, among the given ones, that were tried in vain.
func (g Gate) triedWithoutEvidence(releases []string) []string {
	var parts []string
	for _, release := range releases {
		var silent []*results.Result
		for _, s := range g.subjects {
			if s.rulings[release].verdict() == Unknown {
				silent = append(silent, s.silent[release]...)
			}
		}
		if len(silent) > 0 {
			parts = append(parts, release+": "+seen(silent[0]))
		}
	}
	return parts
}

// untested returns the releases, among the given ones, on which nothing that lacks a verdict was run.
func (g Gate) untested(releases []string) []string {
	return slices.DeleteFunc(slices.Clone(releases), g.triedOn)
}

// unreadBefore returns the releases below a symbol's gate whose list of functions could not tell about it.
func (g Gate) unreadBefore() []string {
	var releases []string
	for _, version := range g.versions {
		unread := func(s subject) bool { return s.symbol && len(s.silent[version.ROCm]) > 0 }
		if g.Sound && version.HIP < g.Intervals[0].From.HIP && slices.ContainsFunc(g.subjects, unread) {
			releases = append(releases, version.ROCm)
		}
	}
	return releases
}
