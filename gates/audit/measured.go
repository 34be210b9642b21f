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
}

func (a *auditor) checkResults(site *source.Site, dialect lex.Dialect, c *Condition) {
	if len(site.Cases) > 0 {
		a.checkTie(site, dialect, c)
	}
	for _, branch := range []*source.Branch{site.Then, site.Else} {
		if branch == nil {
			continue
		}
		s := side{a, site, dialect, branch.When}
		var symbols []string
		for _, function := range branch.Calls {
			// A function that no release exports is a macro, an inline, or another library's.
			if gate, err := a.gate(gates.SymbolPrefix + function); err == nil && len(s.meets(gate, gates.Broken)) > 0 {
				symbols = append(symbols, gates.SymbolPrefix+function)
			}
		}
		if gate, err := a.gate(symbols...); err == nil && !slices.ContainsFunc(symbols, func(symbol string) bool { return slices.Contains(site.Cases, symbol) }) {
			functions := strings.ReplaceAll(strings.Join(symbols, ", "), gates.SymbolPrefix, "")
			message := fmt.Sprintf("%s calls %s, which ROCm %s lacks", s.code(), functions, releaseList(s.meets(gate, gates.Broken)))
			c.Findings = append(c.Findings, s.finding(Missing, message, gate))
		}
		if len(site.Cases) == 0 {
			s.checkCalls(c)
		}
	}
}

// gate derives a gate once.
func (a *auditor) gate(cases ...string) (*gates.Gate, error) {
	key := strings.Join(cases, " ")
	if a.gates[key] == nil {
		a.gates[key] = sync.OnceValues(func() (*gates.Gate, error) {
			gate, err := gates.Derive(a.Matrix, gates.Question{Cases: cases, Profiles: a.Profiles})
			return &gate, err
		})
	}
	return a.gates[key]()
}

// checkTie holds a condition to the cases that its comment names.
func (a *auditor) checkTie(site *source.Site, dialect lex.Dialect, c *Condition) {
	gate, err := a.gate(site.Cases...)
	if err != nil {
		c.Notes = append(c.Notes, "not checked against its cases: "+err.Error())
		return
	}
	relying := side{a, site, dialect, a.selectsFeature(site.Root, gate)}
	avoiding := side{a, site, dialect, !relying.when}
	cases := strings.Join(site.Cases, ", ")
	if broken := relying.meets(gate, gates.Broken, gates.Mixed); len(broken) > 0 {
		message := fmt.Sprintf("%s relies on %s, which does not hold on ROCm %s", relying.code(), cases, failureList(broken))
		c.Findings = append(c.Findings, relying.finding(Broken, message, gate))
	}
	if needless := avoiding.needless(gate); len(needless) > 0 && !site.Enforces {
		message := fmt.Sprintf("the workaround for %s is kept on ROCm %s, where that holds", cases, releaseList(needless))
		c.Findings = append(c.Findings, relying.finding(Stale, message, gate))
	}
}

// selectsFeature reports whether a condition is meant to be true where its cases
// pass, as opposed to where they need a workaround. It is taken to mean what it
// correlates with; failing that, to enable a feature if it is true on the newest release.
func (a *auditor) selectsFeature(root *condition.Node, gate *gates.Gate) bool {
	var passes, failures, truePasses, trueFailures int
	for _, evidence := range gate.Evidence {
		holds := 0
		if root.Holds(a.release(evidence.ROCm).least) {
			holds = 1
		}
		switch evidence.Verdict {
		case gates.Holds:
			passes, truePasses = passes+1, truePasses+holds
		case gates.Broken, gates.Mixed:
			failures, trueFailures = failures+1, trueFailures+holds
		}
	}
	if lead := truePasses*failures - trueFailures*passes; lead != 0 {
		return lead > 0
	}
	return root.Holds(a.releases[len(a.releases)-1].greatest)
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
	exclusive := slices.DeleteFunc(slices.Clone(own.Calls), func(function string) bool { return other != nil && slices.Contains(other.Calls, function) })
	for _, definition := range s.Matrix.Cases {
		if len(definition.Env) > 0 || !slices.ContainsFunc(definition.Functions, func(function string) bool { return slices.Contains(exclusive, function) }) {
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
		fallback := side{s.auditor, s.site, s.dialect, !s.when}
		if needless := fallback.needless(gate); len(needless) > 0 && gate.Evidence[0].Verdict == gates.Broken {
			message := fmt.Sprintf("the fallback for %s is kept on ROCm %s, where every case about that passes", strings.Join(exclusive, ", "), releaseList(needless))
			c.Findings = append(c.Findings, s.finding(Stale, message, gate))
		}
	}
}

func (s side) isAbout(cases []string, function string) bool {
	return slices.ContainsFunc(cases, func(id string) bool {
		definition, _ := s.Matrix.Case(id)
		return slices.Contains(definition.Functions, function)
	})
}

// opensOnFatal reports whether a case crashes or hangs on the side's oldest
// measured releases, and passes on the next.
func (s side) opensOnFatal(gate *gates.Gate) bool {
	for i, evidence := range s.meets(gate, gates.Holds, gates.Broken, gates.Mixed) {
		if evidence.Verdict == gates.Holds {
			return i > 0
		}
		if !slices.ContainsFunc(s.Matrix.Of(gate.Cases[0]), func(r results.Result) bool {
			return r.ROCm == evidence.ROCm && (r.Outcome == results.Crash || r.Outcome == results.Hang) && (s.Profiles || !r.Profiled())
		}) {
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
	if gate.Provisional {
		message += " (provisional: needs hardware to confirm)"
	} else if gate.Virtual {
		message += " (measured on a virtual GPU)"
	}
	test := gate.Condition(gates.Language(s.dialect))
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
	return Finding{kind, message, s.site.Root.Substitute(test)}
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
