package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strings"
)

// Limits on what is read. Sizes are those after unpacking.
const (
	maxMembers  = 100_000
	maxTotal    = 4 << 30
	maxManifest = 64 << 10
)

const journalSuffix = ".jsonl"

// ErrNotArchive is the error for a file that is neither tar, gzipped tar nor zip.
var ErrNotArchive = errors.New("not an archive")

// Visitor gets a journal with its size and a name for messages.
type Visitor func(name string, size int64, journal io.Reader) error

// Walk calls visit for each journal in an archive of ours, or in a store that
// was packed with tar or zip, as CI systems do. Damage may show only at the
// end, so nothing that visit saw counts unless Walk returns nil.
func Walk(file *os.File, visit Visitor) error {
	const tarMagicAt = 257
	start := make([]byte, 512)
	if _, err := file.ReadAt(start, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	w := &walker{name: file.Name(), visit: visit}
	var err error
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		err = w.gzip(file)
	case bytes.HasPrefix(start, []byte("PK")):
		err = w.zip(file)
	case bytes.HasPrefix(start[tarMagicAt:], []byte("ustar\x00")), bytes.HasPrefix(start[tarMagicAt:], []byte("ustar  \x00")):
		err = w.tar(file)
	default:
		return ErrNotArchive
	}
	if err == nil && w.journals == 0 {
		return fmt.Errorf("%s: the archive holds no journal (*%s)", w.name, journalSuffix)
	}
	return err
}

type walker struct {
	name              string
	visit             Visitor
	members, journals int
	total             int64
}

func (w *walker) damaged(err error) error {
	return fmt.Errorf("%s: the archive is damaged or cut short: %w", w.name, err)
}

func (w *walker) gzip(file io.Reader) error {
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return w.damaged(err)
	}
	// The second bound covers what tar reads without reporting a member.
	if err := w.tar(io.LimitReader(unpacked, maxTotal+maxMembers*2048)); err != nil {
		return err
	}
	// The checksum follows tar's padding.
	const maxPadding = 16 << 20
	switch _, err := io.CopyN(io.Discard, unpacked, maxPadding); {
	case err == nil:
		return w.damaged(errors.New("data follows its end"))
	case !errors.Is(err, io.EOF):
		return w.damaged(err)
	}
	return nil
}

func (w *walker) tar(r io.Reader) error {
	members := tar.NewReader(r)
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return w.damaged(err)
		}
		mode := header.FileInfo().Mode()
		if header.Typeflag == tar.TypeLink {
			mode |= fs.ModeSymlink
		}
		if err := w.member(header.Name, mode, header.Size, members); err != nil {
			return err
		}
	}
}

func (w *walker) zip(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	members, err := zip.NewReader(file, info.Size())
	if err != nil {
		return w.damaged(err)
	}
	for _, member := range members.File {
		content, err := member.Open()
		if err != nil {
			return w.damaged(err)
		}
		err = w.member(member.Name, member.Mode(), int64(min(member.UncompressedSize64, math.MaxInt64)), content)
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) member(name string, mode fs.FileMode, size int64, content io.Reader) error {
	name = strings.ReplaceAll(name, `\`, "/")
	base := path.Base(name)
	w.members++
	switch {
	case w.members > maxMembers:
		return fmt.Errorf("%s: the archive has more than %d members", w.name, maxMembers)
	case size > maxTotal-w.total:
		return fmt.Errorf("%s: the archive unpacks to more than %d GiB", w.name, maxTotal>>30)
	case path.IsAbs(name), strings.Index(name, ":") == 1, slices.Contains(strings.Split(name, "/"), ".."):
		return fmt.Errorf("%s: the path %.200q leads outside the store", w.name, name)
	case !mode.IsRegular() && !mode.IsDir():
		return fmt.Errorf("%s: %.200q is a link or a device, not a plain file", w.name, name)
	}
	w.total += max(size, 0)
	switch {
	case mode.IsDir(), strings.HasPrefix(base, "."): // macOS adds ._NAME beside each file
	case base == manifestName:
		return w.manifest(content)
	case strings.HasSuffix(base, journalSuffix):
		w.journals++
		return w.visit(fmt.Sprintf("%s: %.200q", w.name, name), size, content)
	}
	return nil
}

func (w *walker) manifest(content io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(content, maxManifest))
	if err != nil {
		return w.damaged(err)
	}
	var m manifest
	err = json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &m)
	switch {
	case m.Format > Format:
		return fmt.Errorf("%s: the archive has format %d and this hipmatrix reads up to %d: upgrade hipmatrix", w.name, m.Format, Format)
	case err != nil, m.Format < 1:
		return fmt.Errorf("%s: %s does not give the archive's format as a number", w.name, manifestName)
	}
	return nil
}
