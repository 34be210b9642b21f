package container

import (
	"bytes"
	"context"
	"fmt"
	"sync"

	"github.com/moby/moby/client"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
)

// shellDir is where /bin leads in a Debian root. It becomes a volume, so that it can be filled.
const shellDir = "/usr/bin"

// shell is sh and the usual commands. A program that calls system finds them
// on the host under the local executor, and must get the same verdict here.
type shell struct {
	once sync.Once
	dir  string
	err  error
}

func (s *shell) fetch(ctx context.Context, fetcher source.Fetcher, r config.Runtime, task *progress.Task) error {
	s.once.Do(func() {
		params := debianroot.Params{Cache: fetcher.Cache, Suites: r.Debian, Mirror: fetcher.Mirror, Progress: task.Report}
		if r.IsBundle() {
			params.Suites = []string{"trixie"}
		}
		if s.dir, s.err = debianroot.EnsureShell(ctx, params); s.err != nil {
			s.err = fmt.Errorf("a reproducer runs commands, and no shell can be had for its container: %w", s.err)
		}
	})
	return s.err
}

// addsShell reports whether the runtime's containers get the shell. Only unpacked runtimes have a prefix here.
func (e *Executor) addsShell(runtime source.Runtime) bool {
	return e.NeedsShell && runtime.Prefix != ""
}

func (e *Executor) copyShell(ctx context.Context, id string) error {
	var packed bytes.Buffer
	if err := packTree(&packed, e.shell.dir); err != nil {
		return err
	}
	_, err := e.Engine.client.CopyToContainer(ctx, id, client.CopyToContainerOptions{DestinationPath: shellDir, Content: &packed})
	return err
}
