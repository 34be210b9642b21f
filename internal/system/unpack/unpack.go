// Package unpack takes the wanted files out of tarballs and zip files that it does not trust.
//
// It writes only regular files. Links are collected, and are judged and followed by their names alone, so nothing is
// ever written through one.
package unpack

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/hipmatrix/hipmatrix/internal/system/download"
	"github.com/hipmatrix/hipmatrix/internal/text"
)

// MaxMembers is the most files, folders and links that are read into one Folder.
const MaxMembers = 500_000

// Folder is a place into which one archive or several are unpacked.
type Folder struct {
	Dir string
	// Keep picks the files to write, by their names in the archive, which are clean and use '/'.
	Keep func(name string) bool
	// Limit bounds the bytes of all members, and KeptLimit those that are written.
	Limit, KeptLimit int64
	// IsRoot means that Dir stands for a system's root, as it does for a package. A link may then start with '/'.
	IsRoot bool

	// Files holds the names of the files that were written.
	Files map[string]bool
	// Links holds all links, wanted or not.
	Links Links

	members    int
	size, kept int64
}

// ErrTooLarge means that an archive unpacks beyond Limit.
var ErrTooLarge = errors.New("it unpacks to more than the limit")

// Archive unpacks a zip file, or a tarball that is plain or compressed with gzip, zstd, xz or bzip2.
// A tarball is unpacked as it is read. A zip file has its index at its end, so it is kept in Dir until then.
func (f *Folder) Archive(ctx context.Context, content io.Reader) error {
	buffered := bufio.NewReaderSize(content, 1<<16)
	start, _ := buffered.Peek(4096) // A short file is judged by what it has.
	if bytes.HasPrefix(start, []byte("PK")) {
		return explain(f.zip(ctx, buffered))
	}
	plain, err := decompress(start, buffered)
	if err != nil {
		return explain(err)
	}
	defer plain.Close()
	if err := f.Tar(ctx, tar.NewReader(plain)); err != nil {
		return err
	}
	// The compression's own checksum comes after the tarball's end and its padding.
	const maxPadding = 16 << 20
	_, err = io.Copy(io.Discard, io.LimitReader(plain, maxPadding))
	return explain(err)
}

func decompress(start []byte, content io.Reader) (io.ReadCloser, error) {
	const tarMagicOffset = 257
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return gzip.NewReader(content)
	case bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")):
		decoder, err := zstd.NewReader(content, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	case bytes.HasPrefix(start, []byte("\xfd7zXZ")):
		decoder, err := xz.NewReader(content)
		return io.NopCloser(decoder), err
	case bytes.HasPrefix(start, []byte("BZh")):
		return io.NopCloser(bzip2.NewReader(content)), nil
	case len(start) > tarMagicOffset && bytes.HasPrefix(start[tarMagicOffset:], []byte("ustar")):
		return io.NopCloser(content), nil
	}
	return nil, refusal{download.Unexpected(start, "an archive")}
}

// refusal is an error that needs no explaining.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// explain puts the complaint of a decoder into a user's words.
func explain(err error) error {
	_, refused := errors.AsType[refusal](err)
	_, onDisk := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil || refused || onDisk || errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the archive is truncated: it ends too early")
	case errors.Is(err, zip.ErrFormat):
		return errors.New("the archive is truncated or damaged: it has no index at its end")
	}
	return fmt.Errorf("the archive is damaged: %w", err)
}

// member is one entry of an archive.
type member struct {
	name    string
	mode    fs.FileMode
	size    int64
	target  string // of a link
	isHard  bool
	content io.Reader
}

// Tar unpacks a tarball that is open already.
func (f *Folder) Tar(ctx context.Context, archive *tar.Reader) error {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && header.Typeflag != tar.TypeXGlobalHeader {
			err = f.add(ctx, member{
				name: header.Name, mode: header.FileInfo().Mode(), size: header.Size,
				target: header.Linkname, isHard: header.Typeflag == tar.TypeLink, content: archive,
			})
		}
		if err != nil {
			return explain(err)
		}
	}
}

func (f *Folder) zip(ctx context.Context, content io.Reader) error {
	if err := os.MkdirAll(f.Dir, 0o755); err != nil {
		return err
	}
	copied, err := os.CreateTemp(f.Dir, "zip")
	if err != nil {
		return err
	}
	defer os.Remove(copied.Name())
	defer copied.Close()
	size, err := io.Copy(copied, content)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(copied, size)
	if err != nil {
		return err
	}
	for _, file := range archive.File {
		if err := f.addZipped(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

func (f *Folder) addZipped(ctx context.Context, file *zip.File) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	m := member{name: file.Name, mode: file.Mode(), size: int64(min(file.UncompressedSize64, 1<<60)), content: content}
	if m.mode.Type() == fs.ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(content, maxName+1))
		if err != nil {
			return err
		}
		m.target = string(target)
	}
	return f.add(ctx, m)
}

// maxName is the longest path that Linux takes.
const maxName = 4096

func (f *Folder) add(ctx context.Context, m member) error {
	name := path.Clean(withSlashes(m.name))
	f.members++
	f.size += min(m.size, f.Limit+1)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case len(m.name) > maxName || len(m.target) > maxName:
		return refusal{fmt.Errorf("the path or link %.200q is longer than %d bytes", m.name, maxName)}
	case leaves(name):
		return refusal{fmt.Errorf("the path %.200q leaves the folder", m.name)}
	case f.members > MaxMembers:
		return refusal{fmt.Errorf("it has more than the limit of %d files", MaxMembers)}
	case f.size > f.Limit:
		return refusal{fmt.Errorf("%w of %s", ErrTooLarge, text.Size(f.Limit))}
	case m.isHard || m.mode.Type() == fs.ModeSymlink:
		return f.addLink(name, m)
	case m.mode.IsRegular() && f.Keep(name):
		return f.write(name, m)
	}
	return nil
}

// withSlashes reads a name as Windows would, whose tools write '\' into zip files.
func withSlashes(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// leaves reports whether a clean path lies outside its folder on any system.
func leaves(name string) bool { return isAbsolute(name) || !filepath.IsLocal(name) }

func isAbsolute(name string) bool { return path.IsAbs(name) || len(name) > 1 && name[1] == ':' }

func (f *Folder) write(name string, m member) error {
	f.kept += m.size
	if f.kept > f.KeptLimit {
		return refusal{fmt.Errorf("the files that are needed from it unpack to more than the limit of %s, at %.200q",
			text.Size(f.KeptLimit), name)}
	}
	place := filepath.Join(f.Dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(place), 0o755); err != nil {
		return err
	}
	// Wheels do not all keep the modes of their programs, so every file may be run.
	file, err := os.OpenFile(place, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, m.content)
	if f.Files == nil {
		f.Files = map[string]bool{}
	}
	f.Files[name] = true
	delete(f.Links, name)
	return errors.Join(err, file.Close())
}
