package site

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

// release is what the cells of one release say about it.
type release struct {
	column
	Version gates.Version
	Builds  []string
	ROCr    []string // the releases of ROCr that its builds ran on
	// Refusals says where the release accepts a GPU and cannot use it.
	Refusals    []refusal
	inventories []results.Inventory
	Shares      []string // the other releases with its HIP version
	// symbols maps each exported function to whether every build exports it. It is empty if unknown.
	symbols    map[string]bool
	attributes map[results.Cell]map[string]int64 // by row
}

// refusal is the reason why nothing runs on a GPU.
type refusal struct{ GPU, Reason string }

// mayExport reports whether the release could have a function that none of its inventories lists.
func (r *release) mayExport(function string) bool {
	return !slices.ContainsFunc(r.inventories, func(inventory results.Inventory) bool {
		_, known := inventory.Exports(function)
		return known
	})
}

// Symbols counts the exported functions.
func (r *release) Symbols() int { return len(r.symbols) }

func (s *site) releaseOf(name string) *release {
	r := &release{column: s.columnOf(name), symbols: map[string]bool{}, attributes: map[results.Cell]map[string]int64{}}
	if at := slices.IndexFunc(s.versions, func(v gates.Version) bool { return v.ROCm == name }); at >= 0 {
		r.Version = s.versions[at]
	}
	for _, other := range s.versions {
		if other.HIP == r.Version.HIP && other.ROCm != name && !other.BuildUnknown && !r.Version.BuildUnknown {
			r.Shares = append(r.Shares, other.ROCm)
		}
	}
	for _, cell := range s.hip.Cells {
		if cell.ROCm != name {
			continue
		}
		if !slices.Contains(r.Builds, cell.Build) {
			r.Builds = append(r.Builds, cell.Build)
		}
		r.attributes[view.RowKey(cell.Cell)] = cell.Attributes
		if cell.ROCr != "" && !slices.Contains(r.ROCr, cell.ROCr) {
			r.ROCr = append(r.ROCr, cell.ROCr)
		}
		if reason := s.refusalIn(cell.Cell); reason != "" {
			r.Refusals = append(r.Refusals, refusal{cell.GPU + " with " + cell.Driver, reason})
		}
		same := func(in results.Inventory) bool { return slices.Equal(in.Symbols, cell.Symbols) }
		if !slices.ContainsFunc(r.inventories, same) {
			r.inventories = append(r.inventories, cell.Inventory)
		}
	}
	for _, inventory := range r.inventories {
		for _, symbol := range inventory.Symbols {
			r.symbols[symbol] = !slices.ContainsFunc(r.inventories, func(other results.Inventory) bool {
				exported, known := other.Exports(symbol)
				return known && !exported
			})
		}
	}
	return r
}

// refusalIn returns the reason why a release cannot use a GPU that it accepts, or "".
func (s *site) refusalIn(cell results.Cell) string {
	for _, e := range s.cases {
		if r := e.cells[cell]; r != nil && r.RefusedByDriver() {
			return r.Reason
		}
	}
	return ""
}

type releasesPage struct {
	page
	Measured []*release // oldest first
	All      []*release // newest first
}

type releasePage struct {
	page
	From, To     *release // From is nil for the oldest release
	Older, Newer []string
	comparison
	// Broken is set on the release's own page: what does not hold on it, whatever came before.
	Broken []move
	Own    bool
}

// comparison is what differs between two releases.
type comparison struct {
	Groups           []moveGroup
	Same, Unknown    int
	Added, Removed   []string
	ExportsKnown     bool
	AttributeChanges []attributeChange
}

type moveGroup struct {
	Title, Class string
	Moves        []move
}

// move is a case on two releases.
type move struct {
	Case     *entry
	From, To tile
	Note     string // what goes wrong
}

// Uses lists the functions whose callers the move concerns: the case's own, and those of a feature that it decides.
func (m move) Uses() string {
	return strings.Join(slices.Concat(m.Case.Functions, m.Case.decides), " ")
}

type attributeChange struct {
	Name, From, To string
	Rows           []view.Row
}

// GPUs names where the attribute changed.
func (c attributeChange) GPUs() string { return view.Labels(c.Rows) }

