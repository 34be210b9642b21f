package job

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/results"
)

// commandDeadline is the default for a whole command, which often builds before it tests.
const commandDeadline = 30 * time.Minute

// hosted is a script, a built program, a command, or one test of a CMake project.
type hosted struct {
	definition config.Program
	builds     *builds
}

func (h hosted) Case() results.Case { return h.definition.Case }

// TestOf returns the case of a test that a job's command reported.
func TestOf(j Job, name string) results.Case { return j.(hosted).definition.TestOf(name).Case }

func refuse(outcome results.Outcome, reason, output string) (wire.Job, *results.Finding, error) {
	return wire.Job{}, &results.Finding{Outcome: outcome, Reason: reason, Output: output, Time: time.Now().UTC()}, nil
}

func (h hosted) Prepare(ctx context.Context, cell Cell) (wire.Job, *results.Finding, error) {
	p := h.definition
	if cell.Record.OS == results.Windows {
		return refuse(results.Skip, "needs Linux: scripts, built programs, projects and commands run only there", "")
	}
	if reason := lacksFor(cell, p.Hosted); reason != "" {
		return refuse(results.Skip, reason, "")
	}
	w, err := h.builds.workshop(ctx, cell, p.Hosted)
	if err != nil {
		return wire.Job{}, nil, err
	}
	request := cell.request(p.Case)
	request.Env = w.withEnv(p.Env)
	request.Judge = p.Judge
	request.Files = map[string][]byte{}
	for _, file := range p.With {
		request.Files[file.Name] = file.Content()
	}
	digest := p.Hosted.Digest
	switch p.Hosted.Kind {
	case config.Project:
		return h.prepareTest(ctx, cell, request)
	case config.Script:
		request.Files[p.File] = []byte(p.Reproducer)
		request.Command = &wire.Command{Argv: slices.Concat(p.Hosted.Argv, []string{"./" + p.File}, p.Args)}
	case config.Binary:
		request.Command = &wire.Command{Argv: slices.Concat(p.Hosted.Argv, p.Args)}
		digest, err = rocm.HashFile(p.Hosted.Argv[0])
	case config.Command:
		request.Command = &wire.Command{Argv: p.Hosted.Argv, Copy: &p.Hosted.Folder}
		request.CaseDeadline = commandDeadline
		digest, err = p.Hosted.Folder.Digest()
	}
	if err == nil && digest != p.Hosted.Digest {
		err = fmt.Errorf("the files of %s have changed since the run began; if they hold its own output, write that elsewhere", p.ID)
	}
	return withDeadline(request, p.Deadline), nil, err
}

// withDeadline sets one deadline for the whole job, in place of those for a call and a case. 0 leaves them.
func withDeadline(request wire.Job, deadline time.Duration) wire.Job {
	if deadline > 0 {
		request.CaseDeadline = deadline
		request.CallDeadline = 2 * deadline
	}
	return request
}
