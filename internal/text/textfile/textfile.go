// Package textfile reads the files that people write, as their editors save them.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file of at most limit bytes as UTF-8, with LF for CRLF.
// A byte-order mark is dropped, and may say that the file is UTF-16.
func Read(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > limit && limit < 1<<20:
		return "", fmt.Errorf("%s is larger than %d KiB", path, limit>>10)
	case len(data) > limit:
		return "", fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}
