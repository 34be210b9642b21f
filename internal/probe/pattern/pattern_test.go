package pattern

import (
	"strings"
	"testing"
)

func TestWhatAPatternMatches(t *testing.T) {
	regex := func(expression string) string {
		pattern, err := Regex(expression)
		if err != nil {
			t.Fatal(err)
		}
		return pattern
	}
	for _, c := range []struct{ pattern, matches, differs string }{
		{"[PASS]", "[PASS] zero size", "[FAIL] zero size"},
		{"[ OK ]", "[ OK ]", "[ NO ]"},
		{"[data-free]", "[data-free]", "[failed]"},
		{`^[  PASSED  ] \d+ tests`, "[  PASSED  ] 12 tests", "P 12 tests"},
		{"[PASS]|[SKIP]", "[SKIP]", "[FAIL]"},
		{`\[PASS\]`, "[PASS]", "[FAIL]"},
		{"^status: [0-9]+$", "a\nstatus: 12\nb", "status: none"},
		{"0x[0-9a-fA-F]", "0xB", "0xg"},
		{"^[a-zA-Z_]$", "q", "1"},
		{"[Pp]ass", "Pass", "mass"},
		{"status [01]", "status 1", "status 2"},
		{"^[abc]+$", "cab", "cad"},
		{"^[[:alpha:]]$", "x", "1"},
		{"sum (1+1)", "sum (1+1)", "sum 2"},
		{"f(", "f(x)", "f"},
		{Text("1.5"), "1.5", "125"},
		{Text(`a\Eb[xy]`), `a\Eb[xy]`, `a\Ebx`},
		{regex("^[yn]$"), "y", "^[yn]$"},
		{regex(`\Qa.`), "a.", "ab"},
	} {
		if !Matches(c.pattern, []byte(c.matches)) || Matches(c.pattern, []byte(c.differs)) {
			t.Errorf("%s should match %q and not %q", c.pattern, c.matches, c.differs)
		}
	}
}

func TestAnExpressionThatDoesNotCompileIsNamed(t *testing.T) {
	const lookahead = `^\[(?!PASS)`
	if got := Warning(lookahead); !strings.Contains(got, "only as plain text") || !strings.Contains(got, "(?!") {
		t.Errorf("the warning is %q", got)
	}
	if got := Warning("[PASS]") + Warning(Text(lookahead)); got != "" {
		t.Errorf("sound patterns get the warning %q", got)
	}
	if _, err := Regex(lookahead); err == nil {
		t.Error("Regex took an expression that does not compile")
	}
}
