package gates

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/store/rerun"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// Question asks where some cases all pass.
type Question struct {
	// Cases holds case ids, and functions or names in headers as "symbol:NAME".
	Cases []string
	// Profiles makes virtual GPUs under a profile count. Set it if they were selected explicitly.
	Profiles bool
	// Variant is the environment asked about; empty for the plain one. Only passes in
	// it open the gate. Failures close it in whatever variant the matrix has them.
	Variant string
	// Releases, if any, are the X.Y.Z releases on which the gate may open. Failures on others still close it.
	Releases []string
	// Documented lets documented changes decide the releases that were not measured.
	Documented bool

	// closeMixed keeps a gate sound, and false there, if a release depends on the arch or the driver.
	closeMixed bool
	// system and prereleases choose the results that are weighed together: those of
	// one operating system, and either those of its releases or those of its prereleases.
	system      results.OS
	prereleases bool
}

// covers reports whether the results of a cell are among those that the question weighs.
func (q Question) covers(cell *results.Cell) bool {
	return cell.Runtime == results.HIP && cell.OS == q.system && results.IsPrerelease(cell.ROCm) == q.prereleases
}

// Verdict is what the evidence says of one release.
type Verdict string

// The verdicts.
const (
	Holds   Verdict = "holds"   // every case passes
	Broken  Verdict = "broken"  // some case does not
	Mixed   Verdict = "mixed"   // that depends on the arch or the driver
	Unknown Verdict = "unknown" // no case fails, and some case has no evidence
)

// Evidence is what was measured on one release.
type Evidence struct {
	ROCm    string  `json:"rocm"`
	Verdict Verdict `json:"verdict"`
	// Detail names the failure, or the cases that lack evidence.
	Detail string `json:"detail,omitempty"`
	// Virtual says that no physical GPU backs the verdict, and Provisional that one is needed to confirm it.
	Virtual     bool `json:"virtual"`
	Provisional bool `json:"provisional"`
	// Closed marks an unknown release that the gate leaves out as if it had failed: it was tried and gave an
	// error, or it failed before an edit made the case skip.
	Closed bool `json:"closed,omitempty"`
}

// Interval is a stretch of HIP versions on which a gate is true. Both ends are measured passes,
// unless the question asked for the documented gate.
type Interval struct {
	From Version `json:"from"`
	To   Version `json:"to"`
	// Onward extends the interval past To, since nothing newer was seen to fail.
	Onward bool `json:"onward"`
}

// Gate is the answer to a [Question].
type Gate struct {
	Cases []string `json:"cases"`
	// OS is the system of Evidence, Prereleases, Intervals, Assumed and Open. It is Linux, unless only Windows has
	// evidence. If both have, Windows holds that system's own gate, and the condition is right for both.
	OS      results.OS `json:"os"`
	Windows *Gate      `json:"windows,omitempty"`
	// Systems lists those on which some release has a verdict. It is never nil.
	Systems []results.OS `json:"systems"`
	// Sound says that a condition on the HIP version separates the passes from the failures, on some system.
	Sound bool `json:"sound"`
	// Follows lists what the difference follows, out of "rocm", "arch", "driver" and "os". It is never nil.
	Follows []string `json:"follows"`
	// Confounded lists the groups of those that the data cannot tell apart.
	Confounded [][]string `json:"confounded,omitempty"`
	// Virtual and Provisional are set if they are for any of Evidence.
	Virtual     bool       `json:"virtual"`
	Provisional bool       `json:"provisional"`
	Evidence    []Evidence `json:"evidence"` // oldest first
	// Prereleases holds the evidence about nightlies and release candidates, oldest first. It decides nothing.
	// EarlyWarnings are those of Notes which say that the newest of them breaks the gate. Neither is ever nil.
	Prereleases   []Evidence `json:"prereleases"`
	EarlyWarnings []string   `json:"early_warnings"`
	// Intervals is empty unless the gate is sound on OS.
	Intervals []Interval `json:"intervals"`
	// Assumed lists the known releases on which the gate is true without a measured pass.
	Assumed []string `json:"assumed"`
	// Open lists the known releases without evidence between a pass and a failure, or a closed release,
	// that the gate does not admit.
	Open []string `json:"open"`
	// Settle is the command that would measure the open releases.
	Settle string `json:"settle,omitempty"`
	// Workarounds are the tested ways around the failures, and Notes what else a reader should know, a sentence each.
	Workarounds []string `json:"workarounds"`
	Notes       []string `json:"notes"`
	// Documented lists the documented changes of the cases, oldest first. It is never nil.
	Documented []DocumentedChange `json:"documented"`

	subjects []subject
	versions []Version
	line     numberLine
	curable  bool // some case fails, and each that does has a workaround
	// measuredLine is line without the documents. It is nil unless they were added.
	measuredLine *numberLine
	// ownFollows is Follows as the results of OS alone give it.
	ownFollows []string
	// wine says that what is known about Windows comes from Wine alone.
	wine bool
}

