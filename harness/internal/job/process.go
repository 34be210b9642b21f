package job

import (
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/results"
)

// aboutProcess holds the words, and beginnings of words, by which a claim speaks of a process's start, its environment
// or its end. A user's case has nothing but its claim to say so. A match too many only costs time.
var aboutProcess = []string{
	"exit", "start-up", "environment", "initiali", "first call", "first hip call", "a first", "fork",
	"hipinit", "hipdevicereset",
}

// needsOwnProcess reports whether a shortcut would skip or change a part of what the case is about.
func needsOwnProcess(definition results.Case) bool {
	claim := strings.ToLower(definition.Claim)
	return slices.ContainsFunc(aboutProcess, func(words string) bool { return strings.Contains(claim, words) })
}
