package source

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

var (
	makeReference   = regexp.MustCompile(`\$\((?:(\w+)|strip \$\((\w+)\))\)`)
	makeConditional = regexp.MustCompile(`^\s*(?:else\s+)?(if(n?)eq\s*(?:\((.*)\)|["'](.*)["']\s+["'](.*)["']))\s*$`)
	makeAssignment  = regexp.MustCompile(`^ *(?:(?:export|override) +)*(\w+)\s*(?:::?|\?)?=\s*(.*?)\s*$`)
	shellFunction   = regexp.MustCompile(`^\$\(shell\s+(.*)\)$`)

	// The ways in which a command tells make how a test went.
	printsStatus = regexp.MustCompile(`^(.*?)\s*;\s*echo \$\?$`)
	printsWords  = regexp.MustCompile(`^(.*?)\s*&&\s*echo (\S+)(?:\s*\|\|\s*echo (\S+))?$`)
	usesExpr     = regexp.MustCompile(`^expr (\S+) ["'\\]?([<>]=?|!?=)["']? (\S+)$`)
)

// asShell writes make's variables as a shell's, and undoes the doubling of a shell's own dollars.
func asShell(text string) string {
	pieces := strings.Split(text, "$$")
	for i, piece := range pieces {
		pieces[i] = makeReference.ReplaceAllString(piece, "$${$1$2}")
	}
	return strings.Join(pieces, "$")
}

// makeLine reads a line of a makefile.
func (s script) makeLine(line string) {
	if match := makeConditional.FindStringSubmatch(line); match != nil {
		left, right := match[4], match[5]
		if match[3] != "" {
			left, right = cutArguments(match[3])
		}
		s.record(match[1], "", func(r *restatement) (string, error) {
			equal, err := r.equality(asShell(strings.TrimSpace(left)), asShell(strings.TrimSpace(right)))
			if match[2] == "n" {
				equal = "!(" + equal + ")"
			}
			return equal, err
		})
		return
	}
	match := makeAssignment.FindStringSubmatch(line)
	if match == nil {
		if strings.HasPrefix(line, "\t") {
			s.shellLine(asShell(strings.TrimLeft(line, "\t @-+")))
		}
		return
	}
	// A variable that holds the outcome of a test is no version, and the test is a condition.
	before := len(s.sites)
	if call := shellFunction.FindStringSubmatch(asShell(match[2])); call != nil {
		s.shellLine(call[1])
	}
	if len(s.sites) == before {
		s.assignText(match[1], asShell(match[2]))
	}
}

// cutArguments splits the two arguments of ifeq at the comma that is outside all brackets.
func cutArguments(text string) (left, right string) {
	depth := 0
	for i, c := range text {
		switch {
		case c == '(' || c == '{':
			depth++
		case c == ')' || c == '}':
			depth--
		case c == ',' && depth == 0:
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

// equality restates that two of make's values are the same.
func (r *restatement) equality(left, right string) (string, error) {
	if !r.refers(left) {
		left, right = right, left
	}
	call := shellFunction.FindStringSubmatch(left)
	if _, isVersion := r.value(left); isVersion || call == nil {
		if strings.HasPrefix(left, "$(filter") || strings.HasPrefix(left, "$(findstring") {
			return "", fmt.Errorf("`%s` matches text, and compares no numbers", left)
		}
		if strings.HasPrefix(left, "$(origin") || strings.HasPrefix(left, "$(wildcard") {
			return other, nil
		}
		return r.compare(left, "==", right)
	}
	var test, ifTrue, ifFalse string
	var err error
	if match := printsStatus.FindStringSubmatch(call[1]); match != nil {
		ifTrue, ifFalse = "0", "1"
		test, err = r.list(word.FindAllString(match[1], -1))
	} else if match := printsWords.FindStringSubmatch(call[1]); match != nil {
		ifTrue, ifFalse = plain(match[2]), plain(match[3])
		test, err = r.list(word.FindAllString(match[1], -1))
	} else if match := usesExpr.FindStringSubmatch(call[1]); match != nil {
		ifTrue, ifFalse = "1", "0"
		test, err = r.compare(match[1], cmp.Or(comparisons[match[2]], match[2]), match[3])
	} else {
		return "", fmt.Errorf("`%s` is not a test of a number", call[1])
	}
	switch plain(right) {
	case ifTrue:
		return test, err
	case ifFalse:
		return "!(" + test + ")", err
	}
	return "", fmt.Errorf("`%s` never prints %q", call[1], right)
}
