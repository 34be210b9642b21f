package unpack

import (
	"archive/tar"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/hipmatrix/hipmatrix/internal/dev/publisher"
)

type members = []publisher.Member

func pack(t *testing.T, write func(io.Writer, members) error, all members) []byte {
	t.Helper()
	var archive bytes.Buffer
	if err := write(&archive, all); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

// unpacked keeps all but the files that are named "skipped".
func unpacked(t *testing.T, archive []byte) (*Folder, error) {
	keep := func(name string) bool { return !strings.HasSuffix(name, "skipped") }
	folder := &Folder{Dir: filepath.Join(t.TempDir(), "inner"), Keep: keep, Limit: 3e6, KeptLimit: 1e6}
	err := folder.Archive(t.Context(), bytes.NewReader(archive))
	if beside, _ := os.ReadDir(filepath.Dir(folder.Dir)); len(beside) > 1 {
		t.Errorf("something was written beside the folder: %v", beside)
	}
	return folder, cmp.Or(err, folder.Links.Check())
}

// recompressed writes a tarball with another compression.
func recompressed(compress func(io.Writer) (io.WriteCloser, error)) func(io.Writer, members) error {
	return func(w io.Writer, all members) error {
		var gzipped bytes.Buffer
		packErr := publisher.WriteTarball(&gzipped, all)
		plain, readErr := gzip.NewReader(&gzipped)
		if compress == nil {
			_, err := io.Copy(w, plain)
			return cmp.Or(packErr, readErr, err)
		}
		compressed, openErr := compress(w)
		_, err := io.Copy(compressed, plain)
		return cmp.Or(packErr, readErr, openErr, err, compressed.Close())
	}
}

var formats = map[string]func(io.Writer, members) error{
	"gzip": publisher.WriteTarball,
	"zip":  publisher.WriteZip,
	"tar":  recompressed(nil),
	"xz":   recompressed(func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) }),
	"zstd": recompressed(func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) }),
}

func TestEveryFormatGivesTheWantedFilesAndNoticesATruncation(t *testing.T) {
	text := fmt.Sprint(make([]int, 20000))
	for name, write := range formats {
		archive := pack(t, write, members{
			{Name: "./lib/kept", Text: text}, {Name: "lib/skipped", Text: "no"}, {Name: "lib64", Link: "lib"},
		})
		folder, err := unpacked(t, archive)
		got, _ := os.ReadFile(filepath.Join(folder.Dir, "lib/kept"))
		target, _ := folder.Links.Resolve("lib64/../lib64/kept")
		top, _ := os.ReadDir(folder.Dir)
		if err != nil || string(got) != text || len(folder.Files) != 1 || len(top) != 1 || target != "lib/kept" {
			t.Errorf("%s: the files are %v in %v, and the link leads to %q: %v", name, folder.Files, top, target, err)
		}
		if _, err := unpacked(t, archive[:len(archive)/2]); !strings.Contains(fmt.Sprint(err), "truncated") {
			t.Errorf("half of %s: %v", name, err)
		}
	}
}

func TestUnsafeArchivesAreRefused(t *testing.T) {
	large := strings.Repeat("0", 2e6)
	for want, all := range map[string]members{
		`the path "../up" leaves`:                  {{Name: "../up"}},
		`the path "a/../../skipped" leaves`:        {{Name: "a/../../skipped"}},
		`the path "/absolute" leaves`:              {{Name: "/absolute"}},
		`the path "..\\windows" leaves`:            {{Name: `..\windows`}},
		`the path "C:/drive" leaves`:               {{Name: "C:/drive"}},
		`the link "a/up" leaves`:                   {{Name: "a/up", Link: "../.."}, {Name: "a/up/file"}},
		`the link "skipped" leaves`:                {{Name: "skipped", Link: "/absolute"}},
		`the link "later" leaves`:                  {{Name: "later", Link: "here/.."}, {Name: "here", Link: "."}},
		`the link "here/up" leaves`:                {{Name: "here", Link: "."}, {Name: "here/up", Link: "../.."}},
		"it unpacks to more than the limit of 3 M": {{Name: "a-skipped", Text: large}, {Name: "skipped", Text: large}},
		`the limit of 1 MB, at "kept"`:             {{Name: "kept", Text: large}},
	} {
		for _, format := range []string{"gzip", "zip"} {
			if _, err := unpacked(t, pack(t, formats[format], all)); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: %v, want %s", format, err, want)
			}
		}
	}
}

func TestHardLinksCountFromTheTop(t *testing.T) {
	for target, want := range map[string]string{"./lib/file": "lib/file", "../file": "leaves", "/file": "leaves"} {
		var archive bytes.Buffer
		writer := tar.NewWriter(&archive)
		header := &tar.Header{Typeflag: tar.TypeLink, Name: "lib/link", Linkname: target}
		if err := cmp.Or(writer.WriteHeader(header), writer.Close()); err != nil {
			t.Fatal(err)
		}
		folder, err := unpacked(t, archive.Bytes())
		if got, _ := folder.Links.Resolve("lib/link"); got != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("a link to %s leads to %q: %v", target, got, err)
		}
	}
}

func TestWhatIsNoArchiveIsNamed(t *testing.T) {
	for content, want := range map[string]string{
		"": "it is empty",
		"\n<!DOCTYPE html><title>Access denied</title>":       `a web page (HTML or XML) that says "Access denied"`,
		"<?xml version='1.0'?><Error><Message>No such key</M": `says "No such key"`,
		"Service unavailable":                                 `starts with "Service unavailable"`,
	} {
		if _, err := unpacked(t, []byte(content)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: %v", content, err)
		}
	}
}
