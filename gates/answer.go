package gates

import (
	"cmp"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/prog/wrongbytes"
	"github.com/hipmatrix/hipmatrix/results"
)

// Topic is something that a program may want to use, such as a feature or a function.
type Topic struct {
	// Name names the generated macro, and Title opens the answer.
	Name, Title string
	// Core holds the cases, and functions as "symbol:NAME", that decide whether it is usable.
	Core []string
	// Corners holds the cases whose failures are only caveats.
	Corners []string
}

// Caveat is a corner case that fails on releases where its topic is usable.
type Caveat struct {
	Case     string   `json:"case"`
	Releases []string `json:"releases"`
	// Workaround is the id of a case that was seen to pass where this one fails, or empty.
	Workaround string `json:"workaround"`
	// OS is the system of Releases.
	OS results.OS `json:"os"`
	// Claim is what does not hold, and Instead the workaround's claim.
	Claim   string `json:"claim"`
	Instead string `json:"instead,omitempty"`
	// Outcome is the gravest that was seen, and Failure says it in a few words.
	Outcome results.Outcome `json:"outcome"`
	Failure string          `json:"failure"`
	// Partly says that other GPUs or drivers pass on some of the releases.
	Partly      bool `json:"partly"`
	Provisional bool `json:"provisional"`
}

// Answer says where a topic is usable, and what to beware of there.
type Answer struct {
	// Gate is that of the core cases. Unlike the gate of [Derive], it stays sound if a release depends on the arch or
	// the driver, and is false on that release.
	Gate
	// Caveats fail inside the gate, the worst first.
	Caveats []Caveat `json:"caveats"`
	// FurtherCaveats fail on the releases that the gate leaves out because only some archs or drivers pass.
	FurtherCaveats []Caveat `json:"further_caveats"`
	// Obstacles are the core cases that fail, and so close the gate.
	Obstacles []Caveat `json:"obstacles"`
	// Warnings are the sentences that even a short answer must not leave out. A caller may add its own.
	Warnings []string `json:"warnings"`

	topic   Topic
	corners []subject
}

// BySystem returns an answer for each system that a is about, Linux first.
func (a Answer) BySystem() []Answer {
	var parts []Answer
	for _, gate := range a.Gate.BySystem() {
		own := func(caveats []Caveat) []Caveat {
			return slices.DeleteFunc(slices.Clone(caveats), func(c Caveat) bool { return c.OS != gate.OS })
		}
		part := a
		part.Gate = gate
		part.Caveats, part.FurtherCaveats, part.Obstacles = own(a.Caveats), own(a.FurtherCaveats), own(a.Obstacles)
		part.corners = slices.DeleteFunc(slices.Clone(a.corners), func(s subject) bool { return s.system != gate.OS })
		parts = append(parts, part)
	}
	return parts
}

// Ask answers whether a topic is usable. It ignores q.Cases. It fails if the matrix does not know one of the cases.
func Ask(m *results.Matrix, topic Topic, q Question) (Answer, error) {
	q.Cases, q.closeMixed = topic.Core, true
	gate, err := Derive(m, q)
	if err != nil {
		return Answer{}, err
	}
	a := Answer{
		Gate: gate, topic: topic,
		Caveats: []Caveat{}, FurtherCaveats: []Caveat{}, Obstacles: []Caveat{}, Warnings: []string{},
	}
	for i, system := range gate.BySystem() {
		q.system = system.OS
		part, err := askOn(m, topic, system, q)
		if err != nil {
			return Answer{}, err
		}
		if i == 0 {
			a.Documented = part.Documented
		} else {
			part.Warnings = system.label(part.Warnings)
		}
		a.corners = append(a.corners, part.corners...)
		a.Caveats = append(a.Caveats, part.Caveats...)
		a.FurtherCaveats = append(a.FurtherCaveats, part.FurtherCaveats...)
		a.Obstacles = append(a.Obstacles, part.Obstacles...)
		a.Warnings = append(a.Warnings, part.Warnings...)
	}
	a.Warnings = append(a.Warnings, gate.EarlyWarnings...)
	return a, nil
}

// askOn adds the caveats and warnings to the gate of one system.
func askOn(m *results.Matrix, topic Topic, gate Gate, q Question) (Answer, error) {
	a := Answer{Gate: gate, Warnings: gate.refusalNotes()}
	for _, s := range gate.subjects {
		a.Warnings = append(a.Warnings, s.disputeNotes()...)
	}
	if slices.ContainsFunc(gate.subjects, subject.restsOnFormerModel) {
		a.Warnings = append(a.Warnings, "Some results come from the former virtual GPU, which replaced ROCr. Run again.")
	}
	for _, id := range topic.Corners {
		corner, err := weighSubject(m, id, q)
		if err != nil {
			return Answer{}, err
		}
		a.corners = append(a.corners, corner)
	}
	a.Caveats = caveatsOf(m, a.corners, a.with(Holds))
	a.FurtherCaveats = caveatsOf(m, a.corners, a.with(Mixed))
	a.Obstacles = caveatsOf(m, a.subjects, a.with(Broken, Mixed))
	a.Warnings = append(a.Warnings, a.documentedWarnings()...)
	a.listDocumented(a.corners)
	a.Warnings = slices.Concat(a.Warnings, a.reportedCaveats(), a.upcomingCaveats(m, q))
	return a, nil
}

