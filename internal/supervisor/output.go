//go:build linux

package supervisor

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	// maxJudged is how much output --expect and --reject can search.
	maxJudged = 16 << 20
	// keptEnd is how much of each end of a long output a result keeps.
	keptEnd = 8 << 10
)

// output takes all that a process prints, in bounded memory.
type output struct {
	head, tail []byte
	size       int64
}

func (o *output) Write(p []byte) (int, error) {
	o.size += int64(len(p))
	o.head = append(o.head, p[:min(len(p), maxJudged-len(o.head))]...)
	o.tail = append(o.tail, p[max(0, len(p)-keptEnd):]...)
	o.tail = o.tail[max(0, len(o.tail)-keptEnd):]
	return len(p), nil
}

func (o *output) String() string {
	text := string(o.head[:min(len(o.head), 2*keptEnd)])
	if o.size > 2*keptEnd {
		text = fmt.Sprintf("%s\n[%d bytes of output left out]\n%s", o.head[:keptEnd], o.size-2*keptEnd, o.tail)
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// contains reports whether the output holds the pattern, as plain text or as a regular expression.
func (o *output) contains(pattern string) bool {
	if strings.Contains(string(o.head), pattern) {
		return true
	}
	expression, err := regexp.Compile("(?m)" + pattern)
	return err == nil && expression.Match(o.head)
}

// lastLine returns the last line printed, for a one-line reason.
func (o *output) lastLine() string {
	text := strings.TrimSpace(strings.ToValidUTF8(string(o.tail), "\uFFFD"))
	return fmt.Sprintf("%.300s", text[strings.LastIndexByte(text, '\n')+1:])
}
