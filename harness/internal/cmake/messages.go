package cmake

import (
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

const maxMessage = 8 << 10

var (
	// failedRule matches the line that make prints after the output of a rule that failed, and gives its target.
	failedRule = lazyregexp.New(`^\S*make\[\d+\]: \*\*\* .*?CMakeFiles/([^/]+)\.dir/`)
	// ruleStart matches the line with which a rule's output starts.
	ruleStart = lazyregexp.New(`^\[ *\d+%\] `)
	// chatter matches the lines that tell nothing about a failure.
	chatter   = lazyregexp.New(`^(-- |\[ *\d+%\] |See also|\S*make(\[\d+\])?: (Target|Entering|Leaving|\*\*\* \[))`)
	errorLine = lazyregexp.New(`(?i)\berror:|^CMake Error|undefined reference|\*\*\* `)
)

// errorsByTarget divides a build's output among the targets that failed. It keeps the first failure of each.
func (p Params) errorsByTarget(output string) map[string]string {
	messages := map[string]string{}
	var rule strings.Builder
	for line := range strings.Lines(output) {
		if ruleStart().MatchString(line) {
			rule.Reset()
		}
		rule.WriteString(line)
		if match := failedRule().FindStringSubmatch(line); match != nil {
			if messages[match[1]] == "" {
				messages[match[1]] = p.tidy(rule.String())
			}
			rule.Reset()
		}
	}
	return messages
}

// tidy leaves of a tool's output what begins with its first error, without the lines of progress and our folders.
func (p Params) tidy(output string) string {
	output = strings.NewReplacer(p.source()+"/", "", p.binary(), "BUILD", p.Cache, "CACHE").Replace(output)
	var kept strings.Builder
	for line := range strings.Lines(output) {
		if !chatter().MatchString(line) && (kept.Len() > 0 || errorLine().MatchString(line)) {
			kept.WriteString(line)
		}
	}
	message := strings.TrimSpace(kept.String())
	if message == "" {
		message = "a step failed, and printed no error:\n" + strings.TrimSpace(output[max(0, len(output)-maxMessage/2):])
	}
	return strings.ToValidUTF8(message[:min(len(message), maxMessage)], "")
}
