package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/internal/condition"
	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
	"github.com/hipmatrix/hipmatrix/gates/internal/source"
)

// checkTie holds a condition to the cases that its comment names.
func (a *auditor) checkTie(site *source.Site, dialect lex.Dialect, c *Condition) {
	gate, err := a.gate(site.Cases...)
	if err != nil {
		c.Notes = append(c.Notes, "not checked against its cases: "+err.Error())
		return
	}
	when, sure, known := a.orient(site)
	if len(gate.Evidence) == 0 || !known {
		return
	}
	relying := side{auditor: a, site: site, dialect: dialect, when: when}
	avoiding := relying.opposite()
	cases := strings.Join(site.Cases, ", ")
	remedy, documented, changes := relying.readDocuments(gate)
	relying.documented = remedy != gate
	report := func(kind Kind, message string) {
		if sure {
			c.Findings = append(c.Findings, relying.suggest(kind, message, remedy))
			return
		}
		message = fmt.Sprintf("if %s is the feature, %s. Nothing shows that it is, so no replacement is offered: "+
			"`hipmatrix gate` gives the condition for the feature", relying.code(), message)
		c.Findings = append(c.Findings, Finding{Kind: kind, Message: message})
	}
	if broken := relying.meets(gate, gates.Broken, gates.Mixed); len(broken) > 0 {
		report(Broken, fmt.Sprintf("%s relies on %s, which does not hold on ROCm %s%s",
			relying.code(), cases, failureList(broken), howMeasured(gate)))
	} else if len(documented) > 0 {
		report(Broken, fmt.Sprintf("%s relies on %s, which is documented as broken on ROCm %s, "+
			"where it was not measured: %s",
			relying.code(), cases, a.stretches(documented), strings.Join(changes, "; ")))
	}
	needless := avoiding.needless(remedy)
	switch {
	case len(needless) == 0 || site.Enforces:
	case when && a.hasNoWorkaround(site):
		c.Notes = append(c.Notes, fmt.Sprintf("the guarded code could be enabled on ROCm %s too, where %s holds",
			releaseList(needless), cases))
	default:
		report(Stale, fmt.Sprintf("the workaround for %s is kept on ROCm %s, where that holds%s",
			cases, releaseList(needless), howMeasured(gate)))
	}
}

// readDocuments returns the side's releases that are documented as broken, and the changes that say so. remedy is the
// gate to suggest: the measured one, unless that or the side admits such a release.
func (s side) readDocuments(measured *gates.Gate) (remedy *gates.Gate, releases, changes []string) {
	if len(measured.Documented) == 0 {
		return measured, nil, nil
	}
	question := gates.Question{Cases: measured.Cases, Profiles: s.Profiles, Documented: true}
	whole, err := gates.Derive(s.Matrix, question)
	if err != nil {
		return measured, nil, nil
	}
	documented := whole.On(s.system)
	remedy = measured
	for _, r := range s.supported {
		verdict, why := measured.DocumentedOn(r.ROCm)
		// No condition can leave out a release that has the HIP version of a measured pass.
		if verdict != gates.Broken || documented.Admits(r.Version) {
			continue
		}
		if measured.Admits(r.Version) || s.selects(r) {
			remedy = &documented
		}
		if !s.selects(r) {
			continue
		}
		releases = append(releases, r.ROCm)
		for _, change := range why {
			text := fmt.Sprintf("%s in %s (%s)", change.Change, change.Release, change.Source)
			if !slices.Contains(changes, text) {
				changes = append(changes, text)
			}
		}
	}
	return remedy, releases, changes
}

// stretches shortens releases to runs of known ones.
func (a *auditor) stretches(releases []string) string {
	var known Report
	for _, r := range a.releases {
		known.Releases = append(known.Releases, r.ROCm)
	}
	return known.stretches(releases)
}

// hasNoWorkaround reports whether the guarded code is itself the use of the feature, with nothing in its place elsewhere.
// An #if that only defines a switch may have its workaround in another file.
func (a *auditor) hasNoWorkaround(site *source.Site) bool {
	return site.Then != nil && site.Else == nil && a.usesSubject(site, site.Then, nil)
}

// featureSide returns the value that a condition is meant to have where its cases pass, as opposed to where they need a
// workaround. If it is not sure, a replacement could swap the two.
func (a *auditor) featureSide(site *source.Site, gate *gates.Gate) (when, sure bool) {
	thenUses, elseUses := a.usesSubject(site, site.Then, site.Else), a.usesSubject(site, site.Else, site.Then)
	codeTells := thenUses != elseUses
	lead, constant := a.agreement(site.Root, gate)
	onNewest := site.Root.Holds(a.releases[len(a.releases)-1].greatest)
	switch {
	case lead != 0:
		return lead > 0, !codeTells || thenUses == (lead > 0)
	case codeTells:
		// Workarounds call the same functions at times, so the code counts only if the newest release gets that side.
		return thenUses, thenUses == onNewest
	default:
		// A bound below all that was measured leaves the workaround to releases that are older still.
		onMeasured := site.Root.Holds(a.release(gate.Evidence[0].ROCm).least)
		onOldest := site.Root.Holds(a.releases[0].least)
		return onNewest, constant && onMeasured == onNewest && onOldest != onNewest
	}
}

// agreement is positive if a condition is more often true where its cases pass than where they fail,
// and negative if less. constant says that it has one value on all measured releases.
func (a *auditor) agreement(root *condition.Node, gate *gates.Gate) (lead int, constant bool) {
	var passes, failures, truePasses, trueFailures int
	for _, evidence := range gate.Evidence {
		holds := 0
		if root.Holds(a.release(evidence.ROCm).least) {
			holds = 1
		}
		switch evidence.Verdict {
		case gates.Holds:
			passes++
			truePasses += holds
		case gates.Broken, gates.Mixed:
			failures++
			trueFailures += holds
		}
	}
	trues := truePasses + trueFailures
	return truePasses*failures - trueFailures*passes, trues == 0 || trues == passes+failures
}

// usesSubject reports whether a branch, and not the other, uses something that the site's cases are about.
func (a *auditor) usesSubject(site *source.Site, own, other *source.Branch) bool {
	_, names := a.namesOf(own)
	_, theirs := a.namesOf(other)
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(theirs, name) })
	return slices.ContainsFunc(append(names, a.onlyIn(own, other)...), func(name string) bool {
		return slices.Contains(site.Cases, gates.SymbolPrefix+name) || a.isAbout(site.Cases, name)
	})
}
