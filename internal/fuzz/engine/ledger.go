package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/finding"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/oracle"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/script"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/stored"
)

// mostWaiting is how many suspects with one symptom may wait.
const mostWaiting = 2

// suspect is a program that looked wrong once. It is on disk until it has been examined.
type suspect struct {
	name   string
	group  *group
	script script.Script
	// difference has no Sign in a suspect of an earlier run, which has to be looked at again.
	difference oracle.Difference
	symptom    *symptom
	// rank is 0 for the most urgent.
	rank int
}

type storedSuspect struct {
	stored.Header
	Group  string        `json:"group"`
	Rank   int           `json:"rank"`
	Script script.Script `json:"script"`
}

// symptom counts the suspects that look alike before they are shrunk.
type symptom struct {
	waiting, examined int
	// inVain counts those that were duplicates or unsound, and passedOver the programs that have not become suspects.
	inVain, passedOver int
	busy               bool
}

// wantsSuspect is asked about each program with the symptom that no finding explains. A symptom is never given up,
// since it may have another cause, but each examination in vain makes the next one four times as rare.
func (s *symptom) wantsSuspect() bool {
	if s.waiting >= mostWaiting || s.passedOver < 1<<(2*s.inVain)-1 {
		s.passedOver++
		return false
	}
	s.passedOver = 0
	return true
}

// ledger holds the suspects that wait and the findings that were made. It is safe for concurrent use.
type ledger struct {
	dir string

	mu       sync.Mutex
	changed  *sync.Cond
	earlier  map[string]storedSuspect
	waiting  []*suspect
	symptoms map[string]*symptom
	findings []finding.Finding
	// busy counts the suspects being examined, and dropped those that could not be confirmed.
	busy, dropped int
	lastNumber    int // in the name of the latest suspect's file
	closed        bool
}

func openLedger(dir string, warn func(string)) (*ledger, error) {
	earlier, err := stored.ReadAll(dir, func(s storedSuspect) error { return s.Script.Check() }, warn)
	l := &ledger{dir: dir, earlier: earlier, symptoms: map[string]*symptom{}}
	l.changed = sync.NewCond(&l.mu)
	for name := range earlier {
		number, _ := strconv.Atoi(name) // Any other name cannot be taken by a new suspect.
		l.lastNumber = max(l.lastNumber, number)
	}
	return l, err
}

// resume takes up what earlier runs left about the same releases. The rest stays in the folder.
func (l *ledger) resume(groups []*group, findings []finding.Finding) {
	for _, f := range findings {
		if slices.ContainsFunc(groups, func(g *group) bool { return slices.Equal(g.labels(), f.Labels()) }) {
			l.findings = append(l.findings, f)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.earlier)) {
		s := l.earlier[name]
		if i := slices.IndexFunc(groups, func(g *group) bool { return g.name == s.Group }); i >= 0 {
			resumed := &suspect{name: name, group: groups[i], script: s.Script, symptom: &symptom{}, rank: s.Rank}
			l.waiting = append(l.waiting, resumed)
		}
	}
	l.earlier = nil
}

// report makes a suspect of a difference, unless it is explained or enough like it are waiting.
func (l *ledger) report(g *group, program script.Script, d oracle.Difference) error {
	if d.Op != 0 {
		program = program.Through(d.Op)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	key := symptomOf(g, d)
	if l.symptoms[key] == nil {
		l.symptoms[key] = &symptom{}
	}
	s := &suspect{group: g, script: program, difference: d, symptom: l.symptoms[key]}
	if d.IsMisuse() || l.explains(s) || !s.symptom.wantsSuspect() {
		return nil
	}
	s.rank = rankOf(g, d)
	l.lastNumber++
	s.name = fmt.Sprintf("%08d", l.lastNumber)
	s.symptom.waiting++
	l.waiting = append(l.waiting, s)
	l.changed.Broadcast()
	return stored.Write(l.dir, s.name, storedSuspect{stored.Current(), g.name, s.rank, program})
}

func (l *ledger) explains(s *suspect) bool {
	return slices.ContainsFunc(l.findings, func(f finding.Finding) bool {
		return isInstance(s.group, s.script, s.difference, f)
	})
}

// isDuplicate reports whether a finding explains a difference.
func (l *ledger) isDuplicate(g *group, program script.Script, d oracle.Difference) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.explains(&suspect{group: g, script: program, difference: d})
}

// hasLike reports whether any finding has the sign and the function of a difference.
func (l *ledger) hasLike(d oracle.Difference) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.findings, func(f finding.Finding) bool { return f.Sign == d.Sign && f.Call == d.Function })
}

// take waits for the most urgent suspect whose symptom nobody is examining. It returns nil when no more will come.
func (l *ledger) take(ctx context.Context) *suspect {
	defer context.AfterFunc(ctx, l.close)()
	l.mu.Lock()
	defer l.mu.Unlock()
	for ctx.Err() == nil {
		free := slices.DeleteFunc(slices.Clone(l.waiting), func(s *suspect) bool { return s.symptom.busy })
		if len(free) > 0 {
			next := slices.MinFunc(free, func(a, b *suspect) int { return cmp.Compare(a.delay(), b.delay()) })
			l.waiting = slices.DeleteFunc(l.waiting, func(s *suspect) bool { return s == next })
			next.symptom.busy = true
			l.busy++
			return next
		}
		if l.closed && l.busy == 0 {
			break
		}
		l.changed.Wait()
	}
	return nil
}

// delay orders the suspects: new symptoms come before those that were examined.
func (s *suspect) delay() int { return s.rank + 3*s.symptom.examined }

// rankOf gives 0 to what looks like a grave regression, and more for each reason to find a difference less urgent.
func rankOf(g *group, d oracle.Difference) (rank int) {
	if !slices.Contains(d.Bad, len(g.cells)-1) {
		rank += 4 // The newest release does not have it.
	}
	if len(d.Good) == 0 || d.Undecided {
		rank += 2 // Nothing shows it to be a regression.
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

// verdict is how the examination of a suspect ended.
type verdict int

const (
	found verdict = iota
	// explained means that a finding was seen to cover the suspect without a run, or that it was looked at again.
	explained
	duplicate
	unconfirmed
	// unsound means that the program itself seems to be at fault.
	unsound
)

// settle forgets a suspect that was taken.
func (l *ledger) settle(s *suspect, end verdict) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.busy--
	s.symptom.busy = false
	s.symptom.waiting--
	if end != explained {
		s.symptom.examined++
	}
	if end != found && end != explained {
		s.symptom.inVain++
	}
	if end == unconfirmed || end == unsound {
		l.dropped++
	}
	l.changed.Broadcast()
	return stored.Remove(l.dir, s.name)
}

// add records a finding with store, unless another of its name has come first.
func (l *ledger) add(f finding.Finding, store func() error) (added bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.ContainsFunc(l.findings, func(other finding.Finding) bool { return other.Name == f.Name }) {
		return false, nil
	}
	if err := store(); err != nil {
		return false, err
	}
	l.findings = append(l.findings, f)
	return true, nil
}

// close says that the search has ended.
func (l *ledger) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.changed.Broadcast()
}

func (l *ledger) counts() (findings, waiting, dropped int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.findings), len(l.waiting) + l.busy, l.dropped
}

func (l *ledger) ranked() []finding.Finding {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(slices.Values(l.findings), finding.Compare)
}
