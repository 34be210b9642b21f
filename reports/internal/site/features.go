package site

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/internal/features"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// oldestInBand is where the band of releases begins, unless an older one was measured.
const oldestInBand = "5.2.0"

// feature is a feature with its answer, as the site shows it.
type feature struct {
	features.Answered
	// Uses lists all its functions.
	Uses []string
	Band []bandCell
}

// Page returns the path of the feature's page.
func (f *feature) Page() string { return "features/" + f.ID + ".html" }

// Terms is what a search looks through.
func (f *feature) Terms() string {
	return strings.ToLower(text.Line(strings.Join(slices.Concat([]string{f.ID, f.Title}, f.Uses), " ")))
}

// series is the releases that share a major and minor number: one column of the band.
type series struct {
	Name     string
	releases []string
}

// usability is what a band's cell says of a feature. The order is from bad to good.
type usability int

const (
	unusable usability = iota
	partlyUsable
	usableWithCaveats
	usable
	notKnown
)

// bandCell is a feature on one series.
type bandCell struct {
	Series string
	shows  usability
	// documented says that a document, and no measurement, stands behind it.
	documented bool
	// provisional says that the measurement needs hardware to confirm.
	provisional bool
	releases    []string
}

var usabilities = [...]struct{ class, sign, words string }{
	unusable:          {"no", "✕", "no"},
	partlyUsable:      {"partly", "±", "depends on GPU or driver"},
	usableWithCaveats: {"caveats", "!", "yes, with caveats"},
	usable:            {"yes", "✓", "yes"},
	notKnown:          {"unknown", "·", "unknown"},
}

// Class gives the cell's CSS classes.
func (c bandCell) Class() string {
	return "mark " + usabilities[c.shows].class + when(c.shows != notKnown, " "+c.basis())
}

// Sign is what the cell shows.
func (c bandCell) Sign() string { return usabilities[c.shows].sign + when(c.provisional, "?") }

// Words says what the sign means.
func (c bandCell) Words() string { return usabilities[c.shows].words }

// Title spells the cell out.
func (c bandCell) Title() string {
	title := when(c.Series != "", c.Series+": ") + c.Words()
	title += when(len(c.releases) > 0, ", "+c.basis()+" for "+strings.Join(c.releases, ", "))
	return title + when(c.provisional, "; provisional")
}

func (c bandCell) basis() string { return cmp.Or(when(c.documented, "documented"), "measured") }

// BandKeys explains the signs.
func (s *site) BandKeys() []bandCell {
	return []bandCell{{shows: usable}, {shows: usableWithCaveats}, {shows: partlyUsable}, {shows: unusable}}
}

func (s *site) seriesOfBand() []series {
	var all []series
	for _, version := range s.versions {
		release, err := results.ParseRelease(version.ROCm)
		if err != nil || results.CompareReleases(version.ROCm, oldestInBand) < 0 && !version.Measured {
			continue
		}
		name := fmt.Sprintf("%d.%d", release.Major, release.Minor)
		if len(all) == 0 || all[len(all)-1].Name != name {
			all = append(all, series{Name: name})
		}
		last := &all[len(all)-1]
		last.releases = append(last.releases, version.ROCm)
	}
	return all
}

// gatherFeatures answers for the features whose core cases the site shows.
func (s *site) gatherFeatures(q gates.Question) {
	s.Series = s.seriesOfBand()
	for _, answered := range features.Answers(s.evidence, q) {
		if slices.ContainsFunc(answered.Core, func(id string) bool { return s.byID[id] == nil }) || len(s.Rows) == 0 {
			continue
		}
		f := &feature{Answered: answered, Uses: answered.FunctionsIn(s.hip.Cases)}
		for _, column := range s.Series {
			cell := bandCellOf(answered.Answer, column)
			cell.provisional = slices.ContainsFunc(f.Core, func(id string) bool { return s.onlyProvisional(id, column) })
			f.Band = append(f.Band, cell)
		}
		for _, id := range f.Core {
			s.byID[id].decides = append(s.byID[id].decides, f.Uses...)
		}
		s.Features = append(s.Features, f)
	}
}

