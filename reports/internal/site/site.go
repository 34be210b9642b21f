// Package site renders a matrix as static files.
//
// Every grid is rendered here, so that it reads without JavaScript. The scripts
// in assets/ add the filters, the keyboard and the panel of a cell's details,
// which they load as scripts because a file:// page may fetch nothing else.
package site

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/reports/internal/outdir"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

//go:embed assets templates schema.json
var files embed.FS

// roomyReleases is the most releases whose tiles have room for a word.
const roomyReleases = 7

// site is what all pages share.
type site struct {
	hip      *results.Matrix // without CUDA
	cuda     *results.Matrix
	evidence *results.Matrix
	Releases []string
	Columns  []*release                      // in the order of Releases
	cellsOn  map[string][]*results.CellState // by release
	// Systems are those of the rows, Linux first. It is never empty.
	Systems   []results.OS
	Rows      []row
	Newest    time.Time
	Features  []*feature
	Series    []series // the columns of their bands
	cases     []*entry
	byID      map[string]*entry
	rowOf     map[results.Cell]row
	numberOf  map[results.Cell]int // its place in hip.Cells
	versions  []gates.Version
	places    view.Places
	changes   []changeGroup // newest first
	templates *template.Template
	put       outdir.Put
	// Former says that some result comes from the former virtual GPU.
	Former bool
}

// entry is a case with its results.
type entry struct {
	results.Case
	Slug   string
	Gate   gates.Gate
	Spread view.Spread
	byCell []*results.Result // by site.numberOf; nil where the case did not run
	// decides holds the functions of the features of which this is a core case.
	decides []string
}

// Page returns the path of the case's page.
func (e *entry) Page() string { return "cases/" + e.Slug + ".html" }

// Closed returns the releases that the gate leaves out although they were not seen to fail.
func (e *entry) Closed() []gates.Evidence {
	var closed []gates.Evidence
	for _, part := range e.Gate.BySystem() {
		for _, evidence := range part.Evidence {
			evidence.ROCm += when(part.OS != results.Linux, " on "+part.SystemName())
			if evidence.Closed {
				closed = append(closed, evidence)
			}
		}
	}
	return closed
}

// Notes returns those of the gate without its early warnings, which stand above them.
func (e *entry) Notes() []string {
	return slices.DeleteFunc(slices.Clone(e.Gate.Notes), func(note string) bool {
		return slices.Contains(e.Gate.EarlyWarnings, note)
	})
}

// Name returns the id without its area.
func (e *entry) Name() string { return strings.TrimPrefix(e.ID, e.Area()) }

// Generate puts every file of the site for m. Gates are derived from evidence, and the CUDA cells come from reference.
func Generate(m, evidence, reference *results.Matrix, put outdir.Put) error {
	s, err := newSite(m, evidence, reference)
	if err != nil {
		return err
	}
	s.put = put
	for _, write := range []func() error{
		s.writeAssets, s.writeOverview, s.writeFeatures, s.writeCases,
		s.writeReleases, s.writeFunctions, s.writeChanges, s.writeFeed, s.writeData,
	} {
		if err := write(); err != nil {
			return err
		}
	}
	return nil
}

// only returns the part of m that is about one runtime. A large matrix is not copied without need.
func only(m *results.Matrix, runtime results.Runtime) *results.Matrix {
	if !slices.ContainsFunc(m.Cells, func(c results.CellState) bool { return c.Runtime != runtime }) {
		return m
	}
	return m.Filter(func(string) bool { return true }, func(c results.Cell) bool { return c.Runtime == runtime })
}

