package finding

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/internal/text/textfile"
	"github.com/hipmatrix/hipmatrix/results"
)

// Adoption says how a finding becomes a case of the user's.
type Adoption struct {
	ID string
	// Config is the path of the configuration, which need not exist.
	Config string
	// Check reads the configuration at a path as a run would.
	Check func(path string) error
}

// caseTable is a [[case]] of the configuration.
type caseTable struct {
	ID        string        `toml:"id"`
	File      string        `toml:"file"`
	Claim     string        `toml:"claim"`
	Source    string        `toml:"source"`
	Functions []string      `toml:"functions,omitempty"`
	Layer     results.Layer `toml:"layer,omitempty"`
}

// Adopt copies a finding's reproducer to a path that it returns, and adds a case for it to the configuration.
// If the result does not pass the check, both are as they were.
func (d Folder) Adopt(f Finding, a Adoption) (string, error) {
	source, err := textfile.Read(d.Reproducer(f), prog.MaxBytes)
	if err != nil {
		return "", err
	}
	table := caseTable{ID: a.ID, File: path.Join("cases", f.Name+".cpp"), Claim: f.Claim, Source: "hipmatrix fuzz"}
	if strings.HasPrefix(f.Call, "hip") {
		table.Functions = []string{f.Call}
	}
	if f.Caveat != "" {
		table.Layer = results.LayerBelow
	}
	copied := filepath.Join(filepath.Dir(a.Config), filepath.FromSlash(table.File))
	if _, err := os.Lstat(copied); err == nil {
		return "", fmt.Errorf("%s exists, so the finding seems to be a case already", copied)
	}
	if err := writeText(copied, source); err != nil {
		return "", err
	}
	if err := a.add(table); err != nil {
		err = errors.Join(err, os.Remove(copied))
		_ = os.Remove(filepath.Dir(copied)) // It stays if it holds other cases.
		return "", err
	}
	f.Known = a.ID
	return copied, d.Update(f)
}

// add appends a case to the configuration, in the line ends that the file has.
func (a Adoption) add(table caseTable) error {
	addition, err := toml.Marshal(map[string][]caseTable{"case": {table}})
	if err != nil {
		return err
	}
	addition = append([]byte("\n"), addition...)
	before, err := os.ReadFile(a.Config)
	undo := func() error { return writeText(a.Config, string(before)) }
	switch {
	case errors.Is(err, fs.ErrNotExist):
		before = []byte("format = 1\n")
		undo = func() error { return os.Remove(a.Config) }
	case err != nil:
		return err
	case bytes.Contains(before, []byte("\r\n")):
		addition = bytes.ReplaceAll(addition, []byte("\n"), []byte("\r\n"))
	}
	if err := writeText(a.Config, string(before)+string(addition)); err != nil {
		return err
	}
	if err := a.Check(a.Config); err != nil {
		return errors.Join(fmt.Errorf("the case was not added: %w", err), undo())
	}
	return nil
}
