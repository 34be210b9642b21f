package gates_test

import (
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/internal/fixture"
	"github.com/hipmatrix/hipmatrix/internal/rocm/headers"
	"github.com/hipmatrix/hipmatrix/results"
)

func TestNamesInHeaders(t *testing.T) {
	m := fixture.Matrix(nil,
		"5.2.3 pass symbols=hipFree",
		"5.7.1 pass symbols=hipFree declared=hipOld,hipT.old,hipNew2",
		"6.4.3 pass symbols=hipFree,hipNew2 declared=hipNew,hipNew2,hipT.new",
		"6.4.3 pass symbols=hipFree,hipNew2 arch=gfx1101")
	for name, want := range map[string][]string{
		"hipNew":    {"#if HIP_VERSION >= 60443484\n", "The headers declare hipNew", "ROCm 5.7.1: missing"},
		"hipT->new": {"#if HIP_VERSION >= 60443484\n"},
		"hipT::old": {"#if HIP_VERSION == 50731921\n", "not known to lack it: 5.2.3"},
		"hipNew2":   {"#if HIP_VERSION >= 60443484\n", "The runtime exports hipNew2"},
	} {
		gate, err := gates.Derive(m, gates.Question{Cases: []string{gates.SymbolPrefix + name}})
		if err != nil {
			t.Fatal(err)
		}
		code := gate.Code(gates.C)
		for _, text := range want {
			if !strings.Contains(code, text) {
				t.Errorf("%s lacks %q:\n%s", name, text, code)
			}
		}
		if name != "hipNew2" && strings.Contains(code, "5.2.3: missing") {
			t.Errorf("%s is called missing where the headers were not read:\n%s", name, code)
		}
	}
}

func TestNamesThatGiveNoGate(t *testing.T) {
	names := headers.Names{
		"hipKind": headers.Enumerator, "hipT.size": headers.Field, "hipV": headers.Class, "hipUnlinked": headers.Function,
	}
	withNames := func(packed string) *results.Matrix {
		m := fixture.Matrix(nil, "6.4.3 pass symbols=hipFree")
		m.Cells[0].Declared = packed
		return m
	}
	for _, test := range []struct{ packed, name, want string }{
		{names.Pack(), "hipKnid", `or declares it in the headers of its host API`},
		{names.Pack(), "hipkind", `"hipKind"`},
		{names.Pack(), "size", "as in hipT.size"},
		{names.Pack(), "hipV.x", "it is not known"},
		{names.Pack(), "hipUnlinked", "although headers declare it"},
		{"", "hipKind", "not known whether the headers of 6.4.3 declare it"},
		{"damaged", "hipKind", "not known whether the headers of 6.4.3 declare it"},
	} {
		_, err := gates.Derive(withNames(test.packed), gates.Question{Cases: []string{gates.SymbolPrefix + test.name}})
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s gave %v, want an error with %q", test.name, err, test.want)
		}
	}
}
