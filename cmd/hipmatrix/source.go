package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/internal/store/shipped"
	"github.com/hipmatrix/hipmatrix/results"
)

// resultSource is where a command that only reads takes its results from: --store, or --shipped.
type resultSource struct {
	command *cobra.Command
	store   *results.Store
	shipped bool
}

// addResultSource adds --store and --shipped.
func addResultSource(command *cobra.Command) *resultSource {
	s := &resultSource{command: command, store: storeFlag(command)}
	command.Flags().BoolVar(&s.shipped, "shipped", false, "read the results that come with hipmatrix, and no store")
	command.MarkFlagsMutuallyExclusive("store", "shipped")
	return s
}

// load returns the results, and says on standard error if they are the shipped ones.
func (s *resultSource) load() (*results.Matrix, error) {
	if !s.shipped {
		return s.store.Load()
	}
	m, err := shipped.Matrix()
	if err == nil {
		s.command.PrintErrf("hipmatrix: these are %s\n", shipped.Describe(m, time.Now()))
	}
	return m, err
}

// own returns the user's results for a command that can do without. They are empty under --shipped, or if there is no
// store and none was named.
func (s *resultSource) own() (*results.Matrix, error) {
	if s.shipped {
		return &results.Matrix{}, nil
	}
	m, err := s.store.Load()
	if errors.Is(err, results.ErrNoStore) && !s.named() {
		return &results.Matrix{}, nil
	}
	return m, err
}

func (s *resultSource) named() bool { return s.command.Flags().Changed("store") }
