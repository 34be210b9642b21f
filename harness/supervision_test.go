//go:build linux

package harness

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

// running counts the processes that have named themselves so.
func running(name string) (count int) {
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		if stat, _ := os.ReadFile(file); strings.Contains(string(stat), "("+name+") ") && !strings.Contains(string(stat), ") Z ") {
			count++
		}
	}
	return count
}

func TestMisbehavingProgramsAreContainedAndNamed(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	for _, executor := range []Executor{Local, Container} {
		t.Run(string(executor), func(t *testing.T) {
			if executor == Container {
				needEngine(t)
			}
			testMisbehaviour(t, executor)
		})
	}
}

func testMisbehaviour(t *testing.T, executor Executor) {
	stray := "stray" + rand.Text()[:8]
	linger := fmt.Sprintf(`int prctl(int, ...); prctl(15, %q); signal(SIGTERM, SIG_IGN); for (;;) pause();`, stray)
	programs := []struct{ name, body, summary, reason string }{
		{"status", "return 3;", "fail", "exit status 3"},
		{"quick-exit", "_exit(0);", "pass", ""},
		{"input", "return getchar() != EOF;", "pass", ""},
		{"clean-environment", `return getenv("GOPATH") || getenv("DOCKER_HOST") || getenv("USER");`, "pass", ""},
		{"segfault", `puts("before"); *(volatile int *)0 = 1;`, "crash", "SIGSEGV outside any HIP call"},
		{"teardown", "atexit(abort); return 1;", "failed, then crashed in exit", "SIGABRT"},
		{"killed", "raise(SIGKILL);", "error", "which hipmatrix did not send"},
		{"ignores-sigterm", linger, "hang", "did not end within 1s"},
		{"forks", "if (!fork()) { " + linger + " }", "pass", ""},
		{"daemon", "if (!fork()) { setsid(); " + linger + " } usleep(100000);", "pass", ""},
		{"many-children", "for (int i = 0; i < 200; i++) if (!fork()) break; " + linger, "error", "more than 128 processes"},
		{"floods", `static char block[1 << 20]; memset(block, 'x', sizeof block); for (int i = 0; i < 40; i++) fwrite(block, 1, sizeof block, stdout);`, "pass", ""},
		{"eats-memory", "for (int i = 0; i < 300; i++) memset(malloc(1 << 20), 1, 1 << 20); pause();", "error", "more than 256 MiB"},
		{"forges-events", `dprintf(3, "hello\n");`, "error", "own descriptor"},
	}
	p := Params{Selection: oneCell, Executor: executor}
	p.Config = configured(t, "[limits]\nmemory = '256MiB'")
	for _, program := range programs {
		reproducer := inC(t, program.name, program.body)
		if program.summary == "hang" {
			reproducer.Timeout = time.Second
		}
		p.Reproducers = append(p.Reproducers, reproducer)
	}
	o := measured(t, p)
	for _, program := range programs {
		expect(t, o.of(t, "try/"+program.name), program.summary, program.reason)
	}
	if got := o.of(t, "try/segfault"); got.Output != "before\n" || got.Signal != "SIGSEGV" {
		t.Errorf("the crash kept the output %q and the signal %q", got.Output, got.Signal)
	}
	if got := o.of(t, "try/floods").Output; len(got) > 20<<10 || !strings.Contains(got, "bytes of output left out") {
		t.Errorf("a flood left %d bytes, and no note of the rest", len(got))
	}
	if got := o.of(t, "try/ignores-sigterm").Attempts; len(got) != 1 || got[0].Count != 2 {
		t.Errorf("the hang's runs are %v, want two", got)
	}
	if left := running(stray); left > 0 {
		t.Errorf("%d processes outlived the run", left)
	}
}