// Derive answers a question from a matrix. Narrow the matrix with
// [results.Matrix.Filter] to ask about some GPUs only. It fails only if the
// matrix does not know a case or function; a gate may still be unsound.
func Derive(m *results.Matrix, q Question) (Gate, error) {
	q.system = results.Linux
	linux, err := deriveOn(m, q)
	if err != nil || !hasWindows(m) {
		return linux, err
	}
	q.system = results.Windows
	windows, err := deriveOn(m, q)
	return joinSystems(linux, windows), err
}

func hasWindows(m *results.Matrix) bool {
	return slices.ContainsFunc(m.Cells, func(cell results.CellState) bool { return cell.OS == results.Windows })
}

// deriveOn answers for the question's system alone.
func deriveOn(m *results.Matrix, q Question) (Gate, error) {
	g, err := gather(m, q)
	if err != nil {
		return Gate{}, err
	}
	g.versions = VersionsOn(q.system, m)
	g.Systems = g.ownSystems()
	g.wine = q.system == results.Windows && g.onlyUnderWine(m)
	g.Follows, g.Confounded = follows(g.subjects)
	g.ownFollows = g.Follows
	g.line = g.plot(m, q)
	g.readDocuments(q)
	if intervals := g.line.intervals(exactly); len(intervals) > 0 && (q.closeMixed || len(g.with(Mixed)) == 0) {
		g.Sound, g.Intervals = true, intervals
		g.listUntested()
	}
	g.offerWorkarounds(m)
	err = g.readPrereleases(m, q)
	g.Notes = append(g.notes(), slices.Concat(g.documentedWarnings(), g.EarlyWarnings)...)
	return g, err
}

// gather returns a gate that has only its subjects and the evidence about them.
func gather(m *results.Matrix, q Question) (Gate, error) {
	if len(q.Cases) == 0 {
		return Gate{}, errors.New("a gate needs a case")
	}
	g := Gate{OS: q.system, Evidence: []Evidence{}, Intervals: []Interval{}, Assumed: []string{}, Open: []string{}}
	measured := map[string]bool{}
	for _, name := range q.Cases {
		if slices.Contains(g.Cases, name) {
			continue
		}
		s, err := weighSubject(m, name, q)
		if err != nil {
			return Gate{}, err
		}
		g.Cases, g.subjects = append(g.Cases, name), append(g.subjects, s)
		for release := range s.rulings {
			measured[release] = true
		}
		for release := range s.silent {
			measured[release] = measured[release] || len(s.troubles(release)) > 0
		}
	}
	maps.DeleteFunc(measured, func(_ string, counts bool) bool { return !counts })
	for _, release := range slices.SortedFunc(maps.Keys(measured), results.CompareReleases) {
		evidence := g.weigh(release)
		asked := len(q.Releases) == 0 || slices.Contains(q.Releases, release)
		switch {
		case !asked && evidence.Verdict == Mixed:
			evidence.Verdict = Broken
		case !asked && evidence.Verdict != Broken && !evidence.Closed:
			continue
		}
		g.Evidence = append(g.Evidence, evidence)
		g.Virtual, g.Provisional = g.Virtual || evidence.Virtual, g.Provisional || evidence.Provisional
	}
	return g, nil
}

