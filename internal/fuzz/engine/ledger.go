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
	// minor counts those being examined that are not urgent. Until the run is ending, the search leaves room for one.
	minor          int
	closed, ending bool
}

func openLedger(dir string, warn func(string)) (*ledger, error) {
	earlier, err := stored.ReadAll(dir, storedSuspect.check, warn)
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
			resumed := &suspect{name: name, group: groups[i], symptom: &symptom{}, rank: s.Rank}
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
	s := &suspect{group: g, difference: d, symptom: l.symptoms[key]}
	if d.IsMisuse() || l.explains(g, program, d) || !s.symptom.wantsSuspect() {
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

// programOf reads a suspect's program.
func (l *ledger) programOf(s *suspect) (script.Script, error) {
	read, err := stored.Read(l.dir, s.name, storedSuspect.check)
	if err != nil {
		return script.Script{}, fmt.Errorf("the suspect %s in %s was changed during the run: %w", s.name, l.dir, err)
	}
	return read.Script, nil
}

func (l *ledger) explains(g *group, program script.Script, d oracle.Difference) bool {
	return slices.ContainsFunc(l.findings, func(f finding.Finding) bool { return isInstance(g, program, d, f) })
}

// isDuplicate reports whether a finding explains a difference.
func (l *ledger) isDuplicate(g *group, program script.Script, d oracle.Difference) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.explains(g, program, d)
}

// hasLike reports whether any finding has the sign and the function of a difference.
func (l *ledger) hasLike(d oracle.Difference) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.findings, func(f finding.Finding) bool {
		return f.Sign == d.Sign && f.Call == d.Function
	})
}

// take waits for the most urgent suspect whose symptom nobody is examining. It returns nil when no more will come.
func (l *ledger) take(ctx context.Context) *suspect {
	defer context.AfterFunc(ctx, l.close)()
	l.mu.Lock()
	defer l.mu.Unlock()
	for ctx.Err() == nil {
		onlyUrgent := l.minor > 0 && !l.closed && !l.ending
		free := slices.DeleteFunc(slices.Clone(l.waiting), func(s *suspect) bool {
			return s.symptom.busy || onlyUrgent && !s.isUrgent()
		})
		if len(free) > 0 {
			next := slices.MinFunc(free, func(a, b *suspect) int { return cmp.Compare(a.delay(), b.delay()) })
			l.waiting = slices.DeleteFunc(l.waiting, func(s *suspect) bool { return s == next })
			next.symptom.busy = true
			l.busy++
			if !next.isUrgent() {
				next.minor = true
				l.minor++
			}
			return next
		}
		if l.closed && l.busy == 0 {
			break
		}
		l.changed.Wait()
	}
	return nil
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
	if s.minor {
		l.minor--
	}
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

// add records the finding of a difference with store, unless another that explains it has come first.
func (l *ledger) add(g *group, d oracle.Difference, f finding.Finding, store func() error) (added bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	hasItsName := func(other finding.Finding) bool { return other.Name == f.Name }
	if l.explains(g, f.Script, d) || slices.ContainsFunc(l.findings, hasItsName) {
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

// beginEnding says that the run's time is nearly over, so that suspects come before the search.
func (l *ledger) beginEnding() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ending = true
	l.changed.Broadcast()
}

// needs reports whether the suspects need some of the search's share of the machine, or all of it.
func (l *ledger) needs() (some, all bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.busy > l.minor, l.ending && l.busy > 0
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
