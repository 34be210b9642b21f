//go:build linux

package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// These tests take the path of a physical GPU through the harness. The GPU is a
// stand-in: a sysfs tree, and a real HIP runtime whose loader slips the virtual GPU under it.

const gfx90a, gfx1030 = 90010, 100300

// standInMachine returns a machine with amdgpu-dkms 6.4 and a GPU for each gfx_target_version.
func standInMachine(t *testing.T, targets ...int) host.System {
	t.Helper()
	root := t.TempDir()
	files := map[string]string{
		"sys/class/kfd/kfd/topology/nodes/0/properties": "cpu_cores_count 8\nsimd_count 0\n",
		"sys/module/amdgpu/version":                     "6.12.12\n",
		"var/lib/dpkg/status":                           "Package: amdgpu-dkms\nStatus: install ok installed\nVersion: 1:6.12.12.60401-2164967.24.04\n",
		"proc/sys/kernel/osrelease":                     "6.8.0-45-generic\n",
		"proc/sys/kernel/random/boot_id":                "first\n",
		"dev/kfd":                                       "",
		"dev/kmsg":                                      "3,1,1,-;amdgpu 0000:01:00.0: an old message\n",
	}
	for i, target := range targets {
		node := fmt.Sprintf("sys/class/kfd/kfd/topology/nodes/%d/", i+1)
		files[node+"properties"] = fmt.Sprintf("simd_count 8\ngfx_target_version %d\nvendor_id 4098\ndevice_id 1\nlocation_id %d\ndrm_render_minor %d\n", target, (i+1)<<8, 128+i)
		files[node+"gpu_id"] = fmt.Sprint(1000 + i)
		files[fmt.Sprint("dev/dri/renderD", 128+i)] = ""
	}
	for name, text := range files {
		write(t, filepath.Join(root, name), text)
	}
	return host.System{Root: root}
}

func virtualDriver(t *testing.T) string {
	t.Helper()
	library, err := virtualgpu.Library(t.Context(), testrig.Cache(t))
	must(t, err)
	return library
}

// standInLoader returns a copy of a release's loader that preloads the virtual GPU, since the harness
// preloads nothing for a physical one. The copy reads another list in place of /etc/ld.so.preload.
func standInLoader(t *testing.T, release testrig.Runtime, arch string) (loader, preloadList string) {
	t.Helper()
	dir := t.TempDir()
	// Where the harness chooses among GPUs, ROCr has to find as many as any stand-in machine has.
	write(t, filepath.Join(dir, "several.c"), `#include <stdlib.h>
		__attribute__((constructor)) static void several(void) {
			if (getenv("ROCR_VISIBLE_DEVICES")) setenv("HIPMATRIX_VGPU_DEVICES", "3", 1);
			setenv("HIPMATRIX_VGPU_ARCH", "`+arch+`", 1);
		}`)
	shell(t, dir, "cc -shared -fPIC several.c -o several.so")

	const systemList = "/etc/ld.so.preload"
	list, err := os.CreateTemp("/tmp", "hm") // Its path must be no longer than the one that it replaces.
	must(t, err)
	must(t, list.Close())
	t.Cleanup(func() { _ = os.Remove(list.Name()) })
	write(t, list.Name(), virtualDriver(t)+" "+filepath.Join(dir, "several.so"))
	original, err := os.ReadFile(release.Loader())
	must(t, err)
	padded := list.Name() + strings.Repeat("\x00", len(systemList)-len(list.Name()))
	loader = filepath.Join(dir, filepath.Base(release.Loader()))
	must(t, os.WriteFile(loader, []byte(strings.ReplaceAll(string(original), systemList, padded)), 0o755))
	return loader, list.Name()
}

// standInRuntime returns a [[rocm]] for a path to HIP 5.7.1, and a file without which it has no GPU.
func standInRuntime(t *testing.T, build string) (entry, gpuFile string) {
	t.Helper()
	return standInRelease(t, build, testrig.Runtimes(t)[1], "gfx90a")
}

// standInRelease is standInRuntime for any release, on a GPU of any arch.
func standInRelease(t *testing.T, build string, release testrig.Runtime, arch string) (entry, gpuFile string) {
	t.Helper()
	prefix := filepath.Join(t.TempDir(), "ROCm à la carte")
	loader, preloadList := standInLoader(t, release, arch)
	shell(t, "", `mkdir -p "$1/lib" && ln -s "$2"/* "$1/lib/" && ln -s "$3" "$1/include" && ln -sf "$4" "$1/lib/"`,
		prefix, release.Libraries(), release.Include(), loader)
	return fmt.Sprintf("[[rocm]]\nrelease = %q\nbuild = %q\npath = %q\n", release.Release, build, prefix), preloadList
}

