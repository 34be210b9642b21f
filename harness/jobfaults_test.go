//go:build linux

package harness

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

// underBothExecutors runs a test as one subtest for each executor.
func underBothExecutors(t *testing.T, test func(*testing.T, Executor)) {
	testrig.Slow(t)
	t.Parallel()
	for _, executor := range []Executor{Local, Container} {
		t.Run(string(executor), func(t *testing.T) {
			if executor == Container {
				needEngine(t)
			}
			test(t, executor)
		})
	}
}

// besideWaits returns a reproducer whose main has the given body, which runs while two other threads wait in HIP.
func besideWaits(t *testing.T, name, body string) Reproducer {
	return Reproducer{Path: write(t, filepath.Join(t.TempDir(), name+".c"), `#include <hip/hip_runtime_api.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
static hipStream_t stream;
static volatile int waiting;
static void block(void *unused) { for (;;) pause(); }
static void *for_stream(void *unused) { waiting = 1; hipStreamSynchronize(stream); return 0; }
static void *for_device(void *unused) { waiting = 2; hipDeviceSynchronize(); return 0; }
int main(void) {
  pthread_t thread;
  if (hipStreamCreate(&stream) || hipLaunchHostFunc(stream, block, 0)) return 9;
  pthread_create(&thread, 0, for_stream, 0);
  while (waiting < 1) usleep(1000);
  usleep(100000);
  pthread_create(&thread, 0, for_device, 0);
  while (waiting < 2) usleep(1000);
  usleep(100000);
  `+body+"\n}\n")}
}

func TestAProgramGetsOneVerdictUnderBothExecutors(t *testing.T) {
	testrig.Slow(t)
	underBothExecutors(t, func(t *testing.T, executor Executor) {
		const isSecond = `if (getenv("SECOND")) return 7; setenv("SECOND", "1", 1);`
		const hoard = `for (int i = 0; i < 300; i++) memset(malloc(1 << 20), 1, 1 << 20); pause();`
		hangs := besideWaits(t, "hangs", "pause();")
		hangs.Timeout = 2 * time.Second
		o := measured(t, Params{
			Selection: Selection{Config: configured(t, "[limits]\nmemory = '256MiB'"), ROCm: oneCell.ROCm, GPUs: oneCell.GPUs},
			Executor:  executor,
			Reproducers: []Reproducer{
				inC(t, "executes-itself", isSecond+`execl("/proc/self/exe", "again", NULL);`),
				inC(t, "child-executes-itself", isSecond+`int status, wait(int *);
					if (!fork()) execl("./reproducer", "again", NULL);
					wait(&status); return status != 7 << 8;`),
				inC(t, "shell", `return system("test $(ls /dev/null | wc -l) = 1") != 0;`),
				inC(t, "absent-command", `return system("no-such-command") != 0;`),
				inC(t, "orphan", "if (!fork()) { if (!fork()) { "+hoard+" } _exit(0); } pause();"),
				inC(t, "daemon", "if (!fork()) { setsid(); if (!fork()) { "+hoard+" } _exit(0); } pause();"),
				besideWaits(t, "leaves", "_exit(0);"),
				besideWaits(t, "crashes", "*(volatile int *)0 = 1;"),
				hangs,
			},
		})
		expect(t, o.of(t, "try/executes-itself"), "fail", "exit status 7")
		expect(t, o.of(t, "try/child-executes-itself"), "pass", "")
		expect(t, o.of(t, "try/shell"), "pass", "")
		expect(t, o.of(t, "try/absent-command"), "error", "no-such-command")
		expect(t, o.of(t, "try/orphan"), "error", "more than 256 MiB")
		expect(t, o.of(t, "try/daemon"), "error", "more than 256 MiB")
		expect(t, o.of(t, "try/leaves"), "pass", "")
		expect(t, o.of(t, "try/crashes"), "crash", "outside any HIP call")
		got := o.of(t, "try/hangs")
		want := []string{"hipStreamSynchronize", "hipDeviceSynchronize"}
		if got.Outcome != results.Hang || !slices.Equal(got.InProgress, want) {
			t.Errorf("%s, with %v in progress; want a hang with %v", got, got.InProgress, want)
		}
	})
}

