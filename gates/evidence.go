package gates

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/rocm/documented"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// SymbolPrefix starts a name in Question.Cases that asks whether a function is exported, or whether
// the headers declare an enumerator, a macro, a type or a field such as "hipPointerAttribute_t.type".
const SymbolPrefix = "symbol:"

// subject is one case or symbol with the evidence about it.
type subject struct {
	results.Case
	symbol   bool
	system   results.OS
	rulings  map[string]*ruling // by release
	ruled    []string           // the keys of rulings, oldest first
	setAside []*results.Result  // failures that the question does not count
	// silent holds, by release, the attempts that the question counts and that gave no evidence.
	silent map[string][]*results.Result
	// histories holds the documented changes, one history for each behaviour that the case is about.
	histories []documented.History
}

// ruling is what the results of one case in one release amount to.
type ruling struct {
	passes, failures []*results.Result // those that stand
	overruled        []overruling
	cures            []*results.Result // passes under another variant than the question's
	outdatedPass     bool
}

// overruling is a result that gave way to one that says the opposite.
type overruling struct{ loser, winner *results.Result }

func weighSubject(m *results.Matrix, name string, q Question) (subject, error) {
	s := subject{system: q.system, rulings: map[string]*ruling{}, silent: map[string][]*results.Result{}}
	var all []results.Result
	if function, isSymbol := strings.CutPrefix(name, SymbolPrefix); isSymbol {
		var err error
		s.ID, s.symbol = name, true
		if s.Claim, all, err = lookUp(m, function); err != nil {
			return s, err
		}
	} else {
		var known bool
		if s.Case, known = m.Case(name); !known {
			var ids []string
			for _, definition := range m.Cases {
				ids = append(ids, definition.ID)
			}
			return s, fmt.Errorf("the store has no case %q%s", name, text.Hint(name, ids))
		}
		all = m.Of(name)
	}
	for i := range all {
		s.admit(&all[i], q)
	}
	for _, r := range s.rulings {
		r.resolve()
	}
	s.ruled = slices.SortedFunc(maps.Keys(s.rulings), results.CompareReleases)
	return s, nil
}

const unreadLibrary = "its list of functions lacks libhiprtc or C++ names; measure again with `hipmatrix run`"

// exports states what each build exports as results. A library exports the
// same on any GPU, so the results name none.
func exports(m *results.Matrix, function string) ([]results.Result, error) {
	var all []results.Result
	var inventory []string
	listed := map[results.Key]bool{}
	exported, unread := false, false
	for _, cell := range m.Cells {
		if !showsBuild(cell.Cell) || len(cell.Symbols) == 0 {
			continue
		}
		result := results.Result{
			Cell:     results.Cell{ROCm: cell.ROCm, Build: cell.Build, Runtime: results.HIP, OS: cell.OS},
			Identity: results.Identity{HIPVersion: cell.HIPVersion},
			Finding:  results.Finding{Outcome: results.Missing, Time: cell.Time},
		}
		switch found, known := cell.Exports(function); {
		case found:
			result.Outcome, exported = results.Pass, true
		case !known:
			result.Outcome, result.Reason = results.Skip, unreadLibrary
			unread = true
		}
		if key := (results.Key{Case: string(result.Outcome), Cell: result.Cell}); !listed[key] {
			listed[key] = true
			all = append(all, result)
			inventory = append(inventory, cell.Symbols...)
		}
	}
	switch {
	case len(all) == 0:
		return nil, errors.New("the store does not say which functions any release exports: measure with `hipmatrix run`")
	case !exported && unread:
		return nil, fmt.Errorf("the store cannot tell which releases have %q: %s", function, unreadLibrary)
	case !exported:
		return nil, unknownName(m, function, inventory)
	}
	return all, nil
}

