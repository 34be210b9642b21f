package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// walk returns the contents of an archive's journals, joined.
func walk(t *testing.T, packed []byte) (string, error) {
	path := filepath.Join(t.TempDir(), "sent")
	check(t, os.WriteFile(path, packed, 0o644))
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	var found strings.Builder
	err = Walk(file, func(_ string, size int64, journal io.Reader) error {
		_, err := io.CopyN(&found, journal, size)
		return err
	})
	return found.String(), err
}

// tarOf returns the beginning of a tar file with one member.
func tarOf(t *testing.T, header tar.Header, content string) []byte {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	header.Size = max(header.Size, int64(len(content)))
	check(t, w.WriteHeader(&header))
	_, err := io.WriteString(w, content)
	check(t, err)
	return append(packed.Bytes(), make([]byte, 1536)...)
}

// zipOf returns a zip file whose members hold their own names.
func zipOf(t *testing.T, names ...string) []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, name := range names {
		member, err := w.Create(name)
		check(t, err)
		_, err = io.WriteString(member, name)
		check(t, err)
	}
	check(t, w.Close())
	return packed.Bytes()
}

func ours(t *testing.T) []byte {
	var packed bytes.Buffer
	w, err := NewWriter(&packed)
	check(t, err)
	check(t, errors.Join(w.Add("a", []byte("one")), w.Add("b", []byte("two")), w.Close()))
	return packed.Bytes()
}

func TestArchivesAsPeoplePackThem(t *testing.T) {
	for want, packed := range map[string][]byte{
		"onetwo":                 ours(t),
		"by tar":                 tarOf(t, tar.Header{Name: "./mes résultats/journals/a.jsonl"}, "by tar"),
		`store\journals\a.jsonl`: zipOf(t, `store\journals\a.jsonl`, "__MACOSX/._a.jsonl", "README"),
	} {
		if got, err := walk(t, packed); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestBadArchivesAreRefused(t *testing.T) {
	flipped := ours(t)
	flipped[len(flipped)-6] ^= 1
	for _, test := range []struct {
		packed []byte
		want   string
	}{
		{tarOf(t, tar.Header{Name: "journals/../../a.jsonl"}, "x"), "leads outside the store"},
		{tarOf(t, tar.Header{Name: "/a.jsonl"}, "x"), "leads outside the store"},
		{zipOf(t, `..\a.jsonl`), "leads outside the store"},
		{zipOf(t, `C:\a.jsonl`), "leads outside the store"},
		{tarOf(t, tar.Header{Name: "journals", Typeflag: tar.TypeSymlink, Linkname: ".."}, ""), "a link"},
		{tarOf(t, tar.Header{Name: "a.jsonl", Typeflag: tar.TypeLink, Linkname: "b"}, ""), "a link"},
		{tarOf(t, tar.Header{Name: "padding", Size: maxTotal + 1}, ""), "more than 4 GiB"},
		{bytes.Repeat(tarOf(t, tar.Header{Name: "empty"}, "")[:512], maxMembers+1), "more than 100000 members"},
		{tarOf(t, tar.Header{Name: manifestName}, `{"format":2}`), "has format 2"},
		{tarOf(t, tar.Header{Name: manifestName}, `{"format":"1"}`), "format as a number"},
		{zipOf(t, "holiday.jpg"), "holds no journal"},
		{flipped, "damaged"},
		{[]byte("PK, and no more"), "damaged"},
		{[]byte(`{"format":1}`), ErrNotArchive.Error()},
	} {
		if _, err := walk(t, test.packed); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got the error %v, want one with %q", err, test.want)
		}
	}
}
