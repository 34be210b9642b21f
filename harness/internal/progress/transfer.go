package progress

import (
	"fmt"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text"
)

// largeTransfer is the size from which a log tells each quarter of a download.
const largeTransfer = 20e6

// Transfer shows how many bytes of a file have been read. total is 0 if it is unknown.
func (t *Task) Transfer(stage string, done, total int64) {
	if total >= 1e6 {
		stage += " (" + text.Size(total) + ")"
	}
	if t.display.bars == nil && total >= largeTransfer && done >= total/4 {
		stage += fmt.Sprintf(": %d%%", done*4/total*25)
	}
	t.Report(stage, int(done>>10), int(total>>10))
}

// Say prints a line about the task.
func (t *Task) Say(line string) { t.display.Say(t.name + ": " + line) }

// Logged returns a task that has no bar, and hands its lines to say.
func Logged(name string, say func(string)) *Task { return New(lineWriter(say)).Start(name) }

// lineWriter is written one line at a time.
type lineWriter func(string)

func (w lineWriter) Write(line []byte) (int, error) {
	w(strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}
