// Package bundle turns AMD's own builds of ROCm, whether they come as packages or as an archive, into entries of the
// cache that hold only what cases need. An entry is laid out like this:
//
//	bundle.json   what it was made of
//	opt/rocm      HIP, ROCr, comgr, the libraries that they load, and the headers
//	over-ID       links that show opt/rocm over a base system, once that has been needed
//	compiler      the release's clang, once that has been needed
package bundle

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hipmatrix/hipmatrix/harness/internal/source/provider"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/internal/system/download"
	"github.com/hipmatrix/hipmatrix/internal/system/unpack"
)

const (
	// Kind is the folder of the cache that holds the entries.
	Kind = "amd"

	// format is that of bundle.json. It ends each entry's name too, so that another layout gets other entries.
	format          = 1
	descriptionFile = "bundle.json"
	prefixFolder    = "opt/rocm"
	stagingFolder   = "unpacked"
	// keptLimit bounds what is written of one part, whatever the limit for a whole archive is.
	keptLimit = 4e9
)

// Part is one of the two things that are taken from a build.
type Part int

// The parts.
const (
	Runtime Part = iota
	Compiler
)

// Bundle is one build, with the way to get its files.
type Bundle struct {
	provider.Request
	// Entry is its folder in the cache, as EntryOf gives it.
	Entry string
	// Origin names it in errors.
	Origin string
	// Unpack hands the files of a part to the folder, and returns the checksum that results record.
	// For the compiler, known is the checksum that it returned for the runtime.
	Unpack func(ctx context.Context, part Part, known string, folder *unpack.Folder) (checksum string, err error)
	// NeedsBase means that it never runs on the host's libraries.
	NeedsBase bool
}

// EntryOf returns the entry of a release in a cache. identity tells its builds apart.
func EntryOf(cache, release, identity string) string {
	return filepath.Join(cache, Kind, fmt.Sprintf("%s-%.6x-r%d", release, sha256.Sum256([]byte(identity)), format))
}

// description is bundle.json.
type description struct {
	Format int    `json:"format"`
	SHA256 string `json:"sha256"`
	// Prefix is the folder of the installation in what was unpacked.
	Prefix string `json:"prefix"`
	// Libraries are HIP, ROCr and comgr, below opt/rocm. A build for Windows lists none.
	Libraries []string `json:"libraries"`
	// Needs are the versions of symbols that it expects of the system, such as GLIBC_2.34.
	Needs []string `json:"needs"`
}

// Fetch returns the runtime, from the cache if it is there and intact.
func (b Bundle) Fetch(ctx context.Context) (provider.Runtime, error) {
	described, err := b.ensure(ctx)
	if err != nil {
		return provider.Runtime{}, err
	}
	runtime := provider.Runtime{
		ID: fmt.Sprintf("%.16s", described.SHA256), SHA256: described.SHA256,
		Prefix: b.prefix(), Cached: cache.Watch(b.Entry),
	}
	if !b.WholeRoot && !b.NeedsBase && runsOnHost(ctx, runtime.Prefix, described.Libraries) {
		return runtime, nil
	}
	return b.overBase(ctx, runtime, described)
}

func (b Bundle) prefix() string { return filepath.Join(b.Entry, filepath.FromSlash(prefixFolder)) }

func (b Bundle) ensure(ctx context.Context) (description, error) {
	var described description
	if err := cache.Fill(ctx, b.Entry, func(scratch string) error { return b.build(ctx, scratch) }); err != nil {
		return described, err
	}
	content, err := os.ReadFile(filepath.Join(b.Entry, descriptionFile))
	if err != nil {
		return described, err
	}
	err = json.Unmarshal(content, &described)
	return described, err
}

func (b Bundle) build(ctx context.Context, entry string) error {
	folder, checksum, err := b.stage(ctx, Runtime, "", entry)
	if err != nil {
		return err
	}
	described, err := arrangeRuntime(folder, filepath.Join(entry, filepath.FromSlash(prefixFolder)))
	if err != nil {
		return fmt.Errorf("%s: %w", b.Origin, err)
	}
	described.Format = format
	described.SHA256 = checksum
	content, err := json.Marshal(described)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(entry, descriptionFile), content, 0o644), os.RemoveAll(folder.Dir))
}

// stage unpacks, into a folder in scratch, whatever a part may turn out to need.
func (b Bundle) stage(ctx context.Context, part Part, known, scratch string) (*unpack.Folder, string, error) {
	folder := &unpack.Folder{
		Dir: filepath.Join(scratch, stagingFolder), Keep: mayBeNeeded(part),
		Limit: b.Limits.UnpackedOrDefault(), KeptLimit: keptLimit,
	}
	checksum, err := b.Unpack(ctx, part, known, folder)
	switch {
	case errors.Is(err, download.ErrUnreachable):
		return nil, "", provider.NotDownloaded(err)
	case errors.Is(err, unpack.ErrTooLarge):
		return nil, "", fmt.Errorf("%w; `unpacked` under [limits] in matrix.toml sets it", err)
	case err != nil:
		return nil, "", err
	}
	if err := folder.Links.Check(); err != nil {
		return nil, "", fmt.Errorf("%s: %w", b.Origin, err)
	}
	return folder, checksum, nil
}

// Client returns a client that shows the progress of a file in the request's task.
func Client(request provider.Request, address string) download.Client {
	stage := "unpacking " + download.Name(address)
	if download.IsURL(address) {
		stage = "downloading " + download.Name(address)
	}
	return download.Client{
		Progress: func(done, total int64) { request.Task.Transfer(stage, done, total) },
		Notify:   request.Task.Say,
	}
}
