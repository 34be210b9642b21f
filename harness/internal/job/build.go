package job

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

// builds holds the compiled reproducers of a run and the headers of its runtimes,
// so that the cells of one release share them.
type builds struct {
	programs memo[buildKey, wire.Built]
	headers  memo[string, map[string][]byte] // by the runtime's ID
}

type buildKey struct {
	runtime, name, source, arch string
}

// build compiles a reproducer with the runtime's own compiler or, if it has none, with the host's.
func (b *builds) build(ctx context.Context, cell Cell, p config.Program) (wire.Built, error) {
	if !cell.NeedsROCm() {
		const reason = "reproducers are compiled against HIP, not CUDA"
		return wire.Built{Refusal: &results.Finding{Outcome: results.Skip, Reason: reason}}, nil
	}
	compiler := cell.Session.Ready.Compiler
	source := wire.Build{Name: p.File, Source: p.Reproducer}
	if program.CompilesKernels(compiler) {
		source.Arch = cell.Arch
	}
	key := buildKey{cell.Provided.ID, source.Name, source.Source, source.Arch}
	return b.programs.get(key, func() (wire.Built, error) {
		if err := cell.Rig.Processors.Acquire(ctx); err != nil {
			return wire.Built{}, err
		}
		defer cell.Rig.Processors.Release()
		if compiler == "" {
			return b.buildOnHost(ctx, cell, source)
		}
		reply, err := cell.Session.Ask(ctx, wire.Request{Build: &source})
		if err != nil {
			return wire.Built{}, err
		}
		return *reply.Built, nil
	})
}

func (b *builds) buildOnHost(ctx context.Context, cell Cell, source wire.Build) (wire.Built, error) {
	compiler := program.HostCompiler()
	if compiler == "" {
		return wire.Built{}, errors.New("a reproducer needs a C++ compiler: run `sudo apt-get install g++`")
	}
	headers, err := b.headers.get(cell.Provided.ID, func() (map[string][]byte, error) {
		reply, err := cell.Session.Ask(ctx, wire.Request{Headers: true})
		return reply.Headers, err
	})
	if err != nil {
		return wire.Built{}, err
	}
	include, err := os.MkdirTemp("", "hipmatrix-headers-")
	if err != nil {
		return wire.Built{}, err
	}
	defer os.RemoveAll(include)
	for name, content := range headers {
		if !filepath.IsLocal(name) {
			return wire.Built{}, fmt.Errorf("the image has a header named %q", name)
		}
		path := filepath.Join(include, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return wire.Built{}, err
		}
	}
	return program.Toolchain{Compiler: compiler, Include: include}.Build(ctx, source)
}

// memo makes each value once, however many goroutines ask for it.
type memo[Key comparable, Value any] struct {
	mu      sync.Mutex
	entries map[Key]*memoEntry[Value]
}

type memoEntry[Value any] struct {
	mu    sync.Mutex
	value *Value
}

// get returns the key's value. An error is not kept, since it may be one cell's fault alone.
func (m *memo[Key, Value]) get(key Key, produce func() (Value, error)) (Value, error) {
	entry := m.entry(key)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if entry.value != nil {
		return *entry.value, nil
	}
	value, err := produce()
	if err == nil {
		entry.value = &value
	}
	return value, err
}

func (m *memo[Key, Value]) entry(key Key) *memoEntry[Value] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[Key]*memoEntry[Value]{}
	}
	if m.entries[key] == nil {
		m.entries[key] = &memoEntry[Value]{}
	}
	return m.entries[key]
}
