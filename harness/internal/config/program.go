package config

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hipmatrix/hipmatrix/internal/probe/pattern"
	"github.com/hipmatrix/hipmatrix/internal/probe/program"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/text/textfile"
	"github.com/hipmatrix/hipmatrix/internal/text/tomlfile"
	"github.com/hipmatrix/hipmatrix/results"
)

const (
	maxReproducer = 256 << 10
	maxWith       = 32
)

var (
	idPattern  = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,59}/[a-z0-9][a-z0-9_.-]{0,99}$`)
	notInID    = regexp.MustCompile(`[^\pL\pN_.-]+`)
	codeFile   = regexp.MustCompile(`(?i)\.([ch](c|h|pp|xx)?|hip|cuh?|inc|inl|py|sh|bash|jl)$`)
	hipCall    = regexp.MustCompile(`\b(hip[A-Z]\w*)\s*\(`)
	skipStatus = regexp.MustCompile(`hipmatrix: skip-status (\d{1,3})\b`)
	// directive matches a comment on a line of its own that does what a flag of try does.
	directive = regexp.MustCompile(`^\s*(?://|#) hipmatrix: ((?:expect|reject)(?:-text|-regex)?|flag|arg)(?:\s+(.*?))?\s*$`)
	// A copy from a web page leaves these at the start of a line, and a compiler's message would not say so.
	pasted = regexp.MustCompile("(?m)^(```|[ \t]*\u00a0)")
	// Nearly every reproducer calls these to report a failure; none is about them.
	incidental = []string{"hipGetErrorString", "hipGetErrorName"}
)

// Build returns what a compiler needs of the program, but for the GPU's arch.
func (p Program) Build() wire.Build {
	return wire.Build{Name: p.File, Source: p.Reproducer, With: p.With, Flags: p.Flags}
}

// NeedsShell reports whether the case is a user's program that seems to run the shell or other commands.
func (p Program) NeedsShell() bool {
	return p.File != "" && p.Steps == nil && !p.IsHosted() && program.NeedsShell(p.Build())
}

// ProgramOptions say how a reproducer is built, run and judged.
type ProgramOptions struct {
	Expect, Reject []string
	Flags, Args    []string
	// With holds the paths of the files that go with it.
	With    []string
	Timeout time.Duration
	// Targets are for a CMake project, and Packages for a project or a command.
	Targets, Packages []string
}

// patternOptions are the names of the options that take a pattern, as flags and directives spell them.
var patternOptions = []string{"expect", "expect-text", "expect-regex", "reject", "reject-text", "reject-regex"}

// Add adds the value of one of the patternOptions, or of "flag" or "arg".
func (o *ProgramOptions) Add(option, value string) error {
	kind, meaning, _ := strings.Cut(option, "-")
	var err error
	switch {
	case value == "" && (kind == "expect" || kind == "reject"):
		return errors.New("an empty pattern would match any output")
	case meaning == "text":
		value = pattern.Text(value)
	case meaning == "regex":
		value, err = pattern.Regex(value)
	}
	list := map[string]*[]string{"expect": &o.Expect, "reject": &o.Reject, "flag": &o.Flags, "arg": &o.Args}[kind]
	*list = append(slices.Clip(*list), value)
	return err
}

// addDirectives adds the options that the source states, less the patterns that are there already.
// Flags and arguments that were given replace the source's, so a printed command can be run as it is.
func (o *ProgramOptions) addDirectives(path, source string) error {
	var stated ProgramOptions
	for i, line := range strings.Split(source, "\n") {
		if match := directive.FindStringSubmatch(line); match != nil {
			if err := stated.Add(match[1], match[2]); err != nil {
				return fmt.Errorf("%s:%d: %w", path, i+1, err)
			}
		}
	}
	o.Expect = withMore(o.Expect, stated.Expect)
	o.Reject = withMore(o.Reject, stated.Reject)
	if len(o.Flags) == 0 {
		o.Flags = stated.Flags
	}
	if len(o.Args) == 0 {
		o.Args = stated.Args
	}
	return nil
}

func withMore(patterns, more []string) []string {
	return slices.Concat(patterns, slices.DeleteFunc(more, func(p string) bool { return slices.Contains(patterns, p) }))
}

func (o ProgramOptions) check() error {
	switch {
	case len(o.With) > maxWith:
		return fmt.Errorf("%d files go with the reproducer, and at most %d may", len(o.With), maxWith)
	case slices.Contains(o.Flags, ""):
		return errors.New("a flag for the compiler is empty")
	case strings.ContainsRune(strings.Join(slices.Concat(o.Flags, o.Args), ""), 0):
		return errors.New("a flag or an argument holds a zero byte")
	}
	for _, flag := range o.Flags {
		if flag == "-c" || flag == "-E" || flag == "-S" || flag == "-o" || flag == "-static" || flag == "-shared" {
			return fmt.Errorf("the flag %s would give no program that can load the runtime: leave it out", flag)
		}
	}
	return nil
}

func readText(path string) (string, error) {
	content, err := textfile.Read(path, maxReproducer)
	if err == nil && strings.ContainsRune(content, 0) {
		err = fmt.Errorf("%s is not text: give the C or C++ source, which is compiled for each release", path)
	}
	return strings.ToValidUTF8(content, "\uFFFD"), err
}

func readSource(path string) (string, error) {
	source, err := readText(path)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(source) == "" {
		return "", fmt.Errorf("%s is empty", path)
	}
	if at := pasted.FindStringIndex(source); at != nil {
		line := 1 + strings.Count(source[:at[0]], "\n")
		return "", fmt.Errorf("%s:%d: a Markdown fence or a no-break space came along with the code: remove it", path, line)
	}
	return source, nil
}

// readCompanion reads a file that goes with a reproducer. Text is read as a source is, and other data byte for byte.
func readCompanion(path string) (results.File, error) {
	// This also refuses a file that is too large.
	if _, err := textfile.Read(path, maxReproducer); err != nil {
		return results.File{}, err
	}
	data, err := os.ReadFile(path)
	isText := utf8.Valid(data) && !bytes.ContainsRune(data, 0)
	if err == nil && !isText && !codeFile.MatchString(path) {
		return results.File{Base64: base64.StdEncoding.EncodeToString(data)}, nil
	}
	content, err := readText(path)
	return results.File{Text: content}, err
}

// readWith reads the files that go with a reproducer. One that lies below the
// reproducer's folder keeps its place there, and any other is put beside it.
func readWith(reproducer string, paths []string) ([]results.File, error) {
	var files []results.File
	taken := []string{filepath.Base(reproducer), "reproducer"}
	for _, path := range paths {
		file, err := readCompanion(path)
		dir, dirErr := filepath.Abs(filepath.Dir(reproducer))
		absolute, pathErr := filepath.Abs(path)
		if err := errors.Join(err, dirErr, pathErr); err != nil {
			return nil, err
		}
		name, err := filepath.Rel(dir, absolute)
		if err != nil || !filepath.IsLocal(name) {
			name = filepath.Base(path)
		}
		if slices.Contains(taken, name) {
			return nil, fmt.Errorf("%s cannot go with %s, because the name %s is taken", path, reproducer, name)
		}
		taken = append(taken, name)
		file.Name = filepath.ToSlash(name)
		files = append(files, file)
	}
	return files, nil
}

// ReadProgram reads a reproducer as the case try/NAME.
func ReadProgram(path string, options ProgramOptions) (Program, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return readProject(path, options)
	} else if err == nil && info.Name() == "CMakeLists.txt" {
		return readProject(filepath.Dir(path), options)
	}
	if len(options.Targets)+len(options.Packages) > 0 {
		return Program{}, fmt.Errorf("--target and --package are for the folder of a CMake project, and %s is none", path)
	}
	if isSteps(path) {
		return readSteps(path, options)
	}
	if isELF(path) {
		return readBinary(path, options)
	}
	source, err := readSource(path)
	if err != nil {
		return Program{}, err
	}
	if err := options.addDirectives(path, source); err != nil {
		return Program{}, err
	}
	if err := options.check(); err != nil {
		return Program{}, fmt.Errorf("%s: %w", path, err)
	}
	with, err := readWith(path, options.With)
	if err != nil {
		return Program{}, err
	}
	file := filepath.Base(path)
	p := Program{File: file, Judge: wire.Judge{Expect: options.Expect, Reject: options.Reject}, Deadline: options.Timeout}
	p.Case = results.Case{
		ID:    tryID(path),
		Claim: claimOf(file, options), Source: file, Layer: results.LayerRuntime, Functions: functionsIn(source),
		Reproducer: source, With: with, Flags: options.Flags, Args: options.Args,
		Expect: options.Expect, Reject: options.Reject,
	}
	if match := skipStatus.FindStringSubmatch(source); match != nil {
		p.Judge.SkipStatus, _ = strconv.Atoi(match[1])
	}
	if options.Timeout > 0 {
		p.Timeout = options.Timeout.String()
	}
	p.Hash = p.hash()
	return p.asScript()
}

