package results

import (
	"cmp"
	"slices"
	"time"
)

// disputeLife is how long a host's failure stands against hosts that go on passing, in case it has retired.
const disputeLife = 30 * 24 * time.Hour

// rememberedPasses is how many hosts' passes a place remembers. Hosted runners have a new name each night.
const rememberedPasses = 8

// origin is what the results of one cell in one journal share. A large store has too many to give each a copy.
type origin struct {
	Cell
	Identity
	Run  string
	host string
}

// observation is a result with its true time.
type observation struct {
	Finding
	*origin
	Case, CaseHash string
	when           moment
}

func (o *observation) result() Result {
	return Result{Case: o.Case, Cell: o.Cell, Identity: o.Identity, Finding: o.Finding, Run: o.Run, CaseHash: o.CaseHash}
}

// timedFinding is a finding with its true time.
type timedFinding struct {
	Finding
	when moment
}

// place holds what counts for one case in one cell.
type place struct {
	// newest is the last result that told something, and later the last attempt after it, which did not.
	newest *observation
	later  *timedFinding
	// rivals are the results of other hosts that newest does not replace.
	rivals []observation
	passes []pass
	// earlier is the failure of an older definition of the case, while the present one has given no evidence.
	earlier *Finding

	// last is the newest evidence, and change the one that led to it, if any.
	last   Step
	change *Change
}

// pass says that a host has seen one definition of the case pass with one library.
type pass struct{ host, caseHash, libraryHash string }

func (o *observation) pass() pass { return pass{o.host, o.CaseHash, o.LibraryHash} }

func (f Finding) failed() bool { return f.Outcome.IsEvidence() && f.Outcome != Pass }

// decided reports whether the finding is one that a baseline can expect of ROCm.
func (f Finding) decided() bool { return f.Outcome.IsEvidence() || f.Outcome == Unsupported }

// add takes in a result, and reports whether it is the one that now stands.
func (p *place) add(next *observation) bool {
	stands := true
	switch {
	case p.newest == nil:
		p.newest = next
	case displaces(next, p.newest):
		p.replaceNewest(next)
	default:
		stands = p.addOlder(next)
	}
	if next.Outcome == Pass && !slices.Contains(p.passes, next.pass()) {
		p.passes = append(p.passes[max(0, len(p.passes)+1-rememberedPasses):], next.pass())
	}
	return stands && p.standing().host == next.host
}

func (p *place) replaceNewest(next *observation) {
	displaced, later := p.newest, p.later
	switch {
	case next.Outcome.IsEvidence() || supersedesModel(next, displaced):
		p.earlier = nil
	case displaced.failed():
		finding := displaced.Finding
		p.earlier = &finding
	}
	p.rivals = slices.DeleteFunc(p.rivals, func(rival observation) bool { return !p.outlasts(&rival, next) })
	if p.outlasts(displaced, next) {
		p.rivals = append(p.rivals, *displaced)
	}
	p.newest, p.later = next, nil
	p.noteLater(displaced.Finding, displaced.when) // it is newer than next if their journals overlap in time
	if later != nil {
		p.noteLater(later.Finding, later.when)
	}
}

// addOlder takes in a result that does not displace the newest, and reports whether it counts beside it.
func (p *place) addOlder(next *observation) bool {
	p.noteLater(next.Finding, next.when)
	if !next.decided() {
		return false
	}
	if next.failed() && p.newest.Outcome == Skip && !supersedesModel(p.newest, next) {
		finding := next.Finding
		p.earlier = &finding
	}
	own := slices.IndexFunc(p.rivals, func(rival observation) bool { return rival.host == next.host })
	if own >= 0 {
		if !displaces(next, &p.rivals[own]) {
			return false
		}
		p.rivals = slices.Delete(p.rivals, own, own+1)
	}
	if !p.outlasts(next, p.newest) {
		return false
	}
	p.rivals = append(p.rivals, *next)
	return true
}

func (p *place) noteLater(finding Finding, when moment) {
	after := func(other moment) bool { return when.compare(other) > 0 && !when.unordered(other) }
	if !finding.Outcome.IsEvidence() && after(p.newest.when) && (p.later == nil || after(p.later.when)) {
		p.later = &timedFinding{finding, when}
	}
}

// outlasts reports whether a result still counts after another host has given a newer one. The hosts of one run
// are equals. After that run, a failure lasts while the other host only repeats a pass that it gave before.
func (p *place) outlasts(old, next *observation) bool {
	switch {
	case old.host == next.host || !old.decided() || supersedesModel(next, old):
		return false
	case old.Run == next.Run:
		return true
	}
	return old.failed() && next.Outcome == Pass && old.CaseHash == next.CaseHash &&
		slices.Contains(p.passes, next.pass()) && next.when.bound.Sub(old.when.bound) <= disputeLife
}

// displaces reports whether next takes the place of current.
func displaces(next, current *observation) bool {
	switch {
	case supersedesModel(next, current):
		return true
	case supersedesModel(current, next):
		return false
	case tellsLess(current, next):
		return true
	case tellsLess(next, current):
		return false
	case !next.when.unordered(current.when):
		return next.when.compare(current.when) >= 0
	case next.failed() != current.failed():
		return next.failed() // a pass that may be the older must not mend a failure
	}
	return current.when.doubtful
}

// tellsLess reports whether a must not hide b: a gate would lose a failure to a dead daemon or a busy GPU.
// A runtime that has come to reject the GPU takes away a pass, but mends no failure.
func tellsLess(a, b *observation) bool {
	return a.Outcome == Error && b.Outcome != Error ||
		a.Outcome == Skip && b.Outcome.IsEvidence() && a.CaseHash == b.CaseHash ||
		a.Outcome == Unsupported && b.failed()
}

// supersedesModel reports whether a comes from a better virtual GPU than b. Then even a skip is the better answer.
func supersedesModel(a, b *observation) bool {
	return b.Model == FormerModel && a.Model != FormerModel && a.Outcome != Error
}

// standing returns the result that the matrix shows: of those that count, the newest of the gravest kind.
func (p *place) standing() *observation {
	gravity := func(o *observation) int {
		return slices.Index([]bool{o.failed(), o.Outcome == Unsupported, o.Outcome == Pass, true}, true)
	}
	standing := p.newest
	for i := range p.rivals {
		rival := &p.rivals[i]
		if cmp.Or(cmp.Compare(gravity(standing), gravity(rival)), rival.when.compare(standing.when)) > 0 {
			standing = rival
		}
	}
	return standing
}

// result returns the standing result, with what else is known about its place.
func (p *place) result() Result {
	standing := p.standing()
	result := standing.result()
	result.Misdated = standing.when.doubtful
	if p.later != nil {
		later := p.later.Finding
		result.Later = &later
	}
	if !result.Outcome.IsEvidence() {
		result.Earlier = p.earlier
	}
	if len(p.rivals) == 0 {
		return result
	}
	all := append(slices.Clone(p.rivals), *p.newest)
	all = slices.DeleteFunc(all, func(o observation) bool { return !o.decided() })
	if slices.ContainsFunc(all, func(o observation) bool { return !o.SameAs(result.Finding) }) {
		for _, o := range all {
			result.Hosts = append(result.Hosts, HostOutcome{Host: o.host, Outcome: o.Outcome, Call: o.Call})
		}
		slices.SortFunc(result.Hosts, func(a, b HostOutcome) int { return cmp.Compare(a.Host, b.Host) })
	}
	return result
}
