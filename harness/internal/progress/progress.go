// Package progress tells a person what a run is doing: bars on a terminal, and
// plain lines anywhere else.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

// Display is safe for concurrent use.
type Display struct {
	mu   sync.Mutex
	out  io.Writer
	bars *mpb.Progress // nil without a terminal
	said map[string]bool
}

// New returns a display on out, which may be nil. It must be closed.
func New(out io.Writer) *Display {
	d := &Display{out: out, said: map[string]bool{}}
	if out == nil {
		d.out = io.Discard
	}
	if file, isFile := out.(*os.File); isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("CI") == "" && os.Getenv("TERM") != "dumb" {
		d.bars = mpb.New(mpb.WithOutput(out), mpb.WithWidth(30))
		d.out = d.bars
	}
	return d
}

// Say prints a line, unless it has printed the same before: one cause often reaches many cells.
func (d *Display) Say(line string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.said[line] {
		d.said[line] = true
		fmt.Fprintln(d.out, text.Inline(line))
	}
}

// Close removes the bars.
func (d *Display) Close() {
	if d.bars != nil {
		d.bars.Shutdown()
	}
}

// Task is one piece of work under way. It belongs to one goroutine at a time.
type Task struct {
	display *Display
	name    string
	bar     *mpb.Bar
	stage   atomic.Pointer[string] // the bar reads it as it draws
}

// Start begins a task, which shows once it reports.
func (d *Display) Start(name string) *Task { return &Task{display: d, name: name} }

// Report shows how far the task is. Without a terminal, each new stage is a line.
func (t *Task) Report(stage string, done, total int) {
	if t.display.bars == nil {
		if stage != "" {
			t.display.Say(t.name + ": " + stage)
		}
		return
	}
	t.stage.Store(&stage)
	if t.bar == nil {
		current := decor.Any(func(decor.Statistics) string { return " " + *t.stage.Load() })
		bar, err := t.display.bars.Add(0, mpb.BarStyle().Build(),
			mpb.PrependDecorators(decor.Name(t.name, decor.WCSyncSpaceR)), mpb.AppendDecorators(decor.Percentage(decor.WC{W: 5}), current))
		if err != nil {
			return
		}
		t.bar = bar
	}
	t.bar.SetTotal(int64(total), false)
	t.bar.SetCurrent(int64(done))
}

// End removes the task's bar.
func (t *Task) End() {
	if t.bar != nil {
		t.bar.Abort(true)
	}
}
