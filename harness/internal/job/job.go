// Package job holds the kinds of thing that a cell can run: a built-in case, a program of steps, or a user's program.
package job

import (
	"context"
	"slices"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// Job is one case, in a form that any cell of a run can start. It is safe for concurrent use.
type Job interface {
	// Case returns the definition under which the verdicts are filed.
	Case() results.Case
	// Prepare returns the request for one process, or else the finding that takes the
	// place of its run. An error is a fault of the rig.
	Prepare(ctx context.Context, cell Cell) (request wire.Job, refusal *results.Finding, err error)
}

// Cell is where a job is about to run.
type Cell struct {
	*target.Cell
	// Arch is what device code is compiled for.
	Arch      string
	Deadlines config.Deadlines
}

// Maker makes the jobs of one run, which share their builds. Its zero value is ready.
type Maker struct {
	builds builds
}

// All returns a job for each case of a plan.
func (m *Maker) All(cases []config.Program) []Job {
	var jobs []Job
	for _, definition := range cases {
		switch {
		case definition.File == "":
			jobs = append(jobs, builtIn{definition.Case})
		case definition.Steps != nil:
			jobs = append(jobs, steps{definition})
		case definition.IsHosted():
			jobs = append(jobs, hosted{definition, &m.builds})
		default:
			jobs = append(jobs, reproducer{definition, &m.builds})
		}
	}
	return jobs
}

// request returns what every kind of job asks for.
func (c Cell) request(definition results.Case) wire.Job {
	return wire.Job{
		Case:         definition.ID,
		Env:          slices.Clone(definition.Env),
		CallDeadline: c.Deadlines.Call,
		CaseDeadline: c.Deadlines.Case,
	}
}

// builtIn is a case of the suite, which the probe knows by its id.
type builtIn struct {
	definition results.Case
}

func (b builtIn) Case() results.Case { return b.definition }

func (b builtIn) Prepare(_ context.Context, cell Cell) (wire.Job, *results.Finding, error) {
	request := cell.request(b.definition)
	request.OwnProcess = needsOwnProcess(b.definition)
	request.Env = append(request.Env, wire.HashVariable+"="+b.definition.Hash)
	return request, nil, nil
}
