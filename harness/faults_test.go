//go:build linux

package harness

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

// faultyRig is a machine of the test's own: a copy of the cache, and small disks for scratch files and stores.
type faultyRig struct {
	t                   *testing.T
	random              *rand.Rand
	config              string
	cache, root         string
	scratch, storesDisk string
	// run is the command that a fault strikes, and store is where it writes.
	run   *exec.Cmd
	log   bytes.Buffer
	store results.Store
}

// A fault breaks the rig under a running command, and returns the function that mends it once that has ended.
var rigFaults = []struct {
	name   string
	strike func(r *faultyRig) (mend func())
}{
	{"full scratch folder", func(r *faultyRig) func() { return r.fill(r.scratch) }},
	{"full store", func(r *faultyRig) func() { return r.fill(r.storesDisk) }},
	{"emptied scratch folder", (*faultyRig).emptyScratch},
	{"lost library", func(r *faultyRig) func() {
		return r.lose("usr/lib/*/libamd_comgr.so.*.*", "usr/lib/*/libhiprtc.so.*.*", "usr/lib/*/libhiprtc-builtins.so.*.*")
	}},
	{"lost header", func(r *faultyRig) func() {
		return r.lose("usr/include/hip/hiprtc.h", "usr/include/hip/amd_detail/host_defines.h")
	}},
	{"lost virtual GPU", func(r *faultyRig) func() { return r.lose("../../../virtualgpu/*/*.so*") }},
	{"killed child", (*faultyRig).killChild},
	{"killed harness", (*faultyRig).killHarness},
	{"skewed clock", (*faultyRig).skewClock},
}

// `scripts/conformance` sets HIPMATRIX_TEST_FAULT_ROUNDS for the long version.
func TestFaultsOfTheRigGiveTheCleanVerdictOrAnError(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	rounds, err := strconv.Atoi(os.Getenv("HIPMATRIX_TEST_FAULT_ROUNDS"))
	if err != nil {
		rounds = 1
	}
	r := newFaultyRig(t)
	r.store.Dir = t.TempDir()
	started := time.Now()
	r.start()
	if status := r.wait(); status != 0 {
		t.Fatalf("the clean run ended with %d:\n%s", status, &r.log)
	}
	length, clean := time.Since(started), r.verdicts()

	for round := range rounds {
		for i, fault := range rigFaults {
			name := fmt.Sprintf("round %d, %s", round, fault.name)
			r.store.Dir = filepath.Join(r.storesDisk, fmt.Sprint(round, "-", i))
			r.start()
			time.Sleep(time.Duration(r.random.Float64() * 0.7 * float64(length)))
			mend := fault.strike(r)
			status := r.wait()
			mend()
			t.Logf("%s: status %d, %d errors", name, status, r.expect(name, clean, status))

			r.start("--resume")
			if status := r.wait(); status != 0 {
				t.Fatalf("%s: the mended rig ended with %d:\n%s", name, status, &r.log)
			}
			r.expect(name+", resumed", clean, 0)
			must(t, os.RemoveAll(r.store.Dir))
		}
	}
}

func newFaultyRig(t *testing.T) *faultyRig {
	ready(t)
	r := &faultyRig{t: t, random: rand.New(rand.NewPCG(1, 4)), cache: t.TempDir()}
	r.scratch, r.storesDisk = smallDisk(t, "256m"), smallDisk(t, "4m")
	entry := filepath.Dir(testrig.Runtimes(t)[2].Dir)
	r.root = filepath.Join(r.cache, "debian", filepath.Base(entry), "root")
	shell(t, r.cache, `mkdir debian virtualgpu && cp -a "$1" debian/ && cp -a "$2" virtualgpu/`,
		entry, filepath.Dir(virtualDriver(t)))

	// A damaged entry cannot be rebuilt from this mirror, and so stays damaged until it is mended.
	mirror := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(mirror.Close)
	program := write(t, filepath.Join(t.TempDir(), "rtc.cpp"), `#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
int main() {
  int major, minor;
  hipStream_t stream;
  return hiprtcVersion(&major, &minor) != HIPRTC_SUCCESS || hipStreamCreate(&stream) != hipSuccess;
}
`)
	r.config = configured(t, fmt.Sprintf("mirror = %q\n[[case]]\nid = 'my/rtc'\nfile = %q\n", mirror.URL, program))
	return r
}

func smallDisk(t *testing.T, size string) string {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size); err != nil {
		testrig.Lacking(t, "root, to mount a small disk")
	}
	t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

