package replace

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new folder")
	path, link, full := filepath.Join(dir, "file"), filepath.Join(t.TempDir(), "link"), errors.New("disk full")
	if err := os.Symlink(path, link); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		path, text string
		err        error
		want       string
	}{{path, "one", nil, "one"}, {path, "two", full, "one"}, {link, "three", nil, "three"}} {
		err := File(step.path, func(w io.Writer) error {
			_, err := io.WriteString(w, step.text)
			return errors.Join(err, step.err)
		})
		got, _ := os.ReadFile(path)
		files, _ := os.ReadDir(dir)
		if !errors.Is(err, step.err) || string(got) != step.want || len(files) != 1 {
			t.Errorf("writing %q gave %v, and left %q in %v", step.text, err, got, files)
		}
	}
	if File(dir, nil) == nil {
		t.Error("a folder was replaced")
	}
}
