package site

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

// What a tile shows besides the outcomes.
const (
	mixed  results.Outcome = "mixed"
	notRun results.Outcome = "none"
)

// tile is one square of a grid: one result, or those of several GPUs on one
// release. assets/site.js has the same rules, for when a filter changes the GPUs.
type tile struct {
	Shows              results.Outcome
	Kind               kind
	Provisional, Stale bool
	// WhatIf says that a fault profile gives another outcome.
	WhatIf bool
	Href   string
}

// tileOf sums results up. Evidence hides what is none, and a fault profile,
// being no measurement, only leaves a mark beside what was measured.
func (s *site) tileOf(href string, all ...*results.Result) tile {
	where := func(keep func(*results.Result) bool) []*results.Result {
		return slices.DeleteFunc(slices.Clone(all), func(r *results.Result) bool { return r == nil || !keep(r) })
	}
	evidence := where(func(r *results.Result) bool { return r.Outcome.IsEvidence() })
	counted := where(func(r *results.Result) bool { return r.Outcome.IsEvidence() && !r.Profiled() })
	if len(counted) == 0 {
		counted = evidence
	}
	for _, outcome := range []results.Outcome{results.Error, results.Skip, results.Unsupported} {
		if len(counted) == 0 {
			counted = where(func(r *results.Result) bool { return r.Outcome == outcome })
		}
	}
	if len(counted) == 0 {
		return tile{Shows: notRun}
	}
	t := tile{Shows: counted[0].Outcome, Kind: kindOf(counted), Href: href}
	for _, r := range counted {
		if r.Outcome != counted[0].Outcome {
			t.Shows = mixed
		}
		t.Provisional = t.Provisional || r.Provisional
		t.Stale = t.Stale || view.Stale(r, s.Newest) != ""
	}
	t.Provisional = t.Provisional && (t.Kind != physical || t.Shows == mixed) // hardware has confirmed it
	t.WhatIf = t.Shows != mixed && slices.ContainsFunc(evidence, func(r *results.Result) bool { return r.Outcome != t.Shows })
	return t
}

// kindOf returns the best kind of evidence that every system among the results has.
// Hardware on Windows confirms nothing about Linux.
func kindOf(all []*results.Result) kind {
	kinds := []kind{physical, virtual, profile}
	weakest := 0
	for _, system := range results.Systems() {
		best := len(kinds)
		for _, r := range all {
			if r.OS == system {
				best = min(best, slices.Index(kinds, kindOfCell(r.Cell)))
			}
		}
		if best < len(kinds) {
			weakest = max(weakest, best)
		}
	}
	return kinds[weakest]
}

// on returns a case's results on one release.
func (s *site) on(e *entry, release string) []*results.Result {
	var found []*results.Result
	for _, r := range s.Rows {
		if result := s.resultIn(e, r.At(release)); result != nil {
			found = append(found, result)
		}
	}
	return found
}

// Word names what the tile shows.
func (t tile) Word() string {
	return cmp.Or(map[results.Outcome]string{notRun: "not run", results.Unsupported: "n/a"}[t.Shows], string(t.Shows))
}

// Class gives the tile's CSS classes.
func (t tile) Class() string {
	return strings.TrimSpace("tile "+string(t.Shows)+" "+string(t.Kind)) + when(t.Provisional, " provisional") + when(t.Stale, " stale")
}

// Marks are the signs after the word.
func (t tile) Marks() string {
	return when(t.Provisional, "?") + when(t.Stale, "*") + when(t.WhatIf, "†")
}

// Title spells out what style and marks say.
func (t tile) Title() string {
	return t.Word() + when(t.Kind == physical || t.Kind == virtual, ", "+string(t.Kind)) + when(t.Kind == profile, ", fault profile") +
		when(t.Provisional, ", provisional") + when(t.Stale, ", stale") + when(t.WhatIf, ", differs under a fault profile")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// key is one line of the legend.
type key struct {
	Tile          tile
	Name, Meaning string
}

// OutcomeKeys explains the shapes.
func (s *site) OutcomeKeys() []key {
	style := virtual
	if s.Has(physical) {
		style = physical
	}
	var keys []key
	for _, outcome := range results.Outcomes() {
		keys = append(keys, key{tile{Shows: outcome, Kind: style}, string(outcome), strings.TrimPrefix(view.Meaning(outcome), "unsupported: ")})
	}
	return append(keys,
		key{tile{Shows: mixed, Kind: style}, "mixed", "systems, GPUs, drivers, builds or variants disagree"},
		key{tile{Shows: notRun}, "not run", "never measured, so unknown"})
}

// EvidenceKeys explains the styles and marks.
func (s *site) EvidenceKeys() []key {
	profileMeaning := "a stated what-if about the driver, not a measurement of one"
	if slices.ContainsFunc(s.Rows, row.UnderWine) {
		profileMeaning += "; also " + view.WineMeaning
	}
	return []key{
		{tile{Shows: results.Pass, Kind: physical}, "physical", "at least one result for each system is from real hardware"},
		{tile{Shows: results.Pass, Kind: virtual}, "virtual", view.VirtualMeaning},
		{tile{Shows: results.Pass, Kind: virtual, Provisional: true}, "provisional", "a virtual result that needs hardware to confirm"},
		{tile{Shows: results.Pass, Kind: profile}, "fault profile", profileMeaning},
		{tile{Shows: results.Pass, Kind: virtual, WhatIf: true}, "differs under a profile", "a fault profile gives another outcome"},
		{tile{Shows: results.Pass, Kind: virtual, Stale: true}, "stale", "the case has changed, a later attempt gave no evidence, a wrong clock dated it, or it is over 30 days older than the newest run"},
	}
}
