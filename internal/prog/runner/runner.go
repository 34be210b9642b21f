// Package runner is the life of a process that runs a program of steps, from its
// start to its exit. It reports to its supervisor on descriptor 3.
package runner

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	goruntime "runtime"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/hipcgo"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/internal/prog/process"
	"github.com/hipmatrix/hipmatrix/results"
)

// ownFault is the event for a fault signal in the probe's own code, ready for a signal handler to write.
const ownFault = `{"event":"` + string(wire.Error) + `","text":"the probe faulted in its own code"}` + "\n"

// Main does work and exits; it never returns. The work reports a verdict, or returns
// a fault of the rig. The caller is on the process's main thread and locked to it.
func Main(work func(Reporter) error) {
	out := live(work)
	out.Record(results.Call{Name: results.CallExit})
	process.Exit()
}

// live is a process's life up to its exit.
func live(work func(Reporter) error) Reporter {
	process.ExposeFaults(eventDescriptor(), ownFault)
	out := Reporter{os.NewFile(uintptr(eventDescriptor()), "events"), new([]wire.Entry)}
	if err := guarded(work, out); err != nil {
		out.Send(wire.Event{Kind: wire.Error, Text: err.Error()})
	}
	return out
}

// eventDescriptor returns where the supervisor listens. On Windows that is a handle, whose number is not fixed.
func eventDescriptor() int {
	if descriptor, err := strconv.Atoi(os.Getenv(wire.EventFDVariable)); err == nil {
		return descriptor
	}
	return wire.EventFD
}

func guarded(work func(Reporter) error, out Reporter) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("panic: %v\n%s", problem, debug.Stack())
		}
	}()
	return work(out)
}

// RunFile is Main for the written program in a file.
func RunFile(path string, runtime results.Runtime, library string) {
	Main(func(out Reporter) error {
		program, err := readFile(path)
		if err != nil {
			return fmt.Errorf("the program that the probe was sent: %w", err)
		}
		return Run(program, runtime, library, out)
	})
}

func readFile(path string) (*prog.Program, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, prog.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return prog.Read(data)
}

// Run runs a program against the runtime at a path or soname. A program without
// steps loads no runtime, and so shows what the rig alone costs.
func Run(program *prog.Program, runtime results.Runtime, path string, out Reporter) error {
	if len(program.Steps) == 0 {
		out.Verdict(prog.Verdict{Outcome: results.Pass})
		return nil
	}
	if reason := program.NeedsLinux(); reason != "" && goruntime.GOOS != "linux" {
		out.Verdict(prog.Verdict{Outcome: results.Skip, Reason: reason})
		return nil
	}
	for _, variable := range program.Env {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	library, err := open(runtime, path, out)
	if err != nil {
		return err
	}
	defer process.Settle()
	start := func(errand prog.Errand) (prog.Verdict, error) { return startChild(errand, runtime, path, out) }
	return program.Run(prog.Host{
		Library: library, Record: out.Record, Report: out.Verdict, Transcribe: out.transcribe, StartChild: start,
	})
}

func open(runtime results.Runtime, path string, out Reporter) (*hipcgo.Library, error) {
	library, err := hipcgo.Open(runtime, path, out.Record)
	if err == nil && library.Version() == 0 {
		return nil, fmt.Errorf("%s does not tell its version, on which its constants depend", path)
	}
	return library, err
}

// Reporter writes events. A program's threads take turns, so its calls never overlap.
type Reporter struct {
	file *os.File
	// entries wait for the next event. Whatever can crash or hang is announced by one, so none is lost.
	entries *[]wire.Entry
}

func (r Reporter) transcribe(entry wire.Entry) { *r.entries = append(*r.entries, entry) }

// Send ends the process if nobody listens: nothing that it found would be seen.
func (r Reporter) Send(event wire.Event) {
	event.Transcript = *r.entries
	*r.entries = nil
	if err := json.NewEncoder(r.file).Encode(event); err != nil {
		fmt.Fprintf(os.Stderr, "hipmatrix-probe: cannot report to the supervisor: %v\n", err)
		os.Exit(1)
	}
}

// Record is a hipcgo.Recorder.
func (r Reporter) Record(call results.Call) {
	if call.Status == "" {
		r.Send(wire.Event{Kind: wire.Call, Call: call.Name, Args: call.Args})
		return
	}
	r.Send(wire.Event{Kind: wire.Return, Status: call.Status, Out: call.Out})
}

// Verdict reports what a program found.
func (r Reporter) Verdict(v prog.Verdict) {
	r.Send(wire.Event{
		Kind: wire.Verdict, Outcome: v.Outcome, Call: v.Call, Text: v.Reason, Observed: v.Observed, Expected: v.Expected,
	})
}
