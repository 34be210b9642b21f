// Package shell writes the commands that hipmatrix suggests, so that they can be pasted.
package shell

import (
	"regexp"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/phrase"
	"github.com/hipmatrix/hipmatrix/results"
)

var plain = regexp.MustCompile(`^[A-Za-z0-9_./][A-Za-z0-9_./:+-]*$`)

// Word quotes text so that a shell reads it back as one word. What a terminal
// would act on, such as a line break, becomes a space.
func Word(text string) string {
	if plain.MatchString(text) {
		return text
	}
	// A backslash stands outside the quotes, where every shell reads it alike.
	return "'" + strings.NewReplacer("'", `'\''`, `\`, `'\\'`).Replace(phrase.Printable(text)) + "'"
}

// File returns the argument that names a tried case's reproducer.
func File(c results.Case) string {
	if strings.HasPrefix(c.Source, "-") {
		return Word("./" + c.Source)
	}
	return Word(c.Source)
}

// Rules returns the flags by which a tried case was judged, each after a space.
// Without them, the same file would be another case with other verdicts.
func Rules(c results.Case) string {
	var flags strings.Builder
	for _, pattern := range c.Expect {
		flags.WriteString(" --expect " + Word(pattern))
	}
	for _, pattern := range c.Reject {
		flags.WriteString(" --reject " + Word(pattern))
	}
	if c.Timeout != "" {
		flags.WriteString(" --timeout " + Word(c.Timeout))
	}
	return flags.String()
}
