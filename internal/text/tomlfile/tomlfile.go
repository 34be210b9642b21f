// Package tomlfile reads TOML value by value, so that each error names the file,
// the line and the cause. The first error sticks, and reading goes on with zero values.
package tomlfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
)

// document is what the tables of one file share.
type document struct {
	name  string
	meta  toml.MetaData
	spots func() map[place]spot
	err   error
}

// Decode returns the top table of a file's text.
func Decode(name, text string) (Table, error) {
	structure := blank(text)
	if line := tooDeep(structure); line > 0 {
		return Table{}, fmt.Errorf("%s:%d: nested more than %d deep", name, line, maxDepth)
	}
	top := Table{file: &document{name: name, spots: sync.OnceValue(func() map[place]spot { return locate(text, structure) })}}
	var err error
	if top.file.meta, err = toml.Decode(text, &top.values); err != nil {
		return Table{}, syntaxError(name, structure, err)
	}
	return top, nil
}

var unquotedRelease = regexp.MustCompile(`[=\[,]\s*(v?\d+\.\d+\.\d+)\s*([#,\]]|$)`)

func syntaxError(name, structure string, err error) error {
	syntax, isSyntax := errors.AsType[toml.ParseError](err)
	if !isSyntax {
		return fmt.Errorf("%s: %w", name, err)
	}
	// The offset is right where the decoder's own count is one ahead, at the end of a line.
	line := 1 + strings.Count(structure[:min(max(syntax.Position.Start, 0), len(structure))], "\n")
	if match := unquotedRelease.FindStringSubmatch(strings.Split(structure, "\n")[line-1]); match != nil {
		return fmt.Errorf("%s:%d: write the release in quotes: %q", name, line, match[1])
	}
	return fmt.Errorf("%s:%d: %s", name, line, syntax.Message)
}
