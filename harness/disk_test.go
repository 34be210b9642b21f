package harness

import (
	"fmt"
	"testing"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
)

func TestPlanStatesTheDiskOfTheSelectedSet(t *testing.T) {
	for _, test := range []struct {
		selected Selection
		want     Disk
	}{
		{Selection{}, Disk{Engine: 2e9, Cache: 2e9}},
		{Selection{Sets: []string{"nightly"}}, Disk{Engine: 190e9}},
		{Selection{Sets: []string{"nightly"}, ROCm: []string{"7.2"}}, Disk{Engine: 5e9}},
	} {
		test.selected.GPUs = []string{"virtual:gfx90a"}
		outline, err := Plan(test.selected)
		if err != nil {
			t.Fatal(err)
		}
		if outline.Disk != test.want {
			t.Errorf("%+v needs %+v, want %+v", test.selected, outline.Disk, test.want)
		}
	}
}

func TestDiskFollowsTheLimitAndWhatIsThere(t *testing.T) {
	runtimes := []config.Runtime{
		{Image: "small", Download: 1e9}, {Image: "large", Download: 8e9}, {Image: "other", Download: 8e9},
		{Image: "own.sif", Download: 8e9}, {Path: "/opt/rocm"},
	}
	for name, test := range map[string]struct {
		place diskPlace
		want  Disk
	}{
		"no limit":                   {diskPlace{}, Disk{Engine: 85e9}},
		"a limit":                    {diskPlace{limit: 50e9}, Disk{Engine: 50e9}},
		"a limit that none reaches":  {diskPlace{limit: 500e9}, Disk{Engine: 85e9}},
		"a limit below one image":    {diskPlace{limit: 10e9}, Disk{Engine: 40e9}},
		"two of them pulled already": {diskPlace{pulled: func(image string) bool { return image != "small" }}, Disk{Engine: 5e9}},
		"no engine":                  {diskPlace{noEngine: true}, Disk{Cache: 17e9}},
	} {
		if got := test.place.need(runtimes); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestNightliesNeedNoMoreDiskThanTheLimit(t *testing.T) {
	runtimes := []config.Runtime{{Release: "10.0.0", Archive: "release.whl"}}
	for day := range 20 {
		runtimes = append(runtimes, config.Runtime{Release: fmt.Sprintf("10.1.0a202608%02d", day+1), Archive: "nightly.whl"})
	}
	if got, want := (diskPlace{limit: 2e9}).need(runtimes), (Disk{Engine: 2.5e9, Cache: 2.5e9}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
