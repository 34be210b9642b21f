package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// surface lists what a script can rely on: each command, each flag with its type and default, and each word of a choice.
func surface(command *cobra.Command) []string {
	path := command.CommandPath()
	lines := []string{path}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		lines = append(lines, fmt.Sprintf("%s --%s %s %q", path, flag.Name, flag.Value.Type(), flag.DefValue))
		if flag.Shorthand != "" {
			lines = append(lines, fmt.Sprintf("%s -%s is --%s", path, flag.Shorthand, flag.Name))
		}
		if words, isChoice := flag.Value.(*choice); isChoice {
			for _, word := range words.words {
				lines = append(lines, fmt.Sprintf("%s --%s takes %s", path, flag.Name, word))
			}
		}
	})
	for _, child := range command.Commands() {
		lines = append(lines, surface(child)...)
	}
	return lines
}

// The first release wrote the list. Later ones may add to the command line, and never take from it.
func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	released, err := os.ReadFile("testdata/commands-1.txt")
	if err != nil {
		t.Fatal(err)
	}
	present := surface(rootCommand())
	for line := range strings.SplitSeq(strings.TrimSpace(string(released)), "\n") {
		if !slices.Contains(present, line) {
			t.Errorf("gone or changed: %s", line)
		}
	}
}
