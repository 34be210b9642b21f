// Package engine is the fuzzer's loop. A search runs programs on every release and keeps those that reach something
// new. Whatever looks wrong becomes a suspect, which is shrunk, confirmed and written down as a finding.
package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/corpus"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/finding"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// Options describe a run.
type Options struct {
	Seed uint64
	// Programs, if not 0, ends the search after so many. The run then ends with its last suspect.
	Programs int
	// Jobs is how many processes the machine runs at a time.
	Jobs int
	// Cases are those that may cover a finding.
	Cases []results.Case
	// Say prints a line, and Progress shows how far the run is.
	Say      func(line string)
	Progress func(line string)
}

// Engine holds the fuzzer's folder for one run.
type Engine struct {
	Options
	out      string
	lock     *flock.Flock
	corpus   *corpus.Corpus // belongs to the search
	folder   finding.Folder
	earlier  []finding.Finding // all that the folder had
	ledger   *ledger
	groups   []*group
	troubles troubles

	started time.Time
	// programs counts those that the search has run, and kept and reached mirror the corpus for the progress.
	programs, kept, reached atomic.Int64
}

// Open reads what earlier runs left in a folder, and locks it. The caller closes the engine.
func Open(out string, options Options) (*Engine, error) {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return nil, fmt.Errorf("%w; name a writable folder with --out", err)
	}
	e := &Engine{Options: options, out: out, lock: flock.New(filepath.Join(out, "lock")), folder: finding.In(out)}
	locked, err := e.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("%w; name a writable folder with --out", err)
	}
	if !locked {
		return nil, fmt.Errorf("another `hipmatrix fuzz` is using %s: wait for it, or name another folder with --out", out)
	}
	if err := e.read(); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *Engine) read() (err error) {
	if e.corpus, err = corpus.Open(filepath.Join(e.out, "corpus"), e.Say); err != nil {
		return err
	}
	if e.earlier, err = e.folder.All(e.Say); err != nil {
		return err
	}
	e.ledger, err = openLedger(filepath.Join(e.out, "suspects"), e.Say)
	return err
}

// Close unlocks the folder.
func (e *Engine) Close() { _ = e.lock.Close() } // The process's end unlocks it too.

// Findings returns those about the releases that were compared, from earlier runs too, in the order of their rank.
func (e *Engine) Findings() []finding.Finding { return e.ledger.ranked() }

// Run fuzzes until ctx ends or the programs are done. Cells that share a GPU and a variant are compared.
// An error means that the rig or the folder failed; all that was found is stored even then.
func (e *Engine) Run(ctx context.Context, cells []Cell) error {
	e.groups = e.group(cells)
	e.ledger.resume(e.groups, e.earlier)
	e.earlier = nil
	e.started = time.Now()
	e.announce()
	if end, bounded := ctx.Deadline(); bounded {
		defer time.AfterFunc(time.Until(end)*4/5, e.ledger.beginEnding).Stop()
	}

	work, ctx := errgroup.WithContext(ctx)
	work.Go(func() error {
		defer e.ledger.close()
		return e.search(ctx)
	})
	for range e.Jobs {
		work.Go(func() error { return e.examineSuspects(ctx) })
	}
	done := make(chan error)
	go func() { done <- work.Wait() }()
	ticker := time.NewTicker(10 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			e.Progress(e.status())
		case err := <-done:
			e.Say("done after " + e.status())
			if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
				return nil
			}
			return err
		}
	}
}

func (e *Engine) announce() {
	for _, g := range e.groups {
		line := fmt.Sprintf("seed %d: comparing %s", e.Seed, g.name)
		if len(g.cells) == 1 {
			line = fmt.Sprintf("seed %d: checking %s against the model alone, for want of a second release", e.Seed, g.name)
		}
		e.Say(line)
	}
	if e.corpus.Len() > 0 {
		e.Say("going on from a corpus of " + text.Count(e.corpus.Len(), "program"))
	}
}

func (e *Engine) status() string {
	elapsed := time.Since(e.started)
	programs := e.programs.Load()
	found, waiting, dropped := e.ledger.counts()
	return fmt.Sprintf("%s: %s (%.1f a second), %d kept, %d outcomes reached; %s, %d to examine, %d not confirmed",
		elapsed.Round(time.Second), text.Count(int(programs), "program"), float64(programs)/elapsed.Seconds(),
		e.kept.Load(), e.reached.Load(), text.Count(found, "finding"), waiting, dropped)
}
