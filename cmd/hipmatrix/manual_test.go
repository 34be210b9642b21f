package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

// A page is the README, or a file of the manual.
type page struct {
	path, content string
}

func manualPages(t *testing.T) []page {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testrig.Repository(), "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	var pages []page
	for _, path := range append(paths, filepath.Join(testrig.Repository(), "README.md")) {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, page{path, string(content)})
	}
	return pages
}

var codeBlock = regexp.MustCompile("(?ms)^```([\\w+]*)\n(.*?)^```$")

// blocks returns the text of all the page's code blocks in one language.
func (p page) blocks(language string) string {
	var joined strings.Builder
	for _, block := range codeBlock.FindAllStringSubmatch(p.content, -1) {
		if block[1] == language {
			joined.WriteString(block[2])
		}
	}
	return joined.String()
}

// prose returns the page without its code blocks.
func (p page) prose() string { return codeBlock.ReplaceAllString(p.content, "") }

// A console block holds commands, each after "$ ", with what they print. The commands of a page run in order, in a
// copy of docs/examples.
func TestTheManualShowsWhatItsCommandsPrint(t *testing.T) {
	testrig.Slow(t)
	testrig.Runtimes(t)
	searchPath := testrig.Binaries(t) + string(filepath.ListSeparator) + os.Getenv("PATH")
	examples := os.DirFS(filepath.Join(testrig.Repository(), "docs", "examples"))
	for _, p := range manualPages(t) {
		steps := strings.Split("\n"+p.blocks("console"), "\n$ ")[1:]
		if len(steps) == 0 {
			continue
		}
		t.Run(filepath.Base(p.path), func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			if err := os.CopyFS(folder, examples); err != nil {
				t.Fatal(err)
			}
			for _, step := range steps {
				line, shown, _ := strings.Cut(step, "\n")
				var messages bytes.Buffer
				command := exec.CommandContext(t.Context(), "sh", "-c", line)
				command.Dir = folder
				command.Env = append(os.Environ(), "PATH="+searchPath)
				command.Stderr = &messages
				printed, err := command.Output()
				if err != nil && command.ProcessState.ExitCode() != statusFindings {
					t.Fatalf("%s: %v\n%s", line, err, &messages)
				}
				if !outputPattern(shown).Match(bytes.TrimRight(printed, "\n")) {
					t.Errorf("%s printed:\n%s\nThe manual shows:\n%s", line, printed, shown)
				}
			}
		})
	}
}

// outputPattern matches the output that the manual shows. A line that holds only "..." stands for any number of
// lines, and "..." inside a line stands for any text in that line.
func outputPattern(shown string) *regexp.Regexp {
	pattern := `\A`
	for line := range strings.Lines(shown) {
		line = strings.TrimRight(line, "\n")
		if strings.Trim(line, " *") == "..." {
			pattern += `(?:.*(?:\n|\z))*`
			continue
		}
		pattern += strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, `.*`) + ` *(?:\n|\z)`
	}
	return regexp.MustCompile(pattern + `\z`)
}

var (
	commandLine = regexp.MustCompile("(?m)(?:^|[ `])hipmatrix ([a-z][^`#|;&\n]*)")
	longFlag    = regexp.MustCompile(` --([a-z][a-z-]*)`)
)

// The commands in sh blocks and in the help need a GPU, a cluster or much time. So only their names and flags are
// checked.
func TestTheManualAndTheHelpNameRealCommandsAndFlags(t *testing.T) {
	root := rootCommand()
	root.InitDefaultCompletionCmd()
	examples := map[string]string{"hipmatrix --help": root.Example}
	for _, command := range root.Commands() {
		examples[command.CommandPath()+" --help"] = command.Example
	}
	for _, p := range manualPages(t) {
		examples[p.path] = p.blocks("sh")
	}
	for place, example := range examples {
		for _, match := range commandLine.FindAllStringSubmatch(example, -1) {
			line, _, _ := strings.Cut(match[1], " -- ")
			command, _, err := root.Find(strings.Fields(line))
			if err != nil {
				t.Errorf("%s: %v", place, err)
				continue
			}
			command.InitDefaultHelpFlag()
			for _, flag := range longFlag.FindAllStringSubmatch(line, -1) {
				if command.Flag(flag[1]) == nil {
					t.Errorf("%s: `%s` has no flag --%s", place, command.CommandPath(), flag[1])
				}
			}
		}
	}
}

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func TestTheLinksOfTheManualLeadSomewhere(t *testing.T) {
	pages := manualPages(t)
	anchors := map[string][]string{}
	for _, p := range pages {
		for _, title := range heading.FindAllStringSubmatch(p.prose(), -1) {
			words := punctuation.ReplaceAllString(strings.ToLower(title[1]), "")
			anchors[p.path] = append(anchors[p.path], strings.ReplaceAll(words, " ", "-"))
		}
	}
	for _, p := range pages {
		for _, match := range link.FindAllStringSubmatch(p.prose(), -1) {
			file, anchor := match[1], match[2]
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", p.path, err)
			} else if anchor != "" && !slices.Contains(anchors[target], anchor) {
				t.Errorf("%s: %s has no heading #%s", p.path, target, anchor)
			}
		}
	}
}
