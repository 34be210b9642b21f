package finding

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/stored"
	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/internal/system/replace"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/internal/text/textfile"
)

// Folder keeps four files for each finding: its record, its reproducer in C++ and as steps, and its draft report.
type Folder struct {
	dir string
}

// In returns the findings' part of the fuzzer's folder.
func In(out string) Folder { return Folder{filepath.Join(out, "findings")} }

// Reproducer returns the path of a finding's C++ program.
func (d Folder) Reproducer(f Finding) string { return filepath.Join(d.dir, f.Name+".cpp") }

// Steps returns the path of the same program as steps, which also run on CUDA.
func (d Folder) Steps(f Finding) string { return filepath.Join(d.dir, f.Name+prog.Extension) }

// Draft returns the path of a finding's bug report.
func (d Folder) Draft(f Finding) string { return filepath.Join(d.dir, f.Name+".md") }

// Add writes a new finding with its program.
func (d Folder) Add(f Finding, program *prog.Program) error {
	plain := *program
	plain.Transcribe = false
	err := errors.Join(writeText(d.Reproducer(f), f.Source(program)), writeText(d.Steps(f), string(plain.Write())))
	if err != nil {
		return err
	}
	return d.Update(f)
}

// Update writes a finding's draft and record anew. The record comes last, so one that exists has all its files.
func (d Folder) Update(f Finding) error {
	source, err := textfile.Read(d.Reproducer(f), prog.MaxBytes)
	if err != nil {
		return err
	}
	if err := writeText(d.Draft(f), f.draft(source)); err != nil {
		return err
	}
	return stored.Write(d.dir, f.Name, f)
}

func writeText(path, content string) error {
	return replace.File(path, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	})
}

// All returns the findings in the order of their rank.
func (d Folder) All(warn func(string)) ([]Finding, error) {
	byName, err := stored.ReadAll(d.dir, Finding.check, warn)
	return slices.SortedFunc(maps.Values(byName), Compare), err
}

var namePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,99}$`)

func (f Finding) check() error {
	if !namePattern.MatchString(f.Name) || len(f.Results) == 0 {
		return errors.New("a finding needs results, and a name of lower-case letters, digits and '-'")
	}
	return nil
}

// Named returns the findings with these names, or all of them for no name. The path of any of a finding's files
// stands for its name.
func (d Folder) Named(names []string, warn func(string)) ([]Finding, error) {
	all, err := d.All(warn)
	switch {
	case err != nil:
		return nil, err
	case len(all) == 0:
		return nil, fmt.Errorf("%s holds no finding: run `hipmatrix fuzz`, or name its folder with --out", d.dir)
	case len(names) == 0:
		return all, nil
	}
	var present []string
	for _, f := range all {
		present = append(present, f.Name)
	}
	wanted := map[string]bool{}
	for _, given := range names {
		name := filepath.Base(given)
		name = name[:len(name)-len(filepath.Ext(name))]
		if !slices.Contains(present, name) {
			return nil, fmt.Errorf("%s holds no finding %.120q%s", d.dir, name, text.Hint(name, present))
		}
		wanted[name] = true
	}
	return slices.DeleteFunc(all, func(f Finding) bool { return !wanted[f.Name] }), nil
}
