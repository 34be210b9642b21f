package job

import (
	"context"
	"sync"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// reproducer is a user's C or C++ program, which is compiled for each release.
type reproducer struct {
	definition config.Program
	builds     *builds
}

func (r reproducer) Case() results.Case { return r.definition.Case }

func (r reproducer) Prepare(ctx context.Context, cell Cell) (wire.Job, *results.Finding, error) {
	built, err := r.builds.build(ctx, cell, r.definition)
	if err != nil {
		return wire.Job{}, nil, err
	}
	if built.Refusal != nil {
		refusal := *built.Refusal // Other cells share the build.
		refusal.Time = time.Now().UTC()
		return wire.Job{}, &refusal, nil
	}
	request := cell.request(r.definition.Case)
	request.Binary = built.Binary
	request.Files = built.Files
	request.Args = r.definition.Args
	request.Judge = r.definition.Judge
	return withDeadline(request, r.definition.Deadline), nil, nil
}

// IsCompiled reports whether a job is built from the user's source.
func IsCompiled(j Job) bool {
	_, compiled := j.(reproducer)
	return compiled
}

// Malformed builds the jobs that are compiled, and returns the compiler's message for each case whose source has a
// fault of its own. The builds are kept for Prepare.
func Malformed(ctx context.Context, cell Cell, jobs []Job) map[string]string {
	messages := map[string]string{}
	var mu sync.Mutex
	var building sync.WaitGroup
	for _, j := range jobs {
		r, compiled := j.(reproducer)
		if !compiled {
			continue
		}
		building.Go(func() {
			if built, err := r.builds.build(ctx, cell, r.definition); err == nil && built.Malformed {
				mu.Lock()
				defer mu.Unlock()
				messages[r.definition.ID] = built.Refusal.Output
			}
		})
	}
	building.Wait()
	return messages
}
