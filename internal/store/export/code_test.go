package export

import (
	"encoding/json"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/results"
)

func TestCodeLeavesOnlyWhereItsCaseSaysSo(t *testing.T) {
	const address = "https://github.com/acme/solver/issues/12"
	builtIn := results.Case{ID: "memory/malloc", Source: "https://github.com/ROCm/HIP", Reproducer: "ours"}
	own := results.Case{
		ID: "my/case", Source: address, Reproducer: "secret_main();",
		With: []results.File{{Name: "a.h", Text: "secret_header();"}}, Flags: []string{"-Dsecret"}, Args: []string{"secret"},
	}
	public, replacing, edited := own, own, builtIn
	public.Public = true
	replacing.ID = builtIn.ID
	edited.Reproducer += " secret_addition();"
	for name, test := range map[string]struct {
		definition   results.Case
		redact       []string
		code, source bool
	}{
		"a user's case":                {definition: own},
		"one that says so":             {definition: public, code: true, source: true},
		"one with a redacted header":   {definition: public, redact: []string{"header"}, source: true},
		"one with a redacted address":  {definition: public, redact: []string{"acme"}, code: true},
		"a built-in case":              {definition: builtIn, code: true, source: true},
		"a user's case under its name": {definition: replacing},
		"an edited copy of it":         {definition: edited, source: true},
	} {
		store := results.Store{Dir: t.TempDir()}
		write(t, store, results.Header{ID: "j", Run: "r"},
			results.Record{Case: &test.definition}, results.Record{Cell: &results.CellRecord{Cell: gfx90a}},
			results.Record{Entry: &results.Entry{Case: test.definition.ID, Finding: results.Finding{Outcome: results.Pass}}})
		archive, matrix, _ := send(t, Params{Store: store, BuiltIn: []results.Case{builtIn}, Redact: test.redact})
		got := matrix.Cases[0]
		whole := got.Reproducer == test.definition.Reproducer && cmp.Equal(got.With, test.definition.With) &&
			slices.Equal(got.Flags, test.definition.Flags) && slices.Equal(got.Args, test.definition.Args)
		if whole != test.code || !test.code && strings.Contains(archive, "secret") {
			t.Errorf("%s: sent as %+v, want its code sent: %t", name, got, test.code)
		}
		if strings.Contains(archive, test.definition.Source) != test.source {
			t.Errorf("%s: its source is sent as %q, want it whole: %t", name, got.Source, test.source)
		}
	}
}

