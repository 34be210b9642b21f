package engine

import (
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/oracle"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/script"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/stored"
)

// mostWaiting is how many suspects with one symptom may wait.
const mostWaiting = 2

// suspect is a program that looked wrong once. Thousands can wait, so the program itself is only on disk, where it
// stays until it has been examined.
type suspect struct {
	name  string
	group *group
	// difference has no Sign in a suspect of an earlier run, which has to be looked at again.
	difference oracle.Difference
	symptom    *symptom
	// rank is 0 for the most urgent.
	rank int
	// minor says that it was not urgent when it was taken.
	minor bool
}

type storedSuspect struct {
	stored.Header
	Group  string        `json:"group"`
	Rank   int           `json:"rank"`
	Script script.Script `json:"script"`
}

func (s storedSuspect) check() error { return s.Script.Check() }

// symptom counts the suspects that look alike before they are shrunk.
type symptom struct {
	waiting, examined int
	// inVain counts those that were duplicates or unsound, and passedOver the programs that have not become suspects.
	inVain, passedOver int
	busy               bool
}

// wantsSuspect is asked about each program with the symptom that no finding explains. A symptom is never given up,
// since it may have another cause, but each examination in vain makes the next one twice as rare.
func (s *symptom) wantsSuspect() bool {
	if s.waiting >= mostWaiting || s.passedOver < 1<<s.inVain-1 {
		s.passedOver++
		return false
	}
	s.passedOver = 0
	return true
}

// delay orders the suspects: new symptoms come before those that were examined.
func (s *suspect) delay() int { return s.rank + 2*s.symptom.examined }

// isUrgent holds for the first sight of a likely regression.
func (s *suspect) isUrgent() bool { return s.delay() <= 2 }

// rankOf gives 0 to what looks like a grave regression, and more for each reason to find a difference less urgent.
func rankOf(g *group, d oracle.Difference) (rank int) {
	if !slices.Contains(d.Bad, len(g.cells)-1) {
		rank += 5 // The newest release does not have it.
	}
	if len(d.Good) == 0 || d.Undecided {
		rank += 3 // Nothing shows it to be a regression.
	} else if slices.Contains(d.Bad, len(g.cells)-2) {
		rank++ // It did not come with the newest release.
	}
	if d.Sign != oracle.Crash && d.Sign != oracle.Bytes {
		rank++
	}
	if d.Flaw != "" {
		rank++
	}
	if announcementOf(g, d).Source != "" {
		rank += 3
	}
	return rank
}
