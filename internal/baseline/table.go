package baseline

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/hipmatrix/hipmatrix/internal/suggest"
)

// document reads TOML value by value, so that each error can name its line.
// The first error sticks, and later reads give zero values.
type document struct {
	name string
	meta toml.MetaData
	err  error
}

type table map[string]toml.Primitive

func (t table) keys() []string { return slices.Sorted(maps.Keys(t)) }

const maxNesting = 8

var (
	stringOrComment = regexp.MustCompile(`(?s)"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*`)
	longDottedKey   = regexp.MustCompile(fmt.Sprintf(`(?:\.[^.,=\n]*){%d}`, maxNesting))
)

func openDocument(name string, text []byte) (*document, table, error) {
	if bytes.HasPrefix(text, []byte{0xff, 0xfe}) || bytes.HasPrefix(text, []byte{0xfe, 0xff}) {
		return nil, nil, fmt.Errorf("%s:1: the file is UTF-16: save it as UTF-8", name)
	}
	if line := tooDeep(text); line > 0 {
		return nil, nil, fmt.Errorf("%s:%d: nested more than %d deep", name, line, maxNesting)
	}
	d := &document{name: name}
	var top table
	var err error
	d.meta, err = toml.Decode(string(text), &top)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		hint := ""
		if strings.Contains(syntax.Message, "float") {
			hint = `; write a release in quotes, like "7.2.4"`
		}
		err = fmt.Errorf("%s:%d: %s%s", name, syntax.Position.Line, syntax.Message, hint)
	}
	return d, top, err
}

// tooDeep returns the first line that nests beyond the limit, or 0. The parser's time grows with the square of the depth.
func tooDeep(text []byte) int {
	structure := stringOrComment.ReplaceAllFunc(text, func(match []byte) []byte {
		return bytes.Repeat([]byte("\n"), bytes.Count(match, []byte("\n")))
	})
	depth := 0
	for i, line := range bytes.Split(structure, []byte("\n")) {
		for _, c := range line {
			switch c {
			case '[', '{':
				depth++
			case ']', '}':
				depth--
			}
			if depth > maxNesting {
				return i + 1
			}
		}
		if longDottedKey.Match(line) {
			return i + 1
		}
	}
	return 0
}

// locator refuses every value, because the library tells a value's line only in an error.
type locator struct{}

func (*locator) UnmarshalTOML(any) error { return errors.ErrUnsupported }

func (d *document) line(value toml.Primitive) int {
	place, _ := errors.AsType[toml.ParseError](d.meta.PrimitiveDecode(value, &locator{}))
	if place.Position.Line == 0 {
		// A table that a dotted key implies has no line but that of its content.
		var content table
		if d.meta.PrimitiveDecode(value, &content) == nil && len(content) > 0 {
			return d.line(content[content.keys()[0]])
		}
	}
	return max(place.Position.Line, 1)
}

func (d *document) fail(at toml.Primitive, message string) {
	if d.err == nil {
		d.err = fmt.Errorf("%s:%d: %s", d.name, d.line(at), message)
	}
}

// read decodes the value of key, if there is one, and otherwise fails with what it should look like.
func read[T int | string | []string | table](d *document, t table, key, like string) T {
	var value T
	raw, present := t[key]
	if !present || d.err != nil {
		return value
	}
	err := d.meta.PrimitiveDecode(raw, &value)
	if content, wantsTable := any(value).(table); err != nil || wantsTable && content == nil {
		d.fail(raw, fmt.Sprintf("%.100q must be %s", key, like))
	}
	return value
}

func (d *document) text(t table, key string) string {
	return strings.TrimSpace(read[string](d, t, key, "text in quotes"))
}

func (d *document) list(t table, key, like string) []string {
	words := read[[]string](d, t, key, "a list in quotes, like "+like)
	for i, word := range words {
		words[i] = strings.TrimSpace(word)
	}
	return words
}

func (d *document) only(t table, known ...string) {
	for _, key := range t.keys() {
		if !slices.Contains(known, key) {
			d.fail(t[key], fmt.Sprintf("unknown key %.100q%s", key, suggest.Hint(key, known)))
		}
	}
}
