//go:build linux

package harness

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

// firstCore returns a core that this process may use, as taskset takes it.
func firstCore(t *testing.T) string {
	var allowed unix.CPUSet
	must(t, unix.SchedGetaffinity(0, &allowed))
	core := 0
	for !allowed.IsSet(core) {
		core++
	}
	return strconv.Itoa(core)
}

// It is not parallel, because it takes a core.
func TestWaitsGetTheSameVerdictOnOneBusyCore(t *testing.T) {
	testrig.Slow(t)
	bin, core := ready(t), firstCore(t)
	const deadline = 2 * time.Second
	const start = `#include <hip/hip_runtime_api.h>
#include <unistd.h>
static void nothing(void *unused) {}
static void block(void *unused) { for (;;) pause(); }
int main(void) {
  hipStream_t stream;
  if (hipStreamCreate(&stream)) return 9;
`
	args := []string{
		"-c", core, filepath.Join(bin, "hipmatrix"), "try", "--timeout", deadline.String(), "--format", "json",
		"--store", t.TempDir(), "--executor", "local", "--rocm", "6.4", "--gpu", oneCell.GPUs[0],
	}
	for name, body := range map[string]string{
		"works": "for (int i = 0; i < 50; i++) if (hipLaunchHostFunc(stream, nothing, 0) || hipStreamSynchronize(stream)) return 1;",
		"hangs": "hipLaunchHostFunc(stream, block, 0); hipStreamSynchronize(stream);",
		// The parent of a vfork waits uninterruptibly, as a thread does in the driver.
		"stuck": "if (!vfork()) block(0);",
	} {
		args = append(args, write(t, filepath.Join(t.TempDir(), name+".c"), start+body+"\n}\n"))
	}
	for range 2 {
		load := exec.CommandContext(t.Context(), "taskset", "-c", core, "sh", "-c", "while :; do :; done")
		load.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		must(t, load.Start())
		t.Cleanup(func() { _ = load.Wait() })
	}
	printed, err := exec.CommandContext(t.Context(), "taskset", args...).Output()
	must(t, err)
	var o outcome
	must(t, json.Unmarshal(printed, &o.results))
	works := o.of(t, "try/works")
	expect(t, works, "pass", "")
	for _, id := range []string{"try/hangs", "try/stuck"} {
		// The program that works shows how long starting takes here. A starved clock would run 20 times too slowly.
		got := o.of(t, id)
		waited := time.Duration(got.Millis-works.Millis) * time.Millisecond
		t.Logf("%s ended %s later than the program that works, which took %d ms", id, waited, works.Millis)
		if got.Outcome != results.Hang || waited > 4*deadline {
			t.Errorf("%s (%s) after %s, want a hang near its deadline of %s", got, got.Reason, waited, deadline)
		}
	}
}
