package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/cases"
	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/job"
	"github.com/hipmatrix/hipmatrix/harness/internal/plan"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/harness/internal/shortcut"
	"github.com/hipmatrix/hipmatrix/internal/probe/pattern"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// work is a request that has been checked and planned.
type work struct {
	Params
	config  *config.Config
	builtIn []results.Case
	plan    plan.Plan
	display *progress.Display
	// jobs are the plan's cases, once this machine starts to measure them.
	jobs  []job.Job
	maker job.Maker
	// screens is not set on a cluster's node, which sees too few releases to call a program malformed.
	screens bool
}

// prepare checks all input before anything is downloaded or written. The caller
// closes the display. With elsewhere, this machine's GPUs do not count.
func prepare(ctx context.Context, p Params, elsewhere bool) (*work, error) {
	w := &work{Params: p, builtIn: cases.All()}
	var err error
	if w.config, err = config.Load(p.Config); err != nil {
		return nil, err
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	if _, err := shortcut.FromEnvironment(); err != nil {
		return nil, err
	}
	suite, err := w.suite()
	if err != nil {
		return nil, err
	}
	if w.Sets, err = offerRuntimes(ctx, w.config, p.Selection, p.Progress); err != nil {
		return nil, err
	}
	selected := plan.Selection{Sets: w.Sets, ROCm: p.ROCm, GPUs: p.GPUs, Cases: coarsePatterns(p.Cases, suite), Variants: p.Variants}
	if selected.Shard, err = plan.ParseShard(p.Shard); err != nil {
		return nil, err
	}
	machine, warnings := plan.Machine{Elsewhere: elsewhere}, []string(nil)
	if onlyVirtual := len(p.GPUs) > 0 && !slices.ContainsFunc(p.GPUs, isAMDName); !elsewhere && !onlyVirtual {
		if w.system.IsWindows() {
			machine, err = w.windowsMachine(ctx)
		} else {
			machine, warnings, err = w.machine()
		}
		if err != nil {
			return nil, &RigError{err}
		}
	}
	if w.plan, err = plan.Make(w.config, suite, selected, machine); err != nil {
		return nil, err
	}
	if err := w.plan.GiveDevices(w.config, p.Devices); err != nil {
		return nil, err
	}
	w.Jobs = w.jobsAtOnce(p.Jobs)
	w.display = progress.New(p.Progress)
	for _, warning := range append(warnings, patternWarnings(w.plan.Cases)...) {
		w.display.Say("warning: " + warning)
	}
	return w, nil
}

func patternWarnings(cases []config.Program) []string {
	var warnings []string
	for _, p := range cases {
		for _, given := range slices.Concat(p.Expect, p.Reject) {
			if warning := pattern.Warning(given); warning != "" {
				warnings = append(warnings, p.ID+": "+warning+"; expect-text and reject-text say that text is meant")
			}
		}
	}
	return warnings
}

func (w *work) jobsAtOnce(asked int) int {
	return cmp.Or(asked, w.config.Limits.Jobs, min(runtime.GOMAXPROCS(0)+1, 32)) // one more than the cores, to cover waits
}

func isAMDName(name string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(name)), "gfx")
}

func (p Params) check() error {
	switch {
	case !slices.Contains([]Executor{"", Container, Local, Slurm}, p.Executor):
		return fmt.Errorf("unknown executor %q", p.Executor)
	case p.Repeat < 0 || p.Repeat > 10000:
		return fmt.Errorf("--repeat %d: give a number from 1 to 10000", p.Repeat)
	case p.Jobs < 0 || p.Jobs > 1024:
		return fmt.Errorf("--jobs %d: give a number from 1 to 1024", p.Jobs)
	case p.Host != "" && results.CheckID(p.Host) != nil:
		return fmt.Errorf("--host %.120q: use letters, digits, '.', '_' and '-'", p.Host)
	case p.RunID != "":
		return results.CheckID(p.RunID)
	}
	return nil
}

func (w *work) machine() (machine plan.Machine, warnings []string, err error) {
	topology, err := w.system.Discover()
	if err != nil {
		return machine, nil, fmt.Errorf("reading this machine's GPUs: %w", err)
	}
	machine.GPUs = w.system.Assigned(topology.GPUs, os.LookupEnv)
	for _, gpu := range machine.GPUs {
		if gpu.Arch == "" {
			warnings = append(warnings, fmt.Sprintf("%s is left out: the kernel is too old to say its arch", gpu.RenderNode))
		}
	}
	if present := len(topology.GPUs) + topology.Hidden; present > 0 && len(machine.GPUs) == 0 {
		warnings = append(warnings, fmt.Sprintf("none of this machine's %d AMD GPUs is granted to this process: see `hipmatrix doctor`", present))
	}
	return machine, warnings, nil
}

// suite returns the cases that the selection chooses from.
func (w *work) suite() ([]config.Program, error) {
	var suite []config.Program
	for _, r := range w.Reproducers {
		p, err := config.ReadProgram(r.Path, config.ProgramOptions{
			Expect: r.Expect, Reject: r.Reject, Flags: r.Flags, Args: r.Args, With: r.With, Timeout: r.Timeout,
			Targets: r.Targets, Packages: r.Packages,
		})
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(suite, func(other config.Program) bool { return other.ID == p.ID }) {
			return nil, fmt.Errorf("%s and an earlier file would both be the case %s: rename one", r.Path, p.ID)
		}
		suite = append(suite, p)
	}
	for _, c := range w.Commands {
		p, err := config.ReadCommand(c.Name, cmp.Or(c.Dir, "."), c.Argv, c.Packages, config.ProgramOptions{Timeout: c.Timeout})
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(suite, func(other config.Program) bool { return other.ID == p.ID }) {
			return nil, fmt.Errorf("two things would be the case %s: give the command another name", p.ID)
		}
		suite = append(suite, p)
	}
	if len(suite) > 0 {
		return suite, nil
	}
	var ids []string
	for _, definition := range w.builtIn {
		suite, ids = append(suite, config.Program{Case: definition}), append(ids, definition.ID)
	}
	builtInIDs := slices.Clip(ids)
	for _, own := range w.config.Programs {
		if slices.Contains(builtInIDs, own.ID) {
			// The project's own wins, so that a case added to hipmatrix never breaks a matrix.toml.
			suite = slices.DeleteFunc(suite, func(p config.Program) bool { return p.ID == own.ID })
		}
		suite, ids = append(suite, own), append(ids, own.ID)
	}
	for _, own := range w.config.Programs {
		if own.Workaround != "" && !slices.Contains(ids, own.Workaround) {
			return nil, fmt.Errorf("%s: the workaround %q is no case%s", own.Place, own.Workaround, text.Hint(own.Workaround, ids))
		}
	}
	if w.config.OwnCasesOnly && len(w.Cases) == 0 {
		suite = slices.Clone(w.config.Programs)
	}
	if len(suite) == 0 {
		return nil, fmt.Errorf("%s sets builtin_cases to false and has no case of its own, so nothing would run", w.config.Path)
	}
	slices.SortFunc(suite, func(a, b config.Program) int { return cmp.Compare(a.ID, b.ID) })
	return suite, nil
}
