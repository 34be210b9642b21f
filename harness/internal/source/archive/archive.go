// Package archive provides an installation that comes as one file: a tarball or a wheel, by path or by URL.
package archive

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/bundle"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/provider"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/download"
	"github.com/hipmatrix/hipmatrix/internal/system/unpack"
)

// Provider implements provider.WithCompiler.
type Provider struct{}

// Serves implements provider.Provider.
func (Provider) Serves(r config.Runtime) bool { return r.Archive != "" }

// Entry implements provider.Provider.
func (Provider) Entry(cache string, r config.Runtime) string {
	return bundle.EntryOf(cache, r.Release, cmp.Or(r.SHA256, identity(r.Archive)))
}

// identity stands in for the checksum of a file that has none stated. Hashing gigabytes for each run would be slow.
func identity(address string) string {
	path, _ := provider.Expand(address, os.LookupEnv) // Fetch reports the error.
	if info, err := os.Stat(path); err == nil {
		return fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())
	}
	return download.Shown(address)
}

// Fetch implements provider.Provider.
func (p Provider) Fetch(ctx context.Context, request provider.Request) (provider.Runtime, error) {
	return p.bundle(request).Fetch(ctx)
}

// Compiler implements provider.WithCompiler. The archive is not kept, so it is read a second time.
func (p Provider) Compiler(ctx context.Context, request provider.Request) (debianroot.Compiler, error) {
	return p.bundle(request).Compiler(ctx)
}

// Size implements provider.WithCompiler.
func (Provider) Size(ctx context.Context, request provider.Request) (int64, error) {
	return download.Client{Attempts: 1}.Size(ctx, request.Runtime.Archive)
}

func (p Provider) bundle(request provider.Request) bundle.Bundle {
	runtime := request.Runtime
	return bundle.Bundle{
		Request: request, Entry: p.Entry(request.Cache, runtime), Origin: download.Shown(runtime.Archive),
		Unpack: func(ctx context.Context, _ bundle.Part, known string, folder *unpack.Folder) (string, error) {
			address, err := provider.Expand(runtime.Archive, os.LookupEnv)
			if err != nil {
				return "", err
			}
			file := download.File{Address: address, SHA256: cmp.Or(known, runtime.SHA256), Limit: folder.Limit}
			checksum, err := unpackFile(ctx, bundle.Client(request, address), file, folder)
			return checksum, file.Blame(err)
		},
	}
}

func unpackFile(ctx context.Context, client download.Client, file download.File, folder *unpack.Folder) (string, error) {
	stream, err := client.Open(ctx, file)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	if err := folder.Archive(ctx, stream); err != nil {
		return "", cmp.Or(stream.Err(), err)
	}
	return stream.Finish()
}
