// Package rerun writes the arguments that run a tried case again, so that they can be pasted.
package rerun

import (
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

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
