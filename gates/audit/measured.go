package audit

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/internal/condition"
	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
	"github.com/hipmatrix/hipmatrix/gates/internal/source"
	"github.com/hipmatrix/hipmatrix/results"
)

// side is one value of a condition, with the code that it selects.
type side struct {
	*auditor
	site    *source.Site
	dialect lex.Dialect
	when    bool
	// documented says that the gate which is suggested follows the documents.
	documented bool
}

func (s side) opposite() side {
	s.when = !s.when
	return s
}

func (a *auditor) checkResults(site *source.Site, dialect lex.Dialect, c *Condition) {
	if len(site.Cases) > 0 {
		a.checkTie(site, dialect, c)
	}
	for _, branch := range []*source.Branch{site.Then, site.Else} {
		if branch == nil {
			continue
		}
		s := side{auditor: a, site: site, dialect: dialect, when: branch.When}
		s.checkNames(branch, c)
		if len(site.Cases) == 0 {
			s.checkCalls(c)
		}
	}
}

// gate derives a gate once, and returns its part for the auditor's system.
func (a *auditor) gate(cases ...string) (*gates.Gate, error) {
	key := strings.Join(cases, " ")
	if a.gates[key] == nil {
		a.gates[key] = sync.OnceValues(func() (*gates.Gate, error) {
			gate, err := gates.Derive(a.Matrix, gates.Question{Cases: cases, Profiles: a.Profiles})
			return &gate, err
		})
	}
	whole, err := a.gates[key]()
	return new(whole.On(a.system)), err
}

// release returns a release of the matrix.
func (a *auditor) release(name string) release {
	return a.releases[max(0, slices.IndexFunc(a.releases, func(r release) bool { return r.ROCm == name }))]
}

// checkCalls guesses what an untied condition is for from the functions that only
// this side calls. Cases probe corners that the code may never reach, so only two
// patterns are findings, and other failures are notes.
func (s side) checkCalls(c *Condition) {
	own, other := s.site.Then, s.site.Else
	if !s.when {
		own, other = other, own
	}
	// Only a side that starts at some release can be there to enable a function.
	if s.selects(s.releases[0]) {
		return
	}
	var related, fatal, failing, covered []string
	exclusive := s.onlyIn(own, other)
	for _, definition := range s.Matrix.Cases {
		if !s.concerns(definition, exclusive) {
			continue
		}
		gate, _ := s.gate(definition.ID) // the matrix knows its own cases
		related, covered = append(related, definition.ID), append(covered, definition.Functions...)
		switch broken := s.meets(gate, gates.Broken, gates.Mixed); {
		case s.opensOnFatal(gate):
			fatal = append(fatal, definition.ID)
		case len(broken) > 0:
			failing = append(failing, definition.ID)
		}
	}
	if gate, err := s.gate(fatal...); err == nil {
		functions := slices.DeleteFunc(slices.Clone(exclusive), func(function string) bool { return !s.isAbout(fatal, function) })
		message := fmt.Sprintf("%s calls %s, measured broken on ROCm %s", s.code(), strings.Join(functions, ", "), failureList(s.meets(gate, gates.Broken, gates.Mixed)))
		if len(fatal) == 1 {
			message += " by " + fatal[0]
		}
		c.Findings = append(c.Findings, s.finding(Broken, message, gate))
	}
	if len(failing) > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("cases about the functions that %s calls fail on some of its releases; tie those that matter with a `hipmatrix: CASE` comment: %s",
			s.code(), strings.Join(failing, ", ")))
	}
	untested := slices.ContainsFunc(exclusive, func(function string) bool { return !slices.Contains(covered, function) })
	if gate, err := s.gate(related...); err == nil && other != nil && !untested && !s.site.Enforces {
		// A gate that the cases explain: they do fail on some older release.
		fallback := s.opposite()
		if needless := fallback.needless(gate); len(needless) > 0 && gate.Evidence[0].Verdict == gates.Broken {
			message := fmt.Sprintf("the fallback for %s is kept on ROCm %s, where every case about that passes", strings.Join(exclusive, ", "), releaseList(needless))
			c.Findings = append(c.Findings, s.finding(Stale, message, gate))
		}
	}
}

func (a *auditor) isAbout(cases []string, function string) bool {
	return slices.ContainsFunc(cases, func(id string) bool {
		definition, _ := a.Matrix.Case(id)
		return slices.Contains(definition.Functions, function)
	})
}

