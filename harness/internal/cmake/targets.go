package cmake

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// apiFolder is where CMake's file API takes questions and leaves its answers, below the build folder.
const apiFolder = ".cmake/api/v1"

// target is what the file API says of one of a project's targets.
type target struct {
	ID, Name     string
	Artifacts    []struct{ Path string }
	Dependencies []struct{ ID string }
}

// graph holds a project's targets.
type graph struct {
	byID, byName map[string]target
	// makers names the target that makes each program and library, by its absolute path.
	makers map[string]string
	// paths matches the paths in the project's copy and build folder, as a part of a longer word.
	paths *regexp.Regexp
}

// askForTargets makes the next configuration describe the targets.
func (p Params) askForTargets() error {
	query := filepath.Join(p.binary(), apiFolder, "query")
	return errors.Join(os.MkdirAll(query, 0o700), os.WriteFile(filepath.Join(query, "codemodel-v2"), nil, 0o600))
}

func (p Params) readTargets() (graph, error) {
	g := graph{
		byID: map[string]target{}, byName: map[string]target{}, makers: map[string]string{},
		paths: regexp.MustCompile(regexp.QuoteMeta(p.Dir) + `/[^\s"';:,]+`),
	}
	replies := os.DirFS(filepath.Join(p.binary(), apiFolder, "reply"))
	names, _ := fs.Glob(replies, "target-*.json") // The pattern is sound.
	for _, name := range names {
		var t target
		content, err := fs.ReadFile(replies, name)
		if err == nil {
			err = json.Unmarshal(content, &t)
		}
		if err != nil {
			return graph{}, fmt.Errorf("reading CMake's list of targets: %w", err)
		}
		g.byID[t.ID] = t
		g.byName[t.Name] = t
		for _, artifact := range t.Artifacts {
			path := artifact.Path
			if !filepath.IsAbs(path) {
				path = filepath.Join(p.binary(), path)
			}
			g.makers[path] = t.Name
		}
	}
	return g, nil
}

// withDependencies returns the named targets that exist, followed by all that they depend on.
func (g graph) withDependencies(names []string) []string {
	all := g.existing(names)
	for i := 0; i < len(all); i++ {
		for _, dependency := range g.byName[all[i]].Dependencies {
			if needed, known := g.byID[dependency.ID]; known && !slices.Contains(all, needed.Name) {
				all = append(all, needed.Name)
			}
		}
	}
	return all
}

func (g graph) existing(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return g.byName[name].Name == "" })
}

// usedBy returns the targets whose files a test's command names, and those of them whose files are not there.
func (g graph) usedBy(test Test) (used, absent []string) {
	if test.StandsIn {
		name, _, _ := strings.Cut(test.Name, standInMark)
		return []string{name}, []string{name}
	}
	for _, word := range test.Argv {
		for _, path := range append(g.paths.FindAllString(word, -1), word) {
			name, isMade := g.makers[filepath.Clean(path)]
			if !isMade {
				continue
			}
			used = append(used, name)
			if _, err := os.Stat(path); err != nil {
				absent = append(absent, name)
			}
		}
	}
	return used, absent
}
