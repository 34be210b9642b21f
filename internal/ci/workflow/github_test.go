//go:build linux

package workflow_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

func newGitHub(t *testing.T) *gitHub {
	testrig.Slow(t)
	t.Parallel()
	g := &gitHub{project: newProject(t), caches: map[string]bool{}}
	g.adopt("github")
	return g
}

func TestAProjectOnGitHub(t *testing.T) {
	g := newGitHub(t)

	first := g.trigger("schedule", "main", nil).ends(0)
	g.expect(first.summary, "There is no baseline", "tests/allocate")
	g.expect(g.do(`grep -rl allocate "$SITE"`, "SITE="+g.site), `\.html$`)
	g.push("main", `cp "$ARTIFACT/baseline.toml" .`, "ARTIFACT="+first.artifacts["hipmatrix"])

	g.push("harmless", "echo '// A comment.' >>buffer.cpp")
	harmless := g.trigger("pull_request", "harmless", nil).ends(0)
	g.expect(harmless.summary, "^## hipmatrix: results are as expected$", "no change in 1 result")
	if !first.savedCache || harmless.savedCache {
		t.Errorf("the cache was saved at first: %v, and again: %v", first.savedCache, harmless.savedCache)
	}

	g.push("harmful", breakTheTest+addAWrongEncoding)
	siteBefore := g.site
	harmful := g.trigger("pull_request", "harmful", nil).ends(1)
	g.expect(harmful.summary, "^## hipmatrix: results are not as expected; the audit has 1 finding$",
		`Regressions \(1\):\n +7.2.4 .*\n +\S+/allocate: pass -> fail`)
	g.expect(harmful.log, "^::warning file=version.hpp,line=1,title=hipmatrix wrong-encoding::")
	g.expect(g.read(harmful.artifacts["hipmatrix"], "junit.xml"), "allocate")
	if g.site != siteBefore {
		t.Error("a pull request published the site")
	}

	// Merged all the same, it makes a red night, which is still kept and published.
	red := g.trigger("workflow_dispatch", "harmful", nil).ends(1)
	g.expect(red.summary, "^## hipmatrix nightly-4-1: results changed$",
		"nightly-4-1 against nightly-1-1: 1 of 1 result")
	g.expect(g.do("git -C ../remote.git ls-tree -r --name-only hipmatrix-history"),
		`\Anightly-1-1/virtual\.\w{12}\.tar\.gz\nnightly-4-1/virtual\.\w{12}\.tar\.gz\n\z`)
	if g.site == siteBefore {
		t.Error("the red night was not published")
	}
}

func TestTheActionsInputsStayText(t *testing.T) {
	g := newGitHub(t)
	ours := readYAML[action](g.project, testrig.Repository(), "action.yml")
	for _, s := range ours.Runs.Steps {
		if strings.Contains(s.Run, "${{") {
			t.Errorf("an expression is pasted into the script:\n%s", s.Run)
		}
	}

	marker := filepath.Join(t.TempDir(), "marker")
	hostile := "--help $(touch $MARKER) `touch $MARKER`; touch $MARKER # \"'\nkey=a[$(touch $MARKER)]"
	for _, test := range []struct{ event, input, want string }{
		{"pull_request", "mode", "must be check or night"},
		{"schedule", "pages", "pages true or false"},
		{"pull_request", "config", `--help \$\(touch`},
		{"schedule", "config", `--help \$\(touch`},
		{"pull_request", "baseline", `--help \$\(touch`},
		{"schedule", "baseline", `--help \$\(touch`},
		{"pull_request", "cases", `--help \$\(touch`},
		{"pull_request", "rocm", `--help \$\(touch`},
		{"pull_request", "audit", `--help \$\(touch`},
		{"pull_request", "oldest", `--help \$\(touch`},
		{"pull_request", "executor", `--help \$\(touch`},
	} {
		run := g.trigger(test.event, "main", map[string]string{test.input: hostile}, "MARKER="+marker).ends(2)
		g.expect(run.log, test.want)
		if _, err := os.Stat(marker); err == nil {
			t.Fatalf("the input %s ran as a command", test.input)
		}
		if run.savedCache || g.site != "" {
			t.Errorf("after a bad %s, the cache was saved or the site published", test.input)
		}
	}
}

func TestTheActionBuildsHipmatrixWhereItIsNotInstalled(t *testing.T) {
	g := newGitHub(t)
	var path []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if _, err := os.Stat(filepath.Join(dir, "hipmatrix")); err != nil {
			path = append(path, dir)
		}
	}
	path = append(path, filepath.Dir(testrig.Need(t, "go")))
	inputs := map[string]string{"mode": "Check", "rocm": "7.2", "audit": "buffer.cpp\r\n\r\n"}
	run := g.trigger("pull_request", "main", inputs, "PATH="+strings.Join(path, ":")).ends(0)
	g.expect(run.log, "^hipmatrix version main$", "^hipmatrix: results are as expected$")
}
