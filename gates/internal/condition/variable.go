package condition

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
)

// Triple is a version: major, minor, and HIP's build number or ROCm's patch.
type Triple [3]int64

// World is an installation in which a condition is evaluated.
type World struct {
	HIP, ROCm Triple
	// System, if it is set, decides the clauses that test the operating system.
	System System
}

// Encoding is the way in which a variable holds a version.
type Encoding uint8

// The encodings.
const (
	Long  Encoding = iota // major × 10⁷ + minor × 10⁵ + build; up to HIP 4.2 as Short
	Wide                  // major × 10⁴ + minor × 100 + patch
	Short                 // major × 100 + minor
	Boost                 // as Long, with 0 for the build
	Major
	Minor
	Third
	Dotted // compared part by part, missing parts being 0
	Tuple  // compared part by part, the shorter being less
	Text   // compared character by character
	Opaque // made from the version in a way that is not understood
)

// Variable is something that holds a version, or a part of one.
type Variable struct {
	// Family is shared by the variables that always exist together, as HIP_VERSION and HIP_VERSION_MAJOR do.
	Family   string
	ROCm     bool // it holds the release and not the HIP version
	Encoding Encoding
	Parts    int // for Dotted and Tuple: how many it keeps
}

// Number gives the variable's value in a world, for the encodings that are numbers.
func (v Variable) Number(w World) int64 {
	t := v.triple(w)
	switch {
	case v.Encoding == Short, v.Encoding == Long && (t[0] < 4 || t[0] == 4 && t[1] <= 2):
		return t[0]*100 + t[1]
	case v.Encoding == Long:
		return t[0]*10_000_000 + t[1]*100_000 + t[2]
	case v.Encoding == Boost:
		return t[0]*10_000_000 + t[1]*100_000
	case v.Encoding == Wide:
		return t[0]*10_000 + t[1]*100 + t[2]
	}
	return t[v.Encoding-Major]
}

func (v Variable) triple(w World) Triple {
	if v.ROCm {
		return w.ROCm
	}
	return w.HIP
}

func (v Variable) text(w World) string { return fmt.Sprintf("%d.%d.%d", w.HIP[0], w.HIP[1], w.HIP[2]) }

var macros = map[string]Variable{
	"HIP_VERSION":       {Family: "HIP_VERSION", Encoding: Long},
	"CUPY_HIP_VERSION":  {Family: "CUPY_HIP_VERSION", Encoding: Long},
	"TORCH_HIP_VERSION": {Family: "TORCH_HIP_VERSION", Encoding: Short},
	"BOOST_LANG_HIP":    {Family: "BOOST_LANG_HIP", Encoding: Boost},
	"ROCM_VERSION":      {Family: "ROCM_VERSION", ROCm: true, Encoding: Wide},
	"TF_ROCM_VERSION":   {Family: "TF_ROCM_VERSION", ROCm: true, Encoding: Wide},
}

var suffixes = map[string]Encoding{"_MAJOR": Major, "_MINOR": Minor, "_PATCH": Third}

var (
	macroMention = regexp.MustCompile(`(^|_)(HIP|ROCM)_VERSION(_|$)|^[A-Z]+_LANG_HIP$`)
	cmakeMention = regexp.MustCompile(`(?i)(^|[_{"])(HIP|ROCM)_VERSION([_}"]|$)`)
	cmakeName    = regexp.MustCompile(`(?i)^((?:\w+_)?(HIP|ROCM)_VERSION(?:_DEV|_STRING)?)(_MAJOR|_MINOR|_PATCH)?$`)
	// A project's own limit, such as REQUIRED_HIP_VERSION, is not the version found.
	limitName = regexp.MustCompile(`(?i)(^|_)(REQUIRED|MIN|MINIMUM|MAX|MAXIMUM|SUPPORTED)(_|$)`)
)

// Mentions reports whether a token names something that holds a version, understood or not.
func (s Scope) Mentions(token lex.Token) bool {
	if _, constant := s.Constants[s.bare(token)]; constant {
		return false
	}
	head, _, _ := strings.Cut(token.Text, ".")
	switch _, alias := s.Aliases[head]; {
	case s.Dialect == lex.CMake && (alias && token.Kind == lex.Name || s.Refers(token.Text)):
		return true
	case s.Dialect == lex.CMake:
		return (token.Kind == lex.Name || strings.Contains(token.Text, "${")) && cmakeMention.MatchString(token.Text) && !limitName.MatchString(s.bare(token))
	case token.Kind != lex.Name:
		return false
	case alias:
		return true
	case s.Dialect == lex.Julia:
		return strings.HasSuffix("."+token.Text, ".HIP.runtime_version")
	case s.Dialect == lex.Python && strings.HasPrefix(token.Text+".", "torch.version.hip."):
		return true
	}
	return strings.Contains(token.Text, "_") && macroMention.MatchString(token.Text) && !limitName.MatchString(token.Text)
}

// bare strips a CMake argument of its quotes and its ${}.
func (s Scope) bare(token lex.Token) string {
	if s.Dialect != lex.CMake {
		return token.Text
	}
	text := strings.Trim(token.Text, `"`)
	if name, found := strings.CutPrefix(text, "${"); found {
		return strings.TrimSuffix(name, "}")
	}
	return text
}

// IsBuiltin reports whether a name holds the version even if a file gives it a fallback value.
func IsBuiltin(name string) bool {
	_, known := Scope{Dialect: lex.C}.named(strings.ToUpper(name))
	return known
}

