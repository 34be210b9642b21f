package judge

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/probe/pattern"
)

const (
	// maxJudged is how much output --expect and --reject can search.
	maxJudged = 16 << 20
	// keptEnd is how much of each end of a long output a result keeps.
	keptEnd = 8 << 10
)

// Output takes all that a process prints, in bounded memory.
type Output struct {
	head, tail []byte
	size       int64
}

// Collect takes everything from r. Most processes print nothing, so the buffer grows only for one that floods.
func (o *Output) Collect(r io.Reader) error {
	buffer := make([]byte, 512)
	for {
		n, err := r.Read(buffer)
		o.add(buffer[:n])
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case n == len(buffer) && n < 64<<10:
			buffer = make([]byte, 4*n)
		}
	}
}

func (o *Output) add(p []byte) {
	o.size += int64(len(p))
	o.head = append(o.head, p[:min(len(p), maxJudged-len(o.head))]...)
	o.tail = append(o.tail, p[max(0, len(p)-keptEnd):]...)
	o.tail = o.tail[max(0, len(o.tail)-keptEnd):]
}

// String returns the output as a result keeps it.
func (o *Output) String() string {
	text := string(o.head[:min(len(o.head), 2*keptEnd)])
	if o.size > 2*keptEnd {
		text = fmt.Sprintf("%s\n[%d bytes of output left out]\n%s", o.head[:keptEnd], o.size-2*keptEnd, o.tail)
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func (o *Output) contains(wanted string) bool { return pattern.Matches(wanted, o.head) }

// lastLine returns the last line printed, for a one-line reason.
func (o *Output) lastLine() string {
	text := strings.TrimSpace(strings.ToValidUTF8(string(o.tail), "\uFFFD"))
	return fmt.Sprintf("%.300s", text[strings.LastIndexByte(text, '\n')+1:])
}
