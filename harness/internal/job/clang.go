package job

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/internal/probe/program"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

// needsClang reports whether a program is built with a compiler that must be fetched for the runtime.
// On Windows it is always built with an installed hipcc.
func needsClang(runtime config.Runtime, p config.Program) bool {
	if p.File == "" || !runtime.IsUnpacked() || goruntime.GOOS == "windows" {
		return false
	}
	if p.IsHosted() {
		return buildsThings(p.Hosted)
	}
	return program.NeedsClang(p.Build())
}

// FetchCompiler puts a runtime's compiler and further packages into the cache, as far as the cases will need them.
func FetchCompiler(
	ctx context.Context, cases []config.Program, c *config.Config, wanted config.Runtime, provided source.Runtime,
	notify func(string),
) error {
	if !slices.ContainsFunc(cases, func(p config.Program) bool { return needsClang(wanted, p) }) {
		return nil
	}
	err := fetchCompiler(ctx, c, wanted, provided, notify).err
	for _, p := range cases {
		if p.IsHosted() && err == nil {
			_, err = fetchPackages(ctx, c, wanted, provided, p.Hosted, notify)
		}
	}
	return err
}

// debianParams describe a download for the runtime, which is announced as what it is.
func debianParams(c *config.Config, wanted config.Runtime, what string, notify func(string)) (debianroot.Params, error) {
	dir, err := cache.Dir()
	params := debianroot.Params{Cache: dir, Release: wanted.Release, Suites: wanted.Debian, Mirror: c.Mirror}
	params.Progress = func(_ string, done, _ int) {
		if done == 0 {
			notify(wanted.Name() + ": fetching " + what + " into the cache")
		}
	}
	return params, err
}

// fetchPackages returns the folder of a hosted case's further packages, or "" if it has none.
func fetchPackages(
	ctx context.Context, c *config.Config, wanted config.Runtime, provided source.Runtime, hosted *config.Hosted,
	notify func(string),
) (string, error) {
	if len(hosted.Packages) == 0 || len(wanted.Debian) == 0 {
		return "", nil
	}
	params, err := debianParams(c, wanted, strings.Join(hosted.Packages, ", "), notify)
	if err != nil {
		return "", err
	}
	return debianroot.EnsurePackages(ctx, params, debianroot.Root{Dir: provided.Prefix, ID: provided.ID}, hosted.Packages)
}

func fetchCompiler(
	ctx context.Context, c *config.Config, wanted config.Runtime, provided source.Runtime, notify func(string),
) fetchedCompiler {
	params, err := debianParams(c, wanted, "its compiler", notify)
	if err != nil {
		return fetchedCompiler{err: err}
	}
	var compiler debianroot.Compiler
	if wanted.IsBundle() {
		task := progress.Logged(wanted.Name()+", its compiler", notify)
		compiler, err = source.NewFetcher(params.Cache, c).Compiler(ctx, wanted, task)
	} else {
		compiler, err = debianroot.EnsureCompiler(ctx, params, debianroot.Root{Dir: provided.Prefix, ID: provided.ID})
	}
	if err != nil {
		err = fmt.Errorf("the program needs the release's own compiler, which cannot be had: %w", err)
	}
	return fetchedCompiler{compiler, err}
}

func (b *builds) compiler(ctx context.Context, cell Cell) fetchedCompiler {
	compiler, _ := b.compilers.get(cell.Provided.ID, func() (fetchedCompiler, error) {
		return fetchCompiler(ctx, cell.Rig.Config, cell.Runtime, cell.Provided, cell.Rig.Notify), nil
	})
	return compiler
}

// buildWithClang compiles on this machine, whichever executor runs the program.
func (b *builds) buildWithClang(ctx context.Context, cell Cell, source wire.Build) (wire.Built, error) {
	compiler := b.compiler(ctx, cell)
	dir, err := cache.Dir()
	if err := errors.Join(compiler.err, err); err != nil {
		return wire.Built{}, err
	}
	kept := keptBuild(filepath.Join(dir, "builds", buildKey(compiler.ID+program.Recipe(), source)+".json.gz"))
	if built, err := kept.read(); err == nil {
		return built, nil
	}
	if err := cell.Rig.Processors.Acquire(ctx); err != nil {
		return wire.Built{}, err
	}
	defer cell.Rig.Processors.Release()
	built, err := program.Clang{Sysroot: compiler.Sysroot, Libraries: compiler.Libraries}.Build(ctx, source)
	if err == nil && built.Refusal == nil && program.IsSelfContained(source) {
		_ = kept.write(built) // A cache that is full or read-only only makes the next run slower.
	}
	return built, err
}

// keptBuild is the path of a built program in the cache. It is compressed, and gzip's checksum
// makes a file that is damaged, or still being written, count as absent.
type keptBuild string

// keepBuildsFor is how long a build stays in the cache.
const keepBuildsFor = 30 * 24 * time.Hour

func (k keptBuild) read() (built wire.Built, err error) {
	compressed, err := os.ReadFile(string(k))
	if err != nil {
		return built, err
	}
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return built, err
	}
	content, err := io.ReadAll(reader)
	if err != nil {
		return built, err
	}
	err = json.Unmarshal(content, &built)
	return built, err
}

// write also removes the builds that have had their time.
func (k keptBuild) write(built wire.Built) error {
	dir := filepath.Dir(string(k))
	others, _ := os.ReadDir(dir)
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > keepBuildsFor {
			_ = os.Remove(filepath.Join(dir, other.Name()))
		}
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	if err := errors.Join(json.NewEncoder(writer).Encode(built), writer.Close(), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	return os.WriteFile(string(k), compressed.Bytes(), 0o600) // It is made of the user's code.
}
