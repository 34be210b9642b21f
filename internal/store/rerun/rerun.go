// Package rerun writes the arguments that run a tried case again, so that they can be pasted.
package rerun

import (
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// execPrefix starts the Source of a case that came from `hipmatrix exec`.
const execPrefix = "exec --name "

// ExecSource returns the Source of the cases of `hipmatrix exec --name NAME`. Their Flags are
// that command's own, and their Args are the words of what it ran.
func ExecSource(name string) string { return execPrefix + name }

// IsExec reports whether a case came from `hipmatrix exec`.
func IsExec(c results.Case) bool { return strings.HasPrefix(c.Source, execPrefix) }

// Command returns the whole command that runs a tried case again. The flags that select cells each follow a space.
func Command(c results.Case, selection string) string {
	if !IsExec(c) {
		return "hipmatrix try " + File(c) + Rules(c) + selection
	}
	words := []string{"hipmatrix", "exec", "--name", text.Word(strings.TrimPrefix(c.Source, execPrefix))}
	for _, flag := range c.Flags {
		words = append(words, text.Word(flag))
	}
	if c.Timeout != "" {
		words = append(words, "--timeout", text.Word(c.Timeout))
	}
	command := strings.Join(words, " ") + selection + " --"
	for _, word := range c.Args {
		command += " " + text.Word(word)
	}
	return command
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
	for _, flag := range c.Flags {
		flags.WriteString(" --flag " + text.Word(flag))
	}
	for _, argument := range c.Args {
		flags.WriteString(" --arg " + text.Word(argument))
	}
	for _, pattern := range c.Expect {
		flags.WriteString(" --expect " + text.Word(pattern))
	}
	for _, pattern := range c.Reject {
		flags.WriteString(" --reject " + text.Word(pattern))
	}
	if c.Timeout != "" {
		flags.WriteString(" --timeout " + text.Word(c.Timeout))
	}
	return flags.String()
}