// admit files a result under its release, if it counts. Doubtful results count
// only against a release: an outdated or variant pass opens no gate.
func (s *subject) admit(result *results.Result, q Question) {
	if !q.covers(&result.Cell) {
		return
	}
	passed := result.Outcome == results.Pass
	if result.Profiled() && !q.Profiles {
		if result.Outcome.IsEvidence() && !passed {
			s.setAside = append(s.setAside, result)
		}
		return
	}
	// A pass of an older definition says nothing either, so what was tried after it matters.
	if !result.Outcome.IsEvidence() || passed && result.Outdated && result.Later != nil {
		s.silent[result.ROCm] = append(s.silent[result.ROCm], result)
	}
	if !result.Outcome.IsEvidence() {
		return
	}
	r := s.rulings[result.ROCm]
	if r == nil {
		r = &ruling{}
		s.rulings[result.ROCm] = r
	}
	switch {
	case !passed:
		r.failures = append(r.failures, result)
	case result.Outdated:
		r.outdatedPass = true
	case result.Variant != q.Variant:
		r.cures = append(r.cures, result)
	default:
		r.passes = append(r.passes, result)
	}
}

// resolve settles disagreements within a release. Passes that still stand
// beside failures afterwards differ from them in arch or driver.
func (r *ruling) resolve() {
	if len(r.passes) == 0 || len(r.failures) == 0 {
		return
	}
	failures := slices.Clone(r.failures)
	r.failures = r.overrule(r.failures, r.passes, func(pass, failure *results.Result) bool {
		// A failure on another arch falls only with its twin on the pass's arch: else it may be that arch's own.
		return refutes(pass, failure) && slices.ContainsFunc(failures, func(twin *results.Result) bool {
			return twin.Arch == pass.Arch && twin.Build == failure.Build && twin.Driver == failure.Driver && twin.Variant == failure.Variant
		})
	})
	r.passes = r.overrule(r.passes, r.failures, spoils)
}

// overrule returns the contenders that no opponent beats, and records the others.
func (r *ruling) overrule(contenders, opponents []*results.Result, beats func(opponent, contender *results.Result) bool) []*results.Result {
	return slices.DeleteFunc(contenders, func(contender *results.Result) bool {
		i := slices.IndexFunc(opponents, func(opponent *results.Result) bool { return beats(opponent, contender) })
		if i >= 0 {
			r.overruled = append(r.overruled, overruling{contender, opponents[i]})
		}
		return i >= 0
	})
}

// refutes reports whether a pass is the better measurement of what a failure measured.
func refutes(pass, failure *results.Result) bool {
	switch {
	case failure.Variant != pass.Variant || ownDriver(failure, pass):
		return false // it measured something else
	case pass.Device == failure.Device:
		return pass.Driver == failure.Driver && betterBuild(pass, failure)
	default:
		return pass.Device == results.Physical && !betterBuild(failure, pass)
	}
}

// spoils reports whether a failure closes its release in spite of a pass, as
// opposed to showing that the behaviour depends on arch or driver.
func spoils(failure, pass *results.Result) bool {
	switch {
	case failure.Outdated || failure.Variant != pass.Variant:
		return true
	case failure.Device == results.Virtual && pass.Device == results.Virtual && failure.Model != pass.Model:
		return true // two models of the GPU may differ for their own reasons, and not for the arch
	case failure.Device != pass.Device:
		return failure.Device == results.Physical || !ownDriver(failure, pass) && failure.Arch == pass.Arch
	default:
		return betterBuild(failure, pass) || failure.Arch == pass.Arch && failure.Driver == pass.Driver
	}
}

func betterBuild(a, b *results.Result) bool {
	return a.Build == results.BuildAMD && b.Build != results.BuildAMD
}

func (r *ruling) verdict() Verdict {
	switch {
	case r == nil || len(r.passes)+len(r.failures) == 0:
		return Unknown
	case len(r.failures) == 0:
		return Holds
	case len(r.passes) == 0:
		return Broken
	default:
		return Mixed
	}
}

// releases returns the releases that have results, oldest first.
func (s subject) releases() []string { return s.ruled }

// basisOf says whether results that agree rest on the virtual GPU alone, and whether they need hardware to confirm.
func basisOf(agreeing []*results.Result) (virtual, provisional bool) {
	for _, result := range agreeing {
		if result.Device != results.Virtual {
			return false, false
		}
		provisional = provisional || result.Provisional
	}
	return len(agreeing) > 0, provisional
}
