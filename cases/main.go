package cases

import (
	"fmt"
	"os"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/prog/runner"
	"github.com/hipmatrix/hipmatrix/results"
)

// Main is the whole life of a case process, and never returns. It runs one case
// against the runtime in library, a path or soname, and reports to its supervisor
// on descriptor 3. The caller is on the process's main thread and locked to it.
func Main(id string, runtime results.Runtime, library string) {
	runner.Main(func(out runner.Reporter) error { return run(id, runtime, library, out) })
}

// run reports a verdict, or returns a fault of the rig.
func run(id string, runtime results.Runtime, library string, out runner.Reporter) error {
	if id == wire.HealthCase {
		return checkHealth(runtime, library, out)
	}
	if id == wire.SurveyCase {
		return survey(runtime, library, out)
	}
	all := definitions()
	i := slices.IndexFunc(all, func(d definition) bool { return d.id == id })
	if i < 0 {
		return fmt.Errorf("this probe has no case %q", id)
	}
	program := all[i].program()
	if want := os.Getenv(wire.HashVariable); want != "" && want != program.Hash() {
		return fmt.Errorf("hipmatrix-probe has another definition of %s than hipmatrix: was it replaced during the run?", id)
	}
	return runner.Run(program, runtime, library, out)
}
