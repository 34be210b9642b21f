//go:build linux

package workflow_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

// project is a maintainer's repository outside ours, with a remote, on a machine where hipmatrix is installed.
type project struct {
	*testing.T
	dir, remote string
	// env is the machine's environment. Its apt-get only checks that the packages exist.
	env []string
}

const aptGet = `#!/bin/sh
for word; do
  case $word in -* | update | install) ;; *) dpkg-query -W "$word" >/dev/null || exit 100 ;; esac
done
`

func newProject(t *testing.T) *project {
	t.Helper()
	testrig.Need(t, "git")
	top := filepath.Join(t.TempDir(), "a maintainer's [files]")
	p := &project{T: t, dir: filepath.Join(top, "project"), remote: filepath.Join(top, "remote.git")}
	mocks := t.TempDir()
	p.check(os.WriteFile(filepath.Join(mocks, "apt-get"), []byte(aptGet), 0o755))
	p.check(os.MkdirAll(p.dir, 0o755))
	p.env = append(os.Environ(),
		"PATH="+testrig.Binaries(t)+":"+mocks+":"+os.Getenv("PATH"), "HIPMATRIX_CACHE="+testrig.Cache(t),
		"GIT_CONFIG_GLOBAL=/dev/null", "GITHUB_STEP_SUMMARY=")
	p.do(`git init -q -b main && git init -q -b main --bare ../remote.git && git remote add origin ../remote.git
		git config user.name maintainer && git config user.email maintainer@example.invalid`)
	return p
}

func (p *project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// shell runs a script as both CI systems do, and returns its output and exit status.
func (p *project) shell(dir string, env []string, script string) (string, int) {
	p.Helper()
	command := exec.CommandContext(p.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	command.Dir, command.Env = dir, slices.Concat(p.env, env)
	output, err := command.CombinedOutput()
	if _, failed := errors.AsType[*exec.ExitError](err); !failed {
		p.check(err)
	}
	return string(output), command.ProcessState.ExitCode()
}

// do runs a script of the maintainer's, which must succeed.
func (p *project) do(script string, env ...string) string {
	p.Helper()
	output, status := p.shell(p.dir, env, script)
	if status != 0 {
		p.Fatalf("%s\nexit status %d\n%s", script, status, output)
	}
	return output
}

// push commits what the script changes, on a branch that starts from main.
func (p *project) push(branch, script string, env ...string) {
	p.Helper()
	p.do("git rev-parse -q --verify main && git checkout -q -B "+branch+" main\n"+script+
		"\ngit add -A && git commit -q --allow-empty -m change && git push -q origin HEAD", env...)
}

// checkout clones one commit of a branch into dir, as a runner does.
func (p *project) checkout(branch, dir string) {
	p.Helper()
	p.do(`git clone -q --depth 1 --no-local --branch "$BRANCH" "$REMOTE" "$DIR"`,
		"BRANCH="+branch, "REMOTE="+p.remote, "DIR="+dir)
}

// adopt copies the example project in, sets CI up for it, and narrows it to one cell.
func (p *project) adopt(system string) {
	p.Helper()
	p.check(os.CopyFS(p.dir, os.DirFS("testdata/project")))
	p.push("main", "hipmatrix init --ci "+system+"\ncat one-cell.toml >>matrix.toml")
}

// These scripts make a pull request that must be refused.
const (
	breakTheTest      = `sed -i 's/hipMalloc(&memory, bytes)/hipMalloc(nullptr, bytes)/' buffer.cpp` + "\n"
	addAWrongEncoding = `printf '#if HIP_VERSION >= 60400001\n#endif\n' >version.hpp` + "\n"
)

func (p *project) read(path ...string) string {
	p.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	p.check(err)
	return string(content)
}

func readYAML[Value any](p *project, path ...string) (value Value) {
	p.Helper()
	p.check(yaml.Unmarshal([]byte(p.read(path...)), &value))
	return value
}

// expect fails the test for each pattern that the text lacks.
func (p *project) expect(text string, patterns ...string) {
	p.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			p.Errorf("no match for %q in:\n%s", pattern, text)
		}
	}
}
