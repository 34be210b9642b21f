//go:build linux

package virtualgpu

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const programScenarios = "coordinates saxpy shared_memory small_values atomics shuffles stacks indexed_registers " +
	"variables groups_meet streams_meet clock"

const wavesOf64 = "-mwavefrontsize64"

// everyFeature compiles all the kernels that should simply work.
func everyFeature(release, arch string, seed uint64) kernelSuite {
	scenarios := "instructions random mathematics " + programScenarios + " printf"
	if release >= "5.7" {
		scenarios += " graph"
	}
	if release >= "6.4" { // Before that, hiprtc compiles malloc into a trap.
		scenarios += " malloc"
	}
	if release >= "5.7" { // Before that, a module's kernel cannot be launched so.
		scenarios += " cooperative"
	}
	return kernelSuite{
		kernelBuild{release: release, arch: arch, files: "programs library instructions random", seed: seed},
		[]kernelTest{{scenarios: scenarios, mayRemark: true, want: ending{Output: "hello 7 2.50\nhello 7 2.50"}}},
	}
}

// archSuites have each arch once, and each release on both kinds of arch.
func archSuites() []kernelSuite {
	return []kernelSuite{
		everyFeature("7.2.4", "gfx90a", 1),
		everyFeature("7.2.4", "gfx1201", 2),
		everyFeature("7.2.4", "gfx1151", 3),
		everyFeature("6.4.3", "gfx942", 4),
		everyFeature("6.4.3", "gfx1101", 5),
		everyFeature("6.4.3", "gfx1150", 6),
		everyFeature("6.4.3", "gfx1200", 7),
		everyFeature("5.7.1", "gfx908", 8),
		everyFeature("5.7.1", "gfx1100", 9),
		everyFeature("5.2.3", "gfx906", 10),
		everyFeature("5.2.3", "gfx1030", 11),
	}
}

func inexact(text string) []string { return []string{"inexact: a kernel " + text} }

func refusal(instruction, kernel string) ending {
	return skip(`does not run the instruction "` + instruction + `", in the kernel ` + kernel)
}

func optionSuites() []kernelSuite {
	works := func(scenarios string, profiles ...string) kernelTest {
		return kernelTest{scenarios: scenarios, profiles: profiles, mayRemark: true}
	}
	flushed := inexact("flushed a denormal to zero in v_mul_f32")
	return []kernelSuite{
		{
			kernelBuild{release: "7.2.4", arch: "gfx1100", files: "programs instructions random endings", options: wavesOf64},
			[]kernelTest{
				works("instructions random " + programScenarios),
				{scenarios: "dual", want: refusal("v_dual_mov_b32 v0, s12 :: v_dual_mov_b32 v1, 0", "dual")},
			},
		},
		{
			kernelBuild{release: "6.4.3", arch: "gfx90a", files: "programs", options: "-O0"},
			[]kernelTest{works("coordinates shared_memory small_values atomics shuffles indexed_registers")},
		},
		{
			kernelBuild{release: "7.2.4", arch: "gfx942", files: "programs library", options: "-ffast-math"},
			[]kernelTest{works("fast_mathematics memory_is_bounded"), works(programScenarios, "slow", "poison")},
		},
		{
			kernelBuild{release: "6.4.3", arch: "gfx1030", files: "endings", options: "-fgpu-flush-denormals-to-zero"},
			[]kernelTest{
				{scenarios: "make_denormal", want: ending{Output: "80000000", Notes: flushed}},
				{scenarios: "use_denormal", want: ending{Output: "00000000", Notes: flushed}},
				{scenarios: "divide", want: ending{Output: "3fc00000"}},
			},
		},
	}
}

// kernelFailure is how a release ends when a kernel fails. Only 7.2 survives it.
func kernelFailure(release, status string, notes ...string) ending {
	if release < "7.2" {
		return ending{Status: aborted, Notes: provisional(notes...)}
	}
	return ending{Output: status, Notes: provisional(notes...)}
}

func endingSuites() []kernelSuite {
	failures := func(release, arch string, more ...kernelTest) kernelSuite {
		return kernelSuite{kernelBuild{release: release, arch: arch, files: "endings"}, append(more,
			kernelTest{scenarios: "store_at_null", want: kernelFailure(release, "hipErrorIllegalAddress", raisedFault)},
			kernelTest{scenarios: "failed_assertion", want: kernelFailure(release, "hipErrorLaunchFailure")},
			kernelTest{scenarios: "large_stack"},
		)}
	}
	fault := kernelFailure("7.2.4", "hipErrorIllegalAddress", raisedFault)
	return []kernelSuite{
		failures("5.2.3", "gfx90a", kernelTest{scenarios: "stack_without_memory", want: ending{Status: aborted}}),
		failures("5.7.1", "gfx1100", kernelTest{scenarios: "illegal", want: ending{Status: aborted}}),
		failures("6.4.3", "gfx1201", kernelTest{scenarios: "exit_before_fault", want: kernelFailure("6.4.3", "", raisedFault)}),
		failures("7.2.4", "gfx90a", []kernelTest{
			{scenarios: "store_at_impossible_address", want: kernelFailure("7.2.4", "hipErrorIllegalAddress")},
			{scenarios: "unmapped_under_kernel", want: fault},
			{scenarios: "freed_under_kernel", want: fault},

			{scenarios: "unlisted_instruction", want: refusal("v_cubeid_f32 v0, v0, v0, v0", "unlisted_instruction")},
			{scenarios: "unlisted_modifier", want: refusal("v_mad_u32_u24 v0, v0, v0, v0 clamp", "unlisted_modifier")},
			{scenarios: "unlisted_mode", want: skip("does not model rounding other than to the nearest")},

			{scenarios: "approximate", want: ending{
				Output: "3f800000", Notes: inexact("used the approximate instruction v_sin_f32"),
			}},
			{scenarios: "host_flushes divide make_denormal", want: ending{Output: "3fc00000\n80000200"}},
			{scenarios: "outside_shared_memory", want: ending{
				Output: "0", Notes: provisional("a kernel went outside its shared memory"),
			}},

			{scenarios: "race fresh_shared_memory", want: ending{Output: "hidden\n0"}},
			{scenarios: "race", profiles: []string{"slow"}, want: ending{Output: "shows"}},
			{scenarios: "fresh_shared_memory", profiles: []string{"poison"}, want: ending{Output: "0xa5a5a5a5"}},
			{scenarios: "endless"},
			{scenarios: "very_long"},
		}...),
	}
}

func TestKernels(t *testing.T) {
	t.Parallel()
	runKernelSuites(t, slices.Concat(archSuites(), optionSuites(), endingSuites()))
}

func TestShortcutsEqualInterpretedKernels(t *testing.T) {
	t.Parallel()
	for release, program := range newKernelPrograms(t) {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			for _, arch := range []string{"gfx90a", "gfx1030"} {
				// Without copy engines, ROCr's own kernels do the transfers to and from the host.
				run := func(way string) ending {
					got, stderr := program().run(t, Spec{Arch: arch}, "builtins", "HSA_ENABLE_SDMA=0", "HIPMATRIX_VGPU_BUILTINS="+way)
					if got.Status != "" || !strings.Contains(got.Output, "fill rows") {
						t.Fatalf("%s, %s: %+v\n%s", arch, way, got, stderr)
					}
					return got
				}
				if diff := cmp.Diff(run("interpreted"), run("native")); diff != "" {
					t.Errorf("%s (-interpreted +native):\n%s", arch, diff)
				}
			}
		})
	}
}
