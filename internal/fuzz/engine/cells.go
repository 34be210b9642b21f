package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/oracle"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/internal/system/replace"
	"github.com/hipmatrix/hipmatrix/results"
)

// Cell is one release on one GPU, ready to run programs. It is safe for concurrent use.
type Cell interface {
	Record() results.CellRecord
	// Glance runs a program in the cheapest way, and takes a short wait for a hang.
	Glance(ctx context.Context, program *prog.Program) wire.Attempt
	// Confirm runs a program in a fresh process with its full deadline, under one of Profiles or under "".
	Confirm(ctx context.Context, program *prog.Program, profile string) wire.Attempt
	Profiles() []string
	// Compile builds and runs a reproducer as `hipmatrix try` does.
	Compile(ctx context.Context, name, source string) results.Finding
	// RunCase gives the verdict on one of the engine's Cases.
	RunCase(ctx context.Context, id string) results.Finding
}

// group holds the cells that are compared with each other, oldest release first.
type group struct {
	name  string
	cells []*cell
}

type cell struct {
	Cell
	record results.CellRecord
	label  string
	// faults counts the runs in a row that the rig spoiled.
	faults atomic.Int32
	// verdicts holds a func() results.Finding for each case that was asked about.
	verdicts sync.Map
}

func (e *Engine) group(all []Cell) []*group {
	all = slices.Clone(all)
	slices.SortFunc(all, func(a, b Cell) int {
		x, y := a.Record(), b.Record()
		return cmp.Or(results.CompareReleases(x.ROCm, y.ROCm), x.Compare(y.Cell))
	})
	var groups []*group
	for _, c := range all {
		record := c.Record()
		place := strings.TrimSuffix(record.GPU+", variant "+record.Variant, ", variant ")
		i := slices.IndexFunc(groups, func(g *group) bool { return g.name == place })
		if i < 0 {
			i = len(groups)
			groups = append(groups, &group{name: place})
		}
		groups[i].cells = append(groups[i].cells, &cell{Cell: c, record: record, label: record.ROCm})
	}
	for _, g := range groups {
		g.labelBuilds()
		g.name = strings.Join(g.labels(), ", ") + " on " + g.name
	}
	return groups
}

// labelBuilds tells the cells of one release apart.
func (g *group) labelBuilds() {
	releases := g.labels()
	for i, c := range g.cells {
		if slices.Contains(releases[:i], c.label) || slices.Contains(releases[i+1:], c.label) {
			c.label += " (" + c.record.Build + ")"
		}
	}
}

func (g *group) labels() []string {
	var labels []string
	for _, c := range g.cells {
		labels = append(labels, c.label)
	}
	return labels
}

// everyCell returns the places of all cells.
func (g *group) everyCell() []int {
	places := make([]int, len(g.cells))
	for i := range places {
		places[i] = i
	}
	return places
}

func (c *cell) exports(function string) bool {
	exported, _ := c.record.Exports(function)
	return exported
}

// glance runs a subject in some cells of a group. The other runs are nil, as are those of a release that lacks a
// function. An error means that the run cannot go on.
func (e *Engine) glance(ctx context.Context, g *group, subject oracle.Subject, places ...int) ([]oracle.Run, error) {
	runs := make([]oracle.Run, len(g.cells))
	functions := subject.Program.Functions()
	for _, i := range places {
		c := g.cells[i]
		if slices.ContainsFunc(functions, func(function string) bool { return !c.exports(function) }) {
			continue
		}
		attempt := c.Glance(ctx, subject.Program)
		if err := cmp.Or(ctx.Err(), e.noteTrouble(ctx, c, subject.Program, attempt.Finding)); err != nil {
			return nil, err
		}
		runs[i] = subject.Read(attempt)
	}
	return runs, nil
}

const (
	// mostFaults is how many runs in a row the rig may spoil before a cell counts as broken.
	mostFaults = 30
	// mostTroubles is how many different faults of the rig a run tells of.
	mostTroubles = 10
)

// troubles holds the reasons of the rig's faults that were told.
type troubles struct {
	mu      sync.Mutex
	reasons []string
}

// noteTrouble tells of a run that the rig spoiled, and keeps its program. Such a run is never a finding.
func (e *Engine) noteTrouble(ctx context.Context, c *cell, program *prog.Program, result results.Finding) error {
	if result.Outcome != results.Error || ctx.Err() != nil {
		c.faults.Store(0)
		return nil
	}
	if c.faults.Add(1) >= mostFaults {
		return fmt.Errorf("%s has stopped running programs: %s", c.record.Cell, result.Reason)
	}
	t := &e.troubles
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.reasons) >= mostTroubles || slices.Contains(t.reasons, result.Reason) {
		return nil
	}
	t.reasons = append(t.reasons, result.Reason)
	path, err := e.keep("errors", fmt.Sprint(len(t.reasons)), program)
	e.Say(fmt.Sprintf("warning: hipmatrix or the machine failed on %s in %s: %.300s", path, c.record.Cell, result.Reason))
	return err
}

// keep writes a program that gave no finding to a part of the folder, where `hipmatrix try` can run it.
func (e *Engine) keep(part, name string, program *prog.Program) (path string, err error) {
	path = filepath.Join(e.out, part, name+prog.Extension)
	return path, replace.File(path, func(w io.Writer) error {
		_, err := w.Write(program.Write())
		return err
	})
}
