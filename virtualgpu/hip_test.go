//go:build linux

package virtualgpu

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

// hipProgram is the scenarios of testdata/hip, built for one release.
type hipProgram struct {
	testrig.Runtime
	path, library, home string
}

func buildHIPProgram(t *testing.T, release testrig.Runtime, library string) hipProgram {
	t.Helper()
	flags := []string{
		"-D__HIP_PLATFORM_AMD__", "-isystem", release.Include(), "-Wl,--allow-shlib-undefined", release.Library(),
	}
	if compiler := filepath.Join(release.Libraries(), "libhiprtc.so"); fileExists(compiler) {
		flags = append(flags, compiler)
	}
	return hipProgram{release, scenarioProgram(t, "hip", flags...), library, t.TempDir()}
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

// A hipTest is a run of scenarios, and how it ends on each release.
type hipTest struct {
	spec         Spec
	scenarios    string
	env          []string
	want         ending
	except       map[string]ending
	since, until string   // the first and last release that the test is for
	ignored      []string // provisional notes that depend on timing or on addresses
}

func runOnEveryRelease(t *testing.T, tests []hipTest) {
	t.Helper()
	testrig.Slow(t)
	library := shippedLibrary(t)
	for _, release := range testrig.Runtimes(t) {
		t.Run(release.Release, func(t *testing.T) {
			t.Parallel()
			program := buildHIPProgram(t, release, library)
			for _, test := range tests {
				if release.Release < test.since || test.until != "" && release.Release > test.until {
					continue
				}
				t.Run(test.spec.String()+"/"+strings.Fields(test.scenarios)[0], func(t *testing.T) {
					got, stderr := program.run(t, test.spec, test.scenarios, test.env...)
					want, differs := test.except[release.Release]
					if !differs {
						want = test.want
					}
					expect(t, want, got.without(test.ignored...), stderr)
				})
			}
		})
	}
}

func TestEverydayPrograms(t *testing.T) {
	t.Parallel()
	const everyday = "device_traits start_up whole_device events stream_values graphs"
	small := func(profiles ...string) Spec { return Spec{Arch: "gfx90a", MemoryMiB: 8192, Profiles: profiles} }
	described := func(xnack, traits string) ending {
		return ending{Output: traits + "\ngfx90a:sramecc+:xnack" + xnack + " 8192 MiB wave64"}
	}
	runOnEveryRelease(t, []hipTest{
		{spec: small(), scenarios: everyday, want: described("-", "pageable 0, large BAR 1, fresh memory zero")},
		{
			spec: small("pageable", "poison"), scenarios: everyday,
			want: described("+", "pageable 1, large BAR 1, fresh memory dirty"),
		},
		{
			spec: small("slow", "small-bar"), scenarios: everyday + " unsynchronised_read",
			want: described("-", "pageable 0, large BAR 0, fresh memory zero"),
		},
		{
			spec: Spec{Arch: "gfx1030", KFDMinor: oldestKFD}, scenarios: "start_up events stream_values graphs",
			want: ending{Output: "gfx1030 16384 MiB wave32"},
		},
		{
			spec: gfx90a(), scenarios: "start_up", env: []string{"HSA_XNACK=1"},
			want: ending{Output: "gfx90a:sramecc+:xnack+ 65536 MiB wave64"},
		},
		{spec: gfx90a("slow"), scenarios: "exit_with_work_in_flight"},
		{spec: gfx90a(), scenarios: "reset waiting_sleeps"},
		{spec: gfx90a(), scenarios: "full_queue_sleeps", env: []string{"ROC_AQL_QUEUE_SIZE=64"}},
		{spec: gfx90a(), scenarios: "busy_core events stream_values graphs", env: []string{"HSA_OVERRIDE_CPU_AFFINITY_DEBUG=0"}},
		{spec: Spec{Arch: "gfx90a", Devices: 2}, scenarios: "two_devices", want: ending{Output: "peer access 1"}},
		{
			spec: Spec{Arch: "gfx90a", Devices: 2, Profiles: []string{"small-bar"}}, scenarios: "two_devices",
			want: ending{Output: "peer access 0"},
		},
	})
}

func TestCopiesAndFillsMatchAByteModel(t *testing.T) {
	t.Parallel()
	const scenarios = "random_operations"
	runOnEveryRelease(t, []hipTest{
		{spec: gfx90a(), scenarios: scenarios},
		{spec: gfx90a("pageable", "large-spills"), scenarios: scenarios},
		{spec: Spec{Arch: "gfx1030", Profiles: []string{"poison", "slow", "small-bar"}}, scenarios: scenarios},
		{spec: gfx90a("vmm-fails"), scenarios: scenarios, env: []string{"HSA_ENABLE_SDMA=0", "DEBUG_HIP_MEM_POOL_VMHEAP=0"}},
		{spec: Spec{Arch: "gfx803"}, scenarios: scenarios, until: "6.4.3"},
		{spec: Spec{Arch: "gfx1201"}, scenarios: scenarios, since: "6.4.3"},
		{spec: Spec{Arch: "gfx1151"}, scenarios: scenarios, since: "7.2.4"},
	})
}

func TestEdgesOfTheModel(t *testing.T) {
	t.Parallel()
	poolWorks, poolFails := ending{Output: "pool works"}, map[string]ending{"7.2.4": {Output: "pool fails"}}
	runOnEveryRelease(t, []hipTest{
		{spec: gfx90a(), scenarios: "managed_advice", want: noted(answeredQuery)},
		{spec: gfx90a(), scenarios: "virtual_memory", since: "6.4.3", want: ending{Output: "mapped"}},
		{
			spec: gfx90a(), scenarios: "map_address_again", since: "6.4.3",
			want: noted(reusedAddress),
		},
		{spec: gfx90a("vmm-fails"), scenarios: "pool_allocation", want: poolWorks, except: poolFails},
		{spec: Spec{Arch: "gfx90a", KFDMinor: 14}, scenarios: "pool_allocation", want: poolWorks, except: poolFails},
		{spec: Spec{Arch: "gfx90a", KFDMinor: 15}, scenarios: "pool_allocation", want: poolWorks},
		{spec: gfx90a(), scenarios: "large_placement", want: ending{Output: "took 5 GiB"}},
		{
			spec: gfx90a("large-spills"), scenarios: "large_placement", want: ending{Output: "took 0 GiB"},
			except: map[string]ending{"5.2.3": {Output: "took 5 GiB"}}, // It counts free memory itself.
		},
		{
			spec: Spec{Arch: "gfx1010"}, scenarios: "own_kernel",
			want: ending{
				Status: skipped, Output: "counter 41",
				Notes: skip("does not know the instructions of gfx1010, so it does not run the kernel bump").Notes,
			},
		},
		{
			spec: gfx90a(), scenarios: "share_memory", want: ending{Output: "not exported", Notes: provisional(lacksLegacyIPC)},
			env: []string{"HSA_ENABLE_IPC_MODE_LEGACY=1"},
			except: map[string]ending{ // It takes no notice of ROCr's refusal, and gives a handle that does not open.
				"5.7.1": {Output: "not opened", Notes: provisional(lacksLegacyIPC)},
			},
		},
		{
			spec: gfx90a(), scenarios: "share_memory", since: "6.4.3", want: ending{Output: "shared"},
			env: []string{"HSA_ENABLE_IPC_MODE_LEGACY=0"},
		},
		{
			spec: gfx90a(), scenarios: "share_event", want: ending{Output: "pending"},
			// These record an interprocess event as an ordinary one, which the other process never hears of.
			except: map[string]ending{"5.7.1": {Output: "complete"}, "6.4.3": {Output: "complete"}},
		},
		{spec: gfx90a(), scenarios: "register_unmapped", want: noted(refusedToLock)},
		{
			spec: gfx90a(), scenarios: "copy_to_unmapped", ignored: []string{refusedDebugger, answeredQuery},
			want:   ending{Status: aborted, Notes: provisional(raisedFault)},
			except: map[string]ending{"7.2.4": noted(raisedFault)}, // It handles the fault and returns an error.
		},
		{
			spec: gfx90a("small-bar"), scenarios: "host_touches_device",
			want: ending{
				Status: segfaulted,
				Notes:  provisional("the host touched device memory that the virtual GPU does not map for it"),
			},
		},
	})
}
