package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hipmatrix/hipmatrix/cases"
	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/executor/local"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/kit"
	"github.com/hipmatrix/hipmatrix/harness/internal/plan"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/harness/internal/target/windows"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
	"github.com/hipmatrix/hipmatrix/internal/version"
	"github.com/hipmatrix/hipmatrix/results"
)

const installHIP = "install AMD's Adrenalin driver or HIP SDK, or name a runtime with `path` or `archive` in matrix.toml"

// windowsSurvey is what a Windows machine offers. Windows does not tell a GPU's arch, so the runtimes are asked.
type windowsSurvey struct {
	// runtimes are those to measure.
	runtimes []config.Runtime
	// devices holds what each runtime has listed, so a GPU may be in it several times.
	devices []wire.GPU
	// troubles has a line for each runtime that did not answer, or whose release is unknown.
	troubles []string
	// twins has a line for each runtime that is left out because it has the release and build of another.
	twins []string

	config  *config.Config
	display *progress.Display
	local   local.Executor
}

// surveyWindows takes the runtimes that the named sets have for Windows or, if they have none, all that it finds.
func surveyWindows(
	ctx context.Context, c *config.Config, sets []string, display *progress.Display,
) (*windowsSurvey, error) {
	s := &windowsSurvey{config: c, display: display}
	sets, _ = plan.Sets(c, sets) // The plan reports a set that does not exist.
	selected, err := plan.Runtimes(c, sets, nil)
	if err != nil || len(sets) == 0 {
		return s, err
	}
	s.runtimes = slices.DeleteFunc(selected, needsLinux)
	installed := rocm.InstalledOnWindows(os.Environ())
	takesAll := len(s.runtimes) == 0
	var archives []config.Runtime
	if takesAll {
		archives = archivesHere(c.Sets())
	}
	if len(s.runtimes)+len(installed)+len(archives) == 0 {
		return s, nil
	}
	probe, probeErr := kit.FindProbe(ctx, version.Build(cases.All()))
	dir, cacheErr := cache.Dir()
	if err := errors.Join(probeErr, cacheErr); err != nil {
		return nil, err
	}
	s.local = local.Executor{Probe: probe, Fetcher: source.NewFetcher(dir, c)}

	for _, runtime := range s.runtimes {
		if runtime.Path != "" {
			s.ask(ctx, runtime)
		}
	}
	for _, found := range installed {
		if takesAll {
			s.addInstalled(ctx, found)
		} else if len(s.devices) == 0 {
			s.ask(ctx, config.Runtime{Path: found.Library})
		}
	}
	for _, archive := range archives {
		s.add(archive)
	}
	for _, runtime := range s.runtimes {
		if runtime.Archive != "" && len(s.devices) == 0 { // An archive comes last, since it must be unpacked first.
			s.ask(ctx, runtime)
		}
	}
	slices.SortStableFunc(s.runtimes, func(a, b config.Runtime) int {
		return results.CompareReleases(a.Release, b.Release)
	})
	return s, ctx.Err()
}

// needsLinux reports whether a runtime's source has only builds for Linux.
func needsLinux(r config.Runtime) bool { return r.Path == "" && r.Archive == "" }

// archiveName matches the name of one of TheRock's tarballs for Windows, and gives its release.
var archiveName = lazyregexp.New(`(?i)^therock-dist-windows-.+-([^-]+)\.tar\.(?:gz|xz|zst)$`)

// archivesHere returns TheRock's archives for Windows in the working folder, as members of the given sets.
func archivesHere(sets []string) []config.Runtime {
	var archives []config.Runtime
	dir, _ := os.Getwd()
	entries, _ := os.ReadDir(dir) // A folder that cannot be listed offers none.
	for _, entry := range entries {
		match := archiveName().FindStringSubmatch(entry.Name())
		if match == nil || entry.IsDir() {
			continue
		}
		if release, err := results.ParseRelease(match[1]); err == nil {
			archives = append(archives, config.Runtime{
				Release: release.String(), Build: results.BuildAMD, Archive: filepath.Join(dir, entry.Name()), Sets: sets,
			})
		}
	}
	return archives
}

// ask notes a runtime's GPUs, or why it lists none.
func (s *windowsSurvey) ask(ctx context.Context, runtime config.Runtime) {
	found, err := s.run(ctx, runtime)
	s.note(runtime, found, err)
}

func (s *windowsSurvey) note(runtime config.Runtime, found wire.Found, err error) {
	if err != nil {
		s.troubles = append(s.troubles, fmt.Sprintf("%s: %v", runtime.Source(), err))
	}
	s.devices = append(s.devices, found.GPUs...)
}

