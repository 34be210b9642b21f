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
	hip       *results.Matrix // without CUDA
	cuda      *results.Matrix
	evidence  *results.Matrix
	Releases  []string
	releases  []*release // in the order of Releases
	Rows      []row
	Newest    time.Time
	Features  []*feature
	Series    []series // the columns of their bands
	cases     []*entry
	byID      map[string]*entry
	rowOf     map[results.Cell]row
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
	cells  map[results.Cell]*results.Result
	// decides holds the functions of the features of which this is a core case.
	decides []string
}

// Page returns the path of the case's page.
func (e *entry) Page() string { return "cases/" + e.Slug + ".html" }

// Closed returns the releases that the gate leaves out although they were not seen to fail.
func (e *entry) Closed() []gates.Evidence {
	return slices.DeleteFunc(slices.Clone(e.Gate.Evidence), func(e gates.Evidence) bool { return !e.Closed })
}

// Name returns the id without its area.
func (e *entry) Name() string { return strings.TrimPrefix(e.ID, e.Area()) }

// Generate puts every file of the site for m. Gates are derived from evidence.
func Generate(m, evidence *results.Matrix, put outdir.Put) error {
	s, err := newSite(m, evidence)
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

func newSite(m, evidence *results.Matrix) (*site, error) {
	only := func(runtime results.Runtime) *results.Matrix {
		return m.Filter(func(string) bool { return true }, func(c results.Cell) bool { return c.Runtime == runtime })
	}
	s := &site{
		hip: only(results.HIP), cuda: only(results.CUDA), evidence: evidence, Releases: m.Releases(), Newest: view.Newest(m),
		byID: map[string]*entry{}, rowOf: map[results.Cell]row{}, versions: gates.Versions(evidence),
	}
	for _, r := range view.Rows(m) {
		s.rowOf[r.Key] = rowFor(r)
		if r.Key.Runtime == results.HIP {
			s.Rows = append(s.Rows, s.rowOf[r.Key])
		}
	}
	s.Former = slices.ContainsFunc(m.Results, func(r results.Result) bool { return view.FromFormerModel(&r) })
	onlyProfiles := !s.Has(physical) && !s.Has(virtual)
	for _, definition := range m.Cases {
		gate, err := gates.Derive(evidence, gates.Question{Cases: []string{definition.ID}, Profiles: onlyProfiles})
		if err != nil {
			// Only an id that gates reads as something else, such as a symbol, gets here.
			gate = gates.Gate{Follows: []string{}}
		}
		of := s.hip.Of(definition.ID)
		e := &entry{Case: definition, Slug: slugOf(definition.ID), Gate: gate}
		e.Spread, e.cells = view.SpreadOf(of), view.ByCell(of)
		s.cases, s.byID[e.ID] = append(s.cases, e), e
	}
	for _, name := range s.Releases {
		s.releases = append(s.releases, s.releaseOf(name))
	}
	s.gatherFeatures(gates.Question{Profiles: onlyProfiles})
	s.places = view.PlacesOf(s.hip)
	s.changes = s.groupChanges(s.hip.Changes)

	var err error
	s.templates, err = template.New("").Funcs(template.FuncMap{
		"count": text.Count, "date": view.Date, "join": strings.Join, "short": shortRelease,
	}).ParseFS(files, "templates/*.html")
	return s, err
}

// Dense reports whether tiles show only their shape.
func (s *site) Dense() bool { return len(s.Releases) > roomyReleases }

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
