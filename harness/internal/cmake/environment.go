package cmake

import (
	"fmt"
	"slices"
	"strings"
)

// Environment returns the variables under which a test runs: the inherited ones, with the test's ENVIRONMENT and
// then its ENVIRONMENT_MODIFICATION applied.
func (t Test) Environment(inherited []string) ([]string, error) {
	initial := slices.Concat(inherited, t.env)
	env := slices.Clone(initial)
	for _, change := range t.modifications {
		name, rest, _ := strings.Cut(change, "=")
		operation, operand, _ := strings.Cut(rest, ":")
		value, isSet := lookUp(env, name), true
		switch operation {
		case "set":
			value = operand
		case "unset":
			isSet = false
		case "reset":
			value = lookUp(initial, name)
			isSet = value != ""
		default:
			var known bool
			if value, known = extend(value, operation, operand); !known {
				return nil, fmt.Errorf("its ENVIRONMENT_MODIFICATION has the unknown operation %.100q", operation)
			}
		}
		env = slices.DeleteFunc(env, func(setting string) bool { return strings.HasPrefix(setting, name+"=") })
		if isSet {
			env = append(env, name+"="+value)
		}
	}
	return env, nil
}

// extend carries out an operation such as path_list_append.
func extend(value, operation, operand string) (string, bool) {
	for kind, separator := range map[string]string{"string": "", "path_list": ":", "cmake_list": ";"} {
		if value == "" {
			separator = ""
		}
		switch operation {
		case kind + "_append":
			return value + separator + operand, true
		case kind + "_prepend":
			return operand + separator + value, true
		}
	}
	return "", false
}

// lookUp returns the last value that the settings give a variable.
func lookUp(env []string, name string) string {
	for _, setting := range slices.Backward(env) {
		if value, matches := strings.CutPrefix(setting, name+"="); matches {
			return value
		}
	}
	return ""
}