// weigh joins the subjects' rulings on one release. The worst verdict decides.
func (g Gate) weigh(release string) Evidence {
	evidence := Evidence{ROCm: release}
	var deciding []subject
	for _, evidence.Verdict = range []Verdict{Broken, Mixed, Unknown, Holds} {
		for _, s := range g.subjects {
			if s.rulings[release].verdict() == evidence.Verdict {
				deciding = append(deciding, s)
			}
		}
		if len(deciding) > 0 {
			break
		}
	}
	evidence.Detail = g.detail(evidence, deciding)
	if evidence.Verdict == Unknown {
		evidence.Closed = g.troubledOn(release)
		return evidence
	}
	for _, s := range deciding {
		for _, agreeing := range [][]*results.Result{s.rulings[release].passes, s.rulings[release].failures} {
			virtual, provisional := basisOf(agreeing)
			evidence.Virtual, evidence.Provisional = evidence.Virtual || virtual, evidence.Provisional || provisional
		}
	}
	return evidence
}

// with returns the releases that have one of the verdicts.
func (g Gate) with(verdicts ...Verdict) []string {
	var releases []string
	for _, evidence := range g.Evidence {
		if slices.Contains(verdicts, evidence.Verdict) {
			releases = append(releases, evidence.ROCm)
		}
	}
	return releases
}

// Admits reports whether the gate is true on a release of its OS, whichever build number it turns out to have.
func (g Gate) Admits(v Version) bool {
	least, greatest := v.Range()
	return slices.ContainsFunc(g.Intervals, func(in Interval) bool {
		return in.From.HIP <= least && (in.Onward || greatest <= in.To.HIP)
	})
}

// listUntested fills in Assumed, Open and Settle.
func (g *Gate) listUntested() {
	decided := g.with(Holds, Broken, Mixed)
	gaps := boundariesOf(slices.DeleteFunc(slices.Clone(g.Evidence), Evidence.unmeasured))
	gaps = append(gaps, boundariesOf(decidedOf(g.Evidence))...)
	for _, version := range g.versions {
		switch {
		case slices.Contains(decided, version.ROCm):
		case g.Admits(version):
			g.Assumed = append(g.Assumed, version.ROCm)
		case slices.ContainsFunc(gaps, func(b Boundary) bool { return b.Spans(version.ROCm) }):
			g.Open = append(g.Open, version.ROCm)
		}
	}
	if len(g.Open) > 0 {
		g.Settle = g.settle()
	}
}

// settle returns the command that bisects the subjects. Its flags judge every file alike, so each set of rules needs its own.
func (g Gate) settle() string {
	// A command is made of its start, the arguments that name its subjects, and its end.
	type frame struct{ start, end string }
	var frames []frame
	arguments := map[frame]string{}
	for _, s := range g.subjects {
		argument, f := " "+text.Word(s.ID), frame{end: g.devicesFlag()}
		switch {
		case !selection.Tried(s.ID):
		case rerun.IsExec(s.Case):
			argument, f.end = " --case"+argument, rerun.ExecArguments(s.Case, f.end)
		case rerun.IsTest(s.Case):
			argument, f = " --case"+argument, frame{" " + rerun.File(s.Case), rerun.Rules(s.Case) + f.end}
		default:
			argument, f.end = " "+rerun.File(s.Case), rerun.Rules(s.Case)+f.end
		}
		if arguments[f] == "" {
			frames = append(frames, f)
		}
		arguments[f] += argument
	}
	var commands []string
	for _, f := range frames {
		commands = append(commands, "hipmatrix bisect"+f.start+arguments[f]+f.end)
	}
	return strings.Join(commands, "; ")
}
