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
	Uses  []string
	Bands []band
}

// band is a feature on each series of one system.
type band struct {
	OS    results.OS
	Label string
	Cells []bandCell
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
	versions := slices.Clone(s.versions)
	if s.HasWindows() {
		versions = append(versions, gates.VersionsOn(results.Windows, s.evidence)...)
		slices.SortFunc(versions, func(a, b gates.Version) int { return results.CompareReleases(a.ROCm, b.ROCm) })
	}
	for _, version := range versions {
		release, err := results.ParseRelease(version.ROCm)
		if err != nil || results.CompareReleases(version.ROCm, oldestInBand) < 0 && !version.Measured {
			continue
		}
		name := fmt.Sprintf("%d.%d", release.Major, release.Minor)
		if len(all) == 0 || all[len(all)-1].Name != name {
			all = append(all, series{Name: name})
		}
		last := &all[len(all)-1]
		last.releases = appendNew(last.releases, version.ROCm)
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
		for _, system := range s.Systems {
			f.Bands = append(f.Bands, s.bandOf(answered, system))
		}
		for _, id := range f.Core {
			s.byID[id].decides = append(s.byID[id].decides, f.Uses...)
		}
		s.Features = append(s.Features, f)
	}
}

func (s *site) bandOf(f features.Answered, system results.OS) band {
	var answer gates.Answer // It knows nothing, unless the system has results.
	b := band{OS: system, Label: system.Title()}
	for _, part := range f.BySystem() {
		if part.OS == system {
			answer = part
			b.Label = part.SystemName()
		}
	}
	for _, column := range s.Series {
		b.Cells = append(b.Cells, bandCellOf(answer, column))
	}
	for _, id := range f.Core {
		for i, doubtful := range s.onlyProvisional(id, system) {
			b.Cells[i].provisional = b.Cells[i].provisional || doubtful && b.Cells[i].shows != notKnown
		}
	}
	return b
}

// onlyProvisional reports for each series whether a case has evidence there, and all of it needs hardware to confirm.
func (s *site) onlyProvisional(id string, system results.OS) []bool {
	doubtful, firm := map[string]bool{}, map[string]bool{}
	for _, result := range s.evidence.Of(id) {
		if result.Outcome.IsEvidence() && result.OS == system {
			doubtful[result.ROCm] = doubtful[result.ROCm] || result.Provisional
			firm[result.ROCm] = firm[result.ROCm] || !result.Provisional
		}
	}
	var all []bool
	for _, column := range s.Series {
		has := func(kind map[string]bool) bool {
			return slices.ContainsFunc(column.releases, func(release string) bool { return kind[release] })
		}
		all = append(all, has(doubtful) && !has(firm))
	}
	return all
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
			for _, column := range s.Columns {
				t := s.releaseTile(e, column.Release, s.on(e, column.Release))
				line.Cells = append(line.Cells, gridCell{Tile: t, Fold: column.Fold})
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
