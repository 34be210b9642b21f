package reports

import (
	"io"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/store/rerun"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

// WriteOutputs prints what each case wrote and why it ended as it did, once
// for all the cells that agree. It leaves out results that have neither, and
// the passes of a project's tests, unless only one test ran.
func WriteOutputs(w io.Writer, m *results.Matrix) error {
	out := newTerminal(w)
	for _, t := range tablesOf(m) {
		// A build's message is often that of many tests, so it is shown only for the first.
		firstWith := map[string]string{}
		for _, definition := range t.matrix.Cases {
			describe := outputOf
			if rerun.IsTest(definition) && len(t.matrix.Cases) > 1 {
				describe = outputUnlessPassed
			}
			for _, n := range notesOf(t.matrix.Of(definition.ID), describe) {
				heading := t.places.Name(n.cells) + " (" + string(n.cells[0].Device) + ")"
				if len(t.matrix.Cases) > 1 {
					heading = text.Line(definition.ID) + " in " + heading
				}
				explanation, output, _ := strings.Cut(n.text, "\n")
				if first, shown := firstWith[n.text]; shown {
					output = "(the same message as for " + text.Line(first) + ")"
				} else if output != "" && strings.HasPrefix(explanation, string(results.Missing)) {
					firstWith[n.text] = definition.ID
				}
				out.paragraph("", bold, heading+": "+explanation)
				for text := range strings.Lines(output) {
					out.line("  | " + strings.TrimSuffix(text, "\n"))
				}
				out.line("")
			}
		}
	}
	return out.Flush()
}

// outputOf gives a line of explanation, then the output.
func outputOf(r *results.Result) string {
	output := strings.TrimRight(text.Block(r.Output), " \t\n")
	if output == "" && (r.Reason == "" || r.Outcome == results.Unsupported) {
		return ""
	}
	return view.Explain(r.Finding) + "\n" + output
}

func outputUnlessPassed(r *results.Result) string {
	if r.Outcome == results.Pass {
		return ""
	}
	return outputOf(r)
}
