package text

import (
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

var plainWord = lazyregexp.New(`^[A-Za-z0-9_./][A-Za-z0-9_./:+-]*$`)

// Quote writes text so that a shell reads it back, unchanged, as one word. It is for scripts.
func Quote(text string) string {
	// A backslash stands outside the quotes, where every shell reads it alike.
	return "'" + strings.NewReplacer("'", `'\''`, `\`, `'\\'`).Replace(text) + "'"
}

// Word is Quote for a command that a person will read and paste. It quotes
// only where that is needed, and cleans the text as Inline does.
func Word(text string) string {
	if plainWord().MatchString(text) {
		return text
	}
	return Quote(Inline(text))
}
