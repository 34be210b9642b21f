//go:build linux

package virtualgpu

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

// hipProgram is the scenarios of testdata/hip, built for one release.
type hipProgram struct {
	testrig.Runtime
	path, library, home string
}

func buildHIPProgram(t *testing.T, release testrig.Runtime, library string) hipProgram {
	t.Helper()
	flags := []string{"-D__HIP_PLATFORM_AMD__", "-Wl,--allow-shlib-undefined", release.Library()}
	if compiler := filepath.Join(release.Libraries(), "libhiprtc.so"); fileExists(compiler) {
		flags = append(flags, compiler)
	}
	return hipProgram{release, scenarioProgram(t, "hip", release, flags...), library, t.TempDir()}
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (p hipProgram) run(t *testing.T, spec Spec, scenarios string, env ...string) (ending, string) {
	t.Helper()
	command := p.Command(deadline(t), []string{filepath.Dir(p.library)}, p.path, strings.Fields(scenarios)...)
	command.Env = append(env, "HOME="+p.home, "TMPDIR="+p.home)
	return finish(t, command, spec)
}

func TestRealRuntimes(t *testing.T) {
	t.Parallel()
	const everyday = "start_up whole_device events stream_values graphs device_traits"
	everydayEnding := func(arch, traits string) ending { return ending{Output: arch + " 8192 MiB wave64\n" + traits} }
	const plainArch = "gfx90a:sramecc+:xnack-"

	tests := []struct {
		spec      Spec
		scenarios string
		mayUseVM  bool // 7.2 builds pools and managed memory on virtual memory.
		mayFault  bool // HIP may free memory under work in flight: a fault that is marked provisional is then right too.
		want      ending
		except    map[string]ending
	}{
		{spec: gfx90a(), scenarios: everyday, want: everydayEnding(plainArch, "pageable 0, large BAR 1, fresh memory zero")},
		{
			spec: gfx90a("pageable", "poison"), scenarios: everyday,
			want: everydayEnding("gfx90a:sramecc+:xnack+", "pageable 1, large BAR 1, fresh memory dirty"),
		},
		{
			spec: gfx90a("slow", "small-bar"), scenarios: "unsynchronised_read " + everyday,
			want: everydayEnding(plainArch, "pageable 0, large BAR 0, fresh memory zero"),
		},
		{spec: Spec{Arch: "gfx1030", MemoryMiB: 3000}, scenarios: "start_up graphs", want: ending{Output: "gfx1030 3000 MiB wave32"}},
		{spec: gfx90a("slow"), scenarios: "exit_with_work_in_flight reset exit_with_work_in_flight", mayFault: true},
		{spec: Spec{Arch: "gfx90a", Devices: 2}, scenarios: "two_devices", want: ending{Output: "peer access 1"}},
		{
			spec: Spec{Arch: "gfx90a", Devices: 2, Profiles: []string{"small-bar"}}, scenarios: "two_devices",
			want: ending{Output: "peer access 0"},
		},

		{spec: gfx90a(), scenarios: "random_operations", mayUseVM: true},
		{spec: gfx90a("pageable"), scenarios: "random_operations", mayUseVM: true},
		{spec: Spec{Arch: "gfx1030", Profiles: []string{"poison", "slow", "small-bar"}}, scenarios: "random_operations", mayUseVM: true},

		{spec: gfx90a(), scenarios: "managed_advice", mayUseVM: true, want: ending{Notes: provisional("reached hsa_amd_svm_attributes_get")}},
		{
			spec: gfx90a(), scenarios: "virtual_memory", mayUseVM: true, want: ending{Output: "mapped"},
			except: map[string]ending{"5.2.3": {}, "5.7.1": {}},
		},
		{
			spec: gfx90a("vmm-fails"), scenarios: "pool_allocation", want: ending{Output: "pool works"},
			except: map[string]ending{"7.2.4": {Output: "pool fails", Notes: []string{
				"provisional: reached hsa_amd_vmem_address_reserve",
				"provisional: reached hsa_amd_vmem_handle_create",
				"provisional: reached hsa_amd_vmem_handle_release",
			}}},
		},
		{spec: gfx90a(), scenarios: "large_placement pool_allocation", mayUseVM: true, want: ending{Output: "took 5 GiB\npool works"}},
		{
			spec: gfx90a("large-spills"), scenarios: "large_placement", want: ending{Output: "took 0 GiB"},
			except: map[string]ending{"5.2.3": {Output: "took 5 GiB"}}, // It counts free memory itself.
		},

		{
			spec: gfx90a(), scenarios: "own_kernel",
			want: ending{Status: skipped, Output: "counter 41", Notes: skip("does not run the kernel bump").Notes},
		},
		{spec: gfx90a(), scenarios: "array", want: skip("does not model hsa_ext_image_data_get_info")},
		{spec: gfx90a(), scenarios: "interprocess_handle", want: skip("does not model hsa_amd_ipc_memory_create")},
		{spec: gfx90a(), scenarios: "register_unmapped", want: ending{Notes: provisional(refusedToLock)}},
		{
			spec: gfx90a(), scenarios: "copy_to_unmapped", want: ending{Status: aborted, Notes: provisional(raisedFault)},
			except: map[string]ending{"7.2.4": {Notes: provisional(raisedFault)}}, // It handles the fault and returns an error.
		},
		{
			spec: gfx90a("small-bar"), scenarios: "host_touches_device",
			want: ending{Status: segfaulted, Notes: provisional("the host touched device memory that the virtual GPU does not map for it")},
		},
	}
	library := shippedLibrary(t)
	for _, release := range testrig.Runtimes(t) {
		t.Run(release.Release, func(t *testing.T) {
			t.Parallel()
			program := buildHIPProgram(t, release, library)
			for _, test := range tests {
				t.Run(test.spec.String()+"/"+strings.Fields(test.scenarios)[0], func(t *testing.T) {
					got, stderr := program.run(t, test.spec, test.scenarios)
					if test.mayUseVM {
						got = got.withoutVMemNotes()
					}
					if test.mayFault && cmp.Equal(got.Notes, []string{"provisional: the virtual GPU raised a memory access fault"}) {
						return
					}
					want, differs := test.except[release.Release]
					if !differs {
						want = test.want
					}
					expect(t, want, got, stderr)
				})
			}
		})
	}
}
