package site

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

// release is what the cells of one release say about it.
type release struct {
	column
	Builds []string
	// HIPVersions are those that its libraries gave, and Checksums those of the archives that they came from.
	HIPVersions, Checksums []string
	ROCr                   []string // the releases of ROCr that its builds ran on
	// Refusals says where the release accepts a GPU and cannot use it.
	Refusals    []refusal
	inventories []results.Inventory
	// systems names those that it ran on. Wine is one of its own, so that it folds away no release of Windows.
	systems []string
	// At is its place among the releases.
	At int
	// older and newer are its neighbours, oldest first; see linkNeighbours.
	older, newer []*release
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
	for _, cell := range s.cellsOn[name] {
		r.Builds = appendNew(r.Builds, cell.Build)
		r.ROCr = appendNew(r.ROCr, cell.ROCr)
		r.Checksums = appendNew(r.Checksums, cell.SHA256)
		if cell.HIPVersion > 0 && cell.Driver != results.DriverWine {
			r.HIPVersions = appendNew(r.HIPVersions, strconv.Itoa(cell.HIPVersion)+when(cell.OS != results.Linux, " on Windows"))
		}
		r.systems = appendNew(r.systems, cmp.Or(when(cell.Driver == results.DriverWine, "wine"), cell.OS.String()))
		r.attributes[view.RowKey(cell.Cell)] = cell.Attributes
		if reason := s.refusalIn(cell.Cell); reason != "" {
			r.Refusals = append(r.Refusals, refusal{cell.GPU + " with " + cell.Driver, reason})
		}
		same := func(in results.Inventory) bool { return slices.Equal(in.Symbols, cell.Symbols) }
		// The systems export different functions, which is no change from one release to the next.
		if cell.OS == s.Systems[0] && cell.Driver != results.DriverWine && !slices.ContainsFunc(r.inventories, same) {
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
		if r := s.resultIn(e, cell); r != nil && r.RefusedByDriver() {
			return r.Reason
		}
	}
	return ""
}

type releasesPage struct {
	page
	Tables []versionTable
}

// versionTable relates the releases for one system to their HIP versions, newest first.
type versionTable struct {
	OS    results.OS
	Lines []versionLine
}

type versionLine struct {
	gates.Version
	Builds, ROCr []string
	Shares       []string // the other releases with its HIP version
}

type releasePage struct {
	page
	From, To *release // From is nil for the oldest release
	// Older and Newer are the neighbours with which To has a page.
	Older, Newer []*release
	comparison
	// Broken is set on the release's own page: what does not hold on it, whatever came before.
	Broken []move
	Own    bool
}

func (s *site) writeReleases() error {
	index := releasesPage{page: s.page("releases/index.html", "releases", "Releases")}
	for _, system := range s.Systems {
		index.Tables = append(index.Tables, s.versionTableOf(system))
	}
	err := cmp.Or(
		s.render("releases.html", index),
		s.render("upgrade.html", s.page("upgrade.html", "upgrade", "Upgrade")),
		s.writeComparer())
	for _, to := range s.Columns {
		err = cmp.Or(err, s.writeRelease(to))
	}
	return err
}

// writeRelease writes a release's own page, and one for the move from each older neighbour.
func (s *site) writeRelease(to *release) error {
	own := releasePage{
		page: s.page("releases/"+to.Release+".html", "releases", "ROCm "+to.Release),
		To:   to, Older: to.older, Newer: to.newer,
	}
	// The neighbour that tells most comes last, and its comparison stays on the release's own page.
	for _, from := range slices.Backward(to.older) {
		own.From, own.comparison = from, s.compare(from, to)
		pair := own
		title := "From ROCm " + from.Release + " to " + to.Release
		pair.page = s.page("releases/"+from.Release+"-to-"+to.Release+".html", "releases", title)
		if err := s.render("release.html", pair); err != nil {
			return err
		}
	}
	own.Own, own.Broken = true, s.brokenOn(to.Release)
	return s.render("release.html", own)
}

func (s *site) versionTableOf(system results.OS) versionTable {
	table := versionTable{OS: system}
	versions := gates.VersionsOn(system, s.evidence)
	for _, version := range slices.Backward(versions) {
		line := versionLine{Version: version}
		for _, cell := range s.cellsOn[version.ROCm] {
			if cell.OS == system && cell.Driver != results.DriverWine {
				line.Builds, line.ROCr = appendNew(line.Builds, cell.Build), appendNew(line.ROCr, cell.ROCr)
			}
		}
		for _, other := range versions {
			if other.HIP == version.HIP && other.ROCm != version.ROCm && !other.BuildUnknown && !version.BuildUnknown {
				line.Shares = append(line.Shares, other.ROCm)
			}
		}
		table.Lines = append(table.Lines, line)
	}
	return table
}

// appendNew adds a word to a list, unless it is empty or there already.
func appendNew(words []string, word string) []string {
	if word == "" || slices.Contains(words, word) {
		return words
	}
	return append(words, word)
}
