//go:build linux

package virtualgpu

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

const (
	raisedFault   = "the virtual GPU raised a memory access fault"
	refusedToLock = "the virtual GPU refused to lock memory that is not mapped"
)

// hsaProgram is the scenarios of testdata/hsa, linked to one build of the library.
type hsaProgram struct{ path, library string }

func buildHSAProgram(t *testing.T, library string, flags ...string) hsaProgram {
	t.Helper()
	return hsaProgram{scenarioProgram(t, "hsa", newest(t), append(flags, library)...), library}
}

func (p hsaProgram) command(t *testing.T, scenarios string) *exec.Cmd {
	command := exec.CommandContext(deadline(t), p.path, strings.Fields(scenarios)...)
	command.Env = []string{"LD_LIBRARY_PATH=" + filepath.Dir(p.library)}
	return command
}

type hsaTest struct {
	scenarios string
	spec      Spec // The zero value is the library's default.
	env       []string
	want      ending
	stderr    string
}

// runAll checks each test. Notes about virtual memory are beside the point here.
func (p hsaProgram) runAll(t *testing.T, tests []hsaTest, env ...string) {
	for _, test := range tests {
		t.Run(test.scenarios, func(t *testing.T) {
			command := p.command(t, test.scenarios)
			command.Env = append(append(command.Env, env...), test.env...)
			got, stderr := finish(t, command, test.spec)
			expect(t, test.want, got.withoutVMemNotes(), stderr)
			if !strings.Contains(stderr, test.stderr) {
				t.Errorf("standard error lacks %q:\n%s", test.stderr, stderr)
			}
		})
	}
}

var faulted = ending{Status: aborted, Notes: provisional(raisedFault)}

// soundTests involve no invalid access by the host, so they hold under sanitizers too.
var soundTests = []hsaTest{
	{scenarios: "lifetime"},
	{scenarios: "memory_arguments"},
	{scenarios: "lock_arguments", want: ending{Notes: provisional(refusedToLock)}},
	{scenarios: "copy_arguments"},
	{scenarios: "signal_and_queue_arguments"},
	{scenarios: "vmem_rules"},
	{scenarios: "svm_attributes", want: ending{Notes: []string{
		"provisional: the virtual GPU refused to manage memory that is not the program's own",
		"provisional: reached hsa_amd_svm_attributes_get",
	}}},
	{scenarios: "chains"},
	{scenarios: "chains", spec: gfx90a("poison", "small-bar")},
	{scenarios: "direct_write_releases_barrier"},
	{scenarios: "waits_block"},
	{scenarios: "striding_kernels short_grids batch"},
	{scenarios: "damaged_code_objects"},

	{scenarios: "unmodelled_call", want: skip("does not model hsa_amd_spm_acquire")},
	{scenarios: "open unknown_packet", want: skip("does not run packets of type 4")},
	{scenarios: "open unknown_signature", want: skip("does not run the kernel __amd_rocclr_copyBuffer with the arguments (ppl)")},
	{scenarios: "open damaged_metadata", want: skip("does not run the kernel __amd_rocclr_gwsInit with the arguments ()")},
	{scenarios: "open awkward_kernel_name", want: skip(`does not run the kernel a"b\c?d?`)},
	{
		scenarios: "open unknown_attribute_twice",
		want:      ending{Notes: provisional("the virtual GPU does not know the agent attribute 0xafff")},
	},
	{scenarios: "open", env: []string{"HSA_XNACK=1", "HSA_PATH=/opt"}, want: ending{Notes: provisional("the virtual GPU ignores HSA_XNACK")}},

	{scenarios: "open copy_from_pageable", want: faulted, stderr: "Memory access fault by GPU node-1"},
	{scenarios: "open copy_from_pageable", spec: gfx90a("pageable")},
	{scenarios: "open copy_to_freed", want: faulted},
	{scenarios: "open copy_by_stranger", spec: Spec{Devices: 2}, want: faulted, stderr: "node-2"},
	{scenarios: "open copy_to_read_only", want: faulted, stderr: "read-only"},
	{scenarios: "open copy_past_the_end", want: ending{Notes: provisional("device work ran past the end of an allocation")}},
	{scenarios: "open copy_overlapping", want: ending{Notes: provisional("the source and destination of a copy overlap")}},
}

func failure(text string) ending {
	return ending{Status: modelError, Notes: []string{"error: the virtual GPU " + text}}
}

