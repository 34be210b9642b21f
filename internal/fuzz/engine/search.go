package engine

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/oracle"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/script"
)

const (
	// lag is how many programs are made ahead of the results. Each is made from the seed and the results of all that
	// came at least so much earlier, so neither the number of cores nor their timing changes the programs.
	lag = 64
	// worthPeeling is how many calls a release must have left unmade for a program to run again without its obstacle.
	worthPeeling = 12
	// barrenWeight is how much the latest program counts in the searcher's share of barren ones.
	barrenWeight = 0.02
)

// trial is one program of the search.
type trial struct {
	group   *group
	script  script.Script
	subject oracle.Subject
	// peeled marks a program that has lost an obstacle already.
	peeled bool
	// fresh marks a program that owes nothing to the corpus.
	fresh bool

	done chan struct{}
	runs []oracle.Run
	err  error
}

// searcher is the state from which programs are made. Only the order of the results changes it.
type searcher struct {
	*Engine
	// seeds gives each program a random source of its own. One answer that varies then does not shift all later choices.
	seeds  *rand.Rand
	random *rand.Rand
	made   int
	// again holds programs that a release ended early, without the op at which it did.
	again []*trial
	// uses and stops count, for each function, the programs that called it and those that it ended.
	uses, stops map[string]int
	// barren is the share of the recent fresh programs that reached nothing new.
	barren float64
}

// search runs programs until ctx ends or enough have run.
func (e *Engine) search(ctx context.Context) error {
	s := &searcher{
		Engine: e, seeds: rand.New(rand.NewPCG(e.Seed, uint64(e.corpus.Taken()))),
		uses: map[string]int{}, stops: map[string]int{},
	}
	queue := make(chan *trial, lag)
	var working sync.WaitGroup
	defer working.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for worker := range e.Jobs {
		working.Go(func() { e.runTrials(ctx, worker, queue) })
	}
	var window []*trial
	for {
		for len(window) < lag && (e.Programs == 0 || s.made < e.Programs) {
			t := s.next()
			window = append(window, t)
			queue <- t
		}
		if len(window) == 0 {
			return nil
		}
		select {
		case <-window[0].done:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := s.learn(window[0]); err != nil {
			return err
		}
		window = slices.Delete(window, 0, 1)
	}
}

func (e *Engine) runTrials(ctx context.Context, worker int, queue <-chan *trial) {
	for ctx.Err() == nil {
		if e.givesWay(worker) {
			time.Sleep(50 * time.Millisecond)
			continue
		}
		select {
		case t := <-queue:
			t.runs, t.err = e.glance(ctx, t.group, t.subject, t.group.everyCell()...)
			close(t.done)
		case <-ctx.Done():
		}
	}
}

// givesWay reports whether a worker of the search should leave its share of the machine to the suspects.
func (e *Engine) givesWay(worker int) bool {
	some, all := e.ledger.needs()
	return all || some && 2*worker >= e.Jobs
}

func (s *searcher) next() *trial {
	t := &trial{group: s.groups[s.made%len(s.groups)]}
	s.made++
	s.random = rand.New(rand.NewPCG(s.seeds.Uint64(), s.seeds.Uint64()))
	switch {
	case len(s.again) > 0 && s.made%4 == 0:
		t = s.again[0]
		s.again = slices.Delete(s.again, 0, 1)
	case s.corpus.Len() == 0 || s.random.Float64() >= s.mutantShare():
		t.script = s.generator(t.group).Generate(s.random)
		t.fresh = true
	default:
		t.script = s.generator(t.group).Mutate(s.random, s.corpus.Pick(s.random), s.corpus.Pick(s.random))
	}
	t.subject = oracle.NewSubject(t.script.Lower())
	t.done = make(chan struct{})
	return t
}

// mutantShare is small while fresh programs still reach new things, since a mutant often repeats its parent's fault.
func (s *searcher) mutantShare() float64 { return min(max(s.barren, 0.125), 0.6) }

// generator chooses the functions of the next program. Most programs keep to those that every release has, and to
// those that seldom end a program, so that one shallow fault does not use up the search.
func (s *searcher) generator(g *group) script.Generator {
	cells := g.cells
	if s.random.IntN(3) == 0 {
		cells = cells[s.random.IntN(len(cells)):]
	}
	avoidsObstacles := s.random.IntN(3) > 0
	return script.Generator{Allow: func(function string) bool {
		isObstacle := s.stops[function] >= 4 && s.stops[function]*5 > s.uses[function]
		isAbsent := slices.ContainsFunc(cells, func(c *cell) bool { return !c.exports(function) })
		return !isAbsent && (!isObstacle || !avoidsObstacles)
	}}
}

// learn takes a trial's results: it reports suspects, and keeps what is worth going on from.
func (s *searcher) learn(t *trial) error {
	if t.err != nil {
		return t.err
	}
	s.programs.Add(1)
	for _, d := range t.subject.Differences(t.runs) {
		if err := s.ledger.report(t.group, t.script, d); err != nil {
			return err
		}
	}
	for _, function := range t.subject.Program.Functions() {
		s.uses[function]++
	}
	survivor := t.script
	if stop, stopped := t.subject.FirstStop(t.runs); stopped && stop.Op != 0 {
		s.stops[stop.Function]++
		survivor = t.script.Without(stop.Op)
		if stop.CallsLeft >= worthPeeling && !t.peeled && len(s.again) < lag {
			s.again = append(s.again, &trial{group: t.group, script: survivor, peeled: true})
		}
	}
	before := s.corpus.Reached()
	err := s.corpus.Offer(survivor, t.subject.Reached(t.runs))
	if t.fresh {
		s.barren *= 1 - barrenWeight
		if s.corpus.Reached() == before {
			s.barren += barrenWeight
		}
	}
	s.kept.Store(int64(s.corpus.Len()))
	s.reached.Store(int64(s.corpus.Reached()))
	return err
}
