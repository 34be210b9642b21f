// Package tomlfile reads TOML value by value, so that each error names the file,
// the line and the cause. The first error sticks, and reading goes on with zero values.
package tomlfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"
)

// document is what the tables of one file share.
type document struct {
	name, text string
	meta       toml.MetaData
	spots      map[place]spot
	err        error
}

// Decode returns the top table of a file's text.
func Decode(name, text string) (Table, error) {
	spots, refused := locate(text)
	file := &document{name: name, text: text, spots: spots}
	if refused != nil {
		return Table{}, fmt.Errorf("%s:%d: %s", name, file.lineAt(refused.offset), refused.cause)
	}
	top := Table{file: file}
	var err error
	file.meta, err = toml.Decode(text, &top.values)
	if err != nil {
		return Table{}, file.syntaxError(err)
	}
	return top, nil
}

func (d *document) lineAt(offset int) int { return 1 + strings.Count(d.text[:offset], "\n") }

var unquotedRelease = regexp.MustCompile(`^(v?\d+\.\d+\.\d+)\s*([#,\]}\n]|$)`)

func (d *document) syntaxError(err error) error {
	syntax, isSyntax := errors.AsType[toml.ParseError](err)
	if !isSyntax {
		return fmt.Errorf("%s: %w", d.name, err)
	}
	// The offset is right where the decoder's own count of lines is one ahead, at the end of a line.
	offset := min(max(syntax.Position.Start, 0), len(d.text))
	word := 1 + strings.LastIndexAny(d.text[:offset], "=[, \t\n")
	if match := unquotedRelease.FindStringSubmatch(d.text[word:]); match != nil {
		return fmt.Errorf("%s:%d: write the release in quotes: %q", d.name, d.lineAt(offset), match[1])
	}
	return fmt.Errorf("%s:%d: %s", d.name, d.lineAt(offset), syntax.Message)
}