func newSite(m, evidence, reference *results.Matrix) (*site, error) {
	s := &site{
		hip: only(m, results.HIP), cuda: only(reference, results.CUDA), evidence: evidence,
		Releases: m.Releases(), Newest: view.Newest(m), versions: gates.Versions(evidence),
		byID: map[string]*entry{}, rowOf: map[results.Cell]row{}, cellsOn: map[string][]*results.CellState{},
		numberOf: map[results.Cell]int{},
	}
	s.gatherRows()
	s.Former = slices.ContainsFunc(m.Results, func(r results.Result) bool { return view.FromFormerModel(&r) })
	onlyProfiles := !s.Has(physical) && !s.Has(virtual)
	for _, definition := range m.Cases {
		gate, err := gates.Derive(evidence, gates.Question{Cases: []string{definition.ID}, Profiles: onlyProfiles})
		if err != nil {
			// Only an id that gates reads as something else, such as a symbol, gets here.
			gate = gates.Gate{Follows: []string{}, Systems: []results.OS{}}
		}
		of := s.hip.Of(definition.ID)
		e := &entry{Case: definition, Slug: slugOf(definition.ID), Gate: gate}
		e.Spread, e.byCell = view.SpreadOf(of), make([]*results.Result, len(s.hip.Cells))
		for i := range of {
			if n, known := s.numberOf[of[i].Cell]; known {
				e.byCell[n] = &of[i]
			}
		}
		s.cases, s.byID[e.ID] = append(s.cases, e), e
	}
	for _, name := range s.Releases {
		s.Columns = append(s.Columns, s.releaseOf(name))
	}
	foldAway(s.Columns)
	linkNeighbours(s.Columns)
	s.gatherFeatures(gates.Question{Profiles: onlyProfiles})
	s.places = view.PlacesOf(s.hip)
	s.changes = s.groupChanges(s.hip.Changes)

	var err error
	s.templates, err = template.New("").Funcs(template.FuncMap{
		"count": text.Count, "date": view.Date, "join": strings.Join, "short": shortRelease,
	}).ParseFS(files, "templates/*.html")
	return s, err
}

func (s *site) gatherRows() {
	for _, r := range slices.Concat(view.Rows(s.hip), view.Rows(s.cuda)) {
		s.rowOf[r.Key] = rowFor(r)
		if r.Key.Runtime == results.HIP {
			s.Rows = append(s.Rows, s.rowOf[r.Key])
			s.Systems = append(s.Systems, r.Key.OS)
		}
	}
	s.Systems = slices.Compact(s.Systems) // The rows are sorted by system.
	if len(s.Systems) == 0 {
		s.Systems = []results.OS{results.Linux}
	}
	for i := range s.hip.Cells {
		cell := &s.hip.Cells[i]
		s.cellsOn[cell.ROCm] = append(s.cellsOn[cell.ROCm], cell)
		s.numberOf[cell.Cell] = i
	}
}

// resultIn returns a case's result in a cell, or nil.
func (s *site) resultIn(e *entry, cell results.Cell) *results.Result {
	if n, known := s.numberOf[cell]; known {
		return e.byCell[n]
	}
	return nil
}

// HasWindows reports whether some row is for Windows, so that pages must name the systems.
func (s *site) HasWindows() bool { return slices.Contains(s.Systems, results.Windows) }

// Dense reports whether tiles show only their shape.
func (s *site) Dense() bool { return len(s.InFold(unfolded)) > roomyReleases }

// Has reports whether some row is of a kind.
func (s *site) Has(k kind) bool {
	return slices.ContainsFunc(s.Rows, func(r row) bool { return r.Kind == k })
}

// page is what the layout needs. The data of each page embeds it.
type page struct {
	*site
	Title   string
	Section string // of the navigation
	Root    string // the way from the page to the top of the site
	Scripts []string
	path    string
}

func (s *site) page(path, section, title string) page {
	return page{site: s, Title: title, Section: section, Root: strings.Repeat("../", strings.Count(path, "/")), path: path}
}

func (p page) location() string { return p.path }

func (s *site) render(name string, data interface{ location() string }) error {
	var html bytes.Buffer
	if err := s.templates.ExecuteTemplate(&html, name, data); err != nil {
		return fmt.Errorf("%s: %w", data.location(), err)
	}
	return s.put(data.location(), []byte(text.Printable(html.String())))
}

func (s *site) writeAssets() error {
	names, err := fs.Glob(files, "assets/*")
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := s.copy(name, name); err != nil {
			return err
		}
	}
	return s.copy("schema.json", dataFolder+"schema.json")
}

func (s *site) copy(from, to string) error {
	content, err := files.ReadFile(from)
	if err != nil {
		return err
	}
	return s.put(to, content)
}