// onlyProvisional reports whether a case has evidence in a series, and all of it needs hardware to confirm.
func (s *site) onlyProvisional(id string, column series) bool {
	found := false
	for _, result := range s.evidence.Of(id) {
		if result.Outcome.IsEvidence() && slices.Contains(column.releases, result.ROCm) {
			if !result.Provisional {
				return false
			}
			found = true
		}
	}
	return found
}

// bandCellOf gives the worst that was measured in a series, or else the worst that is documented.
func bandCellOf(answer gates.Answer, column series) bandCell {
	cell := bandCell{Series: column.Name, shows: notKnown}
	for _, evidence := range answer.Evidence {
		if !slices.Contains(column.releases, evidence.ROCm) || evidence.Verdict == gates.Unknown {
			continue
		}
		shows := usabilityOf(evidence.Verdict)
		if shows == usable && answer.CaveatsOn(evidence.ROCm) > 0 {
			shows = usableWithCaveats
		}
		cell.shows = min(cell.shows, shows)
		cell.releases = append(cell.releases, evidence.ROCm)
	}
	if cell.shows != notKnown {
		return cell
	}
	cell.documented = true
	for _, release := range column.releases {
		verdict, _ := answer.DocumentedOn(release)
		shows := usabilityOf(verdict)
		if shows < cell.shows {
			cell.shows, cell.releases = shows, nil
		}
		if shows == cell.shows && shows != notKnown {
			cell.releases = append(cell.releases, release)
		}
	}
	return cell
}

func usabilityOf(verdict gates.Verdict) usability {
	switch verdict {
	case gates.Holds:
		return usable
	case gates.Mixed:
		return partlyUsable
	case gates.Broken:
		return unusable
	}
	return notKnown
}

type featurePage struct {
	page
	Feature   *feature
	Snippets  []snippet
	Caveats   []shownCaveat
	Documents []document
	Groups    []overviewSection
}

// shownCaveat is a caveat with the pages of its case and workaround, which are nil if the site leaves them out.
type shownCaveat struct {
	gates.Caveat
	Tile         tile
	Entry, Cured *entry
}

func (s *site) writeFeatures() error {
	for _, f := range s.Features {
		p := featurePage{page: s.page(f.Page(), "matrix", f.Title), Feature: f}
		p.Documents = documentsOf(f.Documented, "")
		if f.Sound {
			p.Snippets = snippetsOf(f.Condition, f.Code)
		}
		for _, caveat := range f.AllCaveats() {
			shown := shownCaveat{Caveat: caveat, Entry: s.byID[caveat.Case], Cured: s.byID[caveat.Workaround]}
			shown.Tile = tile{Shows: caveat.Outcome, Provisional: caveat.Provisional}
			p.Caveats = append(p.Caveats, shown)
		}
		p.Groups = []overviewSection{{Title: "Core cases, which decide"}, {Title: "Corner cases"}}
		for _, e := range s.cases {
			if !f.Has(e.Case) {
				continue
			}
			line, group := overviewLine{entry: e}, &p.Groups[1]
			if slices.Contains(f.Core, e.ID) {
				group = &p.Groups[0]
			}
			for _, release := range s.Releases {
				line.Tiles = append(line.Tiles, s.releaseTile(e, release, s.on(e, release)))
			}
			group.Lines = append(group.Lines, line)
		}
		if err := s.render("feature.html", p); err != nil {
			return err
		}
	}
	return nil
}

// featuresOf returns the features that a case belongs to.
func (s *site) featuresOf(e *entry) []*feature {
	return slices.DeleteFunc(slices.Clone(s.Features), func(f *feature) bool { return !f.Has(e.Case) })
}