// named looks up a variable that is one name.
func (s Scope) named(name string) (Variable, bool) {
	if variable, alias := s.Aliases[name]; alias {
		return variable, variable.Encoding != Opaque
	}
	if s.Dialect == lex.Python && name != "CUPY_HIP_VERSION" {
		return Variable{}, false // Python has no headers: the project chose this one's form
	}
	for suffix, encoding := range suffixes {
		if family, found := strings.CutSuffix(name, suffix); found && (family == "HIP_VERSION" || family == "ROCM_VERSION") {
			return Variable{Family: family, ROCm: macros[family].ROCm, Encoding: encoding}, true
		}
	}
	variable, known := macros[name]
	return variable, known
}

// Python's ways to take torch.version.hip apart, without white space and with double quotes.
const (
	torchText  = `(?:str\(torch\.version\.hip\)|torch\.version\.hip)(?:\.split\("-"(?:,(?:maxsplit=)?1)?\)\[0\])?`
	torchParts = torchText + `\.split\("\."\)`
	firstParts = `(?:\[0?:([123])\])?`
)

var (
	pythonTuple   = regexp.MustCompile(`^(?:tuple|list)?\((?:map\(int,` + torchParts + firstParts + `\)|\[?int\(\w+\)for\w+in` + torchParts + firstParts + `\]?)\)` + firstParts + `$`)
	pythonPart    = regexp.MustCompile(`^int\(` + torchParts + `\[([01])\]\)$`)
	pythonVersion = regexp.MustCompile(`^(?:[\w.]*(?:parse|Version|parse_version))\((.*)\)$`)
	pythonText    = regexp.MustCompile(`^` + torchText + `$`)
	pythonPair    = regexp.MustCompile(`^(\w+),(\w+)$`)
	pythonSlice   = regexp.MustCompile(`^(\w+)\[(0?:)?([0-3])\]$`)
	juliaVersion  = regexp.MustCompile(`^(?:\w+\.)*HIP\.runtime_version\(\)(?:\.(major|minor|patch))?$`)
)

// squeeze writes tokens without white space and with double quotes.
func squeeze(tokens []lex.Token) string {
	var text strings.Builder
	for _, token := range tokens {
		text.WriteString(strings.ReplaceAll(token.Text, "'", `"`))
	}
	return text.String()
}

// Variable returns the variable that the tokens, all of them, stand for.
func (s Scope) Variable(tokens []lex.Token) (Variable, bool) {
	for enclosed(tokens) {
		tokens = tokens[1 : len(tokens)-1]
	}
	if len(tokens) > 2 && tokens[1].Text == ":=" {
		tokens = tokens[2:]
	}
	if s.Dialect == lex.CMake {
		if len(tokens) != 1 {
			return Variable{}, false
		}
		text := strings.Trim(tokens[0].Text, `"`)
		if !strings.Contains(text, "${") {
			text = "${" + text + "}"
		}
		return s.Joined(text)
	}
	text := squeeze(tokens)
	if variable, known := s.named(text); known || s.Dialect == lex.C {
		return variable, known
	}
	if s.Dialect == lex.Python {
		return s.pythonVariable(squeeze(s.expand(tokens)))
	}
	if name, field, found := strings.Cut(text, "."); found && s.Aliases[name].Encoding == Dotted {
		text = "HIP.runtime_version()." + field
	}
	match := juliaVersion.FindStringSubmatch(text)
	if match == nil {
		return Variable{}, false
	}
	encodings := map[string]Encoding{"": Dotted, "major": Major, "minor": Minor, "patch": Third}
	return Variable{Family: "runtime", Encoding: encodings[match[1]], Parts: 3}, true
}

// expand writes torch.version.hip for the variables that hold its text.
func (s Scope) expand(tokens []lex.Token) []lex.Token {
	expanded := slices.Clone(tokens)
	for i, token := range tokens {
		if head, _, _ := strings.Cut(token.Text, "."); s.Aliases[head].Encoding == Text {
			expanded[i].Text = "torch.version.hip" + token.Text[len(head):]
		}
	}
	return expanded
}

func (s Scope) pythonVariable(text string) (Variable, bool) {
	variable := Variable{Family: "torch", Encoding: Text, Parts: 3}
	for _, form := range []string{text, "(" + text + ")"} { // a bare map or generator is for unpacking
		if match := pythonTuple.FindStringSubmatch(form); match != nil {
			for _, digit := range match[1] + match[2] + match[3] {
				variable.Parts = min(variable.Parts, int(digit-'0'))
			}
			variable.Encoding = Tuple
			return variable, true
		}
	}
	if match := pythonPart.FindStringSubmatch(text); match != nil {
		return variable.Part(int(match[1][0] - '0'))
	}
	if match := pythonPair.FindStringSubmatch(text); match != nil {
		variable.Encoding, variable.Parts = Tuple, 2
		return variable, s.Aliases[match[1]].Encoding == Major && s.Aliases[match[2]].Encoding == Minor
	}
	if match := pythonSlice.FindStringSubmatch(text); match != nil && s.Aliases[match[1]].Encoding == Tuple {
		tuple, index := s.Aliases[match[1]], int(match[3][0]-'0')
		if match[2] == "" {
			return tuple.Part(index)
		}
		tuple.Parts = min(tuple.Parts, index)
		return tuple, true
	}
	if match := pythonVersion.FindStringSubmatch(text); match != nil {
		text, variable.Encoding = match[1], Dotted
	}
	return variable, pythonText.MatchString(text)
}

// Part returns the variable for one part of a tuple, if the tuple has it.
func (v Variable) Part(index int) (Variable, bool) {
	v.Encoding = Major + Encoding(index)
	return v, index < v.Parts
}
