package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// storeFlag adds --store.
func storeFlag(command *cobra.Command) *results.Store {
	store := &results.Store{}
	command.Flags().StringVar(&store.Dir, "store", "./hipmatrix-store", "keep the results in the folder `DIR`")
	_ = command.MarkFlagDirname("store") // fails only for a flag that does not exist
	return store
}

// choiceFlag adds a flag that takes one of a few words. The first is the default.
func choiceFlag(command *cobra.Command, name, usage string, words ...string) *string {
	value := &choice{word: words[0], words: words}
	command.Flags().Var(value, name, usage+": "+strings.Join(words, ", "))
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
	return &value.word
}

// formatFlag adds --format, with "text" as the default, "json", and any more.
func formatFlag(command *cobra.Command, more ...string) *string {
	return choiceFlag(command, "format", "how to print", append([]string{"text", "json"}, more...)...)
}

type choice struct {
	word  string
	words []string
}

func (c *choice) String() string { return c.word }
func (c *choice) Type() string   { return "WORD" }

func (c *choice) Set(typed string) error {
	word := strings.ToLower(strings.TrimSpace(typed))
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("choose from %s%s", strings.Join(c.words, ", "), text.Hint(word, c.words))
	}
	c.word = word
	return nil
}

func explainFlagError(command *cobra.Command, err error) error {
	hint := ""
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		hint = text.Hint("--"+unknown.GetSpecifiedName(), names)
	}
	return fmt.Errorf("%w%s; see `%s --help`", err, hint, command.CommandPath())
}
