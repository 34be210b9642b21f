package virtualgpu

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseGivesTheCanonicalName(t *testing.T) {
	for name, want := range map[string]string{
		"virtual:gfx90a":                           "virtual:gfx90a",
		" Virtual: GFX90A\t":                       "virtual:gfx90a",
		"virtual:gfx1201":                          "virtual:gfx1201",
		"virtual:gfx90a:xnack-":                    "virtual:gfx90a",
		"virtual:gfx90a:sramecc+:xnack+":           "virtual:gfx90a",
		"virtual:gfx90a:sramecc+:xnack-+vmm-fails": "virtual:gfx90a+vmm-fails",
		"virtual:gfx90a:xnack++slow":               "virtual:gfx90a+slow",
		"virtual:gfx90a:xnack+slow":                "virtual:gfx90a+slow",
		"virtual:gfx1101 + VMM-fails + slow+slow":  "virtual:gfx1101+slow+vmm-fails",
		"virtual:gfx1101+slow+KFD-1.14":            "virtual:gfx1101+kfd-1.14+slow",
		"virtual:gfx90a:xnack+kfd-1.11":            "virtual:gfx90a+kfd-1.11",
		"virtual:gfx1101+kfd-1.17":                 "virtual:gfx1101",
	} {
		spec, err := Parse(name)
		if err != nil || spec.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", name, spec, err, want)
		}
		if again, err := Parse(want); err != nil || !cmp.Equal(spec, again) {
			t.Errorf("Parse(%q) = %#v, %v; want %#v", want, again, err, spec)
		}
	}
}

func TestParseExplainsABadName(t *testing.T) {
	const malformed = "write virtual:ARCH"
	for name, want := range map[string]string{
		"":                                 malformed,
		"gfx90a":                           malformed,
		"virtual:":                         malformed,
		"virtual:sm_90":                    malformed,
		"virtual:gfx9":                     malformed,
		"virtual:gfx90z":                   malformed,
		"virtual:gfx11010":                 malformed,
		"virtual:gfx90a:fast+":             malformed,
		"virtual:gfx90a:slow":              malformed,
		"virtual:gfx90a+":                  `unknown profile ""`,
		"virtual:gfx90a+vmm-fail":          `did you mean "vmm-fails"?`,
		"virtual:gfx90a+slow+nope":         "the profiles are vmm-fails, large-spills, pageable",
		"virtual:gfx90a+kfd-1.10":          "the drivers are kfd-1.11 to kfd-1.18",
		"virtual:gfx90a+kfd1.14":           `unknown driver "kfd1.14"`,
		"virtual:gfx90a+kfd-1.17+kfd-1.14": "two drivers, kfd-1.17 and kfd-1.14",
	} {
		if _, err := Parse(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q): %v, want %q in it", name, err, want)
		}
	}
}

func TestEnvSetsEveryVariable(t *testing.T) {
	spec := Spec{Arch: "gfx1030", Profiles: []string{"slow", "poison"}}
	want := []string{
		"HIPMATRIX_VGPU_ARCH=gfx1030", "HIPMATRIX_VGPU_PROFILES=poison,slow",
		"HIPMATRIX_VGPU_MEMORY_MIB=", "HIPMATRIX_VGPU_DEVICES=1", "HIPMATRIX_VGPU_KFD=1.17",
	}
	if diff := cmp.Diff(want, spec.Env()); diff != "" {
		t.Error(diff)
	}
	if spec.Profiles[0] != "slow" {
		t.Error("Env reordered the caller's profiles")
	}
}
