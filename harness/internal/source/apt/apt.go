// Package apt provides a release from AMD's apt repository for it. Packages are only unpacked, and no script of theirs
// is run, so this needs no root.
package apt

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"

	"pault.ag/go/debian/deb"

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
func (Provider) Serves(r config.Runtime) bool { return r.Apt != "" }

// Entry implements provider.Provider.
func (Provider) Entry(cache string, r config.Runtime) string {
	return bundle.EntryOf(cache, r.Release, download.Shown(r.Apt)+" "+r.Signer.Fingerprint)
}

// Fetch implements provider.Provider.
func (p Provider) Fetch(ctx context.Context, request provider.Request) (provider.Runtime, error) {
	return p.bundle(request).Fetch(ctx)
}

// Compiler implements provider.WithCompiler.
func (p Provider) Compiler(ctx context.Context, request provider.Request) (debianroot.Compiler, error) {
	return p.bundle(request).Compiler(ctx)
}

// Size implements provider.WithCompiler.
func (Provider) Size(ctx context.Context, request provider.Request) (size int64, err error) {
	packages, err := choose(ctx, download.Client{Attempts: 1}, request.Runtime, bundle.Runtime)
	for _, p := range packages {
		size += int64(p.Size)
	}
	return size, err
}

func (p Provider) bundle(request provider.Request) bundle.Bundle {
	return bundle.Bundle{
		Request: request, Entry: p.Entry(request.Cache, request.Runtime), Origin: download.Shown(request.Runtime.Apt),
		NeedsBase: true,
		Unpack: func(ctx context.Context, part bundle.Part, _ string, folder *unpack.Folder) (string, error) {
			return unpackPart(ctx, request, part, folder)
		},
	}
}

// unpackPart returns the checksum of a list of the packages' checksums.
func unpackPart(ctx context.Context, request provider.Request, part bundle.Part, folder *unpack.Folder) (string, error) {
	request.Task.Report("reading package lists", 0, 1)
	packages, err := choose(ctx, download.Client{Notify: request.Task.Say}, request.Runtime, part)
	if err != nil {
		return "", err
	}
	folder.IsRoot = true
	checksums := sha256.New()
	for _, p := range packages {
		file := download.File{Address: below(request.Runtime.Apt, p.Filename), SHA256: p.SHA256, Limit: folder.Limit}
		if err := unpackPackage(ctx, bundle.Client(request, file.Address), file, p, folder); err != nil {
			return "", file.Blame(err)
		}
		fmt.Fprintf(checksums, "%s  %s\n", p.SHA256, download.Name(p.Filename))
	}
	return fmt.Sprintf("%x", checksums.Sum(nil)), nil
}

// unpackPackage checks the whole package before it unpacks any of it.
func unpackPackage(
	ctx context.Context, client download.Client, file download.File, p listedPackage, folder *unpack.Folder,
) error {
	if err := os.MkdirAll(folder.Dir, 0o755); err != nil {
		return err
	}
	copied, err := os.CreateTemp(folder.Dir, "deb")
	if err != nil {
		return err
	}
	defer os.Remove(copied.Name())
	defer copied.Close()
	stream, err := client.Open(ctx, file)
	if err != nil {
		return err
	}
	defer stream.Close()
	size, err := io.Copy(copied, stream)
	if err != nil {
		return err
	}
	if _, err := stream.Finish(); err != nil {
		return cmp.Or(explainMismatch(copied, size, int64(p.Size)), err)
	}
	content, err := deb.Load(copied, p.Filename)
	if err != nil {
		return fmt.Errorf("the package cannot be read: %w", err)
	}
	defer content.Close()
	return folder.Tar(ctx, content.Data)
}

// explainMismatch returns the cause of a wrong checksum, if the file shows one.
func explainMismatch(file io.ReaderAt, size, listed int64) error {
	start := make([]byte, min(size, 4096))
	if _, err := file.ReadAt(start, 0); err != nil {
		return err
	}
	const magic = "!<arch>\n"
	switch {
	case string(start[:min(len(start), len(magic))]) != magic:
		return download.Unexpected(start, "a package")
	case size < listed:
		return fmt.Errorf("the file is truncated: it has %d of %d bytes", size, listed)
	}
	return nil
}
