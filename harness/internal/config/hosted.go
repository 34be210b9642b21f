package config

import (
	"cmp"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/internal/store/rerun"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/system/folder"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/internal/text/tomlfile"
	"github.com/hipmatrix/hipmatrix/results"
)

// Hosted describes a case that needs this machine's own tools, and so runs outside containers.
// Batch jobs store it as JSON.
type Hosted struct {
	Kind HostedKind `json:"kind"`
	// Argv is a script's interpreter, a built program's path, or a whole command.
	Argv []string `json:"argv,omitempty"`
	// Folder is a project, or the folder in a copy of which a command runs.
	Folder folder.Folder `json:"folder,omitzero"`
	// Digest is that of the Folder or of the built program.
	Digest string `json:"digest,omitempty"`
	// Packages are added to a Debian build.
	Packages []string `json:"packages,omitempty"`
	// Test is ctest's name for one test of a project. A project without it stands for all its tests.
	Test string `json:"test,omitempty"`
}

// HostedKind is a kind of hosted case.
type HostedKind string

// The kinds of hosted case.
const (
	Script  HostedKind = "script"
	Binary  HostedKind = "binary"
	Project HostedKind = "project"
	Command HostedKind = "command"
)

// IsHosted reports whether the case runs outside containers.
func (p Program) IsHosted() bool { return p.Hosted != nil }

// IsWholeProject reports whether the case stands for tests that are not known yet.
func (p Program) IsWholeProject() bool {
	return p.IsHosted() && p.Hosted.Kind == Project && p.Hosted.Test == ""
}

