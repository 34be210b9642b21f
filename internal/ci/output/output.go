// Package output writes what a CI job leaves behind: its folder, and its summary in Markdown.
package output

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text"
)

// MakeDir makes a working folder that git ignores, so that it does not modify the repository that holds it.
// A folder that exists may be someone else's, and is left as it is.
func MakeDir(dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o644)
}

// GitHub shows no summary that is larger than 1 MiB. Three blocks and a table within these limits fit.
const (
	mostLines      = 400
	mostLineBytes  = 500
	mostTableBytes = 400_000
)

// Summary is a page of Markdown about a job.
type Summary struct {
	page strings.Builder
}

// NewSummary begins a summary. The title is Markdown.
func NewSummary(title string) *Summary {
	s := &Summary{}
	fmt.Fprintf(&s.page, "## %s\n", title)
	return s
}

// Paragraph adds Markdown.
func (s *Summary) Paragraph(markdown string) {
	fmt.Fprintf(&s.page, "\n%s\n", markdown)
}

// Block adds a heading, and below it text in which nothing is markup. Empty text adds nothing.
// If the text is too long, the reader is sent to the file that holds all of it.
func (s *Summary) Block(heading, content, file string) {
	if content == "" {
		return
	}
	fmt.Fprintf(&s.page, "\n### %s\n\n", heading)
	lines := strings.Split(strings.TrimSuffix(text.Block(content), "\n"), "\n")
	for _, line := range lines[:min(len(lines), mostLines)] {
		cut := strings.ToValidUTF8(line[:min(len(line), mostLineBytes)], "")
		fmt.Fprintf(&s.page, "    %s\n", cut)
	}
	if len(lines) > mostLines {
		s.Paragraph("The rest is in " + file + ".")
	}
}

// Table adds a heading and a matrix in Markdown, or the name of its file if it is too large.
func (s *Summary) Table(heading, markdown, file string) {
	if len(markdown) >= mostTableBytes {
		markdown = "The matrix is in " + file + ".\n"
	}
	fmt.Fprintf(&s.page, "\n### %s\n\n%s", heading, markdown)
}

// FileName is the name of the summary in a job's folder.
const FileName = "summary.md"

// Write puts the summary into dir and, on GitHub, on the job's page.
func (s *Summary) Write(dir string) error {
	if err := os.WriteFile(filepath.Join(dir, FileName), []byte(s.page.String()), 0o644); err != nil {
		return err
	}
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(s.page.String())
	return errors.Join(err, file.Close())
}