func tryID(path string) string {
	file := filepath.Base(path)
	return selection.TryPrefix + notInID.ReplaceAllString(strings.TrimSuffix(file, filepath.Ext(file)), "-")
}

func claimOf(file string, options ProgramOptions) string {
	claim := file + " exits with status 0"
	for _, expected := range options.Expect {
		claim += ", prints " + pattern.Describe(expected)
	}
	for _, rejected := range options.Reject {
		claim += ", does not print " + pattern.Describe(rejected)
	}
	return claim
}

func functionsIn(source string) []string {
	var functions []string
	for _, match := range hipCall.FindAllStringSubmatch(source, -1) {
		if !slices.Contains(functions, match[1]) && !slices.Contains(incidental, match[1]) {
			functions = append(functions, match[1])
		}
	}
	return functions
}

func (p Program) hash() string {
	definition := fmt.Appendf(nil, "%q %t %q %q %q %d %d",
		p.Reproducer, filepath.Ext(p.File) == ".c", p.Judge.Expect, p.Judge.Reject, p.Env, p.Deadline, p.Repeats)
	// Stores hold hashes from before these three existed, which must stay as they are.
	if len(p.With)+len(p.Flags)+len(p.Args) > 0 {
		definition = fmt.Appendf(definition, " %q %q %q", p.With, p.Flags, p.Args)
	}
	if p.IsHosted() && p.Hosted.Kind != Script {
		definition = fmt.Appendf(definition, " %q %q %q %q", p.Hosted.Digest, p.Hosted.Test, p.Targets, p.Packages)
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(definition))
}

