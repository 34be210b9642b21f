// Package rerun writes the arguments that run a tried case again, so that they can be pasted.
package rerun

import (
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// execPrefix starts the Source of a case that came from `hipmatrix exec`.
const execPrefix = "exec --name "

// suitePrefix starts the Source of a case that came from a [[suite]].
const suitePrefix = "the suite "

// ExecSource returns the Source of the cases of `hipmatrix exec --name NAME`. Their Args are the words of what it ran.
func ExecSource(name string) string { return execPrefix + name }

// IsExec reports whether a case came from `hipmatrix exec`.
func IsExec(c results.Case) bool { return strings.HasPrefix(c.Source, execPrefix) }

// SuiteSource returns the Source of the cases of a [[suite]].
func SuiteSource(id string) string { return suitePrefix + id }

// IsSuite reports whether a case came from a [[suite]].
func IsSuite(c results.Case) bool { return strings.HasPrefix(c.Source, suitePrefix) }

// IsTest reports whether a case is one test of a project or a command that was tried, as try/NAME/TEST.
func IsTest(c results.Case) bool { return selection.Tried(c.ID) && strings.Count(c.ID, "/") > 1 }

// Command returns the whole command that runs a tried case again. The flags that select cells each follow a space.
func Command(c results.Case, cells string) string {
	if IsExec(c) {
		return "hipmatrix exec" + ExecArguments(c, cells)
	}
	return "hipmatrix try " + File(c) + Rules(c) + cells
}

// ExecArguments returns the arguments of the `hipmatrix exec` that a case came from, with further flags before
// the command. Each follows a space.
func ExecArguments(c results.Case, flags string) string {
	arguments := " --name " + text.Word(strings.TrimPrefix(c.Source, execPrefix)) + each("--package", c.Packages)
	if c.Timeout != "" {
		arguments += " --timeout " + text.Word(c.Timeout)
	}
	arguments += flags + " --"
	for _, word := range c.Args {
		arguments += " " + text.Word(word)
	}
	return arguments
}

// each returns a flag once for each of its values.
func each(flag string, values []string) string {
	var flags strings.Builder
	for _, value := range values {
		flags.WriteString(" " + flag + " " + text.Word(value))
	}
	return flags.String()
}

// File returns the argument that names a tried case's reproducer.
func File(c results.Case) string {
	if strings.HasPrefix(c.Source, "-") {
		return text.Word("./" + c.Source)
	}
	return text.Word(c.Source)
}

// Rules returns the flags by which a tried case was built, run and judged, each after a space.
// Without them, the same file would be another case with other verdicts.
func Rules(c results.Case) string {
	var flags strings.Builder
	for _, file := range c.With {
		flags.WriteString(" --with " + text.Word(file.Name))
	}
	flags.WriteString(each("--flag", c.Flags) + each("--target", c.Targets) + each("--package", c.Packages))
	flags.WriteString(each("--arg", c.Args) + each("--expect", c.Expect) + each("--reject", c.Reject))
	if c.Timeout != "" {
		flags.WriteString(" --timeout " + text.Word(c.Timeout))
	}
	return flags.String()
}