// It is not parallel, because it takes the machine.
func TestABusyMachineMakesNoFalseHang(t *testing.T) {
	testrig.Slow(t)
	// It needs less than its deadline, but gets a fifth of a core at most.
	busy := inC(t, "busy", "long clock(void); while (clock() < 600000) {}")
	busy.Timeout = time.Second
	spins := inC(t, "spins", "int sched_yield(void); for (;;) sched_yield();")
	spins.Timeout = 300 * time.Millisecond
	ready(t)
	for range 4 * runtime.NumCPU() {
		load := exec.CommandContext(t.Context(), "sh", "-c", "while :; do :; done")
		load.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		must(t, load.Start())
		t.Cleanup(func() { _ = load.Wait() })
	}
	o := measured(t, Params{Selection: oneCell, Reproducers: []Reproducer{busy, spins}})
	expect(t, o.of(t, "try/busy"), "pass", "")
	expect(t, o.of(t, "try/spins"), "hang", "")
	if runs := o.of(t, "try/busy").Attempts; runs != nil {
		t.Errorf("the busy program was suspected of hanging: %v", runs)
	}
}

// firstTime is C that is true in the first run of a program only.
func firstTime(t *testing.T) string {
	return fmt.Sprintf("(open(%q, O_CREAT | O_EXCL, 0600) >= 0)", filepath.Join(t.TempDir(), "ran"))
}

func TestDisagreeingRunsAreFlaky(t *testing.T) {
	t.Parallel()
	hangsOnce := inC(t, "hangs-once", "if "+firstTime(t)+" pause();")
	hangsOnce.Timeout = 3 * time.Second
	o := measured(t, Params{Selection: oneCell, Repeat: 3, Reproducers: []Reproducer{inC(t, "fails-once", "return "+firstTime(t)+";"), hangsOnce, inC(t, "steady", "")}})
	expect(t, o.of(t, "try/fails-once"), "flaky", "1 × fail, 2 × pass")
	expect(t, o.of(t, "try/hangs-once"), "flaky", "1 × hang, 2 × pass")
	expect(t, o.of(t, "try/steady"), "pass", "")

	o = measured(t, Params{
		Selection: oneCell, Reproducers: []Reproducer{inC(t, "fails-once", "return "+firstTime(t)+";")},
		Recheck: func(r results.Result) bool { return r.Outcome != results.Pass },
	})
	expect(t, o.of(t, "try/fails-once"), "flaky", "1 × fail, 2 × pass")
}

func TestACallThatIsSometimesSlowerIsNoHang(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	slow := write(t, filepath.Join(t.TempDir(), "slow.c"), `#include <hip/hip_runtime_api.h>
#include <fcntl.h>
#include <unistd.h>
static void dawdle(void *unused) { usleep(`+firstTime(t)+` ? 3000000 : 900000); }
int main(void) { hipStream_t s; return hipStreamCreate(&s) || hipLaunchHostFunc(s, dawdle, 0) || hipStreamSynchronize(s); }`)
	expect(t, measured(t, Params{Selection: oneCell, Reproducers: []Reproducer{{Path: slow}}}).results[0], "pass", "")
}

func TestAResultThatChangesWithTheProfileIsProvisional(t *testing.T) {
	t.Parallel()
	pageable := write(t, filepath.Join(t.TempDir(), "pageable.c"), `#include <hip/hip_runtime_api.h>
int main(void) { int has = 0; hipDeviceGetAttribute(&has, hipDeviceAttributePageableMemoryAccess, 0); return has; }`)
	o := measured(t, Params{Selection: oneCell, Profiles: true, Reproducers: []Reproducer{{Path: pageable}, inC(t, "steady", "")}})
	if got := o.of(t, "try/pageable"); got.Outcome != results.Pass || !got.Provisional || !strings.Contains(got.Caveat, "pageable gives fail") {
		t.Errorf("%s, provisional %t (%s); want a pass that the pageable profile makes provisional", got, got.Provisional, got.Caveat)
	}
	if got := o.of(t, "try/steady"); got.Provisional {
		t.Errorf("%s is provisional: %s", got, got.Caveat)
	}
}