func (c *Config) readProgramOptions(t tomlfile.Table) ProgramOptions {
	options := ProgramOptions{Flags: t.Verbatim("flags"), Args: t.Verbatim("args"), Timeout: t.Duration("timeout", 0)}
	for _, option := range patternOptions {
		key := strings.ReplaceAll(option, "-", "_")
		for _, value := range t.Verbatim(key) {
			t.Check(key, options.Add(option, value))
		}
	}
	for _, path := range t.Texts("with") {
		options.With = append(options.With, c.resolve(path))
	}
	return options
}

func (c *Config) readPrograms(tables []tomlfile.Table) {
	taken := map[string]bool{}
	for _, t := range tables {
		t.Allow("id", "file", "claim", "source", "layer", "functions", "workaround", "timeout", "repeats", "exhausts", "env",
			"expect", "expect_text", "expect_regex", "reject", "reject_text", "reject_regex", "flags", "args", "with", "public")
		t.Require("id", "file")
		p, err := ReadProgram(c.resolve(t.Text("file", "")), c.readProgramOptions(t))
		t.Check("file", err)
		p.ID = t.Text("id", "")
		p.Claim = t.Text("claim", p.Claim)
		p.Source = t.Text("source", p.Source)
		p.Layer = results.Layer(t.Text("layer", string(p.Layer)))
		p.Workaround = t.Text("workaround", "")
		p.Repeats = t.Number("repeats", p.Repeats, 1, 1000)
		p.Exhausts = t.Flag("exhausts")
		p.Public = t.Flag("public")
		p.Env = environment(t, "env")
		if t.Has("functions") {
			p.Functions = t.Texts("functions")
		}
		p.Hash = p.hash()
		p.Place = t.Where("")
		switch {
		case p.IsWholeProject():
			t.Fail("file", "a folder is a [[suite]], not a [[case]]")
		case !idPattern.MatchString(p.ID):
			t.Fail("id", fmt.Sprintf("%q cannot be a case's id: write area/name in lower case, such as myproject/pool-reuse", p.ID))
		case taken[p.ID]:
			t.Fail("id", fmt.Sprintf("the id %q is taken", p.ID))
		case p.Layer != results.LayerRuntime && p.Layer != results.LayerBelow:
			t.Fail("layer", fmt.Sprintf("layer must be %q or %q", results.LayerRuntime, results.LayerBelow))
		}
		taken[p.ID] = true
		c.Programs = append(c.Programs, p)
	}
}
