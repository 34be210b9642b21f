// Package audit finds the HIP and ROCm version conditions in source trees, says
// on which releases each is true, and reports those that are wrong or stale.
// docs/audit.md lists the forms that it reads and the findings that it makes.
package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/internal/condition"
	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
	"github.com/hipmatrix/hipmatrix/gates/internal/source"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/text/textfile"
	"github.com/hipmatrix/hipmatrix/results"
)

// Params says what to audit.
type Params struct {
	// Paths are files, and folders to search.
	Paths []string
	// Oldest, if set, is the oldest release that the project supports, as X.Y or X.Y.Z.
	Oldest string
	// Matrix, if set, holds results against which the conditions are checked too.
	Matrix *results.Matrix
	// Profiles is as in [gates.Question].
	Profiles bool
}

// Kind is the class of a [Finding].
type Kind string

// The kinds. The last four need results.
const (
	NeverTrue     Kind = "never-true"       // the condition or a clause of it cannot be true
	NeverMatters  Kind = "never-matters"    // a clause cannot change the outcome
	Dead          Kind = "dead"             // one of those two, from Params.Oldest on
	WrongEncoding Kind = "wrong-encoding"   // a number is not in its variable's encoding
	Missing       Kind = "missing-function" // code uses a function that a release lacks
	MissingName   Kind = "missing-name"     // it uses an enumerator, macro, type or field that a release lacks
	Broken        Kind = "broken"           // guarded code relies on a behaviour that a release breaks
	Stale         Kind = "stale-workaround" // a workaround is kept for releases that do not need it
)

// Finding is something wrong with a condition.
type Finding struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
	// Replacement is a whole condition to write instead. It is empty if none
	// would be right, and Message then says what to do.
	Replacement string `json:"replacement"`
}

