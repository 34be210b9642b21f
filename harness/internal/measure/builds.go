package measure

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/internal/probe/program"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// builds holds the compiled reproducers of a run, so that cells of one release share them.
type builds struct {
	mu      sync.Mutex
	entries map[string]*build
}

type build struct {
	sync.Mutex
	built *wire.Built
}

func (b *builds) entry(key string) *build {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.entries == nil {
		b.entries = map[string]*build{}
	}
	if b.entries[key] == nil {
		b.entries[key] = &build{}
	}
	return b.entries[key]
}

// build compiles a reproducer with the runtime's own compiler or, if it has none, with the host's.
func (c *cell) build(ctx context.Context, p config.Program) (wire.Built, error) {
	if c.Target.IsCUDA() {
		return wire.Built{Refusal: &results.Finding{Outcome: results.Skip, Reason: "reproducers are compiled against HIP, not CUDA"}}, nil
	}
	source := wire.Build{Name: p.File, Source: p.Reproducer}
	if program.CompilesKernels(c.session.Ready.Compiler) {
		source.Arch = c.reportedArch()
	}
	entry := c.builds.entry(digest(c.runtime.ID, source.Name, source.Source, source.Arch))
	entry.Lock()
	defer entry.Unlock()
	if entry.built != nil {
		return *entry.built, nil
	}
	if !acquire(ctx, c.slots) {
		return wire.Built{}, ctx.Err()
	}
	defer func() { <-c.slots }()
	var reply wire.Reply
	var err error
	if c.session.Ready.Compiler != "" {
		reply, err = c.session.Ask(ctx, wire.Request{Build: &source})
	} else {
		reply.Built, err = c.buildOnHost(ctx, source)
	}
	if err != nil {
		return wire.Built{}, err // not kept: it may be this cell's fault alone
	}
	entry.built = reply.Built
	return *entry.built, nil
}

func (c *cell) buildOnHost(ctx context.Context, source wire.Build) (*wire.Built, error) {
	compiler := program.HostCompiler()
	if compiler == "" {
		return nil, errors.New("a reproducer needs a C++ compiler: run `sudo apt-get install g++`")
	}
	include, err := os.MkdirTemp("", "hipmatrix-headers-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(include)
	headers, err := c.headers(ctx)
	if err != nil {
		return nil, err
	}
	for name, content := range headers {
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("the image has a header named %q", name)
		}
		path := filepath.Join(include, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return nil, err
		}
	}
	built, err := program.Toolchain{Compiler: compiler, Include: include}.Build(ctx, source)
	return &built, err
}

// headers returns the runtime's headers, fetching them once for the cell.
func (c *cell) headers(ctx context.Context) (map[string][]byte, error) {
	c.fetchHeaders.Do(func() {
		var reply wire.Reply
		reply, c.headersErr = c.session.Ask(ctx, wire.Request{Headers: true})
		c.headerFiles = reply.Headers
	})
	return c.headerFiles, c.headersErr
}
