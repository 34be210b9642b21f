package tomlfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/hipmatrix/hipmatrix/internal/text"
)

// Table is one table of a file.
type Table struct {
	file   *document
	at     place
	values map[string]toml.Primitive
}

// Err returns the first error in the table's file.
func (t Table) Err() error { return t.file.err }

// Line returns the line of a key or, if it is absent or "", of the nearest thing that holds it.
func (t Table) Line(key string) int {
	for at := t.at.key(key); at != ""; at = at.parent() {
		if found, known := t.file.spots[at]; known {
			return t.file.lineAt(found.offset)
		}
	}
	return 1
}

// Where returns FILE:LINE for a key.
func (t Table) Where(key string) string { return fmt.Sprintf("%s:%d", t.file.name, t.Line(key)) }

// Fail records an error at a key.
func (t Table) Fail(key, cause string) {
	if t.file.err == nil {
		t.file.err = fmt.Errorf("%s: %s", t.Where(key), cause)
	}
}

// Check records err, if there is one, as an error in a key's value.
func (t Table) Check(key string, err error) {
	if err != nil {
		t.Fail(key, key+": "+err.Error())
	}
}

// must records that a key's value has not the form that it should have.
func (t Table) must(key, form string) {
	t.Fail(key, fmt.Sprintf("%.100s must be %s", toml.Key{key}, form))
}

// Has reports whether a key is present.
func (t Table) Has(key string) bool {
	_, found := t.values[key]
	return found
}

// Keys returns the keys, sorted.
func (t Table) Keys() []string { return slices.Sorted(maps.Keys(t.values)) }

// Allow refuses every other key, so that a slip of the hand never goes unnoticed.
func (t Table) Allow(known ...string) {
	for _, key := range t.Keys() {
		if t.Err() == nil && !slices.Contains(known, key) {
			t.Fail(key, fmt.Sprintf("unknown key %.100q%s; this table takes %s", key, text.Hint(key, known), strings.Join(known, ", ")))
		}
	}
}

// Require demands keys.
func (t Table) Require(keys ...string) {
	for _, key := range keys {
		if !t.Has(key) {
			t.Fail("", fmt.Sprintf("this table needs the key %q", key))
		}
	}
}

// RequireFormat demands the key "format", with a version that is no newer than newest.
func (t Table) RequireFormat(newest int) {
	if !t.Has("format") {
		t.Fail("", fmt.Sprintf("the file does not say its version: put `format = %d` on its first line", newest))
	}
	if format := t.Number("format", newest, 1, 1<<20); format > newest {
		t.Fail("format", fmt.Sprintf("the file has format %d and this hipmatrix reads up to %d: upgrade hipmatrix", format, newest))
	}
}

// Table returns a sub-table, which is empty if the key is absent.
func (t Table) Table(key string) Table {
	sub := Table{file: t.file, at: t.at.key(key)}
	if t.Has(key) && (t.file.meta.PrimitiveDecode(t.values[key], &sub.values) != nil || sub.values == nil) {
		t.must(key, "a table, under a [header] of its own")
	}
	return sub
}

// Tables returns an array of tables.
func (t Table) Tables(key string) []Table {
	var all []map[string]toml.Primitive
	if t.Has(key) && t.file.meta.PrimitiveDecode(t.values[key], &all) != nil {
		t.must(key, "an array of tables: start each with [["+key+"]]")
	}
	tables := make([]Table, len(all))
	for i, values := range all {
		tables[i] = Table{t.file, t.at.key(key).item(i), values}
	}
	return tables
}
