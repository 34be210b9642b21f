//go:build linux

package virtualgpu

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

func TestLibraryIsCompiledOnce(t *testing.T) {
	testrig.Slow(t)
	tools, cacheDir := t.TempDir(), filepath.Join(t.TempDir(), "my caché")
	compiler, log := filepath.Join(tools, "logging-cc"), filepath.Join(tools, "log")
	script := "#!/bin/sh\necho compiled >>" + log + "\numask 077\nexec " + testrig.Need(t, "cc") + ` "$@" -O0`
	if err := os.WriteFile(compiler, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("CC", compiler+" -pipe")

	want := filepath.Join(cacheDir, "virtualgpu", SourceHash(), FileName)
	check := func() error {
		library, err := Library(t.Context(), cacheDir)
		if err == nil && library != want {
			t.Errorf("got %s, want %s", library, want)
		}
		return err
	}
	var group errgroup.Group
	for range 4 {
		group.Go(check)
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if got := readFile(t, log); strings.Count(got, "compiled") != len(sourceFiles(".c"))+1 {
		t.Errorf("the compiler's log is %q, want a run for each file and one to link", got)
	}
	if files := glob(t, filepath.Dir(want)+"/[^.]*"); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
	if info, err := os.Stat(want); err != nil || info.Mode().Perm() != 0o755 {
		t.Errorf("other users cannot load it: %v, %v", info, err)
	}

	t.Setenv("CC", "absent-compiler")
	if err := check(); err != nil {
		t.Errorf("a cached library needs a compiler: %v", err)
	}
}

func TestLibraryExplainsAFailedBuild(t *testing.T) {
	testrig.Need(t, "cc")
	for compiler, wants := range map[string][]string{
		"absent-compiler": {"no C compiler", "absent-compiler", "apt-get install gcc"},
		"cc -nostdinc":    {"libc6-dev", ".h"},
	} {
		t.Setenv("CC", compiler)
		cacheDir := t.TempDir()
		_, err := Library(t.Context(), cacheDir)
		for _, want := range wants {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("CC=%s: %v lacks %q", compiler, err, want)
			}
		}
		if fileExists(filepath.Join(cacheDir, "virtualgpu", SourceHash())) {
			t.Errorf("CC=%s left an entry in the cache", compiler)
		}
	}
}

func TestLibraryStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Library(ctx, t.TempDir()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
