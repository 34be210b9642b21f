package job

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/internal/probe/program"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/results"
)

// builds holds the compiled reproducers of a run, and the headers and compilers of its runtimes,
// so that the cells of one release share them.
type builds struct {
	programs memo[string, wire.Built] // by buildKey
	// These two are by the runtime's ID.
	headers   memo[string, map[string][]byte]
	compilers memo[string, fetchedCompiler]

	workshops memo[string, workshop]
	projects  memo[string, projectBuild] // by the folder and the targets of the build
	// building is held while a project is built.
	building sync.Mutex
}

// fetchedCompiler keeps a failure too, so that a mirror that does not answer is waited for once.
type fetchedCompiler struct {
	debianroot.Compiler
	err error
}

// buildKey names a build by all that goes into it.
func buildKey(toolchain string, source wire.Build) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %q", toolchain, source)))
}

// build compiles a reproducer: with the runtime's hipcc, else with its release's clang if the program needs that,
// else with the compiler of the image or the host.
func (b *builds) build(ctx context.Context, cell Cell, p config.Program) (wire.Built, error) {
	if !cell.NeedsROCm() {
		const reason = "reproducers are compiled against HIP, not CUDA"
		return wire.Built{Refusal: &results.Finding{Outcome: results.Skip, Reason: reason}}, nil
	}
	source := p.Build()
	usesClang := needsClang(cell.Runtime, p)
	if usesClang || program.CompilesKernels(cell.Session.Ready.Compiler) {
		source.Arch = cell.Arch
	}
	return b.programs.get(buildKey(cell.Provided.ID, source), func() (wire.Built, error) {
		if usesClang {
			return b.buildWithClang(ctx, cell, source)
		}
		if err := cell.Rig.Processors.Acquire(ctx); err != nil {
			return wire.Built{}, err
		}
		defer cell.Rig.Processors.Release()
		if cell.Session.Ready.Compiler == "" {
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
	if err := program.WriteFiles(include, headers); err != nil {
		return wire.Built{}, fmt.Errorf("copying the runtime's headers: %w", err)
	}
	return program.Toolchain{Compiler: compiler, Include: include}.Build(ctx, source)
}