// opensOnFatal reports whether a case crashes or hangs on the side's oldest measured releases, passes
// on the next, and is never fatal again. One that comes back is a corner, and no reason to move the bound.
func (s side) opensOnFatal(gate *gates.Gate) bool {
	fatal := func(evidence gates.Evidence) bool {
		return slices.ContainsFunc(s.Matrix.Of(gate.Cases[0]), func(r results.Result) bool {
			crashedOrHung := r.Outcome == results.Crash || r.Outcome == results.Hang
			return r.ROCm == evidence.ROCm && r.OS == s.system && crashedOrHung && (s.Profiles || !r.Profiled())
		})
	}
	measured := s.meets(gate, gates.Holds, gates.Broken, gates.Mixed)
	for i, evidence := range measured {
		if evidence.Verdict == gates.Holds {
			return i > 0 && !slices.ContainsFunc(measured[i:], fatal)
		}
		if !fatal(evidence) {
			break
		}
	}
	return false
}

// selects reports whether the side's code is surely compiled on a release.
func (s side) selects(r release) bool {
	for branch := (&source.Branch{Site: s.site, When: s.when}); branch != nil; branch = branch.Site.Within {
		if branch.Site.Root == nil {
			return false
		}
		if canHold, canFail := r.outcomes(branch.Site.Root); canHold != branch.When || canFail == branch.When {
			return false
		}
	}
	return true
}

// meets returns the evidence with one of the verdicts from the supported releases that the side selects.
func (s side) meets(gate *gates.Gate, verdicts ...gates.Verdict) []gates.Evidence {
	return slices.DeleteFunc(slices.Clone(gate.Evidence), func(evidence gates.Evidence) bool {
		tooOld := results.CompareReleases(evidence.ROCm, s.supported[0].ROCm) < 0
		return tooOld || !slices.Contains(verdicts, evidence.Verdict) || !s.selects(s.release(evidence.ROCm))
	})
}

// needless returns the side's releases on which a sound gate could be true instead.
func (s side) needless(gate *gates.Gate) []gates.Evidence {
	return slices.DeleteFunc(s.meets(gate, gates.Holds), func(evidence gates.Evidence) bool {
		return !gate.Admits(s.release(evidence.ROCm).Version)
	})
}

func (s side) code() string {
	if s.when {
		return "the guarded code"
	}
	return "the other branch"
}

// finding suggests that the side be selected exactly where the gate is true.
func (s side) finding(kind Kind, message string, gate *gates.Gate) Finding {
	return s.suggest(kind, message+howMeasured(gate), gate)
}

// suggest is finding for a message that says by itself what it rests on.
func (s side) suggest(kind Kind, message string, gate *gates.Gate) Finding {
	test := s.replacementTest(gate)
	if test == "" {
		return Finding{Kind: kind, Message: message + ". " + gate.Summary()}
	}
	if c := s.site.Root.Leaves(condition.Compare)[0].Comparison; s.dialect == lex.C && c.Variable.Encoding == condition.Long && c.Subject != "" {
		test = strings.ReplaceAll(test, "HIP_VERSION", c.Subject)
	}
	// Without a tie, the condition may leave releases out for reasons that no case knows.
	widens := slices.ContainsFunc(s.supported, func(r release) bool { return gate.Admits(r.Version) && !s.selects(r) })
	switch keep := widens && kind != Stale && len(s.site.Cases) == 0; {
	case keep && s.when:
		return Finding{kind, message, "(" + s.site.Text + ") && (" + test + ")"}
	case keep:
		return Finding{kind, message, "(" + s.site.Text + ") || !(" + test + ")"}
	case !s.when:
		test = s.site.Root.Negated(test)
	}
	return Finding{kind, message, s.substitute(test)}
}

// howMeasured qualifies a message that rests on a gate.
func howMeasured(gate *gates.Gate) string {
	switch {
	case gate.Provisional:
		return " (provisional: needs hardware to confirm)"
	case gate.Virtual:
		return " (measured on a virtual GPU)"
	}
	return ""
}

func releaseList(evidence []gates.Evidence) string {
	var names []string
	for _, e := range evidence {
		names = append(names, e.ROCm)
	}
	return strings.Join(names, ", ")
}

func failureList(evidence []gates.Evidence) string {
	var parts []string
	for _, e := range evidence {
		parts = append(parts, e.ROCm+" ("+e.Detail+")")
	}
	return strings.Join(parts, ", ")
}
