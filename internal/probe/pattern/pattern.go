// Package pattern says what the patterns of --expect and --reject match.
//
// A pattern matches where the output holds it as plain text, or where it matches as a regular expression in which
// ^ and $ match at each line. In that expression, brackets around a word stand for themselves. [Text] and [Regex]
// write patterns that have only one of the two meanings.
package pattern

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

// Text returns a pattern that matches the text and nothing else.
func Text(text string) string {
	return `\Q` + strings.ReplaceAll(text, `\E`, `\E\\E\Q`) + `\E`
}

// Regex returns a pattern that matches as the regular expression does, and not as text.
func Regex(expression string) (string, error) {
	if _, err := regexp.Compile(expression); err != nil {
		return "", err
	}
	if strings.LastIndex(expression, `\Q`) > strings.LastIndex(expression, `\E`) {
		expression += `\E` // the quotation would swallow the closing parenthesis
	}
	pattern := "(?:" + expression + ")"
	_, err := regexp.Compile(pattern)
	return pattern, err
}

// isExplicit reports whether the pattern has the form that Text or Regex gives.
func isExplicit(pattern string) bool {
	return strings.HasPrefix(pattern, `\Q`) && strings.HasSuffix(pattern, `\E`) ||
		strings.HasPrefix(pattern, "(?:") && strings.HasSuffix(pattern, ")")
}

// Describe quotes a pattern for a message, as its author wrote it.
func Describe(pattern string) string {
	switch {
	case !isExplicit(pattern):
	case pattern[0] == '(':
		// Someone else's "(?:a)|(?:b)" has the same ends, and stays whole.
		if inside := pattern[3 : len(pattern)-1]; compiles(inside) {
			return fmt.Sprintf("a match of %q", inside)
		}
	case strings.Count(pattern, `\E`) == 1:
		return fmt.Sprintf("%q", pattern[2:len(pattern)-2])
	}
	return fmt.Sprintf("%q", pattern)
}

func compiles(expression string) bool {
	_, err := regexp.Compile(expression)
	return err == nil
}

// Matches reports whether the output holds the pattern.
func Matches(pattern string, output []byte) bool {
	if bytes.Contains(output, []byte(pattern)) {
		return true
	}
	expression, err := compile(pattern)
	return err == nil && expression.Match(output)
}

// Warning says that a pattern can match only as text, or returns "" if it is a regular expression too.
func Warning(pattern string) string {
	if _, err := compile(pattern); err != nil {
		return fmt.Sprintf("the pattern %q is matched only as plain text, because it is no regular expression (%s)",
			pattern, strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return ""
}

var (
	// piece matches an escaped character, a POSIX class, or brackets with the repetition that follows them.
	piece = lazyregexp.New(`\\.|\[:\w+:\]|\[(?:[^\[\]\\]|\\.)*\][*+?{]?`)
	// word matches [PASS], [  OK  ], [test 3: ok] and [gfx90a].
	word = lazyregexp.New(`^\[[\pL\pN_ .:!/-]*\pL\pL[\pL\pN_ .:!/-]*\]$`)
	// span matches the ranges that people write in a class.
	span = lazyregexp.New(`0-[1-9]|1-9|a-[fz]|A-[FZ]`)
)

func compile(pattern string) (*regexp.Regexp, error) {
	if !isExplicit(pattern) {
		pattern = piece().ReplaceAllStringFunc(pattern, quoteWord)
	}
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, err // its message quotes the pattern without our prefix
	}
	return regexp.Compile("(?m)" + pattern)
}

// quoteWord makes text of brackets around a word, and leaves a class such as [0-9a-f], [Pp] or [abc]+ alone.
func quoteWord(brackets string) string {
	if !word().MatchString(brackets) || strings.HasPrefix(brackets, "[:") {
		return brackets
	}
	inside := brackets[1 : len(brackets)-1]
	isOneLetter := len(inside) == 2 && inside[0] != inside[1] && strings.EqualFold(inside[:1], inside[1:])
	hasOnlySpans := span().MatchString(inside) && word().FindString("["+span().ReplaceAllString(inside, " ")+"]") == ""
	if isOneLetter || hasOnlySpans {
		return brackets
	}
	return regexp.QuoteMeta(brackets)
}
