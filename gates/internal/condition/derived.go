package condition

import (
	"regexp"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
)

// reference matches a variable of CMake, make or a shell once it is written as ${NAME}.
var reference = regexp.MustCompile(`\$\{(\w+)\}`)

// NamesVersion reports whether a build system's variable holds a version by its name, as MY_HIP_VERSION_MAJOR does.
func NamesVersion(name string) bool {
	return cmakeName.MatchString(name) && !limitName.MatchString(name)
}

// Lookup returns what a build system's variable holds: what the file derived it from, or else what its name says.
// Its encoding is Opaque if it comes from a version in a way that is not understood.
func (s Scope) Lookup(name string) (Variable, bool) {
	if variable, alias := s.Aliases[name]; alias {
		return variable, true
	}
	if !NamesVersion(name) {
		return Variable{}, false
	}
	match := cmakeName.FindStringSubmatch(name)
	variable := Variable{Family: match[1], ROCm: strings.EqualFold(match[2], "ROCM"), Encoding: Dotted, Parts: 3}
	if match[3] != "" {
		variable.Encoding = suffixes[strings.ToUpper(match[3])]
	}
	return variable, true
}

// Refers reports whether text has a ${NAME} that holds a version.
func (s Scope) Refers(text string) bool {
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		if _, holds := s.Lookup(match[1]); holds {
			return true
		}
	}
	return false
}

// Joined returns the variable for ${NAME}, or for the parts of one version joined by dots, as in ${MAJOR}.${MINOR}.
func (s Scope) Joined(text string) (Variable, bool) {
	var joined Variable
	pieces := strings.Split(text, ".")
	for i, piece := range pieces {
		match := reference.FindStringSubmatch(piece)
		if match == nil || match[0] != piece {
			return Variable{}, false
		}
		part, holds := s.Lookup(match[1])
		if len(pieces) == 1 {
			return part, holds && part.Encoding != Opaque
		}
		if !holds || i > 2 || part.Encoding != Major+Encoding(i) || i > 0 && part.Family != joined.Family {
			return Variable{}, false
		}
		joined = Variable{Family: part.Family, ROCm: part.ROCm, Encoding: Dotted, Parts: i + 1}
	}
	return joined, true
}

// Computed returns the variable that holds a sum such as ${MAJOR} * 100 + ${MINOR}, if that is one of the encodings.
func (s Scope) Computed(expression string) (Variable, bool) {
	tokens, _ := lex.Scan(lex.C, reference.ReplaceAllString(expression, "$1"))
	if len(tokens) > MaxTokens {
		return Variable{}, false
	}
	sum := arithmetic{scope: Scope{Dialect: lex.C, Aliases: map[string]Variable{}}}
	for _, token := range tokens {
		if variable, holds := s.Lookup(token.Text); holds {
			sum.scope.Aliases[token.Text] = variable
		}
	}
	value, err := sum.compile(tokens, 0)
	if err != nil || sum.variable.Family == "" {
		return Variable{}, false
	}
	samples := [2]World{
		{HIP: Triple{6, 4, 43484}, ROCm: Triple{6, 4, 3}},
		{HIP: Triple{7, 15, 26333}, ROCm: Triple{10, 1, 2}},
	}
	for _, encoding := range []Encoding{Long, Wide, Short, Boost, Major, Minor} {
		variable := Variable{Family: sum.variable.Family, ROCm: sum.variable.ROCm, Encoding: encoding}
		if variable.Number(samples[0]) == value(samples[0]) && variable.Number(samples[1]) == value(samples[1]) {
			return variable, true
		}
	}
	return Variable{}, false
}
