package engine

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/finding"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/oracle"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/script"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/stored"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/results"
)

// fault says how an invented release answers a call, given the earlier ones: with a status, with "crash", or with ""
// for what the program wants.
type fault func(function string, earlier []string, profile string) string

// invented is a release that does what each step wants, but for its fault. It lets a test plant a known one.
type invented struct {
	release string
	fault   fault
	// onGlance, if set, is called before each program of the search or of shrinking.
	onGlance func(program *prog.Program)
	// confirmed holds the outcome of each program that was confirmed, by its C++.
	confirmed sync.Map
}

func (c *invented) Record() results.CellRecord {
	record := results.CellRecord{Cell: results.Cell{ROCm: c.release, GPU: "virtual:gfx90a", Runtime: results.HIP}}
	record.Symbols = slices.Sorted(slices.Values(script.Functions()))
	return record
}

func (c *invented) Profiles() []string { return []string{"slow"} }

func (c *invented) Glance(_ context.Context, program *prog.Program) wire.Attempt {
	if c.onGlance != nil {
		c.onGlance(program)
	}
	return c.run(program, "")
}

func (c *invented) Confirm(_ context.Context, program *prog.Program, profile string) wire.Attempt {
	attempt := c.run(program, profile)
	if profile == "" {
		c.confirmed.Store(program.Source(), attempt.Finding)
	}
	return attempt
}

func (c *invented) Compile(_ context.Context, _, source string) results.Finding {
	outcome, _ := c.confirmed.Load(source[strings.Index(source, "#include"):])
	return outcome.(results.Finding)
}

func (c *invented) RunCase(context.Context, string) results.Finding {
	return results.Finding{Outcome: results.Pass}
}

func (c *invented) run(program *prog.Program, profile string) wire.Attempt {
	attempt := wire.Attempt{Finding: results.Finding{Outcome: results.Pass}}
	var earlier []string
	for number, step := range slices.Collect(program.All()) {
		if step.Action != prog.Call {
			continue
		}
		status := ""
		if c.fault != nil {
			status = c.fault(step.Name, earlier, profile)
		}
		earlier = append(earlier, step.Name)
		switch {
		case status == "crash":
			attempt.Transcript = append(attempt.Transcript, wire.Entry{Step: number})
			attempt.Finding = results.Finding{Outcome: results.Crash, Call: step.Name}
			return attempt
		case status != "":
		case len(step.Want.OneOf) > 0:
			status = step.Want.OneOf[0]
		case step.Want.Refusal:
			status = "hipErrorInvalidValue"
		case strings.HasPrefix(step.Name, "hiprtc"):
			status = "HIPRTC_SUCCESS"
		default:
			status = "hipSuccess"
		}
		attempt.Transcript = append(attempt.Transcript, wire.Entry{Step: number, Value: status})
		if !step.Want.Accepts(step.Name, status) {
			attempt.Outcome = results.Fail
			return attempt
		}
	}
	return attempt
}

// crashAfterPool is a regression that takes two particular calls.
func crashAfterPool(function string, earlier []string, _ string) string {
	if function == "hipFreeAsync" && slices.Contains(earlier, "hipMallocAsync") {
		return "crash"
	}
	return ""
}

func fuzzed(ctx context.Context, t *testing.T, out string, options Options, cells ...Cell) []finding.Finding {
	t.Helper()
	options.Jobs = max(options.Jobs, 1)
	options.Say = func(line string) { t.Log(line) }
	options.Progress = options.Say
	e, err := Open(out, options)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	if err := e.Run(ctx, cells); err != nil {
		t.Fatal(err)
	}
	return e.Findings()
}

func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, _ := os.ReadDir(dir)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		files[entry.Name()] = string(content)
	}
	return files
}

func TestAShallowDifferenceDoesNotHideAPlantedCrash(t *testing.T) {
	t.Parallel()
	newer := &invented{release: "7.0.0", fault: func(function string, earlier []string, _ string) string {
		if function == "hipStreamCreate" {
			return "hipErrorOutOfMemory"
		}
		return crashAfterPool(function, earlier, "")
	}}
	options := Options{Seed: 1, Programs: 80, Jobs: 2}
	findings := fuzzed(t.Context(), t, t.TempDir(), options, newer, &invented{release: "6.0.0"})
	if len(findings) < 2 {
		t.Fatalf("found %+v, want the crash and the status", findings)
	}
	crash := findings[0]
	isPlanted := crash.Sign == oracle.Crash && crash.Call == "hipFreeAsync"
	if !isPlanted || crash.Kind != finding.Regression || crash.Calls >= 10 {
		t.Errorf("the first finding is %+v, want a short regression that crashes in hipFreeAsync", crash)
	}
	if !slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Call == "hipStreamCreate" }) {
		t.Errorf("hipStreamCreate's new status is not among %+v", findings)
	}
	if len(findings) > 4 {
		t.Errorf("two faults gave %d findings", len(findings))
	}
}

func TestWhatDependsOnTheDevicesSpeedIsNoFinding(t *testing.T) {
	t.Parallel()
	doubted := false
	racy := &invented{release: "7.0.0", fault: func(function string, earlier []string, profile string) string {
		if profile == "slow" {
			doubted = true
			return ""
		}
		return crashAfterPool(function, earlier, profile)
	}}
	findings := fuzzed(t.Context(), t, t.TempDir(), Options{Seed: 1, Programs: 50}, &invented{release: "6.0.0"}, racy)
	if len(findings) > 0 || !doubted {
		t.Errorf("found %+v, and ran under the profile: %t", findings, doubted)
	}
}

