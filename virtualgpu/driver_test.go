//go:build linux

package virtualgpu

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

// driverProgram is the scenarios of testdata/driver, linked to one build of the library.
type driverProgram struct{ path, library string }

func buildDriverProgram(t *testing.T, library string, flags ...string) driverProgram {
	t.Helper()
	return driverProgram{scenarioProgram(t, "driver", slices.Concat(flags, []string{"-Wl,--no-as-needed", library})...), library}
}

func (p driverProgram) command(t *testing.T, scenarios string) *exec.Cmd {
	command := exec.CommandContext(deadline(t), p.path, strings.Fields(scenarios)...)
	command.Env = []string{"LD_LIBRARY_PATH=" + filepath.Dir(p.library)}
	return command
}

type driverTest struct {
	scenarios string
	spec      Spec // The zero value is the library's default.
	env       []string
	want      ending
	stderr    string
}

func (p driverProgram) runAll(t *testing.T, tests []driverTest, env ...string) {
	for _, test := range tests {
		t.Run(test.scenarios, func(t *testing.T) {
			command := p.command(t, test.scenarios)
			command.Env = slices.Concat(command.Env, env, test.env)
			got, stderr := finish(t, command, test.spec)
			expect(t, test.want, got, stderr)
			if !strings.Contains(stderr, test.stderr) {
				t.Errorf("standard error lacks %q:\n%s", test.stderr, stderr)
			}
		})
	}
}

func faulted(output string) ending { return ending{Output: output, Notes: provisional(raisedFault)} }

func noted(texts ...string) ending { return ending{Notes: provisional(texts...)} }

func failure(text string) ending {
	return ending{Status: modelError, Notes: []string{"error: the virtual GPU " + text}}
}

// soundTests involve no invalid access by the host, so they hold under sanitizers too.
var soundTests = []driverTest{
	{scenarios: "open list_files", spec: Spec{Devices: 2}, want: ending{Output: "renderD128 renderD129 0 1 2"}},
	{scenarios: "memory_arguments"},
	{scenarios: "buffer_lifetime", want: noted(countedFreed)},
	{
		scenarios: "svm_attributes",
		want:      noted(answeredQuery, "the virtual GPU refused to manage memory that is not the program's own"),
	},
	{scenarios: "peer_mapping", spec: Spec{Devices: 2}, want: ending{Output: "peer mapped"}},
	{scenarios: "peer_mapping", spec: Spec{Devices: 2, Profiles: []string{"small-bar"}}, want: ending{Output: "peer refused"}},
	{
		scenarios: "share_with_child",
		want:      noted("the virtual GPU's driver refused a forked process the use of its parent's GPU"),
	},
	{scenarios: "events"},
	{scenarios: "stale_waits_sleep"},
	{scenarios: "barriers barrier_remembers doorbell_goes_back paused_queue"},
	{scenarios: "threads"},
	{scenarios: "striding_kernels short_grids batch", env: []string{"HIPMATRIX_VGPU_BUILTINS=native"}},
	{scenarios: "queue_arguments", spec: Spec{Arch: "gfx1151"}, want: noted(
		"the driver refused a queue, because its ring or a pointer is not a buffer of its own",
		"the driver refused a queue, because its save area has 19185663 bytes with a control stack of 16384, "+
			"and Linux 6.12 wants 19185664 with 16384 on gfx1151")},

	{scenarios: "open unknown_kfd_ioctl", want: skip("does not model the KFD ioctl 0x1f")},
	{scenarios: "open unknown_drm_ioctl", want: skip("does not model the DRM ioctl 0x44")},
	{scenarios: "unknown_aql_packet", want: skip("does not model the AQL packet of type 4")},
	{scenarios: "unknown_sdma_packet", want: skip("does not model the SDMA packet 0x102")},

	{scenarios: "copy_from_pageable", want: faulted("source absent")},
	{scenarios: "open copy_pageable_with_xnack", spec: gfx90a("pageable")},
	{scenarios: "copy_to_unmapped", want: faulted("target absent")},
	{scenarios: "copy_to_read_only", want: faulted("target read-only")},
	{scenarios: "copy_by_stranger", spec: Spec{Devices: 2}, want: faulted("source absent")},
	{scenarios: "copy_overlapping", want: noted("the source and destination of a copy overlap")},
}

