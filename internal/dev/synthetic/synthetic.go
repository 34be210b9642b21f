// Package synthetic invents stores of a realistic shape and size, for tests and
// benchmarks. Nothing in them was measured, so no command may import it.
package synthetic

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/hipmatrix/hipmatrix/results"
)

// Params describes a store. Each night is one run with Releases × GPUs × Cases
// results. Equal params give equal bytes.
type Params struct {
	Seed                          uint64
	Nights, Releases, GPUs, Cases int
}

// A result turns over once in this many, and a cell is lost to the rig once in so many nights.
const (
	changeOdds = 4000
	outageOdds = 400
)

var firstNight = time.Date(2025, time.January, 1, 2, 0, 0, 0, time.UTC)

// world is what stays from night to night.
type world struct {
	random  *rand.Rand
	cases   []invention
	cells   []cell
	flipped map[results.Key]bool
}

// Write adds the journals to a store.
func Write(store results.Store, p Params) error {
	if min(p.Nights, p.Releases, p.GPUs, p.Cases) < 1 {
		return fmt.Errorf("a synthetic store needs at least one of everything, not %+v", p)
	}
	w := world{random: rand.New(rand.NewPCG(p.Seed, 0)), cells: cellsFor(p), flipped: map[results.Key]bool{}}
	w.cases = casesFor(p, w.random)
	for night := range p.Nights {
		started := firstNight.AddDate(0, 0, night)
		id := fmt.Sprintf("%s-synthetic%d", started.Format("20060102-150405"), p.Seed)
		journal, err := store.Create(results.Header{ID: id, Run: id, Started: started, Host: "synthetic", Version: "synthetic"})
		if err != nil {
			return err
		}
		if err := errors.Join(w.writeNight(journal, started), journal.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) writeNight(journal *results.Writer, now time.Time) error {
	for i := range w.cases {
		if err := journal.Append(results.Record{Case: &w.cases[i].Case}); err != nil {
			return err
		}
	}
	for i := range w.cells {
		in := &w.cells[i]
		if err := journal.Append(results.Record{Cell: &in.CellRecord}); err != nil {
			return err
		}
		outage := w.random.IntN(outageOdds) == 0
		for _, c := range w.cases {
			finding := results.Finding{Outcome: results.Error, Reason: "the container engine stopped answering"}
			if !outage {
				finding = w.measure(c, in)
			}
			now = now.Add(100 * time.Millisecond)
			finding.Time = now
			if err := journal.Append(results.Record{Entry: &results.Entry{Cell: in.N, Case: c.ID, Finding: finding}}); err != nil {
				return err
			}
		}
	}
	return journal.Append(results.Record{End: &results.End{Time: now, Complete: true}})
}

func (w *world) measure(c invention, in *cell) results.Finding {
	if in.rejected {
		return results.Finding{Outcome: results.Unsupported, Reason: "the runtime finds no device"}
	}
	if in.release < c.exportedFrom {
		return results.Finding{Outcome: results.Missing, Call: c.Functions[0], Reason: "the library does not export " + c.Functions[0]}
	}
	key := results.Key{Case: c.ID, Cell: in.Cell}
	if w.random.IntN(changeOdds) == 0 {
		w.flipped[key] = !w.flipped[key]
	}
	finding := results.Finding{Outcome: results.Pass, Trace: w.trace(c), Millis: 60 + w.random.Int64N(200)}
	if in.Device == results.Virtual && c.Layer == results.LayerBelow {
		finding.Provisional, finding.Caveat = true, "the case depends on the layers below the runtime"
	}
	if c.brokenIn(in) != w.flipped[key] {
		c.spoil(&finding, in)
	}
	return finding
}

func (w *world) trace(c invention) []results.Call {
	stream, pointer := fmt.Sprintf("%#x", w.random.Int64N(1<<43)<<4), fmt.Sprintf("%#x", w.random.Int64N(1<<35)<<12)
	return []results.Call{
		{Name: "hipGetDeviceCount", Status: "hipSuccess", Out: "1"},
		{Name: "hipStreamCreate", Status: "hipSuccess", Out: stream},
		{Name: "hipMalloc", Args: "1048576", Status: "hipSuccess", Out: pointer},
		{Name: c.Functions[0], Args: pointer + ", " + stream, Status: "hipSuccess"},
		{Name: "hipStreamSynchronize", Args: stream, Status: "hipSuccess"},
		{Name: "hipFree", Args: pointer, Status: "hipSuccess"},
	}
}
