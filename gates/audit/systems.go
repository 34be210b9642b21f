package audit

import (
	"slices"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/internal/condition"
	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
	"github.com/hipmatrix/hipmatrix/gates/internal/source"
	"github.com/hipmatrix/hipmatrix/results"
)

// This file holds a condition to the results of each operating system, with that system's releases.

var conditionSystems = map[results.OS]condition.System{results.Linux: condition.Linux, results.Windows: condition.Windows}

// on returns an auditor whose releases and gates are those of one system.
func (a *auditor) on(system results.OS) *auditor {
	own := *a
	own.system = system
	own.releases, own.supported = nil, nil
	for _, version := range gates.VersionsOn(system, a.Matrix) {
		r := newRelease(version)
		r.least.System, r.greatest.System = conditionSystems[system], conditionSystems[system]
		own.releases = append(own.releases, r)
		if a.Oldest == "" || results.CompareReleases(version.ROCm, a.supported[0].ROCm) >= 0 {
			own.supported = append(own.supported, r)
		}
	}
	return &own
}

// measuredSystems returns an auditor for each system that has results and a supported release.
func (a *auditor) measuredSystems() []*auditor {
	var all []*auditor
	for _, system := range results.Systems() {
		measured := system == results.Linux ||
			slices.ContainsFunc(a.Matrix.Cells, func(cell results.CellState) bool { return cell.OS == system })
		if own := a.on(system); measured && len(own.supported) > 0 {
			all = append(all, own)
		}
	}
	return all
}

// checkSystems holds a condition to the results of each system for which it is compiled.
func (a *auditor) checkSystems(site *source.Site, dialect lex.Dialect, c *Condition) {
	for _, own := range a.systems {
		if site.Only == conditionSystems[own.system].Opposite() {
			continue
		}
		own.mentioned = a.mentioned
		var found Condition
		own.checkResults(site, dialect, &found)
		_, decided := site.Root.DecidedBy(conditionSystems[own.system])
		for _, finding := range found.Findings {
			if decided && finding.Kind == Stale {
				continue // The project leaves this system out, for reasons that no case may know.
			}
			if decided {
				finding.Replacement = ""
			}
			finding.Message = own.label() + finding.Message
			c.Findings = append(c.Findings, finding)
		}
		for _, note := range found.Notes {
			if !slices.Contains(c.Notes, note) {
				c.Notes = append(c.Notes, own.label()+note)
			}
		}
	}
}

// label opens what is said about another system than Linux.
func (a *auditor) label() string {
	if a.system == results.Linux {
		return ""
	}
	return "on " + a.system.Title() + ", "
}

// listedReleases returns the releases on which Condition.TrueOn evaluates a condition. One that has a clause for each
// system is read as on Linux. In any other, a test of the system is just a clause that lets the version decide.
func (a *auditor) listedReleases(root *condition.Node) []release {
	if _, decided := root.DecidedBy(condition.Linux); !decided && root.TestsSystem() {
		return a.on(results.Linux).releases
	}
	return a.releases
}

// orient returns the value that a tied condition is meant to have where its cases pass. That is the same on
// every system, so it is read from the first on which the version matters and the cases have results.
func (a *auditor) orient(site *source.Site) (when, sure, known bool) {
	for _, own := range a.systems {
		gate, err := own.gate(site.Cases...)
		_, decided := site.Root.DecidedBy(conditionSystems[own.system])
		if err == nil && !decided && len(gate.Evidence) > 0 {
			when, sure = own.featureSide(site, gate)
			return when, sure, true
		}
	}
	return false, false, false
}

// replacementTest returns the test to suggest for a gate of the side's system. Unless the code has set
// that system apart already, it is the test for all systems, so that mending one does not break another.
func (s side) replacementTest(gate *gates.Gate) string {
	language := gates.Language(s.dialect)
	_, apart := s.site.Root.SubstituteOn(conditionSystems[s.system], "")
	if len(s.systems) == 1 || apart || s.site.Only != condition.AnySystem {
		return gate.Condition(language)
	}
	question := gates.Question{Cases: gate.Cases, Profiles: s.Profiles, Documented: s.documented}
	whole, _ := gates.Derive(s.Matrix, question) // It has the cases of a gate that was derived before.
	return whole.Condition(language)
}

// substitute puts a test in the place of the condition's own for the side's system.
func (s side) substitute(test string) string {
	if replaced, apart := s.site.Root.SubstituteOn(conditionSystems[s.system], test); apart {
		return replaced
	}
	return s.site.Root.Substitute(test)
}
