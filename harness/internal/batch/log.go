package batch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
)

// jobLog is a job's output. A requeued job adds to what it wrote before.
type jobLog struct {
	path, text string
	absent     bool
}

func (r *run) readLog(j *job) jobLog {
	path := filepath.Join(r.jobDir(j), logFile)
	text, err := os.ReadFile(path)
	return jobLog{path, string(text), errors.Is(err, fs.ErrNotExist)}
}

// relay repeats the log's warnings and errors.
func (l jobLog) relay(display *progress.Display) {
	for line := range strings.Lines(l.text) {
		line = strings.TrimSpace(line)
		if kind, _, _ := strings.Cut(line, ": "); kind == "warning" || kind == "note" || kind == "error" {
			display.Say(line)
		}
	}
}

// advice continues the sentence that says how the job ended. Only what its last start wrote can be the cause.
func (l jobLog) advice(j *job, failed bool, terms Terms) string {
	latest := strings.TrimSpace(l.text[min(j.watch.earlierLog, len(l.text)):])
	last := strings.TrimSpace(latest[strings.LastIndexByte(latest, '\n')+1:])
	switch {
	case l.absent && failed:
		return " and wrote no log: the store must be on a file system that the nodes share"
	case l.absent:
		return ""
	case failed && last != "":
		return fmt.Sprintf(": %.500s; its log is %s", strings.TrimPrefix(last, "hipmatrix: "), l.path)
	case failed && j.watch.earlierLog > 0:
		return fmt.Sprintf(" without a word after it was requeued: `%s %s` may say why; its log is %s",
			terms.ShowJob, j.ID, l.path)
	}
	return "; its log is " + l.path
}