func (r *faultyRig) start(args ...string) {
	args = append(args, "--config", r.config, "--store", r.store.Dir, "--executor", "local", "--jobs", "2",
		"--rocm", "6.4", "--gpu", "virtual:gfx90a",
		"--case", "async/free-null,fill/past-end,graph/upload,my/rtc,pool/destroy-default,stream/host-function")
	r.run = exec.CommandContext(r.t.Context(), filepath.Join(ready(r.t), "hipmatrix"), append([]string{"run"}, args...)...)
	r.run.Env = append(os.Environ(), "HIPMATRIX_CACHE="+r.cache, "TMPDIR="+r.scratch)
	r.log.Reset()
	r.run.Stderr, r.run.WaitDelay = &r.log, time.Minute
	must(r.t, r.run.Start())
}

func (r *faultyRig) wait() int {
	_ = r.run.Wait()
	return r.run.ProcessState.ExitCode()
}

// verdicts returns what the store says of each case.
func (r *faultyRig) verdicts() map[string]results.Finding {
	found := map[string]results.Finding{}
	matrix, err := r.store.Load()
	if errors.Is(err, results.ErrNoStore) {
		return found
	}
	must(r.t, err)
	for _, result := range matrix.Results {
		found[result.Case] = result.Finding
	}
	return found
}

// expect demands the clean verdict of every case, or else an error and a status that admits it. It counts the errors.
func (r *faultyRig) expect(name string, clean map[string]results.Finding, status int) (errorCount int) {
	found := r.verdicts()
	for id, want := range clean {
		got, measured := found[id]
		switch {
		case measured && got.SameAs(want):
		case measured && got.Outcome != results.Error:
			r.t.Errorf("%s: %s is %s (%s), and was %s\n%s\n%s",
				name, id, got.Summary(), got.Reason, want.Summary(), got.Output, &r.log)
		case status == 0:
			r.t.Errorf("%s: the run ended with 0, and has no verdict on %s (%s)\n%s", name, id, got.Reason, &r.log)
		case measured:
			errorCount++
		}
	}
	return errorCount
}

// fill keeps a disk full, whatever the run frees.
func (r *faultyRig) fill(disk string) func() {
	filler, err := os.Create(filepath.Join(disk, "filler"))
	must(r.t, err)
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for block := make([]byte, 1<<20); ; {
			if _, err := filler.Write(block); err == nil {
				continue
			}
			select {
			case <-stop:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
		must(r.t, errors.Join(filler.Close(), os.Remove(filler.Name())))
	}
}

// emptyScratch does what a cleaner of /tmp does.
func (r *faultyRig) emptyScratch() func() {
	entries, err := os.ReadDir(r.scratch)
	must(r.t, err)
	for _, entry := range entries {
		_ = os.RemoveAll(filepath.Join(r.scratch, entry.Name())) // The run may be adding files.
	}
	return func() {}
}

// lose takes one of the runtime's files away.
func (r *faultyRig) lose(globs ...string) func() {
	glob := globs[r.random.IntN(len(globs))]
	files, err := filepath.Glob(filepath.Join(r.root, glob))
	if err != nil || len(files) == 0 {
		r.t.Fatalf("the runtime has no %s (%v)", glob, err)
	}
	aside := filepath.Join(r.cache, "aside")
	must(r.t, os.Rename(files[0], aside))
	return func() { must(r.t, os.Rename(aside, files[0])) }
}

// killChild kills a supervisor, a compiler or a case, as the kernel does when memory runs out.
func (r *faultyRig) killChild() func() {
	if children := descendants(r.run.Process.Pid); len(children) > 0 {
		_ = syscall.Kill(children[r.random.IntN(len(children))], syscall.SIGKILL) // It may have ended.
	}
	return func() {}
}

func descendants(pid int) []int {
	var all []int
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		content, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(content)) {
			if child, err := strconv.Atoi(field); err == nil {
				all = append(append(all, child), descendants(child)...)
			}
		}
	}
	return all
}

func (r *faultyRig) killHarness() func() {
	_ = r.run.Process.Kill() // It may have ended.
	return func() {}
}

// skewClock ends the run as a power cut does, after which the machine finds that its clock was years off.
func (r *faultyRig) skewClock() func() {
	r.killChild() // This leaves errors, which must not outrank what the resumed run finds.
	time.Sleep(100 * time.Millisecond)
	r.killHarness()
	year := time.Now().UTC().Year()
	skewed := year + []int{-2, 2}[r.random.IntN(2)]
	return func() {
		journals, err := filepath.Glob(r.store.Path("*"))
		must(r.t, err)
		for _, journal := range journals {
			shell(r.t, "", `sed -i "s/\"$2-/\"$3-/g" "$1"`, journal, strconv.Itoa(year), strconv.Itoa(skewed))
		}
	}
}