func TestAFullScratchFolderIsAnErrorOfItsOwnJobsOnly(t *testing.T) {
	testrig.Slow(t)
	t.Parallel()
	needEngine(t)
	fills := inC(t, "fills", `static char block[1 << 20];
		int file = open("dump", O_CREAT | O_WRONLY, 0600);
		while (write(file, block, sizeof block) > 0) {}`)
	writes := inC(t, "writes", `static char block[1 << 20];
		return write(open("dump", O_CREAT | O_WRONLY, 0600), block, sizeof block) != sizeof block;`)
	o := measured(t, Params{Selection: oneCell, Executor: Container, Jobs: 1, Reproducers: []Reproducer{fills, writes}})
	expect(t, o.of(t, "try/fills"), "error", "was full")
	expect(t, o.of(t, "try/writes"), "pass", "")
}

func TestARemovedScratchFolderIsAnErrorOfItsOwnJobsOnly(t *testing.T) {
	t.Parallel()
	// Its folder's parent is the cell's.
	moves := inC(t, "moves", `char cell[4096]; return rename(realpath("..", cell), "`+t.TempDir()+`/moved");`)
	o := measured(t, Params{Selection: oneCell, Jobs: 1, Reproducers: []Reproducer{moves, inC(t, "next", "")}})
	expect(t, o.of(t, "try/moves"), "error", "scratch folder")
	expect(t, o.of(t, "try/next"), "pass", "")
}

func TestTheCallersLimitsChangeNoVerdict(t *testing.T) {
	testrig.Slow(t)
	t.Parallel()
	bin := ready(t)
	usesStack := func(name, mebibytes string) string {
		return inC(t, name, "memset(__builtin_alloca("+mebibytes+" << 20), 1, "+mebibytes+" << 20);").Path
	}
	fits, overflows := usesStack("fits", "6"), usesStack("overflows", "12")
	for _, c := range []struct{ limit, recorded, fits, overflows, reason string }{
		{"-S -s hard", "stack=8MiB", "pass", "crash", "SIGSEGV"},
		{"-S -s 2048", "stack=8MiB", "pass", "crash", "SIGSEGV"},
		{"-s 4096", "stack=4MiB", "error", "error", "ulimit -H -s"},
	} {
		command := exec.CommandContext(t.Context(), "bash", "-c", "ulimit "+c.limit+` && exec "$@"`, "bash",
			filepath.Join(bin, "hipmatrix"), "try", fits, overflows, "--format", "json", "--store", t.TempDir(),
			"--executor", "local", "--rocm", oneCell.ROCm[0], "--gpu", oneCell.GPUs[0])
		printed, _ := command.Output() // the rows tell
		var o outcome
		must(t, json.Unmarshal(printed, &o.results))
		expect(t, o.of(t, "try/fits"), c.fits, "")
		expect(t, o.of(t, "try/overflows"), c.overflows, c.reason)
		if limits := o.results[0].Limits; !slices.Contains(limits, c.recorded) {
			t.Errorf("under ulimit %s the limits are recorded as %v", c.limit, limits)
		}
	}
}

func TestAProgramThatNoReleaseParsesIsRefused(t *testing.T) {
	t.Parallel()
	ready(t)
	store := results.Store{Dir: filepath.Join(t.TempDir(), "store")}
	p := Params{Selection: Selection{ROCm: []string{"5.7", "6.4"}, GPUs: oneCell.GPUs}, Executor: Local, Store: store}
	p.Reproducers = []Reproducer{inC(t, "sound", ""), inC(t, "typo", "int n return n;")}
	report, err := Run(t.Context(), p)
	if report != nil || err == nil || !strings.Contains(err.Error(), "typo.c:9:7: error: expected") {
		t.Errorf("the run gave the report %v and the error %v", report, err)
	}
	if headers, _ := store.Headers(); len(headers) > 0 {
		t.Errorf("the store has %v", headers)
	}

	// What only the newer release cannot parse is that release's result.
	p.Reproducers = []Reproducer{{Path: write(t, filepath.Join(t.TempDir(), "old.c"),
		"#include <hip/hip_version.h>\n#if HIP_VERSION_MAJOR > 5\nint n return n;\n#endif\nint main(void) {}\n")}}
	got := measured(t, p).summaries()
	if got["5.7.1 virtual:gfx90a try/old"] != "pass" || got["6.4.3 virtual:gfx90a try/old"] != "missing" {
		t.Errorf("got %v", got)
	}
}