// gravity orders outcomes, the worst first.
func gravity(outcome results.Outcome) int {
	order := []results.Outcome{results.Hang, results.Crash, results.Flaky, results.Fail, results.Missing}
	return slices.Index(order, outcome)
}

func gravest(failures []*results.Result) *results.Result {
	return slices.MinFunc(failures, func(a, b *results.Result) int {
		return cmp.Compare(gravity(a.Outcome), gravity(b.Outcome))
	})
}

// caveatsOf returns the subjects that fail on some of the releases.
func caveatsOf(m *results.Matrix, subjects []subject, releases []string) []Caveat {
	caveats := []Caveat{}
	for _, s := range subjects {
		caveat := Caveat{Case: s.ID, OS: s.system, Claim: s.Claim}
		var failures []*results.Result
		for _, release := range releases {
			if r := s.rulings[release]; r != nil && len(r.failures) > 0 {
				caveat.Releases = append(caveat.Releases, release)
				caveat.Partly = caveat.Partly || r.verdict() == Mixed
				failures = append(failures, r.failures...)
			}
		}
		if len(failures) == 0 {
			continue
		}
		worst := gravest(failures)
		caveat.Outcome, caveat.Failure = worst.Outcome, worst.Summary()
		leavesWrongBytes := func(failure *results.Result) bool { return wrongbytes.IsReason(failure.Reason) }
		if worst.Outcome == results.Fail && slices.ContainsFunc(failures, leavesWrongBytes) {
			caveat.Failure = wrongBytes
		}
		_, caveat.Provisional = basisOf(failures)
		if slices.ContainsFunc(failures, func(failure *results.Result) bool { return s.curedAt(m, failure) }) {
			definition, _ := m.Case(s.Workaround)
			caveat.Workaround, caveat.Instead = definition.ID, definition.Claim
		}
		caveats = append(caveats, caveat)
	}
	sortCaveats(caveats)
	return caveats
}

// wrongBytes is the Failure of a caveat whose case finds wrong bytes in memory.
const wrongBytes = "wrong bytes"

// compareGravity puts the graver caveat first. Wrong bytes are graver than other failures, since nothing warns of them.
func compareGravity(a, b Caveat) int {
	rank := func(c Caveat) int {
		if c.Failure == wrongBytes {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(gravity(a.Outcome), gravity(b.Outcome)), cmp.Compare(rank(a), rank(b)))
}

// sortCaveats puts the gravest first, and among equals those that newer releases, and more of them, still have.
func sortCaveats(caveats []Caveat) {
	slices.SortStableFunc(caveats, func(a, b Caveat) int {
		return cmp.Or(
			compareGravity(a, b),
			results.CompareReleases(b.Releases[len(b.Releases)-1], a.Releases[len(a.Releases)-1]),
			cmp.Compare(len(b.Releases), len(a.Releases)))
	})
}

// curedAt reports whether the subject's workaround has a current pass in the very cell of a failure.
func (s subject) curedAt(m *results.Matrix, failure *results.Result) bool {
	around := m.Of(s.Workaround)
	i, found := slices.BinarySearchFunc(around, failure.Cell, func(r results.Result, cell results.Cell) int {
		return r.Cell.Compare(cell)
	})
	return found && around[i].Outcome == results.Pass && !around[i].Outdated
}

// AllCaveats joins Caveats and FurtherCaveats into one entry for each case and system, the worst first.
func (a Answer) AllCaveats() []Caveat {
	all := slices.Clone(a.Caveats)
	for _, further := range a.FurtherCaveats {
		i := slices.IndexFunc(all, func(c Caveat) bool { return c.Case == further.Case && c.OS == further.OS })
		if i < 0 {
			all = append(all, further)
			continue
		}
		joined := &all[i]
		joined.Releases = slices.Concat(joined.Releases, further.Releases)
		slices.SortFunc(joined.Releases, results.CompareReleases)
		joined.Partly = joined.Partly || further.Partly
		joined.Provisional = joined.Provisional || further.Provisional
		if joined.Workaround == "" {
			joined.Workaround, joined.Instead = further.Workaround, further.Instead
		}
		if compareGravity(further, *joined) < 0 {
			joined.Outcome, joined.Failure = further.Outcome, further.Failure
		}
	}
	sortCaveats(all)
	return all
}

// CaveatsOn counts the caveats of one release of the answer's OS.
func (a Answer) CaveatsOn(release string) int {
	count := 0
	for _, caveat := range slices.Concat(a.Caveats, a.FurtherCaveats) {
		if caveat.OS == a.OS && slices.Contains(caveat.Releases, release) {
			count++
		}
	}
	return count
}
