package wine

import (
	"encoding/json"
	"flag"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

var conformance = flag.String("conformance", "", "run the long tests too, and compare every case on this `release`")

func onlyInConformance(t *testing.T) {
	t.Helper()
	if *conformance == "" {
		t.Skip("scripts/conformance wine runs this")
	}
}

// Where AMD's installers put the runtimes.
const (
	driver5 = `C:\windows\system32\amdhip64.dll`
	sdk6    = `C:\Program Files\AMD\ROCm\6.4`
	driver7 = `C:\windows\system32\amdhip64_7.dll`
)

// pc is a machine with hipmatrix on it.
type pc struct {
	*Machine
	program string
}

func newPC(t *testing.T) pc {
	t.Helper()
	return pc{NewMachine(t), filepath.Join(Programs(t), "hipmatrix.exe")}
}

func release(t *testing.T, name string) testrig.Runtime {
	t.Helper()
	runtimes := testrig.Runtimes(t)
	i := slices.IndexFunc(runtimes, func(r testrig.Runtime) bool { return r.Release == name })
	if i < 0 {
		t.Fatalf("the quick set has no release %s", name)
	}
	return runtimes[i]
}

// ended is what a command left.
type ended struct {
	stdout, stderr string
	status         int
}

func finish(t testing.TB, command *exec.Cmd) ended {
	t.Helper()
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return ended{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func (p pc) hipmatrix(args ...string) ended {
	p.t.Helper()
	return finish(p.t, p.Command(p.program, args...))
}

// rows returns the results that a command printed, after checking its exit status.
func (e ended) rows(t testing.TB, status int) []results.Result {
	t.Helper()
	var rows []results.Result
	if err := json.Unmarshal([]byte(e.stdout), &rows); err != nil || e.status != status {
		t.Fatalf("it ended with %d, not %d (%v):\n%s\n%.3000s", e.status, status, err, e.stderr, e.stdout)
	}
	t.Log(e.stderr)
	return rows
}

func onLinux(t *testing.T, args ...string) []results.Result {
	t.Helper()
	args = append([]string{"run", "--executor", "local", "--format", "json"}, args...)
	command := exec.CommandContext(t.Context(), filepath.Join(testrig.Binaries(t), "hipmatrix"), args...)
	command.Dir = t.TempDir()
	return finish(t, command).rows(t, 0)
}

// reusesHeap overwrites freed memory of Windows's heap, and the runtime behind the bridge allocates from Linux's.
const reusesHeap = "event/outlives-stream"

// compareWithLinux demands the same outcome for each case and release, unless the case cannot have it.
func compareWithLinux(t *testing.T, windows, linux []results.Result) {
	t.Helper()
	if len(windows) != len(linux) {
		t.Errorf("there are %d results under Wine, and %d on Linux", len(windows), len(linux))
	}
	skipped := 0
	for _, row := range windows {
		if row.OS != results.Windows || row.Device != results.Virtual || row.Wine == "" || !row.Profiled() {
			t.Fatalf("a result under Wine is filed as %+v", row.Cell)
		}
		i := slices.IndexFunc(linux, func(r results.Result) bool { return r.Case == row.Case && r.ROCm == row.ROCm })
		switch {
		case row.Outcome == results.Skip && strings.HasPrefix(row.Reason, "needs Linux"):
			skipped++
		case row.Outcome == results.Skip && row.Reason == "needs a second GPU": // as on Linux's hardware
			skipped++
		case row.Case == reusesHeap:
			t.Logf("%s is not compared", row)
		case i < 0:
			t.Errorf("Linux has nothing like %s", row)
		case !row.SameAs(linux[i].Finding) || row.HIPVersion != linux[i].HIPVersion:
			t.Errorf("%s (%s), but on Linux: %s (%s)", row, row.Reason, linux[i].Summary(), linux[i].Reason)
		}
	}
	t.Logf("%d results, of which %d need Linux or a second GPU", len(windows), skipped)
}

func TestWineGivesTheWholeSuiteLinuxsOutcomes(t *testing.T) {
	onlyInConformance(t)
	p := newPC(t)
	p.Bridge(release(t, *conformance), driver7)
	rows := p.hipmatrix("run", "--format", "json").rows(t, 0)
	compareWithLinux(t, rows, onLinux(t, "--gpu", "virtual:gfx90a", "--rocm", *conformance))
}

func TestWineGivesTheFirstCasesLinuxsOutcomes(t *testing.T) {
	t.Parallel()
	const first = "memory/zero-size,memory/free-null,stream/destroy-after-free-async,pointer/malloc,pointer/stack"
	p := newPC(t)
	p.Bridge(release(t, "5.2.3"), driver5)
	p.Bridge(release(t, "6.4.3"), sdk6+`\bin\amdhip64_6.dll`)
	rows := p.hipmatrix("run", "--case", first, "--format", "json").rows(t, 0)
	compareWithLinux(t, rows, onLinux(t, "--gpu", "virtual:gfx90a", "--rocm", "5.2.3,6.4.3", "--case", first))

	loaded := map[string]string{"5.2.3 driver": driver5, "6.4.3 amd": sdk6 + `\bin\amdhip64_6.dll`}
	for _, row := range rows {
		if !strings.EqualFold(row.Library, loaded[row.ROCm+" "+row.Build]) || row.LibraryHash == "" {
			t.Errorf("%s loaded %q", row, row.Library)
		}
	}
	if !slices.ContainsFunc(rows, func(r results.Result) bool { return r.Summary() == "hang in hipStreamDestroy" }) {
		t.Errorf("nothing hung in hipStreamDestroy: %v", rows)
	}
}

func TestWineBisectsTheInstalledRuntimes(t *testing.T) {
	onlyInConformance(t)
	p := newPC(t)
	p.Bridge(release(t, "5.2.3"), driver5)
	p.Bridge(release(t, "6.4.3"), sdk6+`\bin\amdhip64_6.dll`)
	bisected := p.hipmatrix("bisect", "stream/destroy-after-free-async")
	mustContain(t, bisected.stderr, "5.2.3 (driver)", "1 hang", "6.4.3 (amd)", "releases measured: 2")
}

func TestWineShowsCrashesCallbacksAndWhatNeedsLinux(t *testing.T) {
	t.Parallel()
	p := newPC(t)
	p.Bridge(release(t, "6.4.3"), `C:\work\my runtime\amdhip64_6.dll`)
	p.Write(`C:\windows\system32\amdhip64_6.dll`, "Windows would prefer this to a library that is named without its path.")
	p.Write(`C:\work\matrix.toml`, "format = 1\r\n[[rocm]]\r\nrelease = '6.4.3'\r\npath = 'my runtime'\r\n")
	want := map[string]string{
		"capture/malloc-async-null-stream": "crash in hipMallocAsync: killed by EXCEPTION_ACCESS_VIOLATION",
		"memory/free-waits":                "pass: ",
		"ipc/read-in-child":                "skip: needs Linux",
	}
	rows := p.hipmatrix("run", "--format", "json", "--case", strings.Join(slices.Collect(maps.Keys(want)), ",")).rows(t, 0)
	for _, row := range rows {
		if got := row.Summary() + ": " + row.Reason; !strings.HasPrefix(got, want[row.Case]) || len(rows) != len(want) {
			t.Errorf("%s gave %q, want %q\n%s", row.Case, got, want[row.Case], row.Output)
		}
	}
}

func TestWineTakesNoEvidenceFromACrashDuringAReset(t *testing.T) {
	onlyInConformance(t)
	p := newPC(t)
	p.Bridge(release(t, "7.2.4"), driver7)
	p.Copy(NewCompiler(t, "").Build("wevtutil.c", "wevtutil.exe"), `C:\windows\system32\wevtutil.exe`)
	reset := p.hipmatrix("run", "--format", "json", "--case", "capture/malloc-async-null-stream").rows(t, 3)[0]
	if reset.Outcome != results.Error || !strings.Contains(reset.Reason, "Windows reset") || len(reset.KernelLog) != 1 {
		t.Errorf("a crash during a reset of the driver gave %s: %s %q", reset.Outcome, reset.Reason, reset.KernelLog)
	}
}

func (p pc) expectPlacement(outcome results.Outcome, reason string) {
	p.t.Helper()
	row := p.hipmatrix("run", "--format", "json", "--case", "memory/large-placement").rows(p.t, 0)[0]
	if row.Outcome != outcome || !strings.Contains(row.Reason, reason) || !row.Provisional {
		p.t.Errorf("with %v it gave %s (%s), want a provisional %s (%s)", p.GPU, row.Outcome, row.Reason, outcome, reason)
	}
}

// Wine has no counters of GPU memory, so the case takes its fallback.
func TestWineFindsWhereALargeAllocationLands(t *testing.T) {
	t.Parallel()
	p := newPC(t)
	p.Bridge(release(t, "7.2.4"), driver7)
	p.expectPlacement(results.Pass, "")
	p.GPU.Profiles = []string{"large-spills"}
	p.expectPlacement(results.Fail, "")
}

func TestWineReadsThePerformanceCounters(t *testing.T) {
	onlyInConformance(t)
	p, compiler := newPC(t), NewCompiler(t, "")
	p.Bridge(release(t, "7.2.4"), driver7)
	p.Copy(compiler.Build("pdh.c", "pdh.dll", `-DGROWING=L"Dedicated"`), `C:\windows\system32\pdh.dll`)
	p.expectPlacement(results.Pass, "")
	p.Copy(compiler.Build("pdh.c", "pdh.dll", `-DGROWING=L"Shared"`), `C:\windows\system32\pdh.dll`)
	p.expectPlacement(results.Fail, "the growth of VRAM in use is 0")
}
