//go:build linux

package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

const gfx1151 = 110501

// onStrixHalo returns a run on a stand-in gfx1151. The driver refuses the queues of ROCm 6.4.3 there, and not of 7.2.4.
func onStrixHalo(t *testing.T, releases ...string) Params {
	t.Helper()
	older, _ := standInRelease(t, "path", testrig.Runtimes(t)[2], "gfx1151")
	newer, _ := standInRelease(t, "path", testrig.Runtimes(t)[3], "gfx1151")
	p := onStandIn(t, older+newer, gfx1151)
	p.ROCm, p.Cases = releases, []string{"memory/malloc"}
	return p
}

// keepLogging writes a line of the driver to the stand-in kernel log, again and again until the test ends.
func keepLogging(t *testing.T, p Params, line string) {
	t.Helper()
	log, err := os.OpenFile(filepath.Join(p.system.Root, "dev/kmsg"), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	go func() {
		defer log.Close()
		for t.Context().Err() == nil {
			fmt.Fprintf(log, "7,9,9,-;amdgpu: %s\n", line)
			time.Sleep(50 * time.Millisecond)
		}
	}()
}

func TestAReleaseThatCannotCreateAQueueIsAFinding(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	const refusal = "queue cwsr size 0xd5e000 not sufficient for node cwsr size 0x125e000"
	logs := func(line string) func(*testing.T, Params) {
		return func(t *testing.T, p Params) { keepLogging(t, p, line) }
	}
	closeLog := func(t *testing.T, p Params) { must(t, os.Remove(filepath.Join(p.system.Root, "dev/kmsg"))) }
	for name, test := range map[string]struct {
		arrange         func(*testing.T, Params)
		releases        []string
		outcome, reason string
	}{
		"the kernel says so":      {logs(refusal), []string{"6.4"}, "unsupported", refusal},
		"the kernel is silent":    {func(*testing.T, Params) {}, []string{"6.4"}, "unsupported", "logged no fault"},
		"a newer release works":   {closeLog, []string{"6.4", "7.2"}, "unsupported", "ROCm 7.2.4 can on the same GPU"},
		"nothing clears the GPU":  {closeLog, []string{"6.4"}, "error", "a newer release in the same run"},
		"the kernel blames a GPU": {logs("MES failed to respond to msg=ADD_QUEUE"), []string{"6.4"}, "error", "MES failed"},
	} {
		t.Run(name, func(t *testing.T) {
			p := onStrixHalo(t, test.releases...)
			test.arrange(t, p)
			o := measured(t, p)
			expect(t, o.results[0], test.outcome, test.reason)
			if complete := o.err == nil; complete != (test.outcome == "unsupported") {
				t.Errorf("the run ended with %v\n%s", o.err, o.log)
			}
		})
	}
}

func TestTheVirtualDriverRefusesTheSameQueues(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	o := measured(t, Params{Selection: Selection{
		ROCm: []string{"6.4", "7.2"}, GPUs: []string{"virtual:gfx1151"}, Cases: []string{"memory/malloc"},
	}})
	expect(t, o.results[0], "unsupported", "save area")
	expect(t, o.results[1], "pass", "")
	if o.err != nil || !o.results[0].Provisional {
		t.Errorf("the run ended with %v and %+v, want a provisional finding", o.err, o.results[0])
	}
}

// The recipe runs as docs/hardware.md has it, where /sys and /dev are a stand-in's, and AMD's image is a
// path. One of its two cells fails. Only the number of cases is cut down, to save time.
func TestTheHardwareRecipeGivesAnArchiveEvenIfACellFails(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	if os.Getuid() != 0 {
		testrig.Lacking(t, "root, to mount a stand-in /sys")
	}
	page, err := os.ReadFile(filepath.Join(testrig.Repository(), "docs/hardware.md"))
	must(t, err)
	_, recipe, _ := strings.Cut(string(page), "```sh\n")
	recipe, _, _ = strings.Cut(recipe, "```")

	working, _ := standInRelease(t, "working", testrig.Runtimes(t)[3], "gfx90a")
	broken := fmt.Sprintf("[[rocm]]\nrelease = '7.2.4'\nbuild = 'broken'\npath = %q\n", t.TempDir())
	const inSet = "sets = ['nightly']\n"
	dir := filepath.Dir(configured(t, working+inSet+broken+inSet))
	const enter = `
		for node in null zero urandom; do touch "$1/dev/$node" && mount --bind /dev/$node "$1/dev/$node" || exit; done
		mount --rbind "$1/dev" /dev && mount --bind "$1/sys/class" /sys/class || exit
		hipmatrix() { if [ "$1" = run ]; then set -- "$@" --case memory/malloc; fi; command hipmatrix "$@"; }
	`
	ready(t)
	session := exec.CommandContext(t.Context(), testrig.Need(t, "unshare"), "--mount",
		"sh", "-c", enter+recipe, "sh", standInMachine(t, gfx90a).Root)
	session.Dir = dir
	output, err := session.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	received := results.Store{Dir: t.TempDir()}
	_, err = received.Merge(filepath.Join(dir, "hipmatrix-results.tar.gz"))
	must(t, err)
	matrix, err := received.Load()
	if err != nil || len(matrix.Results) != 2 || matrix.Results[1].Device != results.Physical {
		t.Fatalf("the archive holds %+v (%v), want two results of a physical GPU\n%s", matrix, err, output)
	}
	expect(t, matrix.Results[0], "error", "has no lib/libamdhip64.so")
	expect(t, matrix.Results[1], "pass", "")
}
