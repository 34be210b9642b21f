// Package textfile reads the files that people write, as their editors save them.
package textfile

import (
	"bytes"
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
	// An audit reads whole source trees, so the buffer is sized once and only a marked file is decoded.
	var buffer bytes.Buffer
	if info, err := file.Stat(); err == nil {
		buffer.Grow(int(min(info.Size(), int64(limit))) + bytes.MinRead)
	}
	_, err = buffer.ReadFrom(io.LimitReader(file, int64(limit)+1))
	data := buffer.Bytes()
	switch {
	case err != nil:
		return "", err
	case len(data) > limit && limit < 1<<20:
		return "", fmt.Errorf("%s is larger than %d KiB", path, limit>>10)
	case len(data) > limit:
		return "", fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	if len(data) > 0 && data[0] >= 0xef { // every mark starts with EF, FE or FF
		if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}
