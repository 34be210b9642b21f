// Package audit finds the HIP and ROCm version conditions in source trees, says
// on which releases each is true, and reports those that are wrong or stale.
// docs/audit.md lists the forms that it reads and the findings that it makes.
package audit

import (
	"context"
	"fmt"
	"slices"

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

// The kinds. The last three need results.
const (
	NeverTrue     Kind = "never-true"       // the condition or a clause of it cannot be true
	NeverMatters  Kind = "never-matters"    // a clause cannot change the outcome
	Dead          Kind = "dead"             // one of those two, from Params.Oldest on
	WrongEncoding Kind = "wrong-encoding"   // a number is not in its variable's encoding
	Missing       Kind = "missing-function" // guarded code calls a function that a release lacks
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

// Condition is one version condition in a file.
type Condition struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"condition"` // on one line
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
	releases  []release
	supported []release // from Oldest on
	gates     map[string]func() (*gates.Gate, error)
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
	for _, path := range files {
		if err := ctx.Err(); err != nil {
			return Report{}, err
		}
		report.Files++
		report.Conditions = append(report.Conditions, a.file(path)...)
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

func (a *auditor) file(path string) []Condition {
	text, err := textfile.Read(path, maxFileSize)
	if err == nil && !source.MayHaveSites(text) {
		return nil
	}
	dialect, known := source.DialectOf(path)
	if err == nil && !known {
		err = errUnknownLanguage
	}
	if err != nil {
		return []Condition{{File: path, Line: 1, TrueOn: []string{}, Findings: []Finding{}, Unparsed: err.Error()}}
	}
	var conditions []Condition
	for _, site := range source.Find(dialect, text) {
		c := a.examine(site, dialect)
		c.File = path
		conditions = append(conditions, c)
	}
	return conditions
}

func (a *auditor) examine(site *source.Site, dialect lex.Dialect) Condition {
	c := Condition{Line: site.Line, Text: site.Text, TrueOn: []string{}, Findings: []Finding{}}
	if site.Err != nil {
		c.Unparsed = site.Err.Error()
		return c
	}
	for _, r := range a.releases {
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
		a.checkResults(site, dialect, &c)
	}
	return c
}
