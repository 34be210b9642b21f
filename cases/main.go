package cases

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/cases/internal/hip"
	"github.com/hipmatrix/hipmatrix/cases/internal/process"
	"github.com/hipmatrix/hipmatrix/hipcgo"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// emptyPrefix starts the ids of cases that do nothing, which measure what a case costs the rig.
const emptyPrefix = "empty/"

// ownFault is the event for a fault signal in the probe's own code, ready for a signal handler to write.
const ownFault = `{"event":"` + string(wire.Error) + `","text":"the probe faulted in its own code"}` + "\n"

// Main is the whole life of a case process, and never returns. It runs one case
// against the runtime in library, a path or soname, and reports to its supervisor
// on descriptor 3. The caller is on the process's main thread and locked to it.
func Main(id string, runtime results.Runtime, library string) {
	process.ExposeFaults(wire.EventFD, ownFault)
	out := reporter{os.NewFile(wire.EventFD, "events")}
	if err := run(id, runtime, library, out); err != nil {
		out.send(wire.Event{Kind: wire.Error, Text: err.Error()})
	}
	out.record(results.Call{Name: results.CallExit})
	process.Exit()
}

// run reports a verdict, or returns a fault of the rig.
func run(id string, runtime results.Runtime, path string, out reporter) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("panic: %v\n%s", problem, debug.Stack())
		}
	}()
	if strings.HasPrefix(id, emptyPrefix) {
		out.verdict(hip.Verdict{Outcome: results.Pass})
		return nil
	}
	if id == wire.HealthCase {
		return checkHealth(runtime, path, out)
	}
	all := definitions()
	i := slices.IndexFunc(all, func(d definition) bool { return d.id == id })
	if i < 0 {
		return fmt.Errorf("this probe has no case %q", id)
	}
	program := hip.Build(all[i].body)
	if want := os.Getenv(wire.HashVariable); want != "" && want != all[i].hash(program) {
		return fmt.Errorf("hipmatrix-probe has another definition of %s than hipmatrix: was it replaced during the run?", id)
	}
	library, err := hipcgo.Open(runtime, path, out.record)
	if err != nil {
		return err
	}
	if library.Version() == 0 {
		return fmt.Errorf("%s does not tell its version, on which its constants depend", path)
	}
	defer process.Settle()
	return program.Run(library, out.record, all[i].about(program), out.verdict)
}

// reporter writes events. A case's threads take turns, so its calls never overlap.
type reporter struct{ file *os.File }

// send ends the process if nobody listens: nothing that it found would be seen.
func (r reporter) send(event wire.Event) {
	if err := json.NewEncoder(r.file).Encode(event); err != nil {
		fmt.Fprintf(os.Stderr, "hipmatrix-probe: cannot report to the supervisor: %v\n", err)
		os.Exit(1)
	}
}

func (r reporter) record(call results.Call) {
	if call.Status == "" {
		r.send(wire.Event{Kind: wire.Call, Call: call.Name, Args: call.Args})
		return
	}
	r.send(wire.Event{Kind: wire.Return, Status: call.Status, Out: call.Out})
}

func (r reporter) verdict(v hip.Verdict) {
	r.send(wire.Event{Kind: wire.Verdict, Outcome: v.Outcome, Call: v.Call, Text: v.Reason, Observed: v.Observed, Expected: v.Expected})
}
