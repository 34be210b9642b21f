package job

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

func TestAKeptBuildIsWholeOrAbsent(t *testing.T) {
	dir := t.TempDir()
	old, kept := keptBuild(filepath.Join(dir, "old")), keptBuild(filepath.Join(dir, "new"))
	built := wire.Built{Binary: []byte("a program"), Files: map[string][]byte{"fill.co": {0, 1}}}
	for _, err := range []error{
		old.write(built), os.Chtimes(string(old), time.Time{}, time.Now().Add(-2*keepBuildsFor)), kept.write(built),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if got, err := kept.read(); err != nil || !cmp.Equal(got, built) {
		t.Errorf("read %v, %v", got, err)
	}
	if _, err := old.read(); err == nil {
		t.Error("an old build is still there")
	}
	whole, _ := os.ReadFile(string(kept))
	for size := range len(whole) {
		if err := os.WriteFile(string(kept), whole[:size], 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := kept.read(); err == nil {
			t.Fatalf("the first %d of %d bytes were taken for a build", size, len(whole))
		}
	}
}

func TestEveryInputOfABuildIsInItsKey(t *testing.T) {
	keys := map[string]bool{buildKey("another compiler", wire.Build{}): true}
	sources := []wire.Build{
		{}, {Name: "a"}, {Source: "a"}, {Arch: "a"}, {Flags: []string{"a"}}, {Flags: []string{"a", ""}},
		{With: []results.File{{Name: "a"}}}, {With: []results.File{{Text: "a"}}},
	}
	for _, source := range sources {
		keys[buildKey("a compiler", source)] = true
	}
	if len(keys) != len(sources)+1 {
		t.Errorf("%d builds have %d keys", len(sources)+1, len(keys))
	}
}
