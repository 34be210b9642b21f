//go:build linux

package workflow_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

type gitLabJob struct {
	Extends      string
	Variables    map[string]string
	Cache        struct{ Paths []string }
	BeforeScript []string `yaml:"before_script"`
	Script       []string
	Artifacts    struct {
		Paths   []string
		Reports map[string]string
	}
	Pages struct{ Publish string }
}

// gitLabJobs reads the jobs that .gitlab-ci.yml includes, each laid over the one that it extends.
func (p *project) gitLabJobs() map[string]gitLabJob {
	p.Helper()
	main := readYAML[struct{ Include []struct{ Local string } }](p, p.dir, ".gitlab-ci.yml")
	nodes := readYAML[map[string]yaml.Node](p, p.dir, main.Include[0].Local)
	jobs := map[string]gitLabJob{}
	for name, node := range nodes {
		var job gitLabJob
		p.check(node.Decode(&job))
		if base, extends := nodes[job.Extends]; extends {
			p.check(base.Decode(&job))
			p.check(node.Decode(&job))
		}
		jobs[name] = job
	}
	return jobs
}

func (j gitLabJob) script() string {
	return strings.Join(j.BeforeScript, "\n") + "\n" + strings.Join(j.Script, "\n") + "\n"
}

// playOnGitLab runs a job in a new clone that also holds the given artifacts, and returns its own and its log.
func (p *project) playOnGitLab(name, branch, id, given string, wantStatus int) (artifacts, log string) {
	p.Helper()
	job, workspace := p.gitLabJobs()[name], p.TempDir()
	p.checkout(branch, workspace)
	if given != "" {
		p.check(os.CopyFS(workspace, os.DirFS(given)))
	}
	for _, path := range job.Cache.Paths {
		p.check(os.Symlink(testrig.Cache(p.T), filepath.Join(workspace, path)))
	}
	env := []string{"CI_JOB_ID=" + id}
	for name, value := range job.Variables {
		env = append(env, name+"="+strings.ReplaceAll(value, "$CI_PROJECT_DIR", workspace))
	}
	log, status := p.shell(workspace, env, job.script())
	if status != wantStatus {
		p.Fatalf("%s ended with %d, want %d:\n%s", name, status, wantStatus, log)
	}
	artifacts = p.TempDir()
	for _, path := range job.Artifacts.Paths {
		p.check(os.CopyFS(filepath.Join(artifacts, path), os.DirFS(filepath.Join(workspace, path))))
	}
	for _, path := range job.Artifacts.Reports {
		p.expect(p.read(workspace, path), ".")
	}
	if job.Pages.Publish != "" {
		p.expect(p.read(workspace, job.Pages.Publish, "index.html"), "<html")
	}
	return artifacts, log
}

func TestAProjectOnGitLab(t *testing.T) {
	testrig.Slow(t)
	t.Parallel()
	p := newProject(t)
	p.adopt("gitlab")

	// Here the baseline comes from the maintainer's own machine, which no night hears from again.
	p.push("main", "hipmatrix run --executor local --gpu virtual:gfx90a && hipmatrix baseline && rm -r hipmatrix-store")
	night, _ := p.playOnGitLab("hipmatrix-night", "main", "1", "", 0)
	_, log := p.playOnGitLab("hipmatrix-verdict", "main", "2", night, 0)
	p.expect(log, "against baseline.toml: no change in 1 result")

	_, log = p.playOnGitLab("hipmatrix-check", "main", "3", "", 0)
	p.expect(log, "no change in 1 result")

	p.push("harmful", breakTheTest+addAWrongEncoding)
	check, log := p.playOnGitLab("hipmatrix-check", "harmful", "4", "", 1)
	p.expect(log, `allocate: pass -> fail`)
	p.expect(p.read(check, "hipmatrix-check/code-quality.json"),
		`"check_name": "hipmatrix/wrong-encoding"`, `"path": "version.hpp",\s+"lines": \{\s+"begin": 1\s`)

	// A job token may not push until the maintainer allows it. The site is still published, and the verdict says why.
	p.do(`printf '#!/bin/sh\nexit 1\n' >../remote.git/hooks/pre-receive && chmod +x ../remote.git/hooks/pre-receive`)
	night, _ = p.playOnGitLab("hipmatrix-night", "main", "5", "", 0)
	_, log = p.playOnGitLab("hipmatrix-verdict", "main", "6", night, 3)
	p.expect(log, "results are absent", "may this job push to hipmatrix-history")
}
