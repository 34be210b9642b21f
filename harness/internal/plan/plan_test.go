package plan

import (
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/results"
)

func planned(t *testing.T, s Selection, gpus ...host.GPU) (Plan, error) {
	t.Helper()
	c, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	return Make(c, []config.Program{{Case: results.Case{ID: "async/zero-size"}}}, s, Machine{GPUs: gpus})
}

func slots(p Plan) (all []string) {
	for _, cell := range p.Cells {
		all = append(all, cell.Slot())
	}
	return all
}

func TestIdenticalGPUsShareAColumnAndPartitionsCountOnce(t *testing.T) {
	gpu := func(arch, pci string, partition bool) host.GPU {
		return host.GPU{Name: arch, Arch: arch, PCI: pci, Partition: partition}
	}
	p, err := planned(t, Selection{ROCm: []string{"v7.2"}}, gpu("gfx942", "a", true), gpu("gfx942", "a", true), gpu("gfx942", "b", true), gpu("gfx1100", "c", false))
	if want := []string{"7.2.4 (debian) on gfx942", "7.2.4 (debian) on gfx1100"}; err != nil || !slices.Equal(slots(p), want) || p.Cells[0].Target.Describe().Count != 2 {
		t.Errorf("got %+v (%v), want %v with two GPUs for the first", p.Cells, err, want)
	}
}

func TestCUDAIsOneCell(t *testing.T) {
	if p, err := planned(t, Selection{GPUs: []string{"CUDA"}}); err != nil || !slices.Equal(slots(p), []string{"cuda"}) {
		t.Errorf("got %v (%v)", slots(p), err)
	}
}

func TestShardsDivideThePlan(t *testing.T) {
	whole, _ := planned(t, Selection{})
	for count := 1; count <= 15; count++ {
		var joined []string
		for index := 1; index <= count; index++ {
			part, err := planned(t, Selection{Shard: Shard{index, count}})
			if err != nil || len(part.Cells) > (len(whole.Cells)+count-1)/count {
				t.Errorf("shard %d/%d has %d cells (%v)", index, count, len(part.Cells), err)
			}
			joined = append(joined, slots(part)...)
		}
		if len(joined) != 16 || !slices.Equal(joined, slots(whole)) {
			t.Errorf("%d shards make %v", count, joined)
		}
	}
}

func TestASelectionOfNothingIsAnError(t *testing.T) {
	for want, s := range map[string]Selection{
		`(did you mean "nightly"?)`:         {Sets: []string{"nighly"}},
		`(did you mean "6.4.3"?)`:           {ROCm: []string{"6.4.9"}},
		"add --set all":                     {ROCm: []string{"6.2"}},
		`(did you mean "async/zero-size"?)`: {Cases: []string{"async/zero"}},
		"this machine has no gfx90a":        {GPUs: []string{"gfx90a"}},
		`(did you mean "virtual:gfx90a"?)`:  {GPUs: []string{"virtal:gfx90a"}},
		`(did you mean "vmm-fails"?)`:       {GPUs: []string{"virtual:gfx90a+vmm-fail"}},
		`no variant matches "xnack"`:        {Variants: []string{"xnack"}},
	} {
		if _, err := planned(t, s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %s", s, err, want)
		}
	}
}
