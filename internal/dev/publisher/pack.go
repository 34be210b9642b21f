package publisher

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

func (m Member) content() ([]byte, error) {
	if m.Source == "" {
		return []byte(m.Text), nil
	}
	return os.ReadFile(m.Source)
}

// Below returns the members with a folder before their names.
func Below(folder string, members []Member) []Member {
	var moved []Member
	for _, m := range members {
		m.Name = folder + "/" + m.Name
		moved = append(moved, m)
	}
	return moved
}

// WriteTarball writes the members as a .tar.gz.
func WriteTarball(w io.Writer, members []Member) error {
	return writeTarball(w, members, (*tar.Writer).Close)
}

func writeTarball(w io.Writer, members []Member, end func(*tar.Writer) error) error {
	compressed, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(compressed)
	for _, m := range members {
		content, err := m.content()
		if err != nil {
			return err
		}
		header := &tar.Header{Name: m.Name, Mode: 0o755, Size: int64(len(content)), Linkname: m.Link}
		if m.Link != "" {
			header.Typeflag = tar.TypeSymlink
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(content); err != nil {
			return err
		}
	}
	return errors.Join(end(archive), compressed.Close())
}

// WriteZip writes the members as a zip file.
func WriteZip(w io.Writer, members []Member) error {
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.BestSpeed)
	})
	for _, m := range members {
		header := &zip.FileHeader{Name: m.Name, Method: zip.Deflate}
		if m.Link != "" {
			header.SetMode(fs.ModeSymlink | 0o777)
			m.Text = m.Link
		}
		content, err := m.content()
		if err != nil {
			return err
		}
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write(content); err != nil {
			return err
		}
	}
	return archive.Close()
}

// packed returns a file in the cache that write has made of the members.
func packed(t testing.TB, b Build, kind string, members []Member, write func(io.Writer, []Member) error) string {
	t.Helper()
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q", b.ID, members))
	dir := filepath.Join(testrig.Cache(t), "test", fmt.Sprintf("published-%s-%s-%.6x", b.Release, kind, key))
	err := cache.Fill(t.Context(), dir, func(scratch string) error {
		file, err := os.Create(filepath.Join(scratch, kind))
		if err != nil {
			return err
		}
		return errors.Join(write(file, members), file.Close())
	})
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, kind)
}

// File is something to serve: a few bytes, followed by those of a file on this machine if Rest is set.
type File struct {
	Start []byte
	Rest  string
}

// Tarball returns the build as a tarball of a version. Compressed streams may follow each other, so any number of
// versions, each with a checksum of its own, share one packed copy of the build.
func (b Build) Tarball(t testing.TB, version string) File {
	t.Helper()
	folder := "."
	if b.Layout == Classic {
		folder = "opt/rocm-" + b.Release
	}
	var start bytes.Buffer
	own := []Member{{Name: ".info/version", Text: finalOf(version) + "\n"}, {Name: "share/therock/build", Text: version}}
	if err := writeTarball(&start, Below(folder, own), (*tar.Writer).Flush); err != nil {
		t.Fatal(err)
	}
	return File{Start: start.Bytes(), Rest: packed(t, b, "tarball", Below(folder, b.Members(t)), WriteTarball)}
}

// Wheel returns the build as rocm-sdk-core. A wheel has no links: a library has its soname, and no other name.
func (b Build) Wheel(t testing.TB, version string) File {
	t.Helper()
	all := b.Members(t)
	sonames := map[string]string{}
	for _, m := range all {
		if m.Link != "" && sharedLibrary.MatchString(m.Name) {
			sonames[path.Join(path.Dir(m.Name), m.Link)] = m.Name
		}
	}
	members := []Member{{Name: ".info/version", Text: finalOf(version) + "\n"}, {Name: "__init__.py"}}
	for _, m := range all {
		if soname, has := sonames[m.Name]; has {
			m.Name = soname
		}
		if m.Link == "" {
			members = append(members, m)
		}
	}
	members = append(Below("_rocm_sdk_core", members), Member{Name: "rocm_sdk_core/__init__.py"}, Member{
		Name: "rocm_sdk_core-" + version + ".dist-info/METADATA", Text: "Name: rocm-sdk-core\nVersion: " + version + "\n",
	})
	return File{Rest: packed(t, b, "wheel", members, WriteZip)}
}
