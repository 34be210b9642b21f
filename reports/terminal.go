package reports

import (
	"bufio"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

// columns is the width of the text format.
const columns = 100

// style is the parameter of an ANSI graphics sequence.
type style string

const (
	plain style = ""
	bold  style = "1"
	faint style = "2"
)

func styleOf(outcome results.Outcome) style {
	switch outcome {
	case results.Pass:
		return "32"
	case results.Fail:
		return "1;31"
	case results.Crash, results.Hang:
		return "1;35"
	case results.Missing, results.Flaky, results.Error:
		return "33"
	default:
		return faint
	}
}

// terminal writes lines of at most 100 columns. Its errors come from Flush.
type terminal struct {
	*bufio.Writer
	colour bool
}

func newTerminal(w io.Writer) terminal {
	file, isFile := w.(*os.File)
	capable := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "" && os.Getenv("TERM") != "dumb"
	return terminal{bufio.NewWriter(w), capable && isFile && term.IsTerminal(int(file.Fd()))}
}

func (t terminal) paint(s style, text string) string {
	if !t.colour || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (t terminal) line(text string) { _, _ = t.WriteString(strings.TrimRight(text, " ") + "\n") }

// paragraph wraps text after a prefix, and indents the further lines as far.
func (t terminal) paragraph(prefix string, s style, text string) {
	indent := view.Widths.StringWidth(prefix)
	for _, piece := range wrap(text, columns-indent) {
		t.line(prefix + t.paint(s, piece))
		prefix = strings.Repeat(" ", indent)
	}
}

// wrap breaks text at spaces, and words that are too long anywhere. It returns at least one line.
func wrap(text string, width int) []string {
	var lines []string
	current, used := "", 0
	for word := range strings.FieldsSeq(text) {
		size := view.Widths.StringWidth(word)
		if used > 0 && used+1+size <= width {
			current, used = current+" "+word, used+1+size
			continue
		}
		if used > 0 {
			lines = append(lines, current)
		}
		pieces := strings.Split(view.Widths.Wrap(word, width), "\n")
		current = pieces[len(pieces)-1]
		lines, used = append(lines, pieces[:len(pieces)-1]...), view.Widths.StringWidth(current)
	}
	return append(lines, current)
}

func padding(text string, width int) string {
	return strings.Repeat(" ", max(width-view.Widths.StringWidth(text), 0))
}