// Condition is one version condition in a file, or a place that lacks one.
type Condition struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"condition"` // on one line
	// Unguarded is set in place of Text. It is a name of HIP that is used without the condition that it needs.
	Unguarded string `json:"unguarded,omitempty"`
	// TrueOn lists the known releases on which the condition is true, given that
	// its clauses about other things let the version decide. It is never nil.
	TrueOn []string `json:"true_on"`
	// MaybeOn lists those on which that depends on a build number that is not known.
	MaybeOn  []string  `json:"maybe_on,omitempty"`
	Findings []Finding `json:"findings"` // never nil
	// Notes are worth a look, and are not findings.
	Notes []string `json:"notes,omitempty"`
	// Unparsed says why the condition, or its whole file, was not understood. Nothing else is known then.
	Unparsed string `json:"unparsed,omitempty"`
}

// Report is the outcome of an audit.
type Report struct {
	Files      int         // how many source files were read
	Releases   []string    // the known releases, oldest first
	Conditions []Condition // in the order of the paths, then by file and line; never nil
}

// Findings counts the findings.
func (r Report) Findings() int {
	count := 0
	for _, c := range r.Conditions {
		count += len(c.Findings)
	}
	return count
}

// release is a known release, with the worlds at both ends of what is known about it.
type release struct {
	gates.Version
	least, greatest condition.World
}

type auditor struct {
	Params
	// system is the one whose releases and results count. systems holds an auditor for each that was measured.
	system    results.OS
	systems   []*auditor
	releases  []release
	supported []release // from Oldest on
	gates     map[string]func() (*gates.Gate, error)
	// exported holds the functions of all measured releases, and projectNames what the project defines for itself.
	exported, projectNames map[string]bool
	// mentioned holds the names of HIP in the file at hand.
	mentioned map[string]bool
}

// Run audits the paths.
func Run(ctx context.Context, p Params) (Report, error) {
	a := &auditor{Params: p, gates: map[string]func() (*gates.Gate, error){}}
	report := Report{Conditions: []Condition{}}
	for _, version := range gates.Versions(p.Matrix) {
		a.releases, report.Releases = append(a.releases, newRelease(version)), append(report.Releases, version.ROCm)
	}
	a.supported = a.releases
	if p.Oldest != "" {
		matches, err := selection.Releases([]string{p.Oldest}, report.Releases)
		if err != nil {
			return Report{}, fmt.Errorf("the oldest release: %w", err)
		}
		a.supported = a.releases[slices.Index(report.Releases, matches[0]):]
	}
	files, err := sourceFiles(p.Paths)
	if err != nil {
		return Report{}, err
	}
	// All files are read first, since one may define a stand-in for a name that another uses.
	var read []file
	for _, path := range files {
		if err := ctx.Err(); err != nil {
			return Report{}, err
		}
		read = append(read, a.read(path))
	}
	a.learnNames(read)
	if a.Matrix != nil {
		a.systems = a.measuredSystems()
		for _, own := range a.systems {
			own.systems = a.systems
		}
	}
	for _, f := range read {
		if err := ctx.Err(); err != nil {
			return Report{}, err
		}
		report.Files++
		report.Conditions = append(report.Conditions, a.check(f)...)
	}
	return report, nil
}

func newRelease(version gates.Version) release {
	const leastBuild = 10_000 // every build number so far has five digits
	number, _ := results.ParseRelease(version.ROCm)
	world := func(hip gates.HIPVersion, floor int) condition.World {
		return condition.World{
			HIP:  condition.Triple{int64(hip.Major()), int64(hip.Minor()), int64(max(hip.Build(), floor))},
			ROCm: condition.Triple{int64(number.Major), int64(number.Minor), int64(number.Patch)},
		}
	}
	least, greatest := version.Range()
	if version.BuildUnknown {
		return release{version, world(least, leastBuild), world(greatest, 0)}
	}
	return release{version, world(least, 0), world(greatest, 0)}
}

// outcomes reports whether a condition can be true, and whether it can be false, on the release.
func (r release) outcomes(root *condition.Node) (canHold, canFail bool) {
	worlds := []condition.World{r.least}
	if r.BuildUnknown {
		worlds = append(worlds, r.greatest)
		for _, build := range nearLiterals(root, maxBuild, func(n int64) []int64 { return []int64{n % (maxBuild + 1)} }) {
			if world := r.least; r.least.HIP[2] < build {
				world.HIP[2] = build
				worlds = append(worlds, world)
			}
		}
	}
	for _, world := range worlds {
		holds := root.Holds(world)
		canHold, canFail = canHold || holds, canFail || !holds
	}
	return canHold, canFail
}

// file is a source file that has been read, or why it could not be.
type file struct {
	source.File
	path    string
	dialect lex.Dialect
	err     error
}

func (a *auditor) read(path string) file {
	text, err := textfile.Read(path, maxFileSize)
	dialect, known := source.DialectOf(path)
	f := file{path: path, dialect: dialect, err: err}
	mayUseHIP := a.Matrix != nil && dialect == lex.C && (strings.Contains(text, "hip") || strings.Contains(text, "HIP"))
	switch {
	case err != nil || !mayUseHIP && !source.MayHaveSites(text):
	case !known:
		f.err = errUnknownLanguage
	default:
		f.File = source.Read(dialect, text)
	}
	return f
}

// check returns the conditions of a file, and the places that lack one, by line.
func (a *auditor) check(f file) []Condition {
	if f.err != nil {
		return []Condition{{File: f.path, Line: 1, TrueOn: []string{}, Findings: []Finding{}, Unparsed: f.err.Error()}}
	}
	a.mentioned = namesIn(f.File)
	conditions := a.unguarded(f.Unguarded)
	for _, site := range f.Sites {
		if site.Restated {
			conditions = append(conditions, restated(a.examine(site, lex.C)))
		} else {
			conditions = append(conditions, a.examine(site, f.dialect))
		}
	}
	for i := range conditions {
		conditions[i].File = f.path
	}
	slices.SortStableFunc(conditions, func(c, d Condition) int { return c.Line - d.Line })
	return conditions
}

// restated moves the replacements for a condition of a shell or make into the messages, as they are in C's notation.
func restated(c Condition) Condition {
	for i, finding := range c.Findings {
		if finding.Replacement != "" {
			c.Findings[i].Message += "; in C's notation, write `" + finding.Replacement + "`"
			c.Findings[i].Replacement = ""
		}
	}
	return c
}

func (a *auditor) examine(site *source.Site, dialect lex.Dialect) Condition {
	c := Condition{Line: site.Line, Text: site.Text, TrueOn: []string{}, Findings: []Finding{}}
	if site.Err != nil {
		c.Unparsed = site.Err.Error()
		return c
	}
	for _, r := range a.listedReleases(site.Root) {
		switch canHold, canFail := r.outcomes(site.Root); {
		case canHold && canFail:
			c.MaybeOn = append(c.MaybeOn, r.ROCm)
		case canHold:
			c.TrueOn = append(c.TrueOn, r.ROCm)
		}
	}
	if site.Ignored {
		return c
	}
	// A number in the wrong encoding makes the logic around it look wrong too, and is the cause.
	if c.Findings = append(c.Findings, a.encodings(site)...); len(c.Findings) == 0 {
		a.checkLogic(site, &c)
	}
	switch {
	case a.Matrix == nil && len(site.Cases) > 0:
		c.Notes = append(c.Notes, "not checked against its cases: there are no results")
	case a.Matrix != nil:
		a.checkSystems(site, dialect, &c)
	}
	return c
}