func TestACompilersQuotesOfPrivateCodeStayBehind(t *testing.T) {
	store := results.Store{Dir: t.TempDir()}
	const said = "a.cpp:2:3: error: no such function\n    2 |   hipNew(formula(1));\n        hipOld( formula(2));\n1 error"
	write(t, store, results.Header{ID: "j", Run: "r"},
		results.Record{Case: &results.Case{ID: "try/a", Reproducer: "hipNew(formula(1));\n\thipOld( formula(2));\n"}},
		results.Record{Cell: &results.CellRecord{Cell: gfx90a}},
		results.Record{Entry: &results.Entry{Case: "try/a", Finding: results.Finding{Outcome: results.Missing, Output: said}}})
	_, matrix, _ := send(t, Params{Store: store, KeepLogs: true})
	if got, want := matrix.Results[0].Output, "a.cpp:2:3: error: no such function\n[removed]\n[removed]\n1 error"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACompilersQuotesOfAProjectStayBehind(t *testing.T) {
	store := results.Store{Dir: t.TempDir()}
	const said = "a.cpp:2:3: error: no such function\n    2 |   hipNew(formula(1));\n  hipOld(formula(2));\n  ^~~~~~"
	write(t, store, results.Header{ID: "j", Run: "r"},
		results.Record{Case: &results.Case{ID: "tests/a"}},
		results.Record{Cell: &results.CellRecord{Cell: gfx90a}},
		results.Record{Entry: &results.Entry{Case: "tests/a", Finding: results.Finding{Outcome: results.Missing, Output: said}}})
	if sent, _, _ := send(t, Params{Store: store, KeepLogs: true}); strings.Contains(sent, "formula") {
		t.Errorf("the archive has the project's code:\n%s", strings.ReplaceAll(sent, "\x00", ""))
	}
}

// field is one string in a record, by the path of Go names that leads to it.
type field struct {
	path string
	set  func(text string)
}

// fieldsOf finds every string below a value, and makes room for one in each slice, map and pointer that has none.
func fieldsOf(value reflect.Value, path string) (fields []field) {
	switch value.Kind() {
	case reflect.Struct:
		for definition, inner := range value.Fields() {
			if inner.CanSet() {
				fields = append(fields, fieldsOf(inner, path+"."+definition.Name)...)
			}
		}
	case reflect.Slice:
		if value.Type().Elem().Kind() == reflect.Struct {
			value.Set(reflect.MakeSlice(value.Type(), 1, 1))
			return fieldsOf(value.Index(0), path)
		}
		fallthrough
	case reflect.String, reflect.Map, reflect.Pointer:
		fields = []field{{path, func(text string) { fill(value, text) }}}
	default:
	}
	return fields
}

// sample has a record of each kind that a journal can hold.
func sample() []results.Record {
	records := []results.Record{
		{Header: &results.Header{ID: "j", Run: "r", Host: "h"}},
		{Case: &results.Case{ID: "a/b", Public: true}},
		{Cell: &results.CellRecord{Cell: gfx90a}},
		{Entry: &results.Entry{Case: "a/b", Finding: results.Finding{Outcome: results.Fail}}},
	}
	for kind := range reflect.TypeFor[results.Record]().Fields() {
		listed := func(r results.Record) bool { return !reflect.ValueOf(r).FieldByIndex(kind.Index).IsZero() }
		if kind.Type.Kind() == reflect.Pointer && !slices.ContainsFunc(records, listed) {
			var record results.Record
			reflect.ValueOf(&record).Elem().FieldByIndex(kind.Index).Set(reflect.New(kind.Type.Elem()))
			records = append(records, record)
		}
	}
	return records
}

// eachField gives export, for each string of each kind of record, that record as it would be sent with text in it.
func eachField(t *testing.T, p Params, text string, export func(path, sent string, refusal error)) {
	t.Helper()
	fieldsIn := func(record *results.Record) []field {
		for kind, value := range reflect.ValueOf(record).Elem().Fields() {
			if value.Kind() == reflect.Pointer && !value.IsNil() {
				return fieldsOf(value.Elem(), kind.Name)
			}
		}
		return nil
	}
	for kind, record := range sample() {
		for i := range fieldsIn(&record) {
			record := sample()[kind]
			f := fieldsIn(&record)[i]
			f.set(text)
			r := newRedactor(p)
			line, err := json.Marshal(r.record(record))
			check(t, err)
			export(f.path, string(line), r.verify(line))
		}
	}
}

func TestRedactReachesEveryFieldOrRefuses(t *testing.T) {
	// Results are matched by these, and gates rest on the functions that a release exports.
	fixed := []string{
		"Header.ID", "Header.Run", "Case.ID", "Case.Hash", "Case.Workaround", "Cell.Cell.", "Cell.Inventory.Symbols",
		"Launch.Case", "Entry.Case", "Entry.Finding.Outcome",
	}
	for _, text := range []string{
		"acme", "libAcmeSolver", "https://github.com/acme/x", "AMD Acme 100", "HIP_ACME=1", "hipAcmeCall", "rocm/acme:1",
	} {
		p := Params{Redact: []string{"acme"}, KeepHosts: true, KeepLogs: true}
		eachField(t, p, text, func(path, sent string, refusal error) {
			mayRefuse := slices.ContainsFunc(fixed, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
			if refusal != nil && !mayRefuse || refusal == nil && strings.Contains(strings.ToLower(sent), "acme") {
				t.Errorf("%q in %s gives %v and %s", text, path, refusal, sent)
			}
		})
	}
}

// A field that is added to the journal must be named in the redactor, or here.
func TestOnlyTheseFieldsStayBehind(t *testing.T) {
	var behind []string
	eachField(t, Params{KeepHosts: true, KeepLogs: true}, "0123abcd", func(path, sent string, _ error) {
		if !strings.Contains(sent, "0123abcd") {
			behind = append(behind, path)
		}
	})
	want := []string{
		"Header.Boot", "Cell.Slot", "Cell.Identity.Image",
		"Cell.Inventory.Declared", // It is sent only if it holds a list of names.
		// These are sent only if they hold an outcome.
		"Entry.Finding.Verdict", "Entry.Finding.Attempts.Outcome",
	}
	if diff := cmp.Diff(want, behind); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestARefusalNamesTheFieldAndTheJournal(t *testing.T) {
	store, cell := results.Store{Dir: t.TempDir()}, gfx90a
	cell.Variant = "acme-tuning"
	write(t, store, results.Header{ID: "j", Run: "r"}, results.Record{Cell: &results.CellRecord{Cell: cell}})
	_, err := Write(io.Discard, Params{Store: store, Redact: []string{"ACME"}})
	if err == nil || !strings.Contains(err.Error(), `cell.variant is "acme-tuning"`) || !strings.Contains(err.Error(), "j.jsonl") {
		t.Errorf("got %v", err)
	}
}
