package output

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func written(t *testing.T, s *Summary) string {
	t.Helper()
	onGitHub := filepath.Join(t.TempDir(), "step-summary")
	t.Setenv("GITHUB_STEP_SUMMARY", onGitHub)
	if err := s.Write(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(onGitHub)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestNoLineLeavesItsBlock(t *testing.T) {
	s := NewSummary("title")
	s.Block("Log", "one\r# two\r\n<img src=x>\n```\n", "log.txt")
	want := "## title\n\n### Log\n\n    one\n    # two\n    <img src=x>\n    ```\n"
	if got := written(t, s); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheLargestSummaryFitsOnGitHub(t *testing.T) {
	s := NewSummary("title")
	for range 3 {
		s.Block("Log", strings.Repeat(strings.Repeat("€", 400)+"\n", 1000), "log.txt")
	}
	s.Table("Matrix", strings.Repeat("x", mostTableBytes-1), "matrix.md")
	page := written(t, s)
	if len(page) > 1<<20 || !utf8.ValidString(page) || strings.Count(page, "The rest is in log.txt.") != 3 {
		t.Errorf("%d bytes, valid UTF-8: %v", len(page), utf8.ValidString(page))
	}
}
