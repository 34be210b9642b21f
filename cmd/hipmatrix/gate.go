package main

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

func init() { commands = append(commands, gateCommand) }

func gateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "gate FUNCTION|FEATURE|CASE...",
		GroupID: groupRead,
		Short:   "Say on which releases something works, and print the #if",
		Long: `For a HIP function or a feature, say where it is usable, with the version
condition and the caveats. The features are:` + featureList() + `

Without a store, the answer comes from the results that ship with hipmatrix.

For cases, print a condition that is true where all of them pass, with a
comment that gives the evidence. A CASE is an id, an area, a glob, or symbol:NAME
for an exported function, or for an enumerator, macro, type or TYPE.FIELD in the
headers.

The condition starts and ends at releases that were seen to pass. A release that
was not measured is assumed to pass if it lies between two passes, or if it is
newer than a pass with no failure after it. If no condition can separate the
passes from the failures, the comment says why and the exit status is 1.

The comment also gives the changes that changelogs, source code and reports
document. With --documented they decide the releases that were not measured.

--gpu asks about some GPUs only. A virtual GPU with a fault profile counts only if
you name it there. With --rocm, only passes on those releases count, but failures
on any release still do. Failures under a variant count too, unless you give
--variant none.

Linux and Windows are judged apart, and the condition tests _WIN32 if they differ.
--os asks about one of them. A nightly never changes the condition, but the comment
warns you if the newest one fails.`,
		Example: `  hipmatrix gate hipMallocAsync
  hipmatrix gate virtual-memory --evidence
  hipmatrix gate async/zero-size
  hipmatrix gate 'async/*' --lang cmake --gpu gfx90a
  hipmatrix gate pointer/malloc --documented
  hipmatrix gate symbol:hipLaunchHostFunc
  hipmatrix gate --header > hip_gates.h`,
	}
	source, selected := addResultSource(command), addReadFlags(command)
	format, lang := formatFlag(command), languageFlag(command)
	header := command.Flags().Bool("header", false, "print a C include file with a macro for each case, by default for all")
	whole := command.Flags().Bool("evidence", false, "for a function or feature, print the whole evidence")
	documented := command.Flags().Bool("documented", false, "let documented changes decide the releases that were not measured")
	command.RunE = func(command *cobra.Command, args []string) error {
		switch {
		case *header && (*lang != string(gates.C) || *format != "text"):
			return errors.New("--header prints C, and takes no other --lang or --format")
		case !*header && len(args)+len(selected.cases) == 0:
			return errors.New("name a case, a feature or a function, as in `hipmatrix gate hipMallocAsync`, " +
				"or use --header for all cases")
		}
		asked, err := inquire(source, slices.Concat(args, selected.cases))
		if err != nil {
			return err
		}
		question := gates.Question{Cases: asked.topic.Core, Documented: *documented}
		m, err := selected.focus(asked.matrix, &question)
		if err != nil {
			return err
		}
		out := command.OutOrStdout()
		switch {
		case *header && asked.topic.Title != "":
			return errors.New("--header takes cases; without it, a function or feature gives one macro")
		case *header:
			if asked.origin != "" {
				command.PrintErrln("hipmatrix:", asked.origin)
			}
			return writeHeader(out, m, question)
		case asked.topic.Title != "":
			answer, err := gates.Ask(m, asked.topic, question)
			if err != nil {
				return err
			}
			answer.Warnings = append(answer.Warnings, asked.notes()...)
			return writeAnswer(out, answer, gates.Language(*lang), *format, *whole)
		}
		gate, err := gates.Derive(m, question)
		if err != nil {
			return err
		}
		gate.Notes = append(gate.Notes, asked.notes()...)
		return writeGate(out, gate, selected, gates.Language(*lang), *format)
	}
	return command
}

func languageFlag(command *cobra.Command) *string {
	var names []string
	for _, lang := range gates.Languages() {
		names = append(names, string(lang))
	}
	return choiceFlag(command, "lang", "the language of the condition", names...)
}

// gateCases expands patterns into known cases, all of them if there is none, and passes symbols through.
func gateCases(known []results.Case, patterns []string) ([]string, error) {
	var named []string
	ids := idsOf(known)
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

// focus narrows a matrix to the selected systems, GPUs and variants, and a question to the
// selected releases. The matrix keeps every release and build, whose failures
// bound any gate, and every case, since one may be another's workaround.
func (s selectFlags) focus(m *results.Matrix, question *gates.Question) (*results.Matrix, error) {
	s.cases = nil
	narrowed, err := s.narrow(m)
	if err != nil {
		return nil, err
	}
	if len(s.rocm)+len(s.sets) > 0 {
		question.Releases = narrowed.Releases()
	}
	s.rocm = nil
	if narrowed, err = s.narrow(m); err != nil {
		return nil, err
	}
	gpus, variants, systems := map[string]bool{}, map[string]bool{}, map[results.OS]bool{}
	for _, cell := range narrowed.Cells {
		gpus[cell.GPU], variants[cell.Variant], systems[cell.OS] = true, true, true
	}
	question.Profiles = len(s.gpus)+len(s.sets) > 0
	if len(s.variants) > 0 && len(variants) == 1 {
		question.Variant = narrowed.Cells[0].Variant
	}
	return m.Filter(func(string) bool { return true }, func(cell results.Cell) bool {
		return gpus[cell.GPU] && (len(s.variants) == 0 || variants[cell.Variant]) &&
			(len(s.systems) == 0 || systems[cell.OS])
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
		// What follows -- is the user's own command, so the flag goes before that.
		ours, _, _ := strings.Cut(gate.Settle, " -- ")
		gpus := strings.Join(strings.Fields(strings.Join(selected.gpus, ",")), "")
		gate.Settle = ours + " --gpu " + gpus + gate.Settle[len(ours):]
	}
	condition := gate.Condition(lang)
	var err error
	if format == "json" {
		err = text.WriteJSON(w, struct {
			Condition string `json:"condition"`
			Summary   string `json:"summary"`
			gates.Gate
			Code string `json:"code"`
		}{condition, gate.Summary(), gate, gate.Code(lang)})
	} else {
		_, err = io.WriteString(w, gate.Code(lang))
	}
	return cmp.Or(err, statusOf(gate, lang))
}

// writeAnswer is writeGate for a function or feature.
func writeAnswer(w io.Writer, answer gates.Answer, lang gates.Language, format string, whole bool) error {
	code := answer.Code(lang)
	if whole {
		code = answer.FullCode(lang)
	}
	var err error
	if format == "json" {
		err = text.WriteJSON(w, struct {
			Condition string `json:"condition"`
			Summary   string `json:"summary"`
			gates.Answer
			Code string `json:"code"`
		}{answer.Condition(lang), answer.Summary(), answer, code})
	} else {
		_, err = io.WriteString(w, code)
	}
	return cmp.Or(err, statusOf(answer.Gate, lang))
}

// statusOf returns the error that ends the command if a gate has no condition.
func statusOf(gate gates.Gate, lang gates.Language) error {
	switch {
	case gate.Condition(lang) != "":
		return nil
	case gate.Sound:
		return exitError{statusFindings, errors.New("the version that " + string(lang) + " sees is too coarse for this gate: use --lang c")}
	default:
		return exitError{statusFindings, errors.New("no sound gate: the output says why, and what to do instead")}
	}
}
