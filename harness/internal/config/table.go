package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/hipmatrix/hipmatrix/internal/duration"
	"github.com/hipmatrix/hipmatrix/internal/suggest"
	"github.com/hipmatrix/hipmatrix/results"
)

// document is a parsed file whose values are read on demand.
type document struct {
	name  string
	meta  toml.MetaData
	spots map[place]spot
	err   error // the first; reading goes on with zero values
}

// table reads the keys of one TOML table.
type table struct {
	*document
	path   string
	line   int // of its header, or of the key that holds it inline
	values map[string]toml.Primitive
}

func (t table) lineOf(key string) int {
	for _, candidate := range []place{{t.path, key}, {t.child(key), ""}} {
		if at, found := t.spots[candidate]; found {
			return at.line
		}
	}
	return t.line
}

func (t table) child(key string) string { return strings.TrimPrefix(t.path+"."+key, ".") }

func (t table) fail(key, cause string) {
	if t.err == nil {
		t.err = fmt.Errorf("%s:%d: %s", t.name, t.lineOf(key), cause)
	}
}

func (t table) check(key string, err error) {
	if err != nil {
		t.fail(key, key+": "+err.Error())
	}
}

func (t table) has(key string) bool {
	_, found := t.values[key]
	return found
}

func (t table) keys() []string { return slices.Sorted(maps.Keys(t.values)) }

// allow refuses every other key, so that a slip of the hand never goes unnoticed.
func (t table) allow(known ...string) {
	for _, key := range t.keys() {
		if !slices.Contains(known, key) {
			t.fail(key, fmt.Sprintf("unknown key %q%s; this table takes %s", key, suggest.Hint(key, known), strings.Join(known, ", ")))
		}
	}
}

func (t table) require(keys ...string) {
	for _, key := range keys {
		if !t.has(key) {
			t.fail("", fmt.Sprintf("this table needs the key %q", key))
		}
	}
}

// text returns a string without surrounding spaces, or fallback if the key is absent.
func (t table) text(key, fallback string) string {
	if !t.has(key) {
		return fallback
	}
	var text string
	if t.meta.PrimitiveDecode(t.values[key], &text) != nil {
		t.fail(key, key+" must be a string, in quotes")
	}
	if text = strings.TrimSpace(text); text == "" {
		t.fail(key, key+" is empty")
	}
	return text
}

// verbatim returns a list of strings as they are written; one string stands for a list of one.
func (t table) verbatim(key string) []string {
	var one string
	var many []string
	switch {
	case !t.has(key):
	case t.meta.PrimitiveDecode(t.values[key], &one) == nil:
		return []string{one}
	case t.meta.PrimitiveDecode(t.values[key], &many) != nil:
		t.fail(key, key+` must be a list of strings, such as ["a", "b"]`)
	}
	return many
}

func (t table) texts(key string) []string {
	texts := t.verbatim(key)
	for i := range texts {
		if texts[i] = strings.TrimSpace(texts[i]); texts[i] == "" {
			t.fail(key, key+" has an empty item")
		}
	}
	return texts
}

// scalar returns a string, or a whole number as its digits.
func (t table) scalar(key string) string {
	var number int64
	if t.has(key) && t.meta.PrimitiveDecode(t.values[key], &number) == nil {
		return strconv.FormatInt(number, 10)
	}
	return t.text(key, "")
}

func (t table) number(key string, fallback, least, most int) int {
	if !t.has(key) {
		return fallback
	}
	number, err := strconv.Atoi(t.scalar(key))
	if err != nil || number < least || number > most {
		t.fail(key, fmt.Sprintf("%s must be a whole number from %d to %d", key, least, most))
	}
	return number
}

func (t table) flag(key string) bool {
	var flag bool
	if t.has(key) && t.meta.PrimitiveDecode(t.values[key], &flag) != nil {
		t.fail(key, key+" must be true or false")
	}
	return flag
}

func (t table) duration(key string, fallback time.Duration) time.Duration {
	if !t.has(key) {
		return fallback
	}
	length, err := duration.Parse(t.scalar(key))
	t.check(key, err)
	return length
}

var sizePattern = regexp.MustCompile(`^(\d{1,6}(?:\.\d+)?) ?([MGT])(I?)B?$`)

func (t table) size(key string, fallback int64) int64 {
	if !t.has(key) {
		return fallback
	}
	text := t.scalar(key)
	match := sizePattern.FindStringSubmatch(strings.ToUpper(text))
	if match == nil {
		t.fail(key, fmt.Sprintf(`%s: %q is not a size such as "512MiB" or "8GiB"`, key, text))
		return 0
	}
	size, _ := strconv.ParseFloat(match[1], 64)
	for range strings.Index("  MGT", match[2]) {
		size *= map[string]float64{"": 1000, "I": 1024}[match[3]]
	}
	if size < 1e6 {
		t.fail(key, key+" must be at least 1MB")
	}
	return int64(size)
}

// release returns X.Y.Z. A bare 7.2 is accepted, but not a number that TOML would read as another.
func (t table) release(key string) string {
	text := t.spots[place{t.path, key}].value
	var number float64
	if t.meta.PrimitiveDecode(t.values[key], &number) != nil {
		text = t.text(key, "")
	} else if _, minor, _ := strings.Cut(text, "."); text == "" {
		t.fail(key, key+" must be a string, in quotes")
	} else if len(minor) > 1 && strings.HasSuffix(minor, "0") {
		t.fail(key, fmt.Sprintf("%s = %s is ambiguous, because as a number it equals %v: write it in quotes, %[2]q", key, text, number))
	}
	release, err := results.ParseRelease(text)
	t.check(key, err)
	return release.String()
}

// table returns a sub-table, which is empty if the key is absent.
func (t table) table(key string) table {
	sub := table{document: t.document, path: t.child(key), line: t.lineOf(key)}
	if t.has(key) && (t.meta.PrimitiveDecode(t.values[key], &sub.values) != nil || sub.values == nil) {
		t.fail(key, fmt.Sprintf("%s must be a table: [%s]", key, sub.path))
	}
	return sub
}

// tables returns an array of tables.
func (t table) tables(key string) []table {
	var all []map[string]toml.Primitive
	if t.has(key) && t.meta.PrimitiveDecode(t.values[key], &all) != nil {
		t.fail(key, fmt.Sprintf("%s must be an array of tables: start each with [[%[1]s]]", key))
	}
	tables := make([]table, len(all))
	for i, values := range all {
		tables[i] = table{t.document, fmt.Sprintf("%s[%d]", key, i), t.lineOf(key), values}
		tables[i].line = tables[i].lineOf("")
	}
	return tables
}
