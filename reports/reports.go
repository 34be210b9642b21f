// Package reports presents a [results.Matrix]: as text for a terminal, as JSON,
// Markdown, CSV or JUnit XML, and as a static site.
//
// Everything in a matrix may come from a stranger's journal, and stays text in
// every format. docs/report.md describes the formats and the site.
package reports

import (
	"fmt"
	"io"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// Format is a way to print a matrix.
type Format string

// The formats.
const (
	Text     Format = "text"     // at most 100 columns wide; coloured on a terminal unless NO_COLOR is set
	JSON     Format = "json"     // an array of results.Result
	Markdown Format = "markdown" // GitHub's dialect
	CSV      Format = "csv"      // a header, then one line for each result
	JUnit    Format = "junit"    // a test suite for each cell
)

// Write prints the results of m.
func Write(w io.Writer, m *results.Matrix, format Format) error {
	switch format {
	case Text:
		return writeText(w, m)
	case JSON:
		return writeJSON(w, m)
	case Markdown:
		return writeMarkdown(w, m)
	case CSV:
		return writeCSV(w, m)
	case JUnit:
		return writeJUnit(w, m)
	}
	return fmt.Errorf("unknown format %q: choose from text, json, markdown, csv, junit", format)
}

func writeJSON(w io.Writer, m *results.Matrix) error {
	all := m.Results
	if all == nil {
		all = []results.Result{}
	}
	return text.WriteJSON(w, all)
}