func TestDriver(t *testing.T) {
	t.Parallel()
	program := buildDriverProgram(t, shippedLibrary(t))
	program.runAll(t, soundTests)
	program.runAll(t, []driverTest{
		{scenarios: "unwritten_memory_is_free"},
		{scenarios: "copy_to_protected", want: faulted("target absent")},
		{scenarios: "crash_in_device_work", want: failure("crashed while doing device work")},
		{scenarios: "open crash_in_driver", want: failure("crashed inside a call of its driver")},
		{scenarios: "own_handler open crash_in_driver", want: failure("crashed inside a call of its driver")},
		{scenarios: "open crash_in_program", want: ending{Status: segfaulted}},
		{scenarios: "open raise_segv", want: ending{Status: segfaulted}},
		{scenarios: "own_handler open crash_in_program", want: ending{Status: "exit 42"}},
		{scenarios: "open small_file_limit", want: failure("keeps its memory in a sparse file, " +
			"which has outgrown the limit on a file's size: check ulimit -f")},
	})

	const notTold = "hipmatrix: skip: the"
	program.runAll(t, []driverTest{
		{scenarios: "open unknown_kfd_ioctl", env: []string{"HIPMATRIX_EVENT_FD="}, want: ending{Status: skipped}, stderr: notTold},
		{scenarios: "open unknown_kfd_ioctl", env: []string{"HIPMATRIX_EVENT_FD=99"}, want: ending{Status: skipped}, stderr: notTold},
	})

	settings := []driverTest{{scenarios: "open", spec: gfx90a(append(FaultProfiles(), DeviceProfiles()...)...)}}
	for text, spec := range map[string]Spec{
		"cannot use HIPMATRIX_VGPU_ARCH=sm_90: give an arch such as gfx90a":              {Arch: "sm_90"},
		`has no profile 'a"b\c?' (from HIPMATRIX_VGPU_PROFILES)`:                         gfx90a("a\"b\\c\n"),
		"cannot use HIPMATRIX_VGPU_DEVICES=17: give a whole number from 1 to 16":         {Devices: MaxDevices + 1},
		"cannot use HIPMATRIX_VGPU_MEMORY_MIB=-1: give a whole number from 1 to 1048576": {MemoryMiB: -1},
		"cannot use HIPMATRIX_VGPU_KFD=1.10: give a version from 1.11 to 1.18":           {KFDMinor: oldestKFD - 1},
		"cannot use HIPMATRIX_VGPU_KFD=1.19: give a version from 1.11 to 1.18":           {KFDMinor: newestKFD + 1},
	} {
		settings = append(settings, driverTest{scenarios: "open", spec: spec, want: failure(text)})
	}
	program.runAll(t, settings)

	// The versions are from the list at the top of Linux's kfd_ioctl.h.
	gains := map[int]string{12: " dma-buf", 13: " debugger dies", 14: " ages", 17: " engines"}
	features := ""
	for minor := oldestKFD; minor <= newestKFD; minor++ {
		features += gains[minor]
		want := ending{Output: fmt.Sprintf("1.%d:%s", minor, features)}
		program.runAll(t, []driverTest{{scenarios: "describe_interface", spec: Spec{KFDMinor: minor}, want: want}})
	}
}

// runAfterMounting runs scenarios in a mount namespace of their own, after a script whose $0 is argument.
func runAfterMounting(t *testing.T, script, argument, scenarios string, spec Spec) (ending, string) {
	t.Helper()
	unshare := testrig.Need(t, "unshare")
	if exec.CommandContext(t.Context(), unshare, "-rm", "true").Run() != nil {
		testrig.Lacking(t, "user namespaces")
	}
	command := buildDriverProgram(t, shippedLibrary(t)).command(t, scenarios)
	command.Path = unshare
	command.Args = append([]string{unshare, "-rm", "/bin/sh", "-ec", script + `; exec "$@"`, argument}, command.Args...)
	command.Env = append(command.Env, "PATH="+os.Getenv("PATH"), "LD_PRELOAD=")
	return finish(t, command, spec)
}

func TestFullHostIsAnErrorAndNotAKill(t *testing.T) {
	t.Parallel()
	meminfo := filepath.Join(t.TempDir(), "meminfo")
	if err := os.WriteFile(meminfo, []byte("MemTotal: 9000 kB\nMemAvailable:    1000 kB\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	got, stderr := runAfterMounting(t, `mount --bind "$0" /proc/meminfo`, meminfo, "open write_much", gfx90a())
	expect(t, failure("has no host memory left for the data that the program writes to it"), got, stderr)
}

// The host has three GPUs, made of plain files.
func TestTheHostsOwnGPUsStayHidden(t *testing.T) {
	t.Parallel()
	const script = `mount -t tmpfs none /dev; mount -t tmpfs none /sys; mkdir -p /dev/dri "$0/1" "$0/3"
		touch /dev/kfd /dev/dri/card0 /dev/dri/renderD128 /dev/dri/renderD129 /dev/dri/renderD130
		echo vendor_id 1 >"$0/1/properties"; echo vendor_id 1 >"$0/3/properties"`
	got, stderr := runAfterMounting(t, script, "/sys/class/kfd/kfd/topology/nodes", "open list_files", Spec{Devices: 2})
	expect(t, ending{Output: "renderD128 renderD129 0 1 2"}, got, stderr)
}

// sanitized builds the library and the scenarios with sanitizers. Their runtime has to load first, so the library is
// linked and not preloaded.
func sanitized(t *testing.T, sanitizers string) driverProgram {
	t.Helper()
	testrig.Slow(t)
	flags := []string{"-g", "-O1", "-fsanitize=" + sanitizers, "-fno-sanitize-recover=all"}
	return buildDriverProgram(t, libraryWith(t, flags...), flags...)
}

func TestAddressAndUndefinedBehaviourSanitizers(t *testing.T) {
	t.Parallel()
	program := sanitized(t, "address,undefined")
	program.runAll(t, soundTests, "LD_PRELOAD=", "ASAN_OPTIONS=detect_leaks=0")

	// HIP itself is not under test: it leaks, and mixes new with free.
	const options = "ASAN_OPTIONS=detect_leaks=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0"
	asan, err := exec.CommandContext(t.Context(), "cc", "-print-file-name=libasan.so").Output()
	if err != nil {
		t.Fatal(err)
	}
	preload := "LD_PRELOAD=" + strings.TrimSpace(string(asan)) + " " + FileName
	runtimes := testrig.Runtimes(t)
	for _, release := range []testrig.Runtime{runtimes[0], runtimes[len(runtimes)-1]} {
		t.Run(release.Release, func(t *testing.T) {
			hip := buildHIPProgram(t, release, program.library)
			got, stderr := hip.run(t, gfx90a(), "random_operations events stream_values graphs", options, preload)
			expect(t, ending{}, got, stderr)
		})
	}
}

func TestThreadSanitizer(t *testing.T) {
	t.Parallel()
	const options = "TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=0:report_thread_leaks=0"
	sanitized(t, "thread").runAll(t, soundTests, "LD_PRELOAD=", options)
}
