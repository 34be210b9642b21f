// Package stored reads and writes the JSON files in the fuzzer's folder. Each carries the version of its format, and
// appears whole or not at all.
package stored

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/system/replace"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/internal/text/textfile"
)

// Format is the version of every file.
const Format = 1

// Extension ends the name of every file.
const Extension = ".json"

const maxBytes = 4 << 20

// Header is embedded in each type that is stored.
type Header struct {
	Format int `json:"format"`
}

// Current returns the header of a file that this build writes.
func Current() Header { return Header{Format} }

// Write stores a value as the file NAME.json in a folder.
func Write[Value any](dir, name string, value Value) error {
	return replace.File(filepath.Join(dir, name+Extension), func(w io.Writer) error { return text.WriteJSON(w, value) })
}

// Remove deletes the file NAME.json from a folder.
func Remove(dir, name string) error { return os.Remove(filepath.Join(dir, name+Extension)) }

// errNewer stops a run, where a damaged file is only passed over: going on could overwrite what a newer build stored.
var errNewer = errors.New("needs a newer hipmatrix")

// ReadAll returns the values in a folder by their names. A folder that does not exist has none. A file that is damaged
// or fails the check stays where it is, and warn is told why.
func ReadAll[Value any](dir string, check func(Value) error, warn func(string)) (map[string]Value, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	values := map[string]Value{}
	for _, entry := range entries {
		name, isJSON := strings.CutSuffix(entry.Name(), Extension)
		if !isJSON {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		value, err := Read(dir, name, check)
		switch {
		case errors.Is(err, errNewer):
			return nil, fmt.Errorf("%s: %w", path, err)
		case err != nil:
			warn(fmt.Sprintf("warning: %s is left out: %v", path, err))
		default:
			values[name] = value
		}
	}
	return values, nil
}

// Read returns the value of the file NAME.json in a folder, if it passes the check.
func Read[Value any](dir, name string, check func(Value) error) (Value, error) {
	value, err := read[Value](filepath.Join(dir, name+Extension))
	if err == nil {
		err = check(value)
	}
	return value, err
}

func read[Value any](path string) (value Value, err error) {
	content, err := textfile.Read(path, maxBytes)
	if err != nil {
		return value, err
	}
	var header Header
	if err := json.Unmarshal([]byte(content), &header); err != nil {
		return value, err
	}
	switch {
	case header.Format > Format:
		return value, fmt.Errorf("it has format %d, which %w", header.Format, errNewer)
	case header.Format < 1:
		return value, errors.New(`it has no "format"`)
	}
	err = json.Unmarshal([]byte(content), &value)
	return value, err
}
