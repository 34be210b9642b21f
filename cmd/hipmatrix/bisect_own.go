package main

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/internal/store/rerun"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/results"
)

// ownCases are the cases of a bisection that come from the user's files: reproducers, and the tests of projects and
// commands. Only the store knows their ids, and only what it has for the present files counts.
type ownCases struct {
	exist bool
	// patterns choose among them. Without any, a project stands for its tests, and a command for its exit status.
	patterns []string
	// count is how many files were named.
	count      int
	hasProject bool
}

// triedCases describes the cases of the files, folders or command on the command line.
func triedCases(p harness.Params, patterns []string) ownCases {
	own := ownCases{exist: true, patterns: patterns, count: len(p.Reproducers)}
	if len(p.Commands) > 0 && len(patterns) == 0 {
		own.patterns = []string{selection.TryPrefix + p.Commands[0].Name}
	}
	own.hasProject = slices.ContainsFunc(p.Reproducers, func(r harness.Reproducer) bool {
		info, err := os.Stat(r.Path)
		return err == nil && info.IsDir()
	})
	return own
}

// divideCases returns the ids of the known cases that the patterns name, and the rest, which belong to a [[suite]].
func divideCases(known []results.Case, patterns []string) (ids []string, own ownCases, err error) {
	// suiteOf returns the index of the suite that a pattern or an id reaches into, or -1.
	suiteOf := func(pattern string) int {
		area, _, _ := strings.Cut(strings.TrimSpace(pattern), "/")
		return slices.IndexFunc(known, func(c results.Case) bool { return rerun.IsSuite(c) && strings.EqualFold(c.Area(), area) })
	}
	for _, pattern := range patterns {
		named := []string{pattern}
		if suiteOf(pattern) < 0 {
			if named, err = gateCases(known, named); err != nil {
				return nil, ownCases{}, err
			}
		}
		for _, id := range named {
			i := suiteOf(id)
			if i < 0 {
				ids = append(ids, id)
				continue
			}
			own.exist = true
			own.patterns = append(own.patterns, id)
			own.hasProject = own.hasProject || len(known[i].Args) == 0 // A command has words.
		}
	}
	return ids, own, nil
}

// find returns the ids that the question is about, and all that the store has for the present files.
// A test that is skipped wherever it builds is no part of the question, unless it is all of it.
func (o ownCases) find(p harness.Params, m *results.Matrix) (ids []string, present []results.Case, err error) {
	if present, err = harness.StoredCases(p, m.Cases); err != nil {
		return nil, nil, err
	}
	if len(present) == 0 || len(o.patterns) == 0 && len(present) < o.count {
		return nil, nil, errors.New("the store has no results for the files as they are now")
	}
	if ids, err = gateCases(present, o.patterns); err != nil {
		return nil, nil, err
	}
	ran := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return isAlwaysSkipped(m.Of(id)) })
	if o.hasProject && len(ran) > 0 {
		return ran, present, nil
	}
	return ids, present, nil
}

func isAlwaysSkipped(all []results.Result) bool {
	built := slices.DeleteFunc(slices.Clone(all), func(r results.Result) bool { return r.Outcome == results.Missing })
	return len(built) > 0 && !slices.ContainsFunc(built, func(r results.Result) bool { return r.Outcome != results.Skip })
}

// dropOutdated takes out of a matrix what the cases gave with other files, so that those releases are measured again.
func dropOutdated(m *results.Matrix, ids []string) {
	m.Results = slices.DeleteFunc(m.Results, func(r results.Result) bool {
		definition, _ := m.Case(r.Case)
		return r.CaseHash != definition.Hash && slices.Contains(ids, r.Case)
	})
}

// command returns the command that follows --, with the flags that apply to it.
func (r *reproducerFlags) command(command *cobra.Command, name string, args []string) ([]harness.Command, error) {
	for _, flag := range []string{
		"with", "flag", "target", "arg", "expect", "expect-text", "expect-regex", "reject", "reject-text", "reject-regex",
	} {
		if command.Flags().Changed(flag) {
			return nil, errors.New("--" + flag + " is for a file or a folder, not for a command")
		}
	}
	wanted := harness.Command{Name: name, Packages: r.packages}
	err := completeCommand(&wanted, command, args, r.timeout)
	return []harness.Command{wanted}, err
}
