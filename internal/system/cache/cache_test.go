//go:build unix

package cache

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample is an entry that counts its builds.
type sample struct {
	Entry
	builds atomic.Int32
}

func filled(t *testing.T) *sample {
	t.Helper()
	s := &sample{}
	s.Dir = filepath.Join(t.TempDir(), "kind", "entry [1]")
	s.Build = func(scratch string) error {
		s.builds.Add(1)
		return errors.Join(
			os.Mkdir(filepath.Join(scratch, "lib"), 0o755),
			os.WriteFile(filepath.Join(scratch, "lib/a.so.1"), []byte("library"), 0o755),
			os.Chtimes(filepath.Join(scratch, "lib/a.so.1"), time.Time{}, time.Unix(1e9, 0)),
			os.Symlink("a.so.1", filepath.Join(scratch, "lib/a.so")))
	}
	must(t, s.Fill(t.Context()))
	return s
}

func (s *sample) path(name string) string { return filepath.Join(s.Dir, name) }

func TestEveryDamageIsNamedAndMendedOnce(t *testing.T) {
	const library = "lib/a.so.1"
	for want, damage := range map[string]func(s *sample) error{
		"a.so.1 is gone":         func(s *sample) error { return os.Remove(s.path(library)) },
		"a.so is gone":           func(s *sample) error { return os.RemoveAll(s.path("lib")) },
		"has 3 bytes, and had 7": func(s *sample) error { return os.Truncate(s.path(library), 3) },
		"a.so.1 was changed":     func(s *sample) error { return os.WriteFile(s.path(library), []byte("LIBRARY"), 0) },
		"no longer executable":   func(s *sample) error { return os.Chmod(s.path(library), 0o644) },
		"list of files is gone":  func(s *sample) error { return os.Remove(s.path(ManifestName)) },
		"cannot be read":         func(s *sample) error { return os.Truncate(s.path(ManifestName), 20) },
		"it is gone":             func(s *sample) error { return os.RemoveAll(s.Dir) },
		"a.so was replaced": func(s *sample) error {
			return errors.Join(os.Remove(s.path("lib/a.so")), os.Symlink("other", s.path("lib/a.so")))
		},
		"not a directory": func(s *sample) error { return errors.Join(os.RemoveAll(s.Dir), os.WriteFile(s.Dir, nil, 0o644)) },
	} {
		s := filled(t)
		must(t, damage(s))
		if err := s.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the check gives %v, want %q", err, want)
		}
		var runs sync.WaitGroup
		for range 4 {
			runs.Go(func() {
				err := s.Fill(t.Context())
				if content, _ := os.ReadFile(s.path("lib/a.so")); err != nil || string(content) != "library" {
					t.Errorf("%s: after Fill (%v) the library holds %q", want, err, content)
				}
			})
		}
		runs.Wait()
		beside, _ := os.ReadDir(filepath.Dir(s.Dir))
		if s.builds.Load() != 2 || len(beside) != 2 {
			t.Errorf("%s: %d builds left %v, want one rebuild and only the entry and its lock", want, s.builds.Load(), beside)
		}
	}
}

func TestNewTimesAndAddedFilesAreNoDamage(t *testing.T) {
	s := filled(t)
	must(t, os.Chtimes(s.path("lib/a.so.1"), time.Time{}, time.Now()))
	must(t, os.WriteFile(s.path("added"), nil, 0o644))
	must(t, s.Fill(t.Context()))
	if outdated, fault := s.check(); s.builds.Load() != 1 || outdated || fault != nil {
		t.Errorf("%d builds, outdated: %t, fault: %v", s.builds.Load(), outdated, fault)
	}
	must(t, os.Remove(s.path("added")))
	must(t, s.Check())
}

func TestAFailedRebuildNamesBothCausesAndRemovesNothing(t *testing.T) {
	s := filled(t)
	must(t, os.Remove(s.path("lib/a.so")))
	err := Fill(t.Context(), s.Dir, func(string) error { return errors.New("no network") })
	if want := s.Dir + " is damaged (lib/a.so is gone), and cannot be rebuilt: no network"; err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
	_, err = os.Stat(s.path("lib/a.so.1"))
	must(t, err)
}

func TestAnEntryWithoutAManifestIsKeptIfItPassesExamination(t *testing.T) {
	for wantBuilds, verdict := range map[int32]error{1: nil, 2: errors.New("faulty")} {
		s := filled(t)
		must(t, os.Remove(s.path(ManifestName)))
		s.Examine = func(string) error { return verdict }
		must(t, s.Fill(t.Context()))
		must(t, os.Remove(s.path("lib/a.so")))
		if s.builds.Load() != wantBuilds || s.Check() == nil {
			t.Errorf("with the verdict %v: %d builds, and later damage gives %v", verdict, s.builds.Load(), s.Check())
		}
	}
}

func TestDamageDuringUseIsSeenEvenAfterARebuild(t *testing.T) {
	s := filled(t)
	inUse := Watch(s.Dir)
	must(t, errors.Join(inUse.Intact(), Watched{}.Intact(), os.Remove(s.path("lib/a.so"))))
	if inUse.Intact() == nil {
		t.Error("a lost file goes unnoticed")
	}
	must(t, s.Fill(t.Context()))
	if inUse.Intact() == nil {
		t.Error("a rebuild hides the damage")
	}
}