var (
	suiteID      = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,59}$`)
	packageName  = regexp.MustCompile(`^[a-z0-9][a-z0-9+.-]*[a-z0-9+]$`)
	ownCMakeFlag = regexp.MustCompile(`^(-[SBG]|--preset|--build)`)
	// interpreters run the scripts that name none themselves.
	interpreters = map[string]string{".py": "python3", ".sh": "sh", ".bash": "bash", ".jl": "julia"}
)

// interpreterOf returns the command that runs a script, or nil if the file is none.
func interpreterOf(file, source string) []string {
	line, _, _ := strings.Cut(source, "\n")
	if command, named := strings.CutPrefix(line, "#!"); named {
		return strings.Fields(command)
	}
	return strings.Fields(interpreters[strings.ToLower(filepath.Ext(file))])
}

// asScript makes a script of a case that was read as source, if it is one.
func (p Program) asScript() (Program, error) {
	interpreter := interpreterOf(p.File, p.Reproducer)
	if len(interpreter) == 0 {
		return p, nil
	}
	if len(p.Flags) > 0 {
		return Program{}, fmt.Errorf("%s is a script, so there is no compiler to give a flag to", p.File)
	}
	p.Hosted = &Hosted{Kind: Script, Argv: interpreter}
	return p, nil
}

// isELF reports whether a file is a built program, or something like one.
func isELF(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	magic, _ := io.ReadAll(io.LimitReader(file, int64(len(elf.ELFMAG))))
	return string(magic) == elf.ELFMAG
}

// hostedCase returns what all hosted cases but scripts have in common.
func hostedCase(id, source string, hosted Hosted, options ProgramOptions) Program {
	hosted.Packages = options.Packages
	p := Program{File: filepath.Base(source), Hosted: &hosted, Deadline: options.Timeout}
	p.Judge = wire.Judge{Expect: options.Expect, Reject: options.Reject}
	p.Case = results.Case{
		ID: id, Source: source, Layer: results.LayerRuntime, Claim: claimOf(p.File, options),
		Flags: options.Flags, Args: options.Args, Expect: options.Expect, Reject: options.Reject,
		Targets: options.Targets, Packages: options.Packages,
	}
	if options.Timeout > 0 {
		p.Timeout = options.Timeout.String()
	}
	return p
}

// readBinary reads a built program as the case try/NAME. It runs where it lies, so that it finds its own libraries.
func readBinary(path string, options ProgramOptions) (Program, error) {
	file, err := elf.Open(path)
	if err != nil {
		return Program{}, fmt.Errorf("%s is a damaged program: %w", path, err)
	}
	defer file.Close()
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return Program{}, err
	case file.Machine != elf.EM_X86_64 || file.Section(".interp") == nil:
		return Program{}, fmt.Errorf("%s is not a dynamically linked program for x86-64, so it cannot load the runtime", path)
	case info.Mode()&0o111 == 0:
		return Program{}, fmt.Errorf("%s may not be executed: run `chmod +x %s`", path, text.Word(path))
	case len(options.Flags) > 0:
		return Program{}, fmt.Errorf("%s is built already, so there is no compiler to give a flag to", path)
	}
	resolved, resolveErr := resolvedPath(path)
	digest, digestErr := rocm.HashFile(path)
	with, withErr := readWith(path, options.With)
	p := hostedCase(tryID(path), filepath.Base(path), Hosted{Kind: Binary, Argv: []string{resolved}, Digest: digest}, options)
	p.With = with
	p.Hash = p.hash()
	return p, errors.Join(resolveErr, digestErr, withErr)
}

func resolvedPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// readProject reads a folder as a whole CMake project. Its files are read by Seal.
func readProject(dir string, options ProgramOptions) (Program, error) {
	if _, err := os.Stat(filepath.Join(dir, "CMakeLists.txt")); err != nil {
		return Program{}, fmt.Errorf("%s is a folder without a CMakeLists.txt: `hipmatrix exec` runs any other build", dir)
	}
	if len(options.With)+len(options.Args)+len(options.Expect)+len(options.Reject) > 0 {
		return Program{}, fmt.Errorf("%s is a CMake project, whose tests have their own files, arguments and patterns", dir)
	}
	if err := cmp.Or(checkCMakeFlags(options.Flags), checkPackages(options.Packages)); err != nil {
		return Program{}, err
	}
	resolved, err := resolvedPath(dir)
	id := selection.TryPrefix + notInID.ReplaceAllString(filepath.Base(resolved), "-")
	source := filepath.Clean(dir)
	if !filepath.IsLocal(source) {
		source = filepath.Base(resolved) // a path may tell the user's name
	}
	return hostedCase(id, source, Hosted{Kind: Project, Folder: folder.Folder{Dir: resolved, SkipBuilds: true}}, options), err
}

// checkCMakeFlags refuses the flags that would move the build or change its generator.
func checkCMakeFlags(flags []string) error {
	for _, flag := range flags {
		switch {
		case ownCMakeFlag.MatchString(flag):
			return fmt.Errorf("CMake cannot be given %s, because hipmatrix chooses the folders and builds with make", flag)
		case flag == "" || strings.ContainsRune(flag, 0):
			return fmt.Errorf("%q is no flag for CMake", flag)
		}
	}
	return nil
}

func checkPackages(packages []string) error {
	for _, wanted := range packages {
		if !packageName.MatchString(wanted) {
			return fmt.Errorf("%q is not the name of a Debian package", wanted)
		}
	}
	return nil
}

// ReadCommand describes a command that runs in a copy of dir as the case try/NAME. The files are read by Seal.
func ReadCommand(name, dir string, argv, packages []string, options ProgramOptions) (Program, error) {
	if name == "" || notInID.MatchString(name) {
		return Program{}, fmt.Errorf("%q cannot name a case: use letters, digits, '.', '_' and '-'", name)
	}
	if len(argv) == 0 || argv[0] == "" {
		return Program{}, errors.New("there is no command to run")
	}
	options.Args = argv
	options.Packages = packages
	resolved, err := resolvedPath(dir)
	hosted := Hosted{Kind: Command, Argv: argv, Folder: folder.Folder{Dir: resolved}}
	p := hostedCase(selection.TryPrefix+name, rerun.ExecSource(name), hosted, options)
	p.Claim = claimOf("the command "+name, options)
	return p, cmp.Or(err, options.check(), checkPackages(packages))
}

// Seal reads the folder of a project or a command, less the given paths, and gives the case its hash.
func (p Program) Seal(skip []string) (Program, error) {
	if !p.IsHosted() || p.Hosted.Folder.Dir == "" {
		return p, nil
	}
	hosted := *p.Hosted
	for _, path := range skip {
		if absolute, err := filepath.Abs(path); err == nil {
			resolved, _ := resolvedPath(path) // a store may not exist yet
			hosted.Folder.Skip = append(hosted.Folder.Skip, cmp.Or(resolved, absolute))
		}
	}
	var err error
	hosted.Digest, err = hosted.Folder.Digest()
	p.Hosted = &hosted
	p.Hash = p.hash()
	return p, err
}

// TestOf returns the case of one test: of a project, or in a command's JUnit report.
func (p Program) TestOf(name string) Program {
	hosted := *p.Hosted
	hosted.Test = name
	p.Hosted = &hosted
	// Names that differ only in what an id cannot hold must stay apart.
	part := notInID.ReplaceAllString(name, "-")
	if part != name || len(part) > 100 || strings.Trim(part, ".") == "" {
		part = fmt.Sprintf("%.90s-%.3x", strings.Trim(part, "-."), sha256.Sum256([]byte(name)))
	}
	p.ID += "/" + part
	p.Claim = fmt.Sprintf("%s%.1000s%s", testClaimStart, name, testClaimEnd)
	p.Hash = p.hash()
	return p
}

// The claim of a test has its name between these.
const testClaimStart, testClaimEnd = "the test ", " passes"

// NameOfTest returns the name of the test that a stored case stands for, if that is
// a test of this project or command, with the files and options that it has now.
func (p Program) NameOfTest(stored results.Case) (string, bool) {
	if !p.IsHosted() || !strings.HasPrefix(stored.ID, p.ID+"/") {
		return "", false
	}
	name := strings.TrimSuffix(strings.TrimPrefix(stored.Claim, testClaimStart), testClaimEnd)
	return name, p.TestOf(name).Hash == stored.Hash
}

func (c *Config) readSuites(tables []tomlfile.Table) {
	for _, t := range tables {
		t.Allow("id", "dir", "flags", "targets", "command", "packages", "timeout", "env", "repeats")
		t.Require("id", "dir")
		id, dir := t.Text("id", ""), c.resolve(t.Text("dir", ""))
		options := ProgramOptions{
			Flags: t.Verbatim("flags"), Targets: t.Texts("targets"), Packages: t.Texts("packages"),
			Timeout: t.Duration("timeout", 0),
		}
		var p Program
		var err error
		switch {
		case !suiteID.MatchString(id) || selection.Tried(id+"/"):
			t.Fail("id", fmt.Sprintf("%q cannot be a suite's id: write one word in lower case, such as myproject", id))
		case t.Has("command") && t.Has("flags"):
			t.Fail("flags", "flags are for CMake, and this suite has a command")
		case t.Has("command") && t.Has("targets"):
			t.Fail("targets", "targets are for CMake, and this suite has a command")
		case t.Has("command"):
			p, err = ReadCommand(id, dir, t.Verbatim("command"), options.Packages, options)
			p.ID = id + "/command"
		default:
			p, err = readProject(dir, options)
			p.ID = id
		}
		t.Check("dir", err)
		p.Source = rerun.SuiteSource(id)
		p.Env = environment(t, "env")
		p.Repeats = t.Number("repeats", 0, 1, 1000)
		p.Place = t.Where("")
		if slices.ContainsFunc(c.Programs, func(other Program) bool { return other.Area() == id }) {
			t.Fail("id", fmt.Sprintf("the id %q is taken", id))
		}
		c.Programs = append(c.Programs, p)
	}
}
