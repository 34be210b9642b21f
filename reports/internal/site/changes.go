package site

import (
	"cmp"
	"encoding/xml"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

// changeGroup is the cells in which one run saw a case change in the same way.
type changeGroup struct {
	changeKey
	Time     time.Time
	From, To tile
	Where    string
	cells    []results.Cell
}

type changeKey struct {
	Case          *entry
	Run           string
	Before, After string
	Kind          kind
	// Confirmed says that the new outcome was seen more than once.
	Confirmed bool
	// Edited and Rebuilt say that the case or the library changed at the same time.
	Edited, Rebuilt bool
	// Remodelled says that the virtual GPU did.
	Remodelled bool
}

// groupChanges returns the groups newest first.
func (s *site) groupChanges(changes []results.Change) []changeGroup {
	var groups []changeGroup
	index := map[changeKey]int{}
	for _, change := range changes {
		k := s.rowOf[view.RowKey(change.Cell)].Kind
		words := func(step results.Step) string {
			return results.Finding{Outcome: step.Outcome, Call: step.Call}.Summary()
		}
		key := changeKey{
			s.byID[change.Case], change.To.Run, words(change.From), words(change.To), k, change.To.Runs > 1,
			change.From.CaseHash != change.To.CaseHash, change.From.LibraryHash != change.To.LibraryHash,
			change.From.Model != change.To.Model,
		}
		if _, known := index[key]; !known {
			index[key] = len(groups)
			groups = append(groups, changeGroup{
				changeKey: key, Time: change.To.Time, From: tile{Shows: change.From.Outcome, Kind: k},
				To: tile{Shows: change.To.Outcome, Kind: k, Href: key.Case.Page() + "#" + s.anchorOf(change.Cell)},
			})
		}
		group := &groups[index[key]]
		group.cells = append(group.cells, change.Cell)
		group.From.Provisional = group.From.Provisional || change.From.Provisional
		group.To.Provisional = group.To.Provisional || change.To.Provisional
	}
	for i := range groups {
		groups[i].Where = s.places.Name(groups[i].cells)
	}
	slices.Reverse(groups)
	return groups
}

// Remarks says what a reader should weigh the change by.
func (g changeGroup) Remarks() []string {
	return slices.DeleteFunc([]string{
		when(!g.Confirmed, "seen once"), when(g.Edited, "the case was edited"), when(g.Rebuilt, "the library changed"),
		when(g.Remodelled, "the virtual GPU changed"),
	}, func(remark string) bool { return remark == "" })
}

type changesPage struct {
	page
	Changes []changeGroup
	Older   int
	Runs    []results.RunSummary // newest first
}

func (s *site) writeChanges() error {
	const mostChanges, mostRuns = 500, 10
	p := changesPage{page: s.page("changes.html", "changes", "Changes"), Changes: s.changes[:min(len(s.changes), mostChanges)]}
	p.Older = len(s.changes) - len(p.Changes)
	p.Runs = slices.Clone(s.hip.Runs[max(len(s.hip.Runs)-mostRuns, 0):])
	slices.Reverse(p.Runs)
	return s.render("changes.html", p)
}

type feed struct {
	XMLName xml.Name `xml:"http://www.w3.org/2005/Atom feed"`
	feedItem
	Author  string     `xml:"author>name"`
	Entries []feedItem `xml:"entry"`
}

type feedItem struct {
	ID      string    `xml:"id"`
	Title   string    `xml:"title"`
	Updated time.Time `xml:"updated"`
	Link    feedLink  `xml:"link"`
	Summary string    `xml:"summary,omitempty"`
}

type feedLink struct {
	Href string `xml:"href,attr"`
}

func (s *site) writeFeed() error {
	const mostEntries = 200
	urn := func(parts ...string) string { return "urn:hipmatrix:" + digest(strings.Join(parts, "\x00"), 16) }
	first := results.RunSummary{Started: time.Unix(0, 0)}
	if len(s.hip.Runs) > 0 {
		first = s.hip.Runs[0]
	}
	out := feed{Author: "hipmatrix", feedItem: feedItem{
		ID: urn(first.ID), Title: "hipmatrix: confirmed changes", Updated: cmp.Or(s.Newest, first.Started).UTC(), Link: feedLink{"changes.html"},
	}}
	for _, g := range s.changes {
		if !g.Confirmed || len(out.Entries) == mostEntries {
			continue
		}
		out.Entries = append(out.Entries, feedItem{
			ID:      urn(g.Run, g.Case.ID, s.anchorOf(slices.MinFunc(g.cells, results.Cell.Compare))),
			Title:   text.Line(g.Case.ID + ": " + g.Before + " → " + g.After + " on " + g.Where + when(g.Kind != physical, " (virtual)")),
			Updated: g.Time.UTC(), Link: feedLink{g.To.Href},
			Summary: text.Line("Claim: " + strings.TrimSuffix(g.Case.Claim, ".") + ". Now: " + strings.Join(append([]string{g.To.Title()}, g.Remarks()...), "; ") + "."),
		})
		if g.Time.After(out.Updated) {
			out.Updated = g.Time.UTC()
		}
	}
	text, err := xml.MarshalIndent(out, "", "  ")
	if err != nil {
		return err
	}
	return s.put("feed.xml", []byte(xml.Header+string(text)+"\n"))
}
