package outdir

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
)

type tree map[string]string

var (
	first  = tree{"index.html": "1", "cases/a.html": "1", "gone/b.html": "1"}
	second = tree{"index.html": "2", "cases/c.html": "2", "feed.xml": "2"}
)

func (files tree) generate(put Put) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := put(name, []byte(files[name])); err != nil {
			return err
		}
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func plant(t *testing.T, dir string, files tree) {
	t.Helper()
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
}

// expect compares the files of dir, but for the marker and the manifest, with the union of trees.
func expect(t *testing.T, dir string, trees ...tree) {
	t.Helper()
	want, got := tree{}, tree{}
	for _, files := range trees {
		maps.Copy(want, files)
	}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == marker || name == manifest {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		got[name] = string(content)
		return err
	}))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func filled(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new", "site")
	must(t, Replace(t.Context(), dir, first.generate))
	return dir
}

func TestOurOldFilesGoAndOthersStay(t *testing.T) {
	dir, others := filled(t), tree{"CNAME": "x", ".git/HEAD": "x", "cases/notes.txt": "x", "gone/mine": "x"}
	plant(t, dir, others)
	must(t, Replace(t.Context(), dir, second.generate))
	expect(t, dir, second, others)
}

func TestADirectoryThatIsNotOursIsRefused(t *testing.T) {
	dir, theirs := t.TempDir(), tree{"index.html": "theirs"}
	plant(t, dir, theirs)
	if err := Replace(t.Context(), dir, first.generate); err == nil || !strings.Contains(err.Error(), "not a hipmatrix site") {
		t.Errorf("got %v", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the directory now has %v", entries)
	}
	expect(t, dir, theirs)
}

func TestAFileOfSomeoneElseIsNotOverwritten(t *testing.T) {
	dir, theirs := filled(t), tree{"feed.xml": "theirs"}
	plant(t, dir, theirs)
	if err := Replace(t.Context(), dir, second.generate); err == nil || !strings.Contains(err.Error(), "feed.xml is in the way") {
		t.Errorf("got %v", err)
	}
	expect(t, dir, first, theirs)
}

func TestAFailureOrInterruptionChangesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, generate := range []func(Put) error{
		func(put Put) error { return errors.Join(second.generate(put), errors.New("full")) },
		tree{"../escape": "x"}.generate,
		func(put Put) error { cancel(); return second.generate(put) },
	} {
		dir, absent := filled(t), filepath.Join(t.TempDir(), "site")
		if Replace(ctx, dir, generate) == nil || Replace(ctx, absent, generate) == nil {
			t.Error("no error")
		}
		expect(t, dir, first)
		if _, err := os.Stat(absent); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a failed first time left its directory: %v", err)
		}
	}
}

func TestASwapThatFailsAtAnyStepIsUndone(t *testing.T) {
	defer func() { rename = os.Rename }()
	const steps = 8 // two for each top-level entry
	for failing := range steps {
		rename = os.Rename
		dir, step := filled(t), -1
		rename = func(from, to string) error {
			if step++; step == failing {
				return fs.ErrPermission
			}
			return os.Rename(from, to)
		}
		if err := Replace(t.Context(), dir, second.generate); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("step %d: %v", failing, err)
		}
		expect(t, dir, first)
	}
}

func TestTheNextTimeClearsUpAfterAKill(t *testing.T) {
	dir := filled(t)
	plant(t, dir, tree{staging + "/new/cases/half.html": "x"})
	must(t, Replace(t.Context(), dir, second.generate))
	expect(t, dir, second)
}

func TestAManifestCannotNameFilesOutside(t *testing.T) {
	for _, name := range []string{"../victim", "/victim", ".git/HEAD", "a/../../victim"} {
		dir := filled(t)
		plant(t, dir, tree{manifest: header + "\n" + name + "\n"})
		if err := Replace(t.Context(), dir, second.generate); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWritersTakeTurns(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "site")
	version := func(n string) tree { return tree{"index.html": n, "cases/" + n: n} }
	var writers errgroup.Group
	for n := range 4 {
		writers.Go(func() error { return Replace(t.Context(), dir, version(strconv.Itoa(n)).generate) })
	}
	must(t, writers.Wait())
	last, err := os.ReadFile(filepath.Join(dir, "index.html"))
	must(t, err)
	expect(t, dir, version(string(last)))
}