func onStandIn(t *testing.T, config string, targets ...int) Params {
	t.Helper()
	return Params{Selection: Selection{Config: configured(t, config)}, system: standInMachine(t, targets...), Store: results.Store{Dir: t.TempDir()}}
}

func TestPhysicalGPUsTakeThePlaceOfVirtualOnes(t *testing.T) {
	t.Parallel()
	runtime, _ := standInRuntime(t, "path")
	p := onStandIn(t, runtime, gfx90a, gfx90a, gfx1030)
	p.Cases = []string{"memory/malloc"}
	o := measured(t, p)
	if len(o.results) != 2 {
		t.Fatalf("results: %v, want one for each arch", o.results)
	}
	want := results.Cell{ROCm: "5.7.1", Build: "path", GPU: "gfx90a", Arch: "gfx90a", Device: results.Physical, Driver: "amdgpu-dkms 6.12.12", Runtime: results.HIP}
	if got := o.results[0]; got.Cell != want || got.Outcome != results.Pass || got.Kernel != "6.8.0-45-generic" || !strings.Contains(got.OutsideSupport, "6.1 to 7.2") {
		t.Errorf("got %+v, want a pass in %+v, outside the driver's window", got, want)
	}
	expect(t, o.results[1], "error", "reports gfx90a for /dev/dri/renderD130, which should be gfx1030")

	must(t, os.Remove(filepath.Join(p.system.Root, "sys/module/amdgpu/version")))
	p.GPUs = []string{"GFX90A:xnack-"}
	measured(t, p)
	matrix, err := p.Store.Load()
	must(t, err)
	if len(matrix.Results) != 3 || matrix.Results[1].Driver != "in-tree 6.8.0-45-generic" {
		t.Errorf("after a run on another driver the store has %v, want both drivers' results", matrix.Results)
	}
}

func TestVariantsAreExplicitAndAGPUIsChosen(t *testing.T) {
	runtime, _ := standInRuntime(t, "path")
	t.Setenv("HSA_XNACK", "0")
	t.Setenv("ROCR_VISIBLE_DEVICES", "1")
	p := onStandIn(t, runtime+"[[variant]]\nname = 'xnack'\nenv = { HSA_XNACK = 1 }\n", gfx1030, gfx90a)
	p.Reproducers = []Reproducer{inC(t, "env", `printf("%s %s", getenv("HSA_XNACK"), getenv("ROCR_VISIBLE_DEVICES"));`)}
	o := measured(t, p)
	if len(o.results) != 2 || o.results[0].Output != "(null) 1" || o.results[1].Output != "1 1" || o.results[1].Variant != "xnack" {
		t.Errorf("got %+v, want the granted GPU alone, without and with the variant\n%s", o.results, o.log)
	}
}

func TestIdenticalGPUsShareTheWork(t *testing.T) {
	t.Parallel()
	first, _ := standInRuntime(t, "one")
	second, _ := standInRuntime(t, "two")
	p := onStandIn(t, first+second, gfx90a, gfx90a)
	p.Reproducers = []Reproducer{inC(t, "which", `puts(getenv("ROCR_VISIBLE_DEVICES"));`)}
	if o := measured(t, p); len(o.results) != 2 || o.results[0].GPU != o.results[1].GPU || o.results[0].Output == o.results[1].Output {
		t.Errorf("got %+v, want one column whose two cells ran on different GPUs", o.results)
	}
}

func TestAWedgedGPUGivesErrorsAndNeverFailures(t *testing.T) {
	t.Parallel()
	runtime, gpuFile := standInRuntime(t, "path")
	p := onStandIn(t, runtime, gfx90a)
	logged := fmt.Sprintf(`dprintf(open(%q, O_WRONLY | O_APPEND), "3,2,2,-;amdgpu 0000:01:00.0: ring gfx timeout\n3,3,3,-;amdgpu 0000:09:00.0: another GPU\n3,4,4,-;eth0: up\n");`,
		filepath.Join(p.system.Root, "dev/kmsg"))
	p.Reproducers = []Reproducer{
		inC(t, "1-crashes", logged+"abort();"),
		inC(t, "2-passes", ""),
		inC(t, "3-wedges", fmt.Sprintf("unlink(%q); return 1;", gpuFile)),
		inC(t, "4-would-fail", "return 1;"),
	}
	o := measured(t, p)
	expect(t, o.of(t, "try/1-crashes"), "crash", "SIGABRT")
	expect(t, o.of(t, "try/2-passes"), "pass", "")
	expect(t, o.of(t, "try/3-wedges"), "error", "failed its health check")
	expect(t, o.of(t, "try/4-would-fail"), "error", "failed its health check after try/3-wedges")
	if got := o.of(t, "try/1-crashes").KernelLog; len(got) != 1 || !strings.HasSuffix(got[0], "ring gfx timeout") {
		t.Errorf("kernel log %q, want this GPU's new line alone", got)
	}
}

