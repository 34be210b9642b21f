package workflow

import (
	"strings"
	"testing"
)

func TestOnlyATagIsPinned(t *testing.T) {
	t.Chdir(t.TempDir())
	for version, want := range map[string]string{
		"v1.2.3": "v1.2.3", "devel": "main", "v1.2.3+dirty": "main", "v1.2.3-4-gabcdef0": "main",
		"v0.0.0-20260101000000-abcdef012345": "main",
	} {
		for _, system := range []string{GitHub, GitLab} {
			setup, err := Plan(Params{System: system, Config: usualConfig, Version: version})
			if err != nil {
				t.Fatal(err)
			}
			if !strings.Contains(string(setup.Files[0].Content), "@"+want+"\n") {
				t.Errorf("%s on %s is not fetched as %s", version, system, want)
			}
		}
	}
}
