package source

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/condition"
)

// restatement writes a shell's condition in C's notation.
type restatement struct {
	script
	// aliases give the meaning of the names in what has been written.
	aliases map[string]condition.Variable
}

// other stands for a clause that has nothing to do with versions.
const other = "…"

// list restates commands that are joined by && and ||, which a shell takes from left to right.
func (r *restatement) list(words []string) (string, error) {
	text, operator := "", ""
	for {
		end := commandEnd(words)
		command, err := r.command(words[:end])
		if err != nil {
			return "", err
		}
		text += command
		if end == len(words) {
			return text, nil
		}
		if operator != "" && operator != words[end] {
			text = "(" + text + ")"
		}
		operator, words = words[end], words[end+1:]
		text += " " + operator + " "
	}
}

func (r *restatement) command(words []string) (string, error) {
	text := strings.Join(words, " ")
	switch {
	case !r.refers(text):
		return other, nil
	case words[0] == "!":
		inner, err := r.command(slices.Delete(slices.Clone(words), 0, 1))
		return "!(" + inner + ")", err
	case strings.HasPrefix(text, "((") && len(words) == 1:
		return r.arithmetic(text[1 : len(text)-1])
	case words[0] == "test":
		return r.test(words[1:])
	case len(words) > 2 && slices.Contains(testStarts, words[0]):
		return r.test(words[1 : len(words)-1])
	}
	return "", fmt.Errorf("`%s` is not a test of a number", text)
}

var connectives = map[string]string{
	"-a": "&&", "-o": "||", "&&": "&&", "||": "||", "(": "(", ")": ")", `\(`: "(", `\)`: ")",
}

// test restates what stands between [ and ].
func (r *restatement) test(words []string) (string, error) {
	var parts []string
	for len(words) > 0 {
		end := slices.IndexFunc(words, func(word string) bool { return connectives[word] != "" })
		if end == 0 {
			parts, words = append(parts, connectives[words[0]]), words[1:]
			continue
		}
		if end < 0 {
			end = len(words)
		}
		clause, err := r.clause(words[:end])
		if err != nil {
			return "", err
		}
		parts, words = append(parts, clause), words[end:]
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return "(" + strings.Join(parts, " ") + ")", nil
}

// clause restates a test without connectives.
func (r *restatement) clause(words []string) (string, error) {
	switch {
	case len(words) == 1 && words[0] == "!":
		return "!", nil // It stands before a parenthesis.
	case words[0] == "!":
		inner, err := r.clause(words[1:])
		return "!(" + inner + ")", err
	case len(words) != 3 || !r.refers(words[0]) && !r.refers(words[2]):
		return other, nil // So are -n, -z and the tests of files.
	case comparisons[words[1]] == "":
		return "", fmt.Errorf("%s compares text, and not numbers", words[1])
	}
	return r.compare(words[0], comparisons[words[1]], words[2])
}

var wholeNumber = regexp.MustCompile(`^(0|[1-9]\d{0,9})$`)

// compare restates the comparison of a version with a whole number, in either order.
func (r *restatement) compare(left, operator, right string) (string, error) {
	version, number := left, strings.TrimSpace(plain(right))
	if !r.refers(left) {
		version, number = right, strings.TrimSpace(plain(left))
		operator = strings.NewReplacer("<", ">", ">", "<").Replace(operator)
	}
	variable, understood := r.value(version)
	switch {
	case number == "":
		return other, nil // It asks whether the variable is set.
	case !understood:
		return "", fmt.Errorf("the form of `%s` is not known", version)
	case !wholeNumber.MatchString(number):
		return "", fmt.Errorf("`%s` is not a whole number", number)
	}
	name := "version"
	if match := shellReference.FindStringSubmatch(version); match != nil && plain(version) == "${"+match[1]+match[2]+"}" {
		name = match[1] + match[2]
	}
	name, err := r.declare(name, variable, number)
	return name + " " + operator + " " + number, err
}

// declare gives a name its meaning. A whole version that is compared with a number is a number, and scripts choose its
// encoding for themselves, so the number's length tells which it is.
func (r *restatement) declare(name string, variable condition.Variable, number string) (string, error) {
	if variable.Encoding == condition.Dotted {
		switch digits := len(number); {
		case digits == 3 || digits == 4:
			variable.Encoding = condition.Short
		case variable.ROCm && (digits == 5 || digits == 6):
			variable.Encoding = condition.Wide
		case !variable.ROCm && digits >= 7:
			variable.Encoding = condition.Long
		default:
			return "", fmt.Errorf("%s does not show how %s holds the version", number, name)
		}
	}
	if earlier, taken := r.aliases[name]; taken && earlier != variable {
		name += fmt.Sprint("_", len(r.aliases))
	}
	r.aliases[name] = variable
	return name, nil
}

var comparedNumber = regexp.MustCompile(`[<>=] *(\d+)`)

// arithmetic restates what stands in (( )), which is C but for its dollars.
func (r *restatement) arithmetic(text string) (string, error) {
	text = shellReference.ReplaceAllString(text, "$1$2")
	number := comparedNumber.FindStringSubmatch(text)
	if number == nil {
		return "", errors.New("it compares the version with no number")
	}
	for _, name := range identifier.FindAllString(text, -1) {
		if variable, holds := r.scope.Lookup(name); holds {
			if _, err := r.declare(name, variable, number[1]); err != nil {
				return "", err
			}
		}
	}
	return text, nil
}
