package main

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/internal/selection"
	"github.com/hipmatrix/hipmatrix/results"
)

func init() { commands = append(commands, gateCommand) }

func gateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "gate CASE...",
		GroupID: groupRead,
		Short:   "Print a version condition that is true where the cases pass",
		Long: `Print a version condition that is true where all the named cases pass, with a
comment that gives the evidence. A CASE is an id, an area, a glob, or symbol:NAME
for an exported function.

The condition's bounds are measured passes. Untested releases between two passes,
and those newer than a pass with no failure after it, are assumed to pass. If no
version condition is sound, the comment says why and the exit status is 1.

--gpu narrows the question, and is what makes a fault profile count. --rocm limits
where the gate may open; failures on other releases still close it.`,
		Example: `  hipmatrix gate async/zero-size
  hipmatrix gate 'async/*' --lang cmake --gpu gfx90a
  hipmatrix gate symbol:hipLaunchHostFunc
  hipmatrix gate --header > hip_gates.h`,
	}
	var names []string
	for _, lang := range gates.Languages() {
		names = append(names, string(lang))
	}
	store, selected, format := storeFlag(command), addSelectFlags(command), formatFlag(command)
	lang := choiceFlag(command, "lang", "the language of the condition", names...)
	header := command.Flags().Bool("header", false, "print a C include file with a macro for each case, by default for all")
	ignoreVariants := command.Flags().Bool("ignore-variants", false, "do not count failures under a variant's environment variables")
	command.RunE = func(command *cobra.Command, args []string) error {
		switch {
		case *header && (*lang != string(gates.C) || *format != "text"):
			return errors.New("--header prints C, and takes no other --lang or --format")
		case !*header && len(args)+len(selected.cases) == 0:
			return errors.New("name a case, as in `hipmatrix gate async/zero-size`, or use --header for all; `hipmatrix show` lists those with results")
		}
		m, err := store.Load()
		if err != nil {
			return err
		}
		question := gates.Question{IgnoreVariants: *ignoreVariants}
		if question.Cases, err = gateCases(m, slices.Concat(args, selected.cases)); err != nil {
			return err
		}
		if m, err = selected.focus(m, &question); err != nil {
			return err
		}
		if *header {
			return writeHeader(command.OutOrStdout(), m, question)
		}
		gate, err := gates.Derive(m, question)
		if err != nil {
			return err
		}
		return writeGate(command.OutOrStdout(), gate, selected, gates.Language(*lang), *format)
	}
	return command
}

// gateCases expands patterns into the store's cases, all of them if there is none, and passes symbols through.
func gateCases(m *results.Matrix, patterns []string) ([]string, error) {
	var ids, named []string
	for _, definition := range m.Cases {
		ids = append(ids, definition.ID)
	}
	for _, pattern := range patterns {
		if function, isSymbol := strings.CutPrefix(strings.TrimSpace(pattern), gates.SymbolPrefix); isSymbol {
			named = append(named, gates.SymbolPrefix+strings.TrimSpace(function))
			continue
		}
		if slices.Contains(ids, pattern) { // an id is never a pattern for others
			named = append(named, pattern)
			continue
		}
		matches, err := selection.Cases([]string{pattern}, ids)
		if err != nil {
			return nil, err
		}
		named = append(named, matches...)
	}
	if len(patterns) == 0 {
		return ids, nil
	}
	return named, nil
}

// focus narrows a matrix to the selected GPUs, and a question to the selected
// releases. The matrix keeps every release, whose failures bound any gate, and
// every case, since one may be another's workaround.
func (s selectFlags) focus(m *results.Matrix, question *gates.Question) (*results.Matrix, error) {
	s.cases = nil
	narrowed, err := s.narrow(m)
	if err != nil {
		return nil, err
	}
	if len(s.rocm)+len(s.sets) > 0 {
		if question.Releases = narrowed.Releases(); len(question.Releases) == 0 {
			return nil, errors.New("the store has no results for the selected releases on the selected GPUs")
		}
	}
	if len(s.gpus)+len(s.sets) == 0 {
		return m, nil
	}
	question.Profiles = true
	s.rocm = nil
	if narrowed, err = s.narrow(m); err != nil {
		return nil, err
	}
	return m.Filter(func(string) bool { return true }, func(cell results.Cell) bool {
		return slices.ContainsFunc(narrowed.Cells, func(kept results.CellState) bool { return kept.GPU == cell.GPU })
	}), nil
}

func writeHeader(w io.Writer, m *results.Matrix, question gates.Question) error {
	var all []gates.Gate
	for i, id := range question.Cases {
		if slices.Index(question.Cases, id) < i {
			continue
		}
		single := question
		single.Cases = []string{id}
		gate, err := gates.Derive(m, single)
		if err != nil {
			return err
		}
		all = append(all, gate)
	}
	_, err := io.WriteString(w, gates.Header(all))
	return err
}

// writeGate prints a gate, and ends with status 1 if it has no condition.
func writeGate(w io.Writer, gate gates.Gate, selected *selectFlags, lang gates.Language, format string) error {
	if gate.Settle != "" && len(selected.gpus) > 0 {
		gate.Settle += " --gpu " + strings.Join(strings.Fields(strings.Join(selected.gpus, ",")), "")
	}
	condition := gate.Condition(lang)
	var err error
	if format == "json" {
		err = jsonTo(w).Encode(struct {
			Condition string `json:"condition"`
			Summary   string `json:"summary"`
			gates.Gate
			Code string `json:"code"`
		}{condition, gate.Summary(), gate, gate.Code(lang)})
	} else {
		_, err = io.WriteString(w, gate.Code(lang))
	}
	switch {
	case err != nil || condition != "":
		return err
	case gate.Sound:
		return exitError{statusFindings, errors.New("the version that " + string(lang) + " sees is too coarse for this gate: use --lang c")}
	default:
		return exitError{statusFindings, errors.New("no sound gate: the output says why, and what to do instead")}
	}
}