func (s *site) writeReleases() error {
	index := releasesPage{page: s.page("releases/index.html", "releases", "Releases"), Measured: s.releases}
	for _, version := range slices.Backward(s.versions) {
		index.All = append(index.All, s.releaseOf(version.ROCm))
	}
	if err := s.render("releases.html", index); err != nil {
		return err
	}
	if err := s.render("upgrade.html", s.page("upgrade.html", "upgrade", "Upgrade")); err != nil {
		return err
	}
	for i, to := range s.releases {
		own := releasePage{
			page: s.page("releases/"+to.Release+".html", "releases", "ROCm "+to.Release),
			To:   to, Older: s.Releases[:i], Newer: s.Releases[i+1:],
		}
		for _, from := range s.releases[:i] {
			own.From, own.comparison = from, s.compare(from, to)
			pair := own
			pair.page = s.page("releases/"+from.Release+"-to-"+to.Release+".html", "releases", "From ROCm "+from.Release+" to "+to.Release)
			if err := s.render("release.html", pair); err != nil {
				return err
			}
		}
		own.Own, own.Broken = true, s.brokenOn(to.Release)
		if err := s.render("release.html", own); err != nil {
			return err
		}
	}
	return nil
}

func (s *site) releaseTile(e *entry, release string, all []*results.Result) tile {
	return s.tileOf("../"+e.Page()+"#"+release, all...)
}

func firstSymptom(all []*results.Result) string {
	const longest = 160
	for _, r := range all {
		if r.Outcome.IsEvidence() && r.Outcome != results.Pass {
			return view.Shorten(besideTile(r), longest)
		}
	}
	return ""
}

func (s *site) brokenOn(release string) []move {
	var moves []move
	for _, e := range s.cases {
		if t := s.releaseTile(e, release, s.on(e, release)); t.Shows == mixed || t.Shows.IsEvidence() && t.Shows != results.Pass {
			moves = append(moves, move{Case: e, To: t, Note: firstSymptom(s.on(e, release))})
		}
	}
	return moves
}

func (s *site) compare(from, to *release) comparison {
	c := comparison{
		Groups:       []moveGroup{{"Stops holding", "bad", nil}, {"Starts holding", "good", nil}, {"Fails in another way", "other", nil}},
		ExportsKnown: from.Symbols() > 0 && to.Symbols() > 0, AttributeChanges: s.compareAttributes(from, to),
	}
	for _, e := range s.cases {
		before, after := s.comparable(e, from.Release, to.Release)
		group := -1
		for i := range before {
			if before[i].SameAs(after[i].Finding) {
				continue
			}
			// The worst that happens on any GPU decides: an index into Groups.
			verdict := slices.Index([]bool{before[i].Outcome == results.Pass, after[i].Outcome == results.Pass, true}, true)
			if group < 0 || verdict < group {
				group = verdict
			}
		}
		switch {
		case len(before) == 0:
			c.Unknown++
		case group < 0:
			c.Same++
		default:
			m := move{Case: e, From: s.releaseTile(e, from.Release, before), To: s.releaseTile(e, to.Release, after)}
			m.Note = cmp.Or(firstSymptom(after), "on "+from.Release+", "+firstSymptom(before))
			c.Groups[group].Moves = append(c.Groups[group].Moves, m)
		}
	}
	if c.ExportsKnown {
		c.Added, c.Removed = lacking(to, from), lacking(from, to)
	}
	return c
}

// comparable pairs a case's evidence on two releases by GPU, driver and
// variant. Each build is paired with itself if it can be, and otherwise with
// another. Fault profiles are left out: they measure no release.
func (s *site) comparable(e *entry, from, to string) (before, after []*results.Result) {
	older := slices.DeleteFunc(s.on(e, from), func(r *results.Result) bool { return !r.Outcome.IsEvidence() || r.Profiled() })
	for _, r := range s.on(e, to) {
		var match *results.Result
		for _, old := range older {
			if old.GPU == r.GPU && old.Driver == r.Driver && old.Variant == r.Variant && (match == nil || old.Build == r.Build) {
				match = old
			}
		}
		if match != nil && r.Outcome.IsEvidence() {
			before, after = append(before, match), append(after, r)
		}
	}
	return before, after
}

// lacking returns the functions of one release that another is known to lack.
func lacking(one, another *release) []string {
	var names []string
	for name := range one.symbols {
		if _, exported := another.symbols[name]; !exported && !another.mayExport(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (s *site) compareAttributes(from, to *release) []attributeChange {
	var changes []attributeChange
	for _, r := range s.Rows {
		before, after := from.attributes[r.Key], to.attributes[r.Key]
		for _, name := range slices.Sorted(maps.Keys(after)) {
			if old, known := before[name]; known && old != after[name] {
				change := attributeChange{Name: name, From: strconv.FormatInt(old, 10), To: strconv.FormatInt(after[name], 10)}
				at := slices.IndexFunc(changes, func(c attributeChange) bool { return c.Name == name && c.From == change.From && c.To == change.To })
				if at < 0 {
					at, changes = len(changes), append(changes, change)
				}
				changes[at].Rows = append(changes[at].Rows, r.Row)
			}
		}
	}
	return changes
}