// fragile is a release whose fault shows in a fresh process only after some more calls.
type fragile struct{ *invented }

func (c fragile) Confirm(ctx context.Context, program *prog.Program, profile string) wire.Attempt {
	if !slices.Contains(program.Functions(), "hipGraphCreate") {
		return new(invented).run(program, profile)
	}
	return c.invented.Confirm(ctx, program, profile)
}

func TestAFaultThatShrinkingSpoilsIsReportedInItsLongForm(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	var program script.Script
	for i, name := range []string{"hipGraphCreate", "hipMallocAsync", "hipFreeAsync"} {
		program.Ops = append(program.Ops, script.Op{ID: i + 1, Name: name})
	}
	left := storedSuspect{Header: stored.Current(), Group: "6.0.0, 7.0.0 on virtual:gfx90a", Script: program}
	if err := stored.Write(filepath.Join(out, "suspects"), "left", left); err != nil {
		t.Fatal(err)
	}
	newer := fragile{&invented{release: "7.0.0", fault: crashAfterPool}}
	findings := fuzzed(t.Context(), t, out, Options{Seed: 2, Programs: 1}, &invented{release: "6.0.0"}, newer)
	if len(findings) != 1 || findings[0].Kind != finding.Regression || findings[0].Calls < len(program.Ops) {
		t.Errorf("found %+v, want the crash with all its calls", findings)
	}
}

func TestTheSeedAndTheCorpusDecideThePrograms(t *testing.T) {
	t.Parallel()
	programs := func(out string, seed uint64, jobs int) []string {
		var mu sync.Mutex
		var hashes []string
		cell := &invented{release: "7.0.0", onGlance: func(program *prog.Program) {
			mu.Lock()
			defer mu.Unlock()
			hashes = append(hashes, program.Hash())
		}}
		fuzzed(t.Context(), t, out, Options{Seed: seed, Programs: lag + 30, Jobs: jobs}, cell)
		return slices.Sorted(slices.Values(hashes))
	}
	out := t.TempDir()
	first := programs(out, 1, 1)
	if !slices.Equal(first, programs(t.TempDir(), 1, 8)) {
		t.Error("one seed gave other programs with more jobs")
	}
	if slices.Equal(first, programs(t.TempDir(), 2, 1)) {
		t.Error("two seeds gave the same programs")
	}
	kept := filesIn(t, filepath.Join(out, "corpus"))
	if slices.Equal(first, programs(out, 1, 1)) {
		t.Error("a run that goes on from a corpus repeats the first one")
	}
	grown := filesIn(t, filepath.Join(out, "corpus"))
	for name, content := range kept {
		if grown[name] != content {
			t.Errorf("the corpus lost %s", name)
		}
	}
	if len(kept) == 0 || len(grown) <= len(kept) {
		t.Errorf("the corpus went from %d to %d programs", len(kept), len(grown))
	}
}

func TestTheNextRunFinishesWhatAnInterruptCutShort(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	older := &invented{release: "6.0.0"}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	interrupted := &invented{release: "7.0.0", fault: crashAfterPool, onGlance: func(*prog.Program) {
		if suspects, _ := filepath.Glob(filepath.Join(out, "suspects", "*.json")); len(suspects) > 0 {
			interrupt()
		}
	}}
	if findings := fuzzed(ctx, t, out, Options{Seed: 1, Programs: 1000}, older, interrupted); len(findings) > 0 {
		t.Fatalf("found %+v before the interrupt", findings)
	}
	for _, run := range []string{"second", "third"} {
		newer := &invented{release: "7.0.0", fault: crashAfterPool}
		findings := fuzzed(t.Context(), t, out, Options{Seed: 2, Programs: 1}, older, newer)
		if len(findings) != 1 || findings[0].Call != "hipFreeAsync" {
			t.Errorf("the %s run has %+v, want the crash", run, findings)
		}
	}
	if left := filesIn(t, filepath.Join(out, "suspects")); len(left) > 0 {
		t.Errorf("%d suspects are left", len(left))
	}
	if findings := fuzzed(t.Context(), t, out, Options{Seed: 2, Programs: 1}, older); len(findings) > 0 {
		t.Errorf("a run on other releases lists %+v", findings)
	}
}

func TestAFolderServesOneRunAndKeepsWhatItCannotRead(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	damaged := filepath.Join(out, "corpus", "damaged.json")
	write := func(content string) {
		t.Helper()
		if err := os.MkdirAll(filepath.Dir(damaged), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(damaged, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var said string
	options := Options{Say: func(line string) { said += line }}
	write(`{"format": 1, "scr`)
	e, err := Open(out, options)
	if err != nil || !strings.Contains(said, damaged+" is left out") {
		t.Fatalf("a damaged file gave %v, and the warning %q", err, said)
	}
	if _, err := Open(out, options); err == nil || !strings.Contains(err.Error(), "another `hipmatrix fuzz`") {
		t.Errorf("a second run in the folder gave %v", err)
	}
	e.Close()
	write(`{"format": 2}`)
	if _, err := Open(out, options); err == nil || !strings.Contains(err.Error(), "needs a newer hipmatrix") {
		t.Errorf("a newer format gave %v", err)
	}
}

func TestASymptomIsExaminedMoreRarelyButNeverGivenUp(t *testing.T) {
	t.Parallel()
	var s symptom
	var taken []int
	for program := range 100 {
		if s.wantsSuspect() {
			taken = append(taken, program)
			s.inVain++
		}
	}
	if want := []int{0, 2, 6, 14, 30, 62}; !slices.Equal(taken, want) {
		t.Errorf("the programs %v became suspects, want %v", taken, want)
	}
}