func (s *windowsSurvey) run(ctx context.Context, runtime config.Runtime) (wire.Found, error) {
	task := s.display.Start(runtime.Source())
	provided, done, err := s.local.Provide(ctx, runtime, task)
	task.End()
	if err != nil {
		return wire.Found{}, err
	}
	defer done()
	setup := wire.Setup{Runtime: results.HIP, Memory: s.config.Limits.Memory}
	session, err := s.local.Start(ctx, executor.Cell{Runtime: provided, Setup: setup})
	if err != nil {
		return wire.Found{}, err
	}
	defer session.Stop()
	reply, err := session.Ask(ctx, wire.Request{Job: new(windows.SurveyJob(s.config.Limits.Physical.Call))})
	if err != nil {
		return wire.Found{}, err
	}
	return windows.Surveyed(*reply.Attempt)
}

// oldestHIP is the first HIP version that the binding knows. Drivers before it report numbers such as 3188.
const oldestHIP = 5_00_00000

// addInstalled adds a runtime under the release that it turns out to be.
func (s *windowsSurvey) addInstalled(ctx context.Context, found rocm.Installed) {
	runtime := config.Runtime{Build: found.Build, Path: found.Library, Sets: s.config.Sets()}
	answer, trouble := s.run(ctx, runtime)
	var err error
	if runtime.Release, err = releaseOf(found, answer.Version); err != nil {
		s.troubles = append(s.troubles, fmt.Sprintf("%s is left out: %v", runtime.Source(), cmp.Or(trouble, err)))
		return
	}
	s.note(runtime, answer, trouble)
	s.add(runtime)
}

// releaseOf names an installed runtime. hip is the version that it reports, or 0.
func releaseOf(found rocm.Installed, hip int) (string, error) {
	if hip >= oldestHIP {
		return target.WindowsRelease(found.Release(), hip, host.Wine())
	}
	claimed, err := results.ParseRelease(cmp.Or(found.Release(), filepath.Base(found.Prefix)))
	if err != nil {
		return "", errors.New("it does not report a HIP version of 5.0 or later")
	}
	return claimed.String(), nil // Its cells will say what is wrong with it.
}

// add takes a runtime, unless its results would replace those of an earlier one.
func (s *windowsSurvey) add(runtime config.Runtime) {
	i := slices.IndexFunc(s.runtimes, func(r config.Runtime) bool { return r.Name() == runtime.Name() })
	if i < 0 {
		s.runtimes = append(s.runtimes, runtime)
		return
	}
	s.twins = append(s.twins,
		fmt.Sprintf("%s is left out: it is %s, and so is %s", runtime.Source(), runtime.Name(), s.runtimes[i].Source()))
}

// windowsMachine is machine for Windows. Where it finds a GPU, it replaces the configuration's runtimes.
// Elsewhere the plan stays that of a Linux machine, which can be shown and not run.
func (w *work) windowsMachine(ctx context.Context) (plan.Machine, error) {
	display := progress.New(w.Progress)
	defer display.Close()
	survey, err := surveyWindows(ctx, w.config, w.Sets, display)
	if err != nil {
		return plan.Machine{}, err
	}
	// These are said at once, since they may be why the plan then fails.
	for _, warning := range slices.Concat(survey.troubles, survey.twins) {
		display.Say("warning: " + warning)
	}
	if len(survey.devices) == 0 || len(survey.runtimes) == 0 {
		return plan.Machine{Elsewhere: true}, nil
	}
	adapters, err := host.Adapters()
	w.config.Runtimes = survey.runtimes
	targets := windows.Targets(windows.Join(survey.devices, adapters), host.Wine())
	return plan.Machine{Targets: targets}, err
}

// selectedOnWindows is selectedRuntimes for Windows.
func selectedOnWindows(ctx context.Context, c *config.Config, s Selection) ([]config.Runtime, error) {
	w := &work{config: c}
	var err error
	if w.Sets, err = offerRuntimes(ctx, c, s, nil); err != nil {
		return nil, err
	}
	if _, err := w.windowsMachine(ctx); err != nil {
		return nil, &RigError{err}
	}
	sets, err := plan.Sets(c, w.Sets)
	if err != nil {
		return nil, err
	}
	return plan.Runtimes(c, sets, s.ROCm)
}

// checkForWindows says why the plan cannot be carried out on Windows, or returns nil.
func (w *work) checkForWindows() error {
	if w.Executor == Container || w.Executor == Slurm {
		return fmt.Errorf("--executor %s needs Linux", w.Executor)
	}
	if slices.ContainsFunc(w.GPUs, func(name string) bool { return !isAMDName(name) }) {
		return errors.New("virtual GPUs and CUDA need Linux: " +
			"on Windows, leave --gpu out or name a GPU that `hipmatrix doctor` lists")
	}
	isLinuxs := func(c plan.Cell) bool { return c.Target.Describe().OS != results.Windows }
	if slices.ContainsFunc(w.plan.Cells, isLinuxs) {
		return errors.New("no HIP runtime on this machine lists an AMD GPU, and virtual GPUs need Linux: " + installHIP)
	}
	return nil
}