func TestInterface(t *testing.T) {
	t.Parallel()
	program := buildHSAProgram(t, shippedLibrary(t))
	program.runAll(t, soundTests)
	program.runAll(t, []hsaTest{
		{scenarios: "open crash_in_device_work", want: failure("crashed while doing device work")},
		{scenarios: "open crash_in_library", want: failure("crashed inside an HSA call")},
		{scenarios: "own_handler open crash_in_library", want: failure("crashed inside an HSA call")},
		{scenarios: "open crash_in_program", want: ending{Status: segfaulted}},
		{scenarios: "open raise_segv", want: ending{Status: segfaulted}},
		{scenarios: "own_handler open crash_in_program", want: ending{Status: "exit 42"}},
		{scenarios: "open exit_during_callback", want: ending{Status: "exit 42"}},
		{scenarios: "open no_address_space", want: failure("was refused 2099196 KiB of address space by the host " +
			"(Cannot allocate memory): check ulimit -v, vm.overcommit_memory and vm.max_map_count")},

		{scenarios: "open", spec: Spec{Arch: "sm_90"}, want: failure("cannot use HIPMATRIX_VGPU_ARCH=sm_90: give an arch such as gfx90a")},
		{scenarios: "open", spec: gfx90a("slo"), want: failure("has no profile 'slo' (from HIPMATRIX_VGPU_PROFILES)")},
		{scenarios: "open", spec: gfx90a(append(FaultProfiles(), DeviceProfiles()...)...)},
		{scenarios: "open", spec: Spec{Devices: 17}, want: failure("cannot use HIPMATRIX_VGPU_DEVICES=17: give a whole number from 1 to 16")},
		{
			scenarios: "open", spec: Spec{MemoryMiB: -1},
			want: failure("cannot use HIPMATRIX_VGPU_MEMORY_MIB=-1: give a whole number from 1 to 1048576"),
		},

		{scenarios: "unmodelled_call", env: []string{"HIPMATRIX_EVENT_FD="}, want: ending{Status: skipped}, stderr: "hipmatrix: skip: the"},
		{scenarios: "unmodelled_call", env: []string{"HIPMATRIX_EVENT_FD=99"}, want: ending{Status: skipped}, stderr: "hipmatrix: skip: the"},
	})
}

// The process sees, in a mount namespace of its own, a host with next to no memory.
func TestFullHostIsAnErrorAndNotAKill(t *testing.T) {
	t.Parallel()
	unshare := testrig.Need(t, "unshare")
	if exec.CommandContext(t.Context(), unshare, "-rm", "true").Run() != nil {
		testrig.Lacking(t, "user namespaces")
	}
	meminfo := filepath.Join(t.TempDir(), "meminfo")
	if err := os.WriteFile(meminfo, []byte("MemTotal: 9000 kB\nMemAvailable:    1000 kB\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	command := buildHSAProgram(t, shippedLibrary(t)).command(t, "open write_much")
	command.Path = unshare
	command.Args = append([]string{unshare, "-rm", "/bin/sh", "-c", `mount --bind "$0" /proc/meminfo && exec "$@"`, meminfo}, command.Args...)
	command.Env = append(command.Env, "PATH="+os.Getenv("PATH"))
	got, stderr := finish(t, command, gfx90a())
	expect(t, failure("has no host memory left for the data that the program writes to it"), got, stderr)
}

// sanitized builds the library and the scenarios with sanitizers. Their runtime has to load first, so the library is
// found by its soname and not preloaded.
func sanitized(t *testing.T, sanitizers string) hsaProgram {
	t.Helper()
	flags := []string{"-O1", "-fsanitize=" + sanitizers, "-fno-sanitize-recover=all"}
	library := libraryWith(t, flags...)
	if err := os.Symlink(FileName, filepath.Join(filepath.Dir(library), "libhsa-runtime64.so.1")); err != nil {
		t.Fatal(err)
	}
	return buildHSAProgram(t, library, flags...)
}

func TestAddressAndUndefinedBehaviourSanitizers(t *testing.T) {
	t.Parallel()
	program := sanitized(t, "address,undefined")
	program.runAll(t, soundTests, "LD_PRELOAD=")

	// HIP itself is not under test: it leaks, and mixes new with free.
	const options = "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0"
	runtimes := testrig.Runtimes(t)
	for _, release := range []testrig.Runtime{runtimes[0], runtimes[len(runtimes)-1]} {
		t.Run(release.Release, func(t *testing.T) {
			hip := buildHIPProgram(t, release, program.library)
			got, stderr := hip.run(t, gfx90a(), "random_operations events stream_values graphs", options)
			expect(t, ending{}, got.withoutVMemNotes(), stderr)
		})
	}
}

func TestThreadSanitizer(t *testing.T) {
	t.Parallel()
	sanitized(t, "thread").runAll(t, soundTests, "LD_PRELOAD=", "TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=0")
}
