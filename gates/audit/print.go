package audit

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text"
)

// WriteText prints each condition with its releases, findings and notes.
func (r Report) WriteText(w io.Writer) error {
	var out strings.Builder
	line := func(format string, parts ...string) {
		fmt.Fprintf(&out, format+"\n", text.Inline(strings.Join(parts, ": ")))
	}
	for _, c := range r.Conditions {
		place := fmt.Sprintf("%s:%d", c.File, c.Line)
		if c.Unguarded != "" {
			line("%s, without a version condition", place, c.Unguarded)
		} else {
			line("%s", place, c.Text)
		}
		if c.Unparsed != "" {
			line("    not parsed: %s", c.Unparsed)
			continue
		}
		if c.Unguarded == "" {
			line("    true on %s", r.stretches(c.TrueOn))
		}
		if len(c.MaybeOn) > 0 {
			line("    perhaps on %s, whose HIP build number is not known", r.stretches(c.MaybeOn))
		}
		for _, finding := range c.Findings {
			line("    %s", string(finding.Kind), finding.Message)
			if finding.Replacement != "" {
				line("        write: %s", finding.Replacement)
			}
		}
		for _, note := range c.Notes {
			line("    note: %s", note)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// stretches shortens releases to runs of known ones.
func (r Report) stretches(releases []string) string {
	var runs []string
	for start := 0; start < len(releases); {
		end, known := start, r.Releases[slices.Index(r.Releases, releases[start]):]
		for end+1 < len(releases) && releases[end+1] == known[end+1-start] {
			end++
		}
		if end == start {
			runs = append(runs, releases[start])
		} else {
			runs = append(runs, releases[start]+" to "+releases[end])
		}
		start = end + 1
	}
	if len(runs) == 0 {
		return "no known release"
	}
	return strings.Join(runs, ", ")
}

var (
	annotationMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// WriteGitHub prints GitHub Actions annotations: a warning for each finding, and a notice for what was not parsed.
func (r Report) WriteGitHub(w io.Writer) error {
	var text strings.Builder
	for _, c := range r.Conditions {
		annotate := func(level, title, message string) {
			fmt.Fprintf(&text, "::%s file=%s,line=%d,title=hipmatrix %s::%s\n",
				level, annotationProperty.Replace(filepath.ToSlash(c.File)), c.Line, title, annotationMessage.Replace(message))
		}
		if c.Unparsed != "" {
			annotate("notice", "not-parsed", c.Unparsed)
		}
		for _, finding := range c.Findings {
			if finding.Replacement != "" {
				finding.Message += "\nWrite: " + finding.Replacement
			}
			annotate("warning", string(finding.Kind), finding.Message)
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
