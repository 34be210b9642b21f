package harness

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/job"
	"github.com/hipmatrix/hipmatrix/harness/internal/measure"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/results"
)

// fuzzCell implements engine.Cell.
type fuzzCell struct {
	held *measure.Held
	work *work
}

func (c fuzzCell) Record() results.CellRecord { return c.held.Record }

// jobOf does without the run's maker, which would keep every build in memory.
func jobOf(definition config.Program) job.Job {
	return new(job.Maker).All([]config.Program{definition})[0]
}

func stepsCase(program *prog.Program) config.Program {
	return config.Program{File: "fuzz" + prog.Extension, Steps: program.Write(), Case: results.Case{ID: "fuzz/program"}}
}

func (c fuzzCell) Glance(ctx context.Context, program *prog.Program) wire.Attempt {
	compiles := slices.Contains(program.Functions(), "hiprtcCompileProgram") // That can rightly take a second.
	return c.held.Attempt(ctx, jobOf(stepsCase(program)), measure.Manner{Hurried: !compiles, MayFork: true})
}

func (c fuzzCell) Confirm(ctx context.Context, program *prog.Program, profile string) wire.Attempt {
	var manner measure.Manner
	for _, variation := range c.held.Variations {
		if variation.Name == profile {
			manner.Env = variation.Env
		}
	}
	return c.held.Attempt(ctx, jobOf(stepsCase(program)), manner)
}

func (c fuzzCell) Profiles() []string {
	var names []string
	for _, variation := range c.held.Variations {
		names = append(names, variation.Name)
	}
	return names
}

func (c fuzzCell) Compile(ctx context.Context, name, source string) results.Finding {
	definition := config.Program{
		File: name + ".cpp", Judge: wire.Judge{SkipStatus: prog.SkipStatus},
		Case: results.Case{ID: "fuzz/" + name, Reproducer: source},
	}
	// It runs as a user's own program does, without any shortcut, and then as `hipmatrix try` runs it.
	reproducer := jobOf(definition)
	alone := c.held.Attempt(ctx, reproducer, measure.Manner{OwnProcess: true})
	if tried := c.held.Attempt(ctx, reproducer, measure.Manner{}); tried.Outcome != alone.Outcome {
		return results.Finding{Outcome: results.Flaky, Reason: alone.Summary() + ", then " + tried.Summary()}
	}
	return alone.Finding
}

func (c fuzzCell) RunCase(ctx context.Context, id string) results.Finding {
	cases := c.work.plan.Cases
	definition := cases[slices.IndexFunc(cases, func(p config.Program) bool { return p.ID == id })]
	return c.held.Attempt(ctx, jobOf(definition), measure.Manner{}).Finding
}

// rejections is the sink of a run that holds its cells. It hears only of those whose release rejects the GPU.
type rejections struct {
	say func(line string)
}

func (r rejections) Open(cell results.CellRecord) measure.CellSink { return rejection{r, cell.Cell} }
func (rejections) Unchanged(int)                                   {}
func (rejections) Spent(time.Duration)                             {}

type rejection struct {
	rejections
	cell results.Cell
}

func (r rejection) Add(_ string, finding results.Finding) {
	r.say(fmt.Sprintf("note: %s is left out: %s", r.cell, finding.Reason))
}
func (rejection) Launch(string) error    { return nil }
func (rejection) Introduce(results.Case) {}
func (rejection) Close()                 {}
