// Package workflow writes the files that run hipmatrix in a project's own CI.
package workflow

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"golang.org/x/mod/semver"
)

// The CI systems.
const (
	GitHub = "github"
	GitLab = "gitlab"
)

// Params say what to write. The working folder is the top of the project.
type Params struct {
	System string
	// Config is the path of the configuration, which is written too if it is absent.
	Config string
	// Version is that of this hipmatrix.
	Version string
}

// File is a file to create.
type File struct {
	Path    string
	Content []byte
}

// Setup is what a project needs.
type Setup struct {
	// Files did not exist when the setup was planned.
	Files []File
	// Advice holds a sentence for each thing that the maintainer must do or know.
	Advice []string
}

const (
	gitHubFile   = ".github/workflows/hipmatrix.yml"
	gitLabFile   = ".gitlab/hipmatrix.yml"
	gitLabMain   = ".gitlab-ci.yml"
	usualConfig  = "matrix.toml"
	movingBranch = "main"
)

//go:embed *.tmpl
var templates embed.FS

// values fill the templates.
type values struct {
	Image, Version string
	Config         string // empty for the usual one
	Pages          bool
	Top            string // the project, as seen from the configuration
	CMake          bool
}

// plainPath matches a path that means the same to YAML, a shell and both systems' expressions.
var plainPath = regexp.MustCompile(`^[\pL\pN _.+/-]+$`)

// Plan says what to write. It refuses if the workflow exists.
func Plan(p Params) (*Setup, error) {
	config := filepath.ToSlash(filepath.Clean(p.Config))
	if !filepath.IsLocal(p.Config) || !plainPath.MatchString(config) {
		return nil, fmt.Errorf("a workflow cannot name the configuration %q: "+
			"give a relative path inside the project, of letters, digits, spaces and _.+-", p.Config)
	}
	if top := repositoryAbove(); top != "" {
		return nil, fmt.Errorf("a workflow belongs at the top of the repository: run this in %s", top)
	}
	path := map[string]string{GitHub: gitHubFile, GitLab: gitLabFile}[p.System]
	if exists(path) {
		return nil, fmt.Errorf("%s exists, and is left as it is: remove it to write a new one", path)
	}

	s := &Setup{}
	otherSite := publisher(p.System)
	v := values{Image: "golang:1.26-trixie", Version: p.Version, Pages: otherSite == ""}
	if config != usualConfig {
		v.Config = config
	}
	if !isRelease(p.Version) {
		v.Version = movingBranch
		s.advise("This hipmatrix is not a release, so the workflow follows its branch %s; put a tag there to pin it.",
			v.Version)
	}
	if err := s.render(path, p.System+".yml.tmpl", v); err != nil {
		return nil, err
	}
	if p.System == GitLab {
		s.joinGitLab()
	}
	switch {
	case otherSite != "":
		s.advise("%s already publishes to Pages, so the night's site is only kept as an artifact.", otherSite)
	case p.System == GitHub:
		s.advise("For the night's site, choose the source GitHub Actions under Settings > Pages. " +
			"The site may be public.")
	}
	if exists(config) {
		s.advise("%s is left as it is; CI runs what `hipmatrix run` runs with it.", config)
		return s, nil
	}
	v.Top = filepath.ToSlash(filepath.Clean(strings.Repeat("../", strings.Count(config, "/"))))
	v.CMake = exists("CMakeLists.txt")
	if v.CMake {
		s.advise("CI runs the project's ctest tests. If CMake needs flags to build them for HIP, put those in %s.", config)
	} else {
		s.advise("There is no CMakeLists.txt here, so CI runs the built-in cases until %s names your tests.", config)
	}
	return s, s.render(config, "matrix.toml.tmpl", v)
}

func (s *Setup) joinGitLab() {
	if exists(gitLabMain) {
		s.advise("%s is left as it is: add `- local: %s` under its `include:`.", gitLabMain, gitLabFile)
	} else {
		s.Files = append(s.Files, File{gitLabMain, []byte("include:\n  - local: " + gitLabFile + "\n")})
	}
	s.advise("For the nights, add a pipeline schedule, and allow Git push requests under Settings > CI/CD > " +
		"Job token permissions.")
}

func (s *Setup) advise(format string, args ...any) {
	s.Advice = append(s.Advice, fmt.Sprintf(format, args...))
}

func (s *Setup) render(path, name string, v values) error {
	parsed, err := template.ParseFS(templates, name)
	if err != nil {
		return err
	}
	var content bytes.Buffer
	err = parsed.Execute(&content, v)
	s.Files = append(s.Files, File{path, content.Bytes()})
	return err
}

// isRelease reports whether a version is a tag that GitHub and Go can both fetch.
func isRelease(version string) bool {
	return version != "" && version == semver.Canonical(version) && semver.Prerelease(version) == ""
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// repositoryAbove returns the top of the git repository that holds the working folder, unless that is the top itself.
func repositoryAbove() string {
	dir, err := os.Getwd()
	if err != nil || exists(".git") {
		return ""
	}
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		if exists(filepath.Join(dir, ".git")) {
			return dir
		}
	}
	return ""
}

var (
	gitHubPages = regexp.MustCompile(`(?i)deploy-pages|gh-pages|github-pages|gh-deploy`)
	gitLabPages = regexp.MustCompile(`(?m)^\W*pages\W?:`)
)

// publisher returns a file of the project's CI that publishes a Pages site. A repository has only one such site.
func publisher(system string) string {
	patterns, sign := []string{".github/workflows/*"}, gitHubPages
	if system == GitLab {
		patterns, sign = []string{gitLabMain, ".gitlab/*.y*ml", ".gitlab/*/*.y*ml"}, gitLabPages
	}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern) // Only a malformed pattern fails.
		for _, path := range paths {
			if content, err := os.ReadFile(path); err == nil && sign.Match(content) {
				return path
			}
		}
	}
	return ""
}

// Create writes the files and their folders: all of them or, after an error, no file. It never replaces one.
func Create(files ...File) error {
	for i, file := range files {
		if err := file.create(); err != nil {
			for _, written := range files[:i] {
				err = errors.Join(err, os.Remove(written.Path))
			}
			return err
		}
	}
	return nil
}

func (f File) create() error {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(f.Content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Path))
	}
	return nil
}