// A frozen process outlives SIGKILL, as one inside a wedged driver does.
func TestAProcessThatWillNotDieEndsTheCell(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	group, err := os.MkdirTemp("/sys/fs/cgroup/freezer", "hipmatrix-test-")
	if err != nil {
		t.Skip("only root with a version 1 freezer cgroup can make a process that outlives SIGKILL")
	}
	write(t, filepath.Join(group, "freezer.state"), "FROZEN")
	t.Cleanup(func() {
		write(t, filepath.Join(group, "freezer.state"), "THAWED")
		eventually(t, "the thawed process is gone", func() bool { return os.Remove(group) == nil })
	})
	runtime, _ := standInRuntime(t, "path")
	p := onStandIn(t, runtime, gfx90a)
	frozen := inC(t, "1-freezes", fmt.Sprintf(`dprintf(open(%q, O_WRONLY), "0"); pause();`, filepath.Join(group, "cgroup.procs")))
	frozen.Timeout = 100 * time.Millisecond
	p.Reproducers = []Reproducer{frozen, inC(t, "2-would-fail", "return 1;")}
	o := measured(t, p)
	expect(t, o.of(t, "try/1-freezes"), "error", "could not be confirmed")
	expect(t, o.of(t, "try/2-would-fail"), "error", "will not die")
}

func TestOneCaseAtATimeUsesAGPU(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	first, _ := standInRuntime(t, "one")
	second, _ := standInRuntime(t, "two")
	p := onStandIn(t, first+second, gfx90a)
	p.Reproducers = []Reproducer{inC(t, "alone", fmt.Sprintf(`if (open(%q, O_CREAT | O_EXCL, 0600) < 0) return 1; usleep(500000); unlink(%[1]q);`, filepath.Join(t.TempDir(), "busy")))}
	p.Executor = Local
	ready(t)
	var runs sync.WaitGroup
	for range 2 {
		runs.Go(func() {
			report, err := Run(t.Context(), p)
			if err != nil || len(report.Matrix.Results) != 2 || report.Matrix.Results[0].Outcome != results.Pass || report.Matrix.Results[1].Outcome != results.Pass {
				t.Errorf("Run = %+v, %v; want two passes", report, err)
			}
		})
	}
	runs.Wait()
}

func TestASharedGPUIsNotExhaustedUnasked(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	runtime, _ := standInRuntime(t, "path")
	p := onStandIn(t, runtime, gfx90a)
	p.Cases = []string{"async/exhaustion-status"}
	neighbour := write(t, filepath.Join(p.system.Root, "sys/class/kfd/kfd/proc/4242/vram_1000"), "1048576\n")
	expect(t, measured(t, p).results[0], "skip", "process 4242 is computing on it")
	p.AllowExhaustion = true
	expect(t, measured(t, p).results[0], "pass", "")

	p.AllowExhaustion = false
	must(t, os.Remove(neighbour))
	shell(t, p.system.Root, "echo cpu_cores_count 8 >>sys/class/kfd/kfd/topology/nodes/1/properties")
	expect(t, measured(t, p).results[0], "skip", "the host's own")
}

func TestAGPUThatDoesNotOpenIsAnErrorAndNotUnsupported(t *testing.T) {
	t.Parallel()
	p := onStandIn(t, "", gfx90a)
	p.ROCm, p.Cases = []string{"5.7"}, []string{"memory/malloc"}
	must(t, os.Remove(filepath.Join(p.system.Root, "dev/kfd")))
	expect(t, measured(t, p).results[0], "error", "the GPU does not open")
}

func TestACaseThatTookTheMachineDownIsNotStartedAgain(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	for boot, want := range map[string]results.Outcome{"first": results.Pass, "second": results.Error} {
		runtime, _ := standInRuntime(t, "path")
		p := onStandIn(t, runtime, gfx90a)
		p.Reproducers = []Reproducer{inC(t, "a", ""), inC(t, "b", ""), inC(t, "c", "")}
		measured(t, p)
		// The journal as a power cut during b leaves it.
		shell(t, p.Store.Dir, `sed -i '/"launch".*try\/b/q' journals/*.jsonl && printf '{"result":{"ce' >>$(ls journals/*.jsonl)`)
		write(t, filepath.Join(p.system.Root, "proc/sys/kernel/random/boot_id"), boot)
		p.Resume = true
		for range 2 {
			o := measured(t, p)
			if got := o.of(t, "try/b"); got.Outcome != want || o.of(t, "try/a").Outcome != results.Pass || o.of(t, "try/c").Outcome != results.Pass {
				t.Errorf("resumed in the %s boot: %v (%s), want %s for b and passes beside it", boot, o.results, got.Reason, want)
			}
		}
	}
}
