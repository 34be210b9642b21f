package source

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/condition"
	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
)

var onlyNumbers = regexp.MustCompile(`^(\$\{\w+\}|[\d.";])+$`)

// commands finds the conditions of a CMake file.
func (f *finder) commands(code []lex.Token) {
	code = slices.DeleteFunc(slices.Clone(code), func(token lex.Token) bool { return token.Kind == lex.Newline })
	for i := 0; i+1 < len(code); i++ {
		if code[i+1].Text != "(" {
			continue
		}
		end := closing(code, i+1)
		switch command, arguments := strings.ToLower(code[i].Text), code[i+2:end]; command {
		case "if", "elseif", "while":
			if site := f.add(arguments); site != nil {
				site.Line, site.Enforces = code[i].Line, refuses(code[end:])
			}
		default:
			f.followCMake(command, arguments)
		}
		i = end
	}
}

// followCMake notes a variable that a command derives from a version, or gives another value.
func (f *finder) followCMake(command string, arguments []lex.Token) {
	if len(arguments) == 0 {
		return
	}
	var name string
	var variable condition.Variable
	var understood bool
	switch last := len(arguments) - 1; {
	case command == "set" || command == "unset":
		name, arguments = arguments[0].Text, arguments[1:]
		// A bare word in a value is text, and no variable.
		if len(arguments) > 0 && strings.Contains(arguments[0].Text, "${") {
			variable, understood = f.scope.Variable(arguments[:1])
		}
		// A path or a flag with the version in it is no version.
		hasWords := func(token lex.Token) bool { return !onlyNumbers.MatchString(token.Text) }
		arguments = slices.DeleteFunc(slices.Clone(arguments), hasWords)
	case command == "math" && last >= 2:
		name, arguments = arguments[1].Text, arguments[2:3]
		variable, understood = f.scope.Computed(strings.Trim(arguments[0].Text, `"`))
	case command == "string" && last >= 3 && arguments[0].Text == "SUBSTRING":
		name, arguments = arguments[last].Text, arguments[1:2]
	case command == "string" && last >= 3 && (arguments[0].Text == "REGEX" || arguments[0].Text == "REPLACE"):
		name, arguments = arguments[last-1].Text, arguments[last:]
	default:
		return
	}
	derived := slices.ContainsFunc(arguments, func(token lex.Token) bool {
		return strings.Contains(token.Text, "${") && f.scope.Mentions(token)
	})
	switch {
	case understood:
		f.scope.Aliases[name] = variable
	case derived && !condition.NamesVersion(name):
		f.scope.Aliases[name] = condition.Variable{Encoding: condition.Opaque}
	default:
		delete(f.scope.Aliases, name)
	}
}
